//! A valid request for each AdCP task, from `examples.json`.

use std::collections::HashMap;
use std::sync::LazyLock;

use chrono::{TimeDelta, Utc};
use serde_json::value::RawValue;

static EXAMPLES: LazyLock<HashMap<&str, &RawValue>> =
    LazyLock::new(|| serde_json::from_str(include_str!("examples.json")).unwrap_or_default());

/// The placeholders for times, each with its distance from today in days.
const TIMES: [(&str, i64); 4] = [
    ("$LAST_WEEK", -7),
    ("$TODAY", 0),
    ("$NEXT_WEEK", 7),
    ("$NEXT_MONTH", 37),
];

/// The placeholders for what many requests share.
const SHARED: [(&str, &str); 2] = [
    (
        r#""$ACCOUNT""#,
        r#"{"brand": "$BRAND", "operator": "agency.example"}"#,
    ),
    (r#""$BRAND""#, r#"{"domain": "trailgear.example"}"#),
];

/// It has no idempotency key, since each call gets a new one.
pub(super) fn of(task: &str) -> Option<String> {
    let mut text = EXAMPLES.get(task)?.get().to_owned();
    for (placeholder, json) in SHARED {
        text = text.replace(placeholder, json);
    }
    for (placeholder, days) in TIMES {
        let day = Utc::now().date_naive() + TimeDelta::days(days);
        text = text.replace(placeholder, &format!("{day}T00:00:00Z"));
    }
    Some(text)
}
