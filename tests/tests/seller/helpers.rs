//! The runtime's `media_buy` module.

use adcp_a2a_runtime::media_buy::{canonical_product, convert, terms_digest};
use adcp_a2a_runtime::types::{BrandKey, Package, Payload};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use serde_json::{Value, json};

use crate::flags::product;
use crate::shop::{END, with};

#[test]
fn a_canonical_product_loses_only_what_it_cannot_hold() {
    let plain = product("a");
    let mut rich = with(
        plain.clone(),
        json!({"is_custom": true, "a/b~": 1, "channels": ["olv", "olv"]}),
    );
    rich["pricing_options"][0]["max_bid"] = true.into();
    // More unknown members than one validation reports.
    (0..300).for_each(|number| rich["reporting_capabilities"][format!("x{number}")] = Value::Null);
    assert_eq!(
        canonical_product(&Payload::from_json(&rich).unwrap())
            .unwrap()
            .to_json(),
        plain
    );
    assert!(canonical_product(&Payload::from_json(&product("")).unwrap()).is_err());
}

#[test]
fn a_conversion_that_lacks_a_required_member_says_which() {
    let error = convert::<BrandKey>(&Package::new("p")).unwrap_err();
    assert!(
        error.cause().unwrap().to_string().contains("domain"),
        "{error:?}"
    );
}

#[test]
fn a_terms_digest_is_over_canonical_json() {
    let canonical = format!(
        r#"{{"brand":{{"domain":"a.example"}},"daily_budget_cap":10,"end_time":"{END}","purchases":[],"start_time":"asap"}}"#
    );
    let terms =
        Payload::from_json(&serde_json::from_str(&canonical.replace(":10,", ":10.0,")).unwrap())
            .unwrap();
    let hash = ring::digest::digest(&ring::digest::SHA256, canonical.as_bytes());
    assert_eq!(
        terms_digest(&terms).unwrap(),
        format!("sha256:{}", BASE64_URL_SAFE_NO_PAD.encode(hash))
    );
}
