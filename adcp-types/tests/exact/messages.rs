//! What a person reads when a value is invalid.

use adcp_types::Release;
use adcp_types::validation::{Issues, Kind, Schema};
use serde_json::{Value, json};

use crate::validate;

fn message(file: &str, value: Value) -> String {
    Schema::file(Release::LATEST, file)
        .unwrap()
        .validate(&value)
        .unwrap_err()
        .to_string()
}

fn custom(schema: Value, value: Value) -> Result<(), String> {
    Schema::compile(schema)
        .unwrap()
        .validate(&value)
        .map_err(|issues| issues.to_string())
}

#[test]
fn unions_say_what_would_fit() {
    let account = |value| message("core/account-ref.json", value);
    assert_eq!(
        account(json!({})),
        "/account_id: is required, unless there is `brand` and `operator`"
    );
    assert_eq!(
        account(json!({"brand": {"domain": "a.example"}})),
        "/operator: is required"
    );
    assert_eq!(account(json!("acct-1")), "must be an object, not a string");
    assert_eq!(
        message("core/start-timing.json", json!("soon")),
        r#"must be "asap", or must be a date-time with an offset, such as 2031-06-30T18:00:00Z"#
    );
    assert_eq!(
        message(
            "core/publisher-property-selector.json",
            json!({"publisher_domain": "a.example"})
        ),
        r#"/selection_type: is required, and must be one of "all", "by_id" or "by_tag""#
    );
}

#[test]
fn conditionals_say_when_they_apply() {
    let schema = json!({
        "if": {"properties": {"mode": {"const": "brief"}}, "required": ["mode"]},
        "then": {"required": ["brief"]},
        "else": {"not": {"required": ["brief"]}},
        "not": {"required": ["a", "b"]},
    });
    let message = |value| custom(schema.clone(), value).unwrap_err();
    assert_eq!(
        message(json!({"mode": "brief"})),
        r#"/brief: is required when `mode` is "brief""#
    );
    assert_eq!(
        message(json!({"brief": 1})),
        r#"/brief: is not allowed unless `mode` is "brief""#
    );
    assert_eq!(
        message(json!({"a": 1, "b": 2})),
        "/b: can't be used with `a`"
    );
}

#[test]
fn an_unknown_member_is_told_the_known_ones_and_stays_on_one_line() {
    assert_eq!(
        message("core/pagination-request.json", json!({"pa\nge/": 2})),
        r"/pa\nge~1: is not a known member; allowed are `cursor` and `max_results`"
    );
}

#[test]
fn the_search_for_issues_is_bounded() {
    let request = json!({"buying_mode": "wholesale", "fields": (0..50_000).collect::<Vec<_>>()});
    assert_eq!(
        validate("get_products", Kind::Request, &request)
            .unwrap_err()
            .len(),
        Issues::LIMIT
    );
}

#[test]
fn repeats_are_found_by_value_in_short_and_long_lists() {
    for length in [0, 100] {
        let mut items: Vec<Value> = (0..length).map(|index| json!({"n": index})).collect();
        items.extend([
            json!({"a": 1, "b": [2]}),
            json!(9_007_199_254_740_993_u64),
            json!(9_007_199_254_740_992_u64),
        ]);
        assert_eq!(custom(json!({"uniqueItems": true}), json!(items)), Ok(()));
        items.push(json!({"b": [2.0], "a": 1.0}));
        let expected = format!("must not repeat an item, as item {} does", length + 3);
        assert_eq!(
            custom(json!({"uniqueItems": true}), json!(items)),
            Err(expected)
        );
    }
}

#[test]
fn patterns_are_read_as_ecma_262() {
    let matches =
        |pattern: &str, text: &str| custom(json!({"pattern": pattern}), json!(text)).is_ok();
    assert!(matches(r"^\d+$", "12") && !matches(r"^\d+$", "١٢") && !matches(r"^\d+$", "12\n"));
    assert!(matches(r"\S", "é") && !matches(r"\S", "\u{feff} "));
    assert!(matches(r"^P(?!$)(\d+D)?$", "P1D") && !matches(r"^P(?!$)(\d+D)?$", "P"));
    assert!(matches("^.$", "😀") && !matches("^.$", "\r"));
}

#[test]
fn a_faulty_schema_is_refused_with_its_cause() {
    let cause = |schema| Schema::compile(schema).unwrap_err().to_string();
    assert!(
        cause(json!({"items": {"$ref": "#/definitions/Gone"}}))
            .contains("nothing is at #/definitions/Gone")
    );
    assert!(cause(json!({"allOf": [{"$ref": "#"}]})).contains("is defined as itself"));
    assert!(cause(json!({"pattern": "("})).contains(r#"the pattern "(" is malformed"#));
    assert!(cause(json!({"minimum": "1"})).contains("`minimum` is malformed"));
    assert!(
        cause(json!({"prefixItems": []})).contains("`prefixItems` is not a keyword of draft 7")
    );
}
