//! Bounds what is kept beside a call's result, so that it can't add to the memory that one takes.

use adcp_a2a_wire::Shape;
use serde_json::Value;

/// The memory of a card, capabilities, a Submitted answer, a question or a progress report.
pub(crate) const MAX_MEMORY: usize = 16 << 20;
const MAX_PLAIN_MEMBERS: usize = 1000;

pub(crate) fn fits(json: &Value) -> bool {
    Shape::of(json.to_string().as_bytes()).tree_bytes <= MAX_MEMORY
}

/// Cuts a value that is too large down to its plain members. To refuse it would lose the work.
pub(crate) fn trim(json: &mut Value) {
    if !fits(json) {
        keep_plain_members(json);
    }
}

pub(crate) fn keep_plain_members(json: &mut Value) {
    let mut kept = 0;
    match json {
        Value::Object(members) => members.retain(|name, member| {
            let is_plain = !member.is_object() && !member.is_array();
            kept += usize::from(is_plain);
            is_plain && (kept <= MAX_PLAIN_MEMBERS || name.ends_with("task_id"))
        }),
        Value::Array(items) => *items = Vec::new(),
        _ => {}
    }
}
