//! One key, one execution, one answer.

use std::time::Duration;

use adcp_a2a_runtime::prelude::*;
use adcp_a2a_runtime::{KeyCeiling, Next};
use adcp_a2a_tests::agent::{A2a, eventually};
use serde_json::{Value, json};

use crate::shop::*;

on_both!(
    a_replay_is_the_first_answer_with_the_retrys_context,
    another_request_under_the_key_is_a_conflict,
    a_key_belongs_to_its_caller_account_and_session,
    a_running_call_keeps_its_key,
    of_many_duplicates_one_runs,
    a_refusal_frees_the_key_and_leaves_nothing,
    a_caller_that_disconnects_loses_nothing,
    a_slow_handler_that_has_not_written_holds_up_nobody,
    an_old_key_has_expired,
);

async fn a_replay_is_the_first_answer_with_the_retrys_context(url: &str) {
    for skill in [INSIDE, ELSEWHERE] {
        let shop = Replica::start(url).await;
        let mut expected = shop.acme.call(skill, order(skill, json!({"try": 1}))).await;
        assert_eq!(
            (verdict(&expected), expected.get("replayed")),
            ("completed", None)
        );
        shop.stop().await;

        let shop = Replica::start(url).await;
        let mut retry = order(skill, json!({"try": 2}));
        retry["total_budget"]["amount"] = json!(1e3);
        retry["governance_context"] = json!("fresh");
        expected["replayed"] = json!(true);
        expected["context"] = json!({"try": 2});
        assert_eq!(shop.acme.call(skill, retry.clone()).await, expected);

        retry.as_object_mut().unwrap().remove("context");
        expected.as_object_mut().unwrap().remove("context");
        assert_eq!(shop.acme.call(skill, retry).await, expected);
        assert_eq!(shop.runs(), 0);
    }
}

fn with_other_budget(mut request: Value) -> Value {
    request["total_budget"]["amount"] = json!(2000);
    request
}

async fn another_request_under_the_key_is_a_conflict(url: &str) {
    let shop = Replica::start(url).await;
    let first = shop.acme.call(INSIDE, doing("a", "")).await;
    for (skill, request) in [
        (INSIDE, with_other_budget(doing("a", ""))),
        (ELSEWHERE, doing("a", "")),
    ] {
        let answer = shop.acme.call(skill, request).await;
        assert_eq!(verdict(&answer), "IDEMPOTENCY_CONFLICT");
        assert_eq!(answer["adcp_error"]["recovery"], "correctable");
        let members = answer["adcp_error"].as_object().unwrap().keys();
        assert_eq!(members.collect::<Vec<_>>(), ["code", "message", "recovery"]);
    }
    assert_eq!(shop.orders().await, [first["media_buy_id"].clone()]);
}

async fn a_key_belongs_to_its_caller_account_and_session(url: &str) {
    let shop = Replica::start(url).await;
    let mut other_account = doing("a", "");
    other_account["account"]["account_id"] = json!("second");
    for (caller, request) in [
        (&shop.acme, doing("a", "")),
        (&shop.rival, doing("a", "")),
        (&shop.acme, other_account),
    ] {
        assert_eq!(caller.call(INSIDE, request).await.get("replayed"), None);
    }
    assert_eq!(shop.orders().await.len(), 3);

    for (session, replayed) in [("one", false), ("two", false), ("one", true)] {
        let request = json!({"idempotency_key": "the-same-key-each-time", "session_id": session, "message": "Hi"});
        let answer = shop.acme.call("si_send_message", request).await;
        assert_eq!(
            (&answer["session_id"], answer["replayed"] == true),
            (&json!(session), replayed)
        );
    }
}

