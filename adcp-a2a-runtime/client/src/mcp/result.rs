//! Finds the AdCP payload or error in a tool's result, by AdCP's rules of extraction.

use serde_json::Value;

use crate::answer::{self, NO_REASON};
use crate::error::{ClientError, excerpt};
use crate::web::reply::Limits;

/// AdCP's limit on JSON that comes as text.
const MAX_TEXT_BYTES: usize = 1 << 20;

pub(super) fn payload(mut result: Value, limits: Limits) -> Result<Value, ClientError> {
    if result["isError"] == true {
        return Err(failure(&result));
    }
    let is_only_error = |data: &Value| {
        data.as_object()
            .is_some_and(|members| members.len() == 1 && members.contains_key("adcp_error"))
    };
    // AdCP has a client take such an error neither for a result nor for an AdCP error.
    let unmarked = |data: &Value| ClientError::Failed(excerpt(data));
    match result.get_mut("structuredContent") {
        Some(data) if is_only_error(data) => return Err(unmarked(data)),
        Some(data) if data.is_object() => return Ok(data.take()),
        _ => {}
    }
    let mut passed_over = None;
    for text in texts(&result).filter(|text| text.trim_start().starts_with('{')) {
        if text.len() > MAX_TEXT_BYTES {
            passed_over = Some(ClientError::TooLarge(MAX_TEXT_BYTES));
            continue;
        }
        match limits.parse(text.as_bytes())? {
            Ok((data, _)) if is_only_error(&data) => passed_over = Some(unmarked(&data)),
            Ok((data, _)) => return Ok(data),
            Err(_) => {}
        }
    }
    Err(passed_over.unwrap_or_else(|| {
        let words = texts(&result).next().unwrap_or_default();
        ClientError::Protocol(format!(
            "its tool's result holds no AdCP response, and says {}",
            excerpt(&words.into())
        ))
    }))
}

fn texts(result: &Value) -> impl Iterator<Item = &str> {
    let items = result["content"].as_array().into_iter().flatten();
    items
        .filter(|item| item["type"] == "text")
        .filter_map(|item| item["text"].as_str())
}

fn failure(result: &Value) -> ClientError {
    let words = format!("{:.2000}", texts(result).next().unwrap_or(NO_REASON));
    answer::adcp_error(result).map_or(ClientError::Failed(words), ClientError::Adcp)
}
