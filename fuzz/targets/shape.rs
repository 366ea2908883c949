//! Measuring JSON before it is parsed. The measures must be those of the tree, or the limits leak.

#![no_main]

use adcp_a2a_wire::{Shape, check_members, has_reserved_key};
use serde_json::Value;

/// The depth, the objects and the values.
fn by_walking(value: &Value) -> (usize, usize, usize) {
    let children: Vec<_> = match value {
        Value::Array(items) => items.iter().map(by_walking).collect(),
        Value::Object(members) => members.values().map(by_walking).collect(),
        _ => return (0, 0, 1),
    };
    let own = (1, usize::from(value.is_object()), 1);
    children.iter().fold(own, |sum, child| {
        (sum.0.max(child.0 + 1), sum.1 + child.1, sum.2 + child.2)
    })
}

libfuzzer_sys::fuzz_target!(|json: &[u8]| {
    let (shape, members) = (Shape::of(json), check_members(json));
    if has_reserved_key(json) {
        return;
    }
    if let Ok(value) = serde_json::from_slice::<Value>(json) {
        // A tree has fewer values than its text exactly when a member was given twice.
        let is_whole = by_walking(&value) == (shape.nesting, shape.objects, shape.values);
        assert_eq!(is_whole, members.is_ok());
    }
});
