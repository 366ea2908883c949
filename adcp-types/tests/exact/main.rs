//! The generated types hold exactly what the schemas accept, and the validator agrees with others.

mod corpus;
mod documents;
mod draw;
mod drawn;
mod errors;
mod generated;
mod holding;
mod known_faults;
mod messages;
mod mutate;
mod oracle;
mod strict;
mod usage;

use adcp_types::validation::{Issues, Kind, Schema};
use adcp_types::{Release, round_trip};
use serde_json::Value;

fn validate(task: &str, kind: Kind, payload: &Value) -> Result<(), Issues> {
    Schema::of(Release::LATEST, task, kind)
        .unwrap()
        .validate(payload)
}

/// JSON equality, under which `10.0` is `10`.
fn same_json(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Number(a), Value::Number(b)) if a.is_f64() != b.is_f64() => {
            let (float, integer) = if a.is_f64() { (a, b) } else { (b, a) };
            let float = float.as_f64().unwrap();
            float.fract() == 0.0 && Some(float as i128) == integer.as_i128()
        }
        (Value::Array(a), Value::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| same_json(a, b))
        }
        (Value::Object(a), Value::Object(b)) => {
            a.len() == b.len()
                && a.iter()
                    .all(|(name, a)| b.get(name).is_some_and(|b| same_json(a, b)))
        }
        _ => a == b,
    }
}

/// What went wrong in a trip through the generated type, if anything did.
fn trip_fault(task: &str, kind: Kind, payload: &Value) -> Option<String> {
    match round_trip(task, kind, payload).unwrap() {
        Ok(written) if same_json(&written, payload) => None,
        Ok(written) => Some(format!("{task} {kind:?}: {payload} came back as {written}")),
        Err(issue) => Some(format!("{task} {kind:?}: {issue} in {payload}")),
    }
}

#[track_caller]
fn assert_none(faults: &[String]) {
    let shown: Vec<String> = faults
        .iter()
        .take(12)
        .map(|fault| fault.chars().take(700).collect())
        .collect();
    assert!(
        faults.is_empty(),
        "{} faults, such as:\n{}",
        faults.len(),
        shown.join("\n")
    );
}
