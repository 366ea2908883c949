//! Reading JSON that has passed its schema. AdCP gives one idea several types, such as the filters
//! of `get_products` and of `list_products`, and as JSON they share one piece of code.

use adcp_a2a_runtime::AdcpError;
use adcp_a2a_runtime::types::Payload;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

/// `null` for a value that is absent.
pub(crate) fn of(value: Option<&impl Payload>) -> Value {
    value.map_or(Value::Null, Payload::to_json)
}

/// None, unless the value is an array.
pub(crate) fn items(value: &Value) -> std::slice::Iter<'_, Value> {
    value.as_array().map_or(&[][..], Vec::as_slice).iter()
}

/// An array's items, or a single value as if it were the only item.
pub(crate) fn one_or_many(value: &Value) -> &[Value] {
    match value {
        Value::Null => &[],
        Value::Array(items) => items,
        single => std::slice::from_ref(single),
    }
}

/// None, unless the value is an object.
pub(crate) fn members(value: &Value) -> impl Iterator<Item = (&str, &Value)> {
    let members = value.as_object().into_iter().flatten();
    members.map(|(name, member)| (name.as_str(), member))
}

/// Empty, unless the value is a string.
pub(crate) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// Empty, unless the value is an object.
pub(crate) fn into_map(value: Value) -> Map<String, Value> {
    match value {
        Value::Object(members) => members,
        _ => Map::new(),
    }
}

/// An object without its members that are `null`.
pub(crate) fn without_nulls(object: Value) -> Value {
    let mut members = into_map(object);
    members.retain(|_, member| !member.is_null());
    members.into()
}

/// A part of an answer that the kit has put together.
pub(crate) fn typed<T: DeserializeOwned>(value: Value) -> Result<T, AdcpError> {
    serde_json::from_value(value).map_err(AdcpError::internal)
}
