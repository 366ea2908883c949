/// What AdCP's manifest says about one task.
#[derive(Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TaskInfo {
    /// The task's name, which is also its skill id: `get_products`.
    pub name: &'static str,
    /// The name of its marker type, and the start of its other types' names: `GetProducts`.
    pub type_name: &'static str,
    /// The protocol that it belongs to: `media-buy`.
    pub protocol: &'static str,
    /// The cargo feature that compiles its types, unless they are always there.
    pub feature: Option<&'static str>,
    /// Whether a call may change the agent's data.
    pub mutating: bool,
    /// Whether a request carries an `idempotency_key`.
    pub idempotency: Idempotency,
    /// Whether the agent may answer Submitted and finish the work later.
    pub can_submit: bool,
    /// The request schema's path in the release.
    pub request_schema: &'static str,
    /// The response schema's path in the release.
    pub response_schema: &'static str,
    /// The path of a Submitted answer's own schema. Some tasks have it in the response schema alone.
    pub submitted_schema: Option<&'static str>,
    /// The path of the schema of progress reports.
    pub working_schema: Option<&'static str>,
    /// The path of the schema of requests for input.
    pub input_required_schema: Option<&'static str>,
}

/// Whether a task's request carries an `idempotency_key`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Idempotency {
    /// Every request has one.
    Required,
    /// A request may have one.
    Optional,
    /// A key is tolerated and ignored.
    None,
}

/// A specialism that an agent may claim, with the tasks that it then needs.
#[derive(Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SpecialismInfo {
    /// Its id on the wire: `sales-guaranteed`.
    pub id: &'static str,
    /// The protocol that it belongs to, if the manifest lists it.
    pub protocol: Option<&'static str>,
    /// The tasks that an agent must serve to claim it.
    pub entry_point_tools: &'static [&'static str],
    /// The tasks that its compliance storyboards call.
    pub exercised_tools: &'static [&'static str],
}
