//! What is special about single AdCP tasks, in one table.

use serde_json::Value;

type Test = fn(&Value) -> bool;

/// The runtime's own answers about submitted work.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Poll {
    /// Its `status` is that of the polled task.
    One,
    List,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct TaskRules {
    /// It describes the agent: anyone may call it, and the runtime completes its answer.
    pub(crate) is_capabilities: bool,
    /// It reads a caller's own tasks, also under releases from before it existed.
    pub(crate) poll: Option<Poll>,
    /// AdCP marks it as mutating, but without a key only a request that passes this changes anything.
    pub(crate) changes_only_if: Option<Test>,
    /// The requests that must be answered at once, and the words that describe them.
    pub(crate) immediate: Option<(Test, &'static str)>,
    /// The member, beside `status`, that says "submitted" in a Submitted answer.
    pub(crate) submitted_tag: Option<&'static str>,
    /// Its `rejected` response has no room for errors, so a refusal is written as `failed`.
    pub(crate) rejects_without_errors: bool,
    /// The member of the request within which an idempotency key is unique.
    pub(crate) key_scope: Option<&'static str>,
    /// What clients from before the profile call it.
    pub(crate) older_names: &'static [&'static str],
    /// A required member that such clients may not know, and its value when they pin no release.
    pub(crate) older_default: Option<(&'static str, &'static str)>,
}

impl TaskRules {
    pub(crate) fn of(task: &str) -> Self {
        let mut rules = Self::default();
        match task {
            "get_adcp_capabilities" => rules.is_capabilities = true,
            "get_products" => {
                rules.changes_only_if = Some(finalizes_a_proposal);
                rules.immediate =
                    Some((|it| it["buying_mode"] == "wholesale", "in wholesale mode"));
                rules.rejects_without_errors = true;
                rules.older_default = Some(("buying_mode", "brief"));
            }
            "get_signals" => {
                rules.immediate = Some((
                    |it| it["discovery_mode"] == "wholesale",
                    "in wholesale mode",
                ));
            }
            "get_task_status" => {
                rules.poll = Some(Poll::One);
                rules.older_names = &["tasks/get", "tasks_get"];
            }
            "list_tasks" => {
                rules.poll = Some(Poll::List);
                rules.older_names = &["tasks/list", "tasks_list"];
            }
            "preview_creative" => {
                rules.immediate = Some((|it| it["allow_async"] != true, "without allow_async"));
                rules.submitted_tag = Some("response_type");
            }
            "si_send_message" => rules.key_scope = Some("session_id"),
            _ => {}
        }
        rules
    }

    /// Why this request must not be answered Submitted.
    pub(crate) fn obstacle_to_submitting(&self, input: &Value) -> Option<&'static str> {
        let (applies, why) = self.immediate?;
        applies(input).then_some(why)
    }
}

fn finalizes_a_proposal(input: &Value) -> bool {
    let refinements = input["refine"].as_array();
    refinements.is_some_and(|all| all.iter().any(|one| one["action"] == "finalize"))
}