async fn a_running_call_keeps_its_key(url: &str) {
    for skill in [INSIDE, ELSEWHERE] {
        let shop = Replica::start(url).await;
        let first = shop.begin(skill, doing(skill, "wait"));
        shop.until_waiting(1).await;
        let twin = shop.acme.call(skill, doing(skill, "")).await;
        assert_eq!(verdict(&twin), "IDEMPOTENCY_IN_FLIGHT");
        assert_eq!(
            (
                &twin["adcp_error"]["recovery"],
                &twin["adcp_error"]["retry_after"]
            ),
            (&json!("transient"), &json!(1))
        );
        let other = shop
            .acme
            .call(skill, with_other_budget(doing(skill, "")))
            .await;
        assert_eq!(verdict(&other), "IDEMPOTENCY_CONFLICT");

        shop.open_gate();
        let first = first.await.unwrap();
        assert_eq!(
            shop.acme.call(skill, doing(skill, "")).await["media_buy_id"],
            first["media_buy_id"]
        );
        assert_eq!(shop.runs(), 1);
    }
}

async fn of_many_duplicates_one_runs(url: &str) {
    let shops = [Replica::start(url).await, Replica::start(url).await];
    for (skill, orders) in [(INSIDE, 1), (ELSEWHERE, 2)] {
        let calls: Vec<_> = shops
            .iter()
            .cycle()
            .take(16)
            .map(|shop| shop.begin(skill, doing(skill, "")))
            .collect();
        let mut answers = Vec::new();
        for call in calls {
            answers.push(call.await.unwrap());
        }
        answers.retain(|answer| verdict(answer) != "IDEMPOTENCY_IN_FLIGHT");
        assert_eq!(
            answers
                .iter()
                .filter(|answer| answer["replayed"] != true)
                .count(),
            1
        );
        assert!(
            answers
                .iter()
                .all(|answer| answer["media_buy_id"] == answers[0]["media_buy_id"])
        );
        assert_eq!(shops[0].orders().await.len(), orders);
    }
}

async fn a_refusal_frees_the_key_and_leaves_nothing(url: &str) {
    let shop = Replica::start(url).await;
    for skill in [INSIDE, ELSEWHERE] {
        let before = shop.orders().await;
        assert_eq!(
            verdict(&shop.acme.call(skill, doing(skill, "refuse")).await),
            "BUDGET_TOO_LOW"
        );
        let paused = shop.acme.send(skill, doing(skill, "ask")).await;
        assert_eq!(paused["status"]["state"], "TASK_STATE_INPUT_REQUIRED");
        assert_eq!(shop.orders().await, before);
        let corrected = shop
            .acme
            .call(skill, with_other_budget(doing(skill, "")))
            .await;
        assert_eq!(
            (verdict(&corrected), corrected.get("replayed")),
            ("completed", None)
        );
    }
}

async fn a_caller_that_disconnects_loses_nothing(url: &str) {
    for skill in [INSIDE, ELSEWHERE] {
        let shop = Replica::start(url).await;
        let call = shop.begin(skill, doing(skill, "wait"));
        shop.until_waiting(1).await;
        call.abort();
        assert!(call.await.unwrap_err().is_cancelled());
        assert_eq!(
            verdict(&shop.acme.call(skill, doing(skill, "")).await),
            "IDEMPOTENCY_IN_FLIGHT"
        );

        shop.open_gate();
        let retry = async || {
            Some(shop.acme.call(skill, doing(skill, "")).await)
                .filter(|answer| verdict(answer) == "completed")
        };
        assert_eq!(eventually("the replay", retry).await["replayed"], true);
        assert_eq!(shop.runs(), 1);
    }
}

async fn a_slow_handler_that_has_not_written_holds_up_nobody(url: &str) {
    let shop = Replica::start(url).await;
    let skills = [INSIDE, ELSEWHERE].into_iter().cycle().take(20).enumerate();
    let slow: Vec<_> = skills
        .map(|(n, skill)| shop.begin(skill, doing(&n.to_string(), "wait")))
        .collect();
    shop.until_waiting(20).await;
    assert_eq!(
        verdict(&shop.acme.call(INSIDE, doing("quick", "")).await),
        "completed"
    );
    shop.open_gate();
    for call in slow {
        assert_eq!(verdict(&call.await.unwrap()), "completed");
    }
}

