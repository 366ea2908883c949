//! Conversions between generated types.

use crate::model::{Body, Model, Rank, Task};
use crate::rust_types::RustTypes;

/// `From` for each status, into each other status of the same subject that has all its values.
///
/// A subject is what AdCP gives a status with a file of its own: `MediaBuy`, for `MediaBuyStatus`.
pub(super) fn statuses(model: &Model, types: &RustTypes) -> String {
    let subjects: Vec<&str> = (model.definitions.iter())
        .filter(|definition| definition.naming.rank == Rank::File && !definition.in_documents)
        .filter(|definition| matches!(definition.body, Body::Enum { .. }))
        .filter_map(|definition| definition.name.strip_suffix("Status"))
        .collect();
    let share_subject = |a: &str, b: &str| {
        (subjects.iter()).any(|subject| a.contains(subject) && b.contains(subject))
    };
    let enums = types.keys().map(|id| &model.definitions[*id]);
    let mut enums: Vec<(&str, &[String])> = enums
        .filter_map(|definition| match &definition.body {
            Body::Enum {
                values,
                open: false,
            } => Some((definition.name.as_str(), values.as_slice())),
            _ => None,
        })
        .filter(|(name, _)| name.ends_with("Status"))
        .collect();
    enums.sort();
    let mut source = String::new();
    for (status, values) in &enums {
        let others = enums.iter().filter(|(other, _)| other != status);
        for (other, held) in others.filter(|(other, _)| share_subject(status, other)) {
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
