//! The validator's readers of string formats.

#![no_main]

use std::sync::LazyLock;

use adcp_types_validate::{Schema, parse_date, parse_date_time};
use serde_json::{Value, json};

const FORMATS: [&str; 8] = [
    "date",
    "date-time",
    "email",
    "hostname",
    "uri",
    "uri-reference",
    "uri-template",
    "uuid",
];

static SCHEMAS: LazyLock<[Schema; 8]> =
    LazyLock::new(|| FORMATS.map(|format| Schema::compile(json!({"format": format})).unwrap()));

libfuzzer_sys::fuzz_target!(|text: &str| {
    let value = Value::from(text);
    let [is_date, is_date_time, ..] = SCHEMAS
        .each_ref()
        .map(|schema| schema.validate(&value).is_ok());
    // Whatever passes must convert, or a valid request would fail to decode.
    assert_eq!(parse_date(text).is_some(), is_date);
    assert_eq!(parse_date_time(text).is_some(), is_date_time);
    if let Some(date) = parse_date(text) {
        assert_eq!(date.to_string(), text);
    }
});
