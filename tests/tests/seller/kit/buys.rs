//! Orders and updates, as functions of values.

use adcp_a2a_kit::buys::{ACTIONS, MediaBuy, Update};
use adcp_a2a_runtime::types::{Account, AccountStatus};

use super::*;
use crate::shop::{DISPLAY, assert_refused, each, keyed, order, package};

pub(super) fn active_account() -> Account {
    Account::new("acct", "Acme", AccountStatus::Active)
}

fn catalog() -> Catalog {
    let price = |currency: &str| {
        let id = format!("cpm_{}", currency.to_lowercase());
        json!({"pricing_model": "cpm", "pricing_option_id": id, "currency": currency, "fixed_price": 8, "min_spend_per_package": 100})
    };
    let prices = json!({"pricing_options": [price("USD"), price("EUR")]});
    catalog_of([with(crate::flags::product(DISPLAY), prices)])
}

/// Each package is a display one, with these members.
pub(super) fn ordered(packages: Value) -> Result<MediaBuy, AdcpError> {
    let whole = |members: &Value| with(package(DISPLAY, 100.0), members.clone());
    let packages = packages.as_array().unwrap().iter().map(whole);
    let request = typed(keyed(order(packages.collect())));
    MediaBuy::ordered(&active_account(), "mb".into(), request, None, &catalog())
}

fn update(buy: &MediaBuy, account: &str, changes: Value) -> Result<Update, AdcpError> {
    let request = typed(keyed(with(json!({"media_buy_id": "mb"}), changes)));
    buy.update(request, account.parse().unwrap(), ACTIONS, &catalog())
}

#[test]
fn a_package_is_held_to_its_product() {
    for (members, code, member) in [
        (
            json!({"product_id": "absent"}),
            "PRODUCT_NOT_FOUND",
            "product_id",
        ),
        (
            json!({"pricing_option_id": "cpm_eur"}),
            "INVALID_REQUEST",
            "pricing_option_id",
        ),
        (json!({"budget": 99}), "BUDGET_TOO_LOW", "budget"),
        (
            json!({"format_kind": "html5"}),
            "UNSUPPORTED_FEATURE",
            "format_kind",
        ),
    ] {
        let error = ordered(json!([{}, members])).unwrap_err();
        let answer = json!({"adcp_error": error.to_json()});
        assert_refused(&answer, code, &format!("packages[1].{member}"));
    }
}

#[test]
fn an_update_tells_which_packages_it_changed_and_what_is_left_to_check() {
    let buy = ordered(json!([{}, {}, {}])).unwrap();
    let changes = json!({
        "packages": [
            {"package_id": "mb-3", "targeting_overlay": {"geo_countries": ["US"]}},
            {"package_id": "mb-1", "creative_assignments": [{"creative_id": "a"}]},
        ],
        "new_packages": [package(DISPLAY, 100.1)],
    });
    let update = update(&buy, "active", changes).unwrap();
    let at = |place: &str, number| (place.to_owned(), number);
    let new = at("new_packages[0].", 3);
    assert_eq!(update.retargeted, [at("packages[0].", 2), new.clone()]);
    assert_eq!(update.reassigned, [at("packages[1].", 0), new]);
    let answer = update.updated(ACTIONS).to_json();
    let affected = each(&answer["affected_packages"], "package_id");
    assert_eq!(affected, json!(["mb-1", "mb-3", "mb-4"]));
    assert_eq!(answer["total_budget"], 400.1);
}

#[test]
fn an_account_that_owes_cant_spend_more_and_a_suspended_one_changes_nothing() {
    let buy = ordered(json!([{"budget": 200}])).unwrap();
    let budget = |budget| json!({"packages": [{"package_id": "mb-1", "budget": budget}]});
    let (owing, suspended) = ("ACCOUNT_PAYMENT_REQUIRED", "ACCOUNT_SUSPENDED");
    for (changes, wanted) in [
        (json!({"paused": true}), ["", suspended]),
        (json!({"canceled": true}), ["", suspended]),
        (budget(100), ["", suspended]),
        (with(budget(100), json!({"paused": true})), ["", suspended]),
        (budget(300), [owing, suspended]),
        (
            with(
                budget(100),
                json!({"new_packages": [package(DISPLAY, 100.0)]}),
            ),
            [owing, suspended],
        ),
    ] {
        let code = |status| match update(&buy, status, changes.clone()) {
            Ok(_) => String::new(),
            Err(error) => error.code().to_string(),
        };
        assert_eq!(
            ["payment_required", "suspended"].map(code),
            wanted,
            "{changes}"
        );
    }
}
