//! Conversions between generated types.

use crate::model::{Body, Model, Task};
use crate::rust_types::RustTypes;

/// `From` for each status, into each other closed enum that has all its values.
pub(super) fn statuses(model: &Model, types: &RustTypes) -> String {
    let enums = types.keys().map(|id| &model.definitions[*id]);
    let mut enums: Vec<(&str, &[String])> = enums
        .filter_map(|definition| match &definition.body {
            Body::Enum {
                values,
                open: false,
            } => Some((definition.name.as_str(), values.as_slice())),
            _ => None,
        })
        .collect();
    enums.sort();
    let mut source = String::new();
    for (status, values) in enums.iter().filter(|(name, _)| name.ends_with("Status")) {
        for (other, held) in enums.iter().filter(|(other, _)| other != status) {
            let positions =
                (values.iter()).map(|value| held.iter().position(|known| known == value));
            if let Some(positions) = positions.collect::<Option<Vec<_>>>() {
                source += &format!("status_into!({status}, {other}, {positions:?});\n");
            }
        }
    }
    source
}

/// Marks the arms of a task's response that end the call, which are all but the Submitted one.
pub(super) fn final_arms(model: &Model, task: &Task) -> String {
    let response = &model.definitions[task.response];
    if !matches!(response.body, Body::Union(_)) {
        return String::new();
    }
    let is_submitted = |body: &Body| {
        matches!(body, Body::Record(record) if (record.constants.iter())
            .any(|(member, value)| member == "status" && value == "submitted"))
    };
    let arms = response.body.children().into_iter();
    arms.map(|id| &model.definitions[id])
        .filter(|arm| !is_submitted(&arm.body))
        .map(|arm| {
            format!(
                "\nimpl tasks::FinalArm<{}> for {} {{}}\n",
                response.name, arm.name
            )
        })
        .collect()
}
