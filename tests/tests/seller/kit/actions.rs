use adcp_a2a_kit::actions::Actions;
use adcp_a2a_runtime::types::{MediaBuyAvailableActionId, Package, ProductAllowedAction};
use serde_json::{Value, json};

use super::lifecycle::{day, ordered, update};
use super::typed;

/// An active buy. The product of package `a` has this template, and that of `b` has none.
fn with_actions<T>(template: Value, look: impl FnOnce(Actions<'_>) -> T) -> T {
    let mut life = ordered(false);
    life.has_creatives = true;
    let allowed: Vec<ProductAllowedAction> = serde_json::from_value(template).unwrap();
    let [a, b] = ["a", "b"].map(|id| typed::<Package>(json!({"package_id": id, "budget": 100.1, "creative_assignments": [{"creative_id": "c"}]})));
    let packages = [(&a, Some(&allowed[..])), (&b, None)];
    look(Actions::new(
        &life,
        MediaBuyAvailableActionId::ALL.iter().copied(),
        packages,
        day(15),
    ))
}

#[test]
fn an_update_is_named_by_what_it_changes() {
    let on_a =
        |member: &str, value: Value| json!({"packages": [{"package_id": "a", member: value}]});
    let moved = json!({"packages": [{"package_id": "a", "budget": 100.3}, {"package_id": "b", "budget": 99.9}]});
    for (change, action) in [
        (json!({"paused": true}), Some("pause")),
        (json!({"paused": false}), None),
        (json!({"canceled": true, "paused": true}), Some("cancel")),
        (
            json!({"end_time": "1970-02-01T00:00:00Z"}),
            Some("extend_flight"),
        ),
        (json!({"daily_budget_cap": 10}), Some("decrease_budget")),
        (
            on_a("end_time", json!("1970-01-18T00:00:00Z")),
            Some("shorten_flight"),
        ),
        (on_a("budget", json!(101)), Some("increase_budget")),
        (on_a("budget", json!(100.1)), None),
        (moved, Some("reallocate_budget")),
        (
            on_a("targeting_overlay", json!({"language": null})),
            Some("update_targeting"),
        ),
        (
            on_a("creative_assignments", json!([])),
            Some("remove_creative"),
        ),
        (on_a("canceled", json!(true)), Some("remove_packages")),
        (
            json!({"packages": [{"package_id": "b", "budget": 1}]}),
            None,
        ),
    ] {
        let refusal = with_actions(json!([]), |it| it.check(&update(change.clone()))).err();
        let attempted = refusal.map(|error| error.details().unwrap()["attempted_action"].clone());
        assert_eq!(attempted, action.map(Value::from), "{change}");
    }
}

#[test]
fn a_refusal_says_why_and_the_lists_agree_with_it() {
    let template = json!([
        {"action": "update_budget", "modes": ["self_serve"]},
        {"action": "cancel", "modes": ["requires_approval"], "sla": {"response_max": "PT1H"}},
        {"action": "update_name", "modes": ["self_serve"], "allowed_statuses": ["paused"]},
    ]);
    with_actions(template, |actions| {
        actions
            .check(&update(json!({"daily_budget_cap": 10})))
            .unwrap();
        for (change, reason, recovery) in [
            (json!({"canceled": true}), "mode_mismatch", "correctable"),
            (json!({"name": "new"}), "wrong_status", "correctable"),
            (
                json!({"paused": true}),
                "not_supported_on_product",
                "terminal",
            ),
        ] {
            let error = actions.check(&update(change)).unwrap_err().to_json();
            assert_eq!(
                (&error["details"]["reason"], &error["recovery"]),
                (&json!(reason), &json!(recovery))
            );
        }
        let controls = json!(actions.controls());
        let find = |name: &str| {
            controls
                .as_array()
                .unwrap()
                .iter()
                .find(|it| it["action"] == name)
        };
        assert_eq!(find("cancel").unwrap()["sla"]["response_max"], "PT1H");
        assert_eq!(
            find("update_pacing").unwrap()["applicable_package_ids"],
            json!(["b"])
        );
        assert_eq!((find("pause"), find("extend_flight")), (None, None));
        assert_eq!(
            json!(actions.valid()),
            json!([
                "cancel",
                "update_budget",
                "update_dates",
                "update_packages",
                "sync_creatives"
            ])
        );
    });
}
