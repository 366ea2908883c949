//! Adding to the JSON of a fixture.

use serde_json::Value;

/// Gives an object the members that it lacks.
pub(super) fn fill(object: &mut Value, defaults: Value) {
    if let (Value::Object(members), Value::Object(defaults)) = (object, defaults) {
        for (name, default) in defaults {
            members.entry(name).or_insert(default);
        }
    }
}

pub(super) fn items<'a>(
    object: &'a mut Value,
    member: &str,
) -> impl Iterator<Item = &'a mut Value> + use<'a> {
    object
        .get_mut(member)
        .and_then(Value::as_array_mut)
        .into_iter()
        .flatten()
}
