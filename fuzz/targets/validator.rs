//! The schema validator, on `{"task", "kind", "payload"}`: a line for `adcp-a2a validate --lines`.

#![no_main]

use adcp_schemas::Release;
use adcp_types_validate::{Document, Kind, Schema};
use serde_json::Value;

/// JSON's equality, under which `5.0` may be written back as `5`.
fn is_equal(one: &Value, other: &Value) -> bool {
    match (one, other) {
        (Value::Number(one), Value::Number(other)) if other.is_f64() => {
            one.as_f64() == other.as_f64()
        }
        (Value::Array(one), Value::Array(other)) => {
            one.len() == other.len() && one.iter().zip(other).all(|(a, b)| is_equal(a, b))
        }
        (Value::Object(one), Value::Object(other)) => {
            one.keys().eq(other.keys())
                && one
                    .values()
                    .zip(other.values())
                    .all(|(a, b)| is_equal(a, b))
        }
        _ => one == other,
    }
}

libfuzzer_sys::fuzz_target!(|line: &[u8]| {
    let Ok(line) = serde_json::from_slice::<Value>(line) else {
        return;
    };
    let kind = if line["kind"] == "response" {
        Kind::Response
    } else {
        Kind::Request
    };
    let named = line["task"]
        .as_str()
        .and_then(|task| Schema::of(Release::LATEST, task, kind));
    let schema = named
        .or_else(|| Schema::of(Release::LATEST, "create_media_buy", kind))
        .unwrap();
    let payload = line.get("payload").unwrap_or(&line);

    if let Err(issues) = schema.validate(payload) {
        assert!(
            issues.iter().next().is_some(),
            "a refusal must be explained"
        );
        for issue in issues.iter() {
            // The issue of a missing member points at that member, so only its parent exists.
            let parent = issue
                .pointer()
                .rsplit_once('/')
                .map_or("", |(parent, _)| parent);
            assert!(payload.pointer(parent).is_some(), "{}", issue.field());
        }
    }
    if let Some(pointer) = schema.find_undeclared(payload, |key| key.starts_with('a')) {
        assert!(payload.pointer(&pointer).is_some());
    }
    let mut written = Vec::new();
    Document::from_value(payload).write(&mut written);
    assert!(is_equal(
        &serde_json::from_slice(&written).unwrap(),
        payload
    ));
});
