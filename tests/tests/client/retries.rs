//! Which failures are retried, and that a retry can't buy twice.

use std::time::Duration;

use adcp_a2a_runtime::client::{ClientError, Outcome};
use axum::response::{IntoResponse, Response};
use serde_json::json;

use crate::mock::{Mock, completed, cut_off, failed, result, rpc_error, status, unfinished};
use crate::support::{Completes, bought, buy, no_products, order, wholesale};

fn error(code: &str) -> Response {
    failed(json!({"code": code, "message": "Not now."}))
}

fn without_idempotency(mock: Mock) -> Mock {
    mock.with(|mock| mock.capabilities["adcp"]["idempotency"] = json!({"supported": false}))
}

#[tokio::test]
async fn a_transient_failure_is_retried_with_the_same_request() {
    let failures: [fn() -> Response; 7] = [
        || error("SERVICE_UNAVAILABLE"),
        || error("IDEMPOTENCY_IN_FLIGHT"),
        || error("X_VENDOR_UNKNOWN"),
        || failed(json!({"code": "BUDGET_TOO_LOW", "message": "", "recovery": "transient"})),
        || status(503),
        || rpc_error(-32603),
        cut_off,
    ];
    for failure in failures {
        let agent = Mock::new(move |call| {
            if call.earlier < 2 {
                failure()
            } else {
                completed(bought())
            }
        })
        .start()
        .await;
        let client = agent.client().await;
        client
            .call_json("create_media_buy", order(100))
            .await
            .completes();
        let [first, second, third] = &agent.calls()[..] else {
            panic!("three tries")
        };
        assert!(first.input()["idempotency_key"].is_string());
        assert_eq!(
            [first.input(), first.input()],
            [second.input(), third.input()]
        );
        assert_ne!(first.message()["messageId"], second.message()["messageId"]);
    }
}

#[tokio::test]
async fn other_failures_are_tried_once_and_transient_ones_three_times() {
    let cases: [(fn() -> Response, usize); 7] = [
        (|| error("BUDGET_TOO_LOW"), 1),
        (|| error("ACCOUNT_SUSPENDED"), 1),
        (
            || failed(json!({"code": "RATE_LIMITED", "message": "", "recovery": "deferred"})),
            1,
        ),
        (
            || failed(json!({"code": "RATE_LIMITED", "message": "", "retry_after": 3600})),
            1,
        ),
        (|| rpc_error(-32602), 1),
        (|| status(401), 1),
        (|| error("SERVICE_UNAVAILABLE"), 3),
    ];
    for (index, (failure, tries)) in cases.into_iter().enumerate() {
        let agent = Mock::new(move |_| failure()).start().await;
        agent.client().await.call(buy(100)).await.unwrap_err();
        assert_eq!(agent.calls().len(), tries, "case {index}");
    }
}

#[tokio::test]
async fn a_retry_comes_no_sooner_than_the_agent_asks() {
    let mock = Mock::new(|call| match call.earlier {
        0 => failed(json!({"code": "RATE_LIMITED", "message": "Slow down.", "retry_after": 0.2})),
        1 => ([("retry-after", "1")], status(429)).into_response(),
        _ => completed(no_products()),
    });
    let agent = mock.start().await;
    agent.client().await.call(wholesale()).await.completes();
    for pair in agent.calls().windows(2) {
        assert!(pair[1].at - pair[0].at >= Duration::from_secs(1));
    }
}

#[tokio::test]
async fn an_agent_without_idempotency_gets_reads_but_no_buys() {
    let agent = without_idempotency(Mock::new(|_| completed(no_products())))
        .start()
        .await;
    let client = agent.client().await;
    assert!(matches!(
        client.call(buy(100)).await,
        Err(ClientError::NoIdempotency(_))
    ));
    assert!(agent.calls().is_empty());
    client.call(wholesale()).await.completes();
}

#[tokio::test]
async fn an_unprotected_buy_is_repeated_only_if_it_cannot_have_run() {
    let cases: [(fn() -> Response, usize); 4] = [
        (cut_off, 1),
        (|| status(504), 1),
        (|| error("SERVICE_UNAVAILABLE"), 1),
        (|| error("RATE_LIMITED"), 3),
    ];
    for (failure, tries) in cases {
        let agent = without_idempotency(Mock::new(move |_| failure()))
            .start()
            .await;
        let client = agent
            .builder()
            .allow_unprotected_writes()
            .connect()
            .await
            .unwrap();
        client.call(buy(100)).await.unwrap_err();
        assert_eq!(agent.calls().len(), tries);
    }
}

#[tokio::test]
async fn a_continuation_whose_answer_was_lost_is_replayed_under_its_key() {
    let mock = Mock::new(|call| match (call.earlier, call.message().get("taskId")) {
        (0, _) => result(json!({"task": unfinished("INPUT_REQUIRED", json!({}))})),
        (1, _) => cut_off(),
        (_, Some(_)) => rpc_error(-32004),
        (_, None) => completed(bought()),
    });
    let agent = mock.start().await;
    let outcome = agent.client().await.call(buy(2_000_000)).await.unwrap();
    let Outcome::InputRequired(question) = outcome else {
        panic!("{outcome:?}")
    };
    question.answer(buy(100)).await.completes();
    let calls = agent.calls();
    assert_eq!(calls[1].input(), calls[3].input());
}

#[tokio::test]
async fn a_refused_signature_is_reported_with_its_code_and_not_retried() {
    let challenge = [(
        "www-authenticate",
        "Signature error=\"request_signature_required\"",
    )];
    let agent = Mock::new(move |_| (challenge, status(401)).into_response())
        .start()
        .await;
    let error = agent.client().await.call(buy(100)).await.unwrap_err();
    assert!(
        matches!(&error, ClientError::Signature(code) if code == "request_signature_required"),
        "{error}"
    );
    assert_eq!(agent.calls().len(), 1);
}

#[tokio::test]
async fn each_try_is_signed_afresh() {
    let agent = Mock::new(|_| status(503)).start().await;
    let key = adcp_a2a_runtime::SigningKey::generate().unwrap();
    agent
        .builder()
        .signing_key(key)
        .connect()
        .await
        .unwrap()
        .call(buy(100))
        .await
        .unwrap_err();
    let calls = agent.calls();
    let inputs: std::collections::HashSet<_> = calls
        .iter()
        .map(|call| call.header("signature-input").unwrap())
        .collect();
    assert_eq!(inputs.len(), 3);
}