async fn an_old_key_has_expired(url: &str) {
    let shop =
        Replica::start_with(url, |server| server.replay_ttl(Duration::from_secs(3600))).await;
    shop.acme.call(INSIDE, doing("a", "")).await;
    let age = async |seconds: i64| {
        let sql = "UPDATE adcp_claims SET expires_at = expires_at - $1, purge_at = purge_at - $1";
        shop.database
            .execute(sql, &[&(seconds * 1000)])
            .await
            .unwrap();
    };
    age(3600).await;
    assert_eq!(
        shop.acme.call(INSIDE, doing("a", "")).await["replayed"],
        true,
        "within the skew"
    );
    age(60).await;
    assert_eq!(
        verdict(&shop.acme.call(INSIDE, doing("a", "")).await),
        "IDEMPOTENCY_EXPIRED"
    );

    let restarted = Replica::start(url).await;
    let kept = "SELECT 1 FROM adcp_claims WHERE response IS NOT NULL";
    let purged = async || {
        restarted
            .database
            .query(kept, &[])
            .await
            .unwrap()
            .is_empty()
            .then_some(())
    };
    eventually("the response to be purged", purged).await;
    assert_eq!(
        verdict(&restarted.acme.call(INSIDE, doing("a", "")).await),
        "IDEMPOTENCY_EXPIRED"
    );
    assert_eq!(shop.orders().await.len(), 1);
}

#[tokio::test]
async fn new_keys_have_a_ceiling_and_retries_do_not() {
    let mut ceiling = KeyCeiling::default();
    ceiling.writes_per_minute = 2;
    let shop = Replica::start_with("sqlite::memory:", |server| server.key_ceiling(ceiling)).await;
    for key in ["a", "a", "b", "a"] {
        assert_eq!(
            verdict(&shop.acme.call(INSIDE, doing(key, "")).await),
            "completed"
        );
    }
    let refused = shop.acme.call(INSIDE, doing("c", "")).await;
    assert_eq!(verdict(&refused), "RATE_LIMITED");
    assert!((1..=60).contains(&refused["adcp_error"]["retry_after"].as_u64().unwrap()));
    assert!(
        refused["adcp_error"]["message"]
            .as_str()
            .unwrap()
            .contains("writes_per_minute")
    );
    assert_eq!(
        verdict(&shop.rival.call(INSIDE, doing("c", "")).await),
        "completed"
    );
}

/// Only reads.
#[adcp_agent(name = "Reader", skills(crate::shop::get_adcp_capabilities))]
struct Reader;

#[tokio::test]
async fn the_runtime_declares_what_is_in_force() {
    let shop = Replica::start("sqlite::memory:").await;
    let reader = A2a::new(
        &serve(Server::new(Reader).router().await.unwrap()).await,
        None,
    );
    for (agent, declared) in [
        (
            &shop.acme,
            json!({"supported": true, "replay_ttl_seconds": 86_400, "in_flight_max_seconds": 90}),
        ),
        (&reader, json!({"supported": false})),
    ] {
        assert_eq!(
            agent.call("get_adcp_capabilities", json!({})).await["adcp"]["idempotency"],
            declared
        );
    }
    assert_eq!(
        reader.call("list_tasks", json!({})).await["tasks"],
        json!([])
    );
    assert_eq!(
        verdict(
            &reader
                .call("get_task_status", json!({"task_id": "t"}))
                .await
        ),
        "REFERENCE_NOT_FOUND"
    );

    let too_short = Server::new(Reader)
        .replay_ttl(Duration::from_secs(3599))
        .router()
        .await;
    assert!(too_short.unwrap_err().to_string().contains("replay_ttl"));
}

#[tokio::test]
async fn a_hook_is_told_that_it_has_no_transaction() {
    let hook = async |cx: Context<Shop>, next: Next| {
        let refusal = cx
            .transaction()
            .execute("INSERT INTO orders VALUES ('hook')", &[])
            .await;
        assert!(
            refusal
                .unwrap_err()
                .to_string()
                .contains("use `cx.database()`")
        );
        next.run().await
    };
    let shop = Replica::start_with("sqlite::memory:", |server| server.around(hook)).await;
    let answer = shop.acme.call(ELSEWHERE, doing("a", "")).await;
    assert_eq!(shop.orders().await, [answer["media_buy_id"].clone()]);
}
