//! Bounds the depth and breadth of JSON before anything is built from it.

use crate::Limits;
use crate::error::Refusal;

/// `json` is known to be well formed.
pub(crate) fn check_shape(json: &str, limits: &Limits) -> Result<(), Refusal> {
    let (nesting, objects, values) = measure(json);
    let message = if nesting > limits.nesting {
        format!(
            "the JSON is nested deeper than {} levels (limit nesting)",
            limits.nesting
        )
    } else if objects > limits.objects {
        format!(
            "the JSON holds more than {} objects (limit objects)",
            limits.objects
        )
    } else if values > limits.values {
        format!(
            "the JSON holds more than {} values (limit values)",
            limits.values
        )
    } else if adcp_a2a_wire::has_reserved_key(json.as_bytes()) {
        // serde_json would parse that member's text as more JSON, past every limit above.
        "the key $serde_json::private::RawValue is reserved".to_owned()
    } else {
        return Ok(());
    };
    Err(Refusal::invalid_params("params", message))
}

/// The greatest depth, the number of objects, and the number of values.
fn measure(json: &str) -> (usize, usize, usize) {
    let (mut depth, mut deepest, mut objects) = (0usize, 0, 0);
    let (mut values, mut has_just_opened) = (1, false);
    let mut bytes = json.bytes().filter(|byte| !byte.is_ascii_whitespace());
    while let Some(byte) = bytes.next() {
        // A value follows each comma, and each bracket that isn't closed at once.
        values += usize::from(byte == b',' || (has_just_opened && !matches!(byte, b'}' | b']')));
        has_just_opened = matches!(byte, b'{' | b'[');
        match byte {
            b'"' => {
                while bytes.find(|byte| matches!(byte, b'"' | b'\\')) == Some(b'\\') {
                    bytes.next();
                }
            }
            b'{' | b'[' => {
                objects += usize::from(byte == b'{');
                depth += 1;
                deepest = deepest.max(depth);
            }
            b'}' | b']' => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    (deepest, objects, values)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};
    use serde_json::Value;

    use super::measure;

    fn by_walking(value: &Value) -> (usize, usize, usize) {
        let children: Vec<_> = match value {
            Value::Array(items) => items.iter().map(by_walking).collect(),
            Value::Object(members) => members.values().map(by_walking).collect(),
            _ => return (0, 0, 1),
        };
        let deepest = children.iter().map(|child| child.0).max().unwrap_or(0);
        let objects: usize = children.iter().map(|child| child.1).sum();
        let values: usize = children.iter().map(|child| child.2).sum();
        (
            deepest + 1,
            objects + usize::from(value.is_object()),
            values + 1,
        )
    }

    fn json() -> impl Strategy<Value = Value> {
        let text = r#"[\[\]{}"\\aé, ]{0,6}"#;
        text.prop_map(Value::String)
            .prop_recursive(6, 48, 4, move |inner| {
                prop_oneof![
                    prop::collection::vec(inner.clone(), 0..4).prop_map(Value::Array),
                    prop::collection::vec((text, inner), 0..4).prop_map(Value::from_iter),
                ]
            })
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn brackets_inside_strings_do_not_count(value in json()) {
            prop_assert_eq!(measure(&format!("{value:#}")), by_walking(&value));
        }
    }
}
