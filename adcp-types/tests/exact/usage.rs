//! The conveniences around the generated types.

use adcp_types::validation::{Kind, Schema};
use adcp_types::*;
use serde_json::json;

#[test]
fn enums_parse_and_display() {
    assert_eq!("non_guaranteed".parse(), Ok(DeliveryType::NonGuaranteed));
    assert_eq!(DeliveryType::Guaranteed.to_string(), "guaranteed");
    let error = "Guaranteed".parse::<DeliveryType>().unwrap_err();
    assert_eq!(
        error.to_string(),
        r#"must be one of ["guaranteed", "non_guaranteed"]"#
    );
}

#[test]
fn a_new_request_has_a_fresh_key_and_is_valid() {
    let new = || UpdateMediaBuyRequest::new(AccountReferenceAccountId::new("a"), "m");
    assert_ne!(new().idempotency_key, new().idempotency_key);
    crate::validate("update_media_buy", Kind::Request, &new().to_json()).unwrap();
}

#[test]
fn capabilities_need_only_the_protocols() {
    let response =
        GetAdcpCapabilitiesResponse::for_protocols([CapabilitiesSupportedProtocol::MediaBuy]);
    crate::validate("get_adcp_capabilities", Kind::Response, &response.to_json()).unwrap();
}

#[test]
fn a_union_shows_the_members_that_its_arms_share() {
    let option = PricingOption::from(CpcPricingOption::new("p", "EUR").with_fixed_price(1.5));
    assert_eq!(
        (
            option.pricing_model(),
            option.currency(),
            option.fixed_price()
        ),
        (Some("cpc"), Some("EUR"), Some(1.5))
    );
}

#[test]
fn debug_shows_no_credential() {
    let request = GetProductsRequest::from_json(&json!({
        "buying_mode": "wholesale",
        "governance_context": "hunter2",
        "push_notification_config": {
            "url": "https://buyer.example/hook",
            "token": "hunter2",
            "authentication": {"schemes": ["Bearer"], "credentials": "hunter2"},
        },
        "ext": {"acme": [{"apiKey": "hunter2", "client_secret": "hunter2"}]},
    }))
    .unwrap();
    let config = request.push_notification_config.as_ref().unwrap();
    for shown in [
        format!("{request:?}"),
        format!("{request:#?}"),
        format!("{config:?}"),
    ] {
        assert!(
            !shown.contains("hunter2") && shown.contains("buyer.example"),
            "{shown}"
        );
    }
}

#[test]
fn a_number_that_json_cannot_hold_is_invalid_rather_than_null() {
    let mut update = UpdateMediaBuyRequest::new(AccountReferenceAccountId::new("a"), "m");
    update.daily_budget_cap = Nullable::Value(f64::NAN);
    let schema = Schema::of(Release::LATEST, "update_media_buy", Kind::Request).unwrap();
    let issues = schema.check(&update.to_document()).unwrap_err();
    assert_eq!(
        issues.to_string(),
        "/daily_budget_cap: must be a finite number"
    );
    assert!(serde_json::to_string(&update).is_err());
}

#[test]
fn a_member_is_written_once() {
    let mut request =
        GetProductsRequest::new(GetProductsRequestBuyingMode::Brief).with_brief("field");
    request.extra.insert("brief".to_owned(), json!("extra"));
    assert_eq!(
        serde_json::to_string(&request).unwrap(),
        r#"{"buying_mode":"brief","brief":"field"}"#
    );
}
