//! The marker types that pair each task with its payloads, and each task's module of short names.

use super::conversions;
use crate::model::{Body, Id, Model, Shape, Task};

pub(super) fn markers(model: &Model) -> String {
    let name = |id: Id| model.definitions[id].name.as_str();
    let (mut markers, mut impls, mut prelude, mut trips) =
        (String::new(), String::new(), String::new(), String::new());
    for whole in &model.tasks {
        let Task {
            info,
            request,
            response,
            working,
            input_required,
            ..
        } = whole;
        let (task, marker, request, response) =
            (info.name, info.type_name, name(*request), name(*response));
        let index = adcp_schemas::TASKS
            .iter()
            .position(|other| other.name == task)
            .unwrap_or_default();
        markers += &format!(
            "    /// The `{task}` task: [`{request}`](crate::{request}) in, [`{response}`](crate::{response}) out.\n    \
             #[derive(Clone, Copy, Debug)]\n    pub struct {marker};\n"
        );
        let context = context_access(model, whole.request);
        impls += &format!(
            "
impl sealed::Task for tasks::{marker} {{}}

impl Task for tasks::{marker} {{
    const INFO: &'static TaskInfo = &Release::LATEST.tasks()[{index}];
    type Request = {request};
    type Response = {response};
}}

impl Request for {request} {{
    type Task = tasks::{marker};
{context}}}
"
        );
        if info.can_submit {
            impls += &format!("\nimpl CanSubmit for tasks::{marker} {{}}\n");
        }
        if let Some(payload) = input_required.map(name) {
            impls += &format!(
                "\nimpl CanAskForInput for tasks::{marker} {{\n    type InputRequired = {payload};\n}}\n"
            );
        }
        if let Some(payload) = working.map(name) {
            impls += &format!(
                "\nimpl ReportsProgress for tasks::{marker} {{\n    type Progress = {payload};\n}}\n"
            );
            impls += &format!(
                "\nimpl Progress for {payload} {{\n    type Task = tasks::{marker};\n}}\n"
            );
        }
        prelude += &format!("    pub use crate::{{{request}, {response}}};\n");
        markers += &short_names(model, whole);
        impls += &conversions::final_arms(model, whole);
        for (kind, payload) in whole.payloads().map(|(kind, id)| (kind, name(id))) {
            trips +=
                &format!("        ({task:?}, Kind::{kind}) => Box::new({payload}::blank()),\n");
        }
    }
    format!(
        "
/// A marker type, and a module of short names, for each task whose cargo feature is on.
pub mod tasks {{
    #[doc(hidden)]
    pub use crate::task::FinalArm;
{markers}}}

/// The request and the response of each task whose cargo feature is on.
pub mod prelude {{
{prelude}}}
{impls}
#[cfg_attr(not(any(feature = \"adcp-3-0\", feature = \"adcp-3-1\")), inline)]
pub(crate) fn blank_payload(task: &str, kind: Kind) -> Option<Box<dyn Codec>> {{
    Some(match (task, kind) {{
{trips}        _ => return None,
    }})
}}
"
    )
}

/// Aliases and not renamed imports, which rustc would use in place of the full names in its errors.
fn short_names(model: &Model, task: &Task) -> String {
    let aliases = task.short_names.iter().map(|(short, id)| {
        let name = &model.definitions[*id].name;
        format!(
            "        /// [`{name}`](crate::{name})\n        pub type {short} = crate::{name};\n"
        )
    });
    let (task, aliases) = (task.info.name, aliases.collect::<String>());
    format!(
        "    /// Short names for the types of `{task}`.\n    pub mod {task} {{\n{aliases}    }}\n"
    )
}

/// `Request::context_mut`, for a request that is a struct with an optional `context`.
fn context_access(model: &Model, request: Id) -> &'static str {
    let members = match &model.definitions[request].body {
        Body::Record(record) => record.members.as_slice(),
        _ => &[],
    };
    let context = members.iter().find(|member| member.name == "context");
    if context.is_some_and(|member| member.shape == Shape::Object && !member.required) {
        "\n    #[inline]\n    fn context_mut(&mut self) -> Option<&mut Map> {\n        self.context.as_mut()\n    }\n"
    } else {
        ""
    }
}
