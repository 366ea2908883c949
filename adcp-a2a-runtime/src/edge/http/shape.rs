//! Bounds the depth and breadth of JSON before anything is built from it.

use adcp_a2a_wire::Shape;

use crate::model::{Limits, Refusal};

/// `json` is known to be well formed.
pub(crate) fn check_shape(json: &str, limits: &Limits) -> Result<(), Refusal> {
    let Shape {
        nesting,
        objects,
        values,
        ..
    } = Shape::of(json.as_bytes());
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
