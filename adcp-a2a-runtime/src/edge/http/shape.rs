//! Bounds the depth and breadth of JSON before anything is built from it.

use adcp_a2a_wire::Shape;

use crate::model::{Limits, Refusal};

pub(crate) fn check_shape(json: &str, limits: &Limits) -> Result<Shape, Refusal> {
    let shape = Shape::of(json.as_bytes());
    let message = if shape.nesting > limits.nesting {
        format!(
            "the JSON is nested deeper than {} levels (limit nesting)",
            limits.nesting
        )
    } else if shape.objects > limits.objects {
        format!(
            "the JSON holds more than {} objects (limit objects)",
            limits.objects
        )
    } else if shape.values > limits.values {
        format!(
            "the JSON holds more than {} values (limit values)",
            limits.values
        )
    } else {
        return Ok(shape);
    };
    Err(Refusal::invalid_params("params", message))
}
