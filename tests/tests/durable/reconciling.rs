//! Outcomes that nobody knows.

use std::time::Duration;

use adcp_a2a_runtime::prelude::*;
use adcp_a2a_runtime::{CompletionError, Limits, UnresolvedClaim};
use adcp_a2a_tests::agent::A2a;
use serde_json::json;

use crate::shop::*;

on_both!(
    a_transactional_skill_leaves_no_doubt,
    an_unknown_outcome_keeps_the_claim_until_it_is_released,
    a_reconciled_claim_replays,
    a_custom_skill_is_reconciled_too,
);

const MISHAPS: [&str; 4] = ["panic", "invalid", "unknown", "bad-sql"];

async fn only_claim(url: &str) -> UnresolvedClaim {
    let mut claims = UnresolvedClaim::list(&Database::open(url).await.unwrap())
        .await
        .unwrap();
    assert_eq!(claims.len(), 1, "{claims:?}");
    claims.remove(0)
}

async fn a_transactional_skill_leaves_no_doubt(url: &str) {
    let shop = Replica::start(url).await;
    for mishap in MISHAPS {
        let answer = shop.acme.call(INSIDE, doing("a", mishap)).await;
        assert_eq!(verdict(&answer), "SERVICE_UNAVAILABLE", "{mishap}");
    }
    let answer = shop.acme.call(INSIDE, doing("a", "")).await;
    assert_eq!(shop.orders().await, [answer["media_buy_id"].clone()]);
    assert!(
        UnresolvedClaim::list(&shop.database)
            .await
            .unwrap()
            .is_empty()
    );
}

async fn an_unknown_outcome_keeps_the_claim_until_it_is_released(url: &str) {
    let mut limits = Limits::default();
    limits.handler_time = Duration::from_millis(50);
    let hasty = Replica::start_with(url, |server| server.limits(limits)).await;
    let shop = Replica::start(url).await;
    for (mishap, orders) in MISHAPS.into_iter().chain(["wait"]).zip(0..) {
        let first = if mishap == "wait" { &hasty } else { &shop };
        assert_eq!(
            verdict(&first.acme.call(ELSEWHERE, doing(mishap, mishap)).await),
            "SERVICE_UNAVAILABLE"
        );
        let retry = doing(mishap, "");
        assert_eq!(
            verdict(&shop.acme.call(ELSEWHERE, retry.clone()).await),
            "IDEMPOTENCY_IN_FLIGHT"
        );
        assert_eq!(shop.orders().await.len(), orders);

        let claim = only_claim(url).await;
        assert_eq!(
            (claim.skill(), claim.principal(), claim.account()),
            (ELSEWHERE, "acme", Some("main"))
        );
        assert_eq!(claim.request(), &doing(mishap, mishap));
        assert!(!format!("{claim:?}").contains(claim.idempotency_key()));
        claim.release().await.unwrap();
        assert_eq!(
            verdict(&shop.acme.call(ELSEWHERE, retry).await),
            "completed"
        );
    }
}

async fn a_reconciled_claim_replays(url: &str) {
    let shop = Replica::start(url).await;
    shop.acme.call(ELSEWHERE, doing("a", "unknown")).await;
    let found = confirmation("mb-found");
    let mistyped = only_claim(url)
        .await
        .complete::<tasks::CreateMediaBuy>(typed(found.clone()))
        .await;
    assert!(matches!(mistyped, Err(CompletionError::OtherTask(task)) if task == ELSEWHERE));
    let unchecked = only_claim(url).await.complete_custom(&found).await;
    assert!(matches!(unchecked, Err(CompletionError::OtherTask(task)) if task == ELSEWHERE));
    let mut invalid = found.clone();
    invalid["revision"] = 0.into();
    let invalid = only_claim(url)
        .await
        .complete::<tasks::UpdateMediaBuy>(typed(invalid))
        .await;
    assert!(invalid.unwrap_err().to_string().contains("revision"));

    let (claim, stale) = (only_claim(url).await, only_claim(url).await);
    add_order(claim.transaction(), "mb-found").await;
    claim
        .complete::<tasks::UpdateMediaBuy>(typed(found))
        .await
        .unwrap();
    assert!(matches!(
        stale.release().await,
        Err(CompletionError::AlreadyFinished)
    ));
    let replay = shop.acme.call(ELSEWHERE, doing("a", "")).await;
    assert_eq!(replay["replayed"], true);
    assert_eq!(shop.orders().await, [replay["media_buy_id"].clone()]);

    shop.acme.call(ELSEWHERE, doing("b", "unknown")).await;
    only_claim(url).await.complete_as_purged().await.unwrap();
    let replay = shop.acme.call(ELSEWHERE, doing("b", "")).await;
    assert_eq!(verdict(&replay), "COMMITTED_RESOURCE_PURGED");
    assert!(
        replay["replayed"] == true && replay["adcp_error"]["recovery"] == "terminal",
        "{replay}"
    );
}

/// Holds inventory.
#[adcp_agent(name = "Desk", skills(crate::shop::get_adcp_capabilities, acme_hold))]
struct Desk;

#[derive(serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
struct Hold {
    product_id: String,
}

/// Never learns whether the hold was placed.
#[adcp_skill(custom, mutating)]
async fn acme_hold(cx: Context<Desk>, _: Hold) -> Result<Hold, AdcpError> {
    Err(cx.outcome_unknown("the ad server didn't answer"))
}

async fn a_custom_skill_is_reconciled_too(url: &str) {
    let server = Server::new(Desk).bearer_token("acme", "acme-token");
    let router = server.database(url).router().await.unwrap();
    let acme = A2a::new(&serve(router).await, Some("acme-token"));
    let request = json!({
        "idempotency_key": "hold-0123456789abcdef",
        "product_id": "ctv",
        "context": {"trace": 1},
    });
    acme.call("acme_hold", request.clone()).await;

    let bare = only_claim(url).await.complete_custom(&"held").await;
    assert!(matches!(bare, Err(CompletionError::Invalid(_))));
    let held = Hold {
        product_id: "ctv".to_owned(),
    };
    only_claim(url).await.complete_custom(&held).await.unwrap();
    let replay = acme.call("acme_hold", request).await;
    assert_eq!(verdict(&replay), "completed");
    assert_eq!(replay["product_id"], "ctv");
    assert_eq!(replay["replayed"], true);
    assert_eq!(replay["context"], json!({"trace": 1}));
}
