//! Faults that users of other generated types have met.

use adcp_types::validation::{Kind, Schema};
use adcp_types::*;
use serde_json::{Value, json};

use crate::validate;

/// Decodes a valid request, and checks that it is written back unchanged.
#[track_caller]
fn request<R: Request>(json: Value) -> R {
    validate(R::Task::INFO.name, Kind::Request, &json).unwrap();
    let request = R::from_json(&json).unwrap();
    assert_eq!(request.to_json(), json);
    request
}

fn pointers(task: &str, json: Value) -> Vec<String> {
    let issues = validate(task, Kind::Request, &json).unwrap_err();
    issues
        .iter()
        .map(|issue| issue.pointer().to_owned())
        .collect()
}

fn update(members: Value) -> Value {
    let mut update = json!({"idempotency_key": "0123456789abcdef", "account": {"account_id": "a"}, "media_buy_id": "m"});
    update
        .as_object_mut()
        .unwrap()
        .extend(members.as_object().unwrap().clone());
    update
}

#[test]
fn whole_floats_are_integers_inside_unions_too() {
    let paged =
        |count: f64| json!({"buying_mode": "wholesale", "pagination": {"max_results": count}});
    let decoded = GetProductsRequest::from_json(&paged(5.0)).unwrap();
    assert_eq!(
        decoded.to_json()["pagination"].to_string(),
        r#"{"max_results":5}"#
    );
    assert_eq!(
        pointers("get_products", paged(5.5)),
        ["/pagination/max_results"]
    );
    assert_eq!(
        GetProductsRequest::from_json(&paged(5.5))
            .unwrap_err()
            .pointer(),
        "/pagination/max_results"
    );

    let text = r#"{"status":"completed","media_buy_id":"m","confirmed_at":null,"revision":2.0,"packages":[]}"#;
    let response: CreateMediaBuyResponse = serde_json::from_str(text).unwrap();
    assert_eq!(response.as_success().unwrap().revision, 2);
}

#[test]
fn unset_members_are_absent_and_a_required_null_is_written() {
    let expected = json!({"status": "completed", "media_buy_id": "m", "confirmed_at": null, "revision": 1, "packages": []});
    let buy = CreateMediaBuySuccess::new("m", None, 1, []);
    assert_eq!(buy.to_json(), expected);
    assert_eq!(serde_json::to_value(&buy).unwrap(), expected);
}

#[test]
fn null_differs_from_absent() {
    let cap = |members| request::<UpdateMediaBuyRequest>(update(members)).daily_budget_cap;
    assert_eq!(cap(json!({})), Nullable::Absent);
    assert_eq!(cap(json!({"daily_budget_cap": null})), Nullable::Null);
    assert_eq!(cap(json!({"daily_budget_cap": 2.5})), Nullable::Value(2.5));
}

#[test]
fn only_closed_schemas_refuse_unknown_members() {
    let decoded: GetProductsRequest =
        request(json!({"buying_mode": "wholesale", "next_year": {"a": 1}}));
    assert_eq!(decoded.extra["next_year"], json!({"a": 1}));
    let paged = json!({"buying_mode": "wholesale", "pagination": {"page": 2}});
    assert_eq!(pointers("get_products", paged), ["/pagination/page"]);
}

#[test]
fn an_arm_keeps_the_members_of_its_root() {
    let json = json!({
        "status": "completed", "replayed": true, "adcp_version": "3.2",
        "media_buy_id": "mb-1", "confirmed_at": null, "revision": 1, "packages": [],
    });
    let response = CreateMediaBuyResponse::from_json(&json).unwrap();
    let buy = response.as_success().unwrap();
    assert_eq!(
        (buy.status, buy.replayed, buy.adcp_version.as_deref()),
        (TaskStatus::Completed, Some(true), Some("3.2"))
    );
    assert_eq!(response.to_json(), json);
}

#[test]
fn strings_from_different_arms_share_one_enum() {
    let decoded: GetProductsRequest =
        request(json!({"buying_mode": "wholesale", "fields": ["name", "format_ids"]}));
    assert_eq!(
        decoded.fields.unwrap(),
        [
            GetProductsRequestField::Name,
            GetProductsRequestField::FormatIds
        ]
    );
}

#[test]
fn constants_select_the_arm() {
    let cpc = json!({"pricing_option_id": "p", "pricing_model": "cpc", "currency": "USD", "fixed_price": 1.5});
    assert!(matches!(
        PricingOption::from_json(&cpc),
        Ok(PricingOption::Cpc(_))
    ));
    assert!(matches!(
        StartTiming::from_json(&json!("asap")),
        Ok(StartTiming::Asap)
    ));
    assert!(matches!(
        StartTiming::from_json(&json!("2031-06-30T18:00:00Z")),
        Ok(StartTiming::DateTime(_))
    ));
}

#[test]
fn timestamps_keep_their_spelling_and_need_an_offset() {
    let decoded: UpdateMediaBuyRequest =
        request(update(json!({"end_time": "2031-06-30T18:00:00.250-04:00"})));
    assert_eq!(
        decoded.end_time.unwrap().to_utc().to_string(),
        "2031-06-30 22:00:00.250 UTC"
    );
    for loose in ["2031-06-30T18:00:00", "2031-06-30", "2031-06-30 18:00:00Z"] {
        assert_eq!(
            pointers("update_media_buy", update(json!({"end_time": loose}))),
            ["/end_time"]
        );
        assert!(loose.parse::<Timestamp>().is_err());
    }
}

#[test]
fn constraints_that_no_type_holds_still_apply() {
    let option = json!({"pricing_option_id": "p", "pricing_model": "vcpm", "currency": "usd", "fixed_price": -1});
    let issues = Schema::file(Release::LATEST, "core/pricing-option.json")
        .unwrap()
        .validate(&option)
        .unwrap_err();
    assert_eq!(
        issues.to_string(),
        "/currency: must match ^[A-Z]{3}$; /fixed_price: must be at least 0"
    );
    let conditional = json!({"buying_mode": "wholesale", "if_pricing_version": "v1"});
    assert_eq!(
        pointers("get_products", conditional),
        ["/if_wholesale_feed_version"]
    );
}

#[test]
fn a_failed_union_names_the_member_and_its_values() {
    let json =
        json!({"buying_mode": "refine", "refine": [{"scope": "Product", "product_id": "p"}]});
    let expected = r#"/refine/0/scope: must be one of "request", "product" or "proposal""#;
    let issues = validate("get_products", Kind::Request, &json).unwrap_err();
    assert_eq!(issues.to_string(), expected);
    assert_eq!(AdcpError::invalid(&issues).field(), Some("refine[0].scope"));
    assert_eq!(
        GetProductsRequest::from_json(&json)
            .unwrap_err()
            .to_string(),
        expected
    );
}
