//! The cursors of `list_tasks`.

use adcp_a2a_store::{SqlValue, TaskOrder, TaskPosition};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use serde_json::{Value, json};

/// A column, and whether it descends.
type Sort = (TaskOrder, bool);

/// Far more than an id and a column need. A longer text is refused before a tree is made of it.
const LONGEST: usize = 16 * 1024;

pub(crate) fn write_cursor(position: TaskPosition, (order, descending): Sort) -> String {
    let value = match position.value {
        SqlValue::Integer(time) => json!(time),
        SqlValue::Text(text) => json!(text),
        _ => Value::Null,
    };
    URL_SAFE_NO_PAD.encode(json!([order.name(), descending, value, position.task_id]).to_string())
}

pub(crate) fn read_cursor(cursor: &str, (order, descending): Sort) -> Option<TaskPosition> {
    let json = URL_SAFE_NO_PAD
        .decode(Some(cursor).filter(|cursor| cursor.len() <= LONGEST)?)
        .ok()?;
    let (field, direction, value, task_id): (String, bool, Value, String) =
        serde_json::from_value(adcp_a2a_wire::parse_json(&json).ok()?).ok()?;
    let value = match order {
        TaskOrder::CreatedAt | TaskOrder::UpdatedAt => SqlValue::Integer(value.as_i64()?),
        _ => SqlValue::Text(value.as_str()?.to_owned()),
    };
    (field == order.name() && direction == descending).then_some(TaskPosition { value, task_id })
}
