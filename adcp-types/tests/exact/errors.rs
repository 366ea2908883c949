use adcp_types::validation::{Kind, Schema};
use adcp_types::{AdcpError, ErrorCode, Recovery, Release};
use serde_json::{Value, json};

use crate::validate;

#[track_caller]
fn sent(error: &AdcpError) -> Value {
    let json = error.to_json();
    Schema::file(Release::LATEST, "core/error.json")
        .unwrap()
        .validate(&json)
        .unwrap();
    assert!(json.to_string().len() < 4096);
    json
}

#[test]
fn the_registered_codes_have_their_classes() {
    assert_eq!(ErrorCode::ALL.len(), 120);
    assert_eq!(
        ErrorCode::from("RATE_LIMITED").recovery(),
        Recovery::Transient
    );
    assert_eq!(
        ErrorCode::IdempotencyConflict.recovery(),
        Recovery::Correctable
    );
    assert_eq!(ErrorCode::AuthInvalid.recovery(), Recovery::Terminal);
    assert_eq!(
        ErrorCode::from("X_ACME_SLOW").recovery(),
        Recovery::Transient
    );
}

#[test]
fn a_cause_is_kept_and_never_sent() {
    let error = AdcpError::internal("db login failed for user ads_rw");
    assert_eq!(
        error.cause().unwrap().to_string(),
        "db login failed for user ads_rw"
    );
    assert!(!sent(&error).to_string().contains("ads_rw") && !error.to_string().contains("ads_rw"));
}

#[test]
fn any_error_is_sent_valid_and_short() {
    let long = "\u{1}é".repeat(5000);
    let details = json!({"long": long}).as_object().unwrap().clone();
    let error = AdcpError::new(long.as_str(), &long)
        .with_field(&long)
        .with_suggestion(&long)
        .with_details(details);
    assert_eq!(sent(&error.with_retry_after(1 << 40))["retry_after"], 3600);
    assert_eq!(sent(&AdcpError::new("", ""))["code"], "SERVICE_UNAVAILABLE");

    let request = json!({"buying_mode": "wholesale", "fields": (0..500).collect::<Vec<_>>()});
    let json = sent(&AdcpError::invalid(
        &validate("get_products", Kind::Request, &request).unwrap_err(),
    ));
    assert_eq!(
        (&json["field"], &json["issues"][20]["pointer"]),
        (&json!("fields[0]"), &json!("/fields/20"))
    );
}

#[test]
fn another_agents_error_is_read_leniently() {
    let read = |json| AdcpError::from_json(&json);
    let error =
        read(json!({"code": "RATE_LIMITED", "retry_after": 0.2, "field": 7, "vendor": 1})).unwrap();
    assert_eq!(
        (error.retry_after(), error.field(), error.recovery()),
        (Some(1), None, Recovery::Transient)
    );
    assert_eq!(
        read(json!({"code": "RATE_LIMITED", "recovery": "later"}))
            .unwrap()
            .recovery(),
        Recovery::Terminal
    );
    assert_eq!(read(json!({"code": ""})), None);
    assert_eq!(
        read(json!({"code": "X", "message": "m".repeat(4096)})),
        None
    );
}
