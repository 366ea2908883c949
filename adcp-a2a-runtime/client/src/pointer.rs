//! Edits of a JSON value.

use serde_json::Value;

/// The name or the index at the end of a JSON pointer.
pub(crate) fn last_segment(pointer: &str) -> String {
    let segment = pointer.rsplit('/').next().unwrap_or_default();
    segment.replace("~1", "/").replace("~0", "~")
}

/// The pointer of what holds the value at `pointer`.
pub(crate) fn parent(pointer: &str) -> Option<&str> {
    Some(pointer.rsplit_once('/')?.0)
}

/// Removes a member or an item, and says whether there was one.
pub(crate) fn remove(json: &mut Value, pointer: &str) -> bool {
    let name = last_segment(pointer);
    match parent(pointer).and_then(|parent| json.pointer_mut(parent)) {
        Some(Value::Object(members)) => members.remove(&name).is_some(),
        Some(Value::Array(items)) => {
            let index = name.parse().ok().filter(|index| *index < items.len());
            index.map(|index| items.remove(index)).is_some()
        }
        _ => false,
    }
}

/// Removes, at every depth, the members that aren't `wanted`.
pub(crate) fn retain_members(json: &mut Value, wanted: &dyn Fn(&str, &Value) -> bool) {
    match json {
        Value::Object(members) => {
            members.retain(|name, member| wanted(name, member));
            members
                .values_mut()
                .for_each(|it| retain_members(it, wanted));
        }
        Value::Array(items) => items.iter_mut().for_each(|it| retain_members(it, wanted)),
        _ => {}
    }
}
