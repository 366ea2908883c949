//! What a call sends, and what it makes of each kind of answer.

use std::time::Duration;

use adcp_a2a_runtime::client::{ClientError, Outcome, RetryPolicy};
use adcp_a2a_runtime::types::{Payload, tasks};
use axum::body::Body;
use axum::response::IntoResponse;
use serde_json::{Value, json};

use crate::mock::{Mock, completed, result, rpc_error, task, unfinished};
use crate::support::{Completes, bought, buy, no_products, order, submitted, wholesale};

async fn buy_answered_with(answer: Value) -> Result<Outcome<tasks::CreateMediaBuy>, ClientError> {
    let agent = Mock::new(move |_| result(answer.clone())).start().await;
    agent.client().await.call(buy(100)).await
}

#[tokio::test]
async fn an_invalid_request_is_not_sent() {
    let agent = Mock::new(|_| completed(no_products())).start().await;
    let client = agent.client().await;
    let error = client
        .call(wholesale().with_if_pricing_version("v1"))
        .await
        .unwrap_err();
    let ClientError::InvalidRequest { issues, .. } = error else {
        panic!("{error}")
    };
    assert_eq!(issues[0].pointer(), "/if_wholesale_feed_version");
    assert!(matches!(
        client.call_json("get_products", json!([])).await,
        Err(ClientError::Usage(_))
    ));
    assert!(agent.calls().is_empty());
}

#[tokio::test]
async fn an_invalid_response_is_an_error_that_keeps_it() {
    let mut response = bought();
    response["revision"] = json!(0);
    let error = buy_answered_with(json!({"task": task("COMPLETED", response)}))
        .await
        .unwrap_err();
    let ClientError::InvalidResponse {
        issues, response, ..
    } = error
    else {
        panic!("{error}")
    };
    assert_eq!(issues[0].pointer(), "/revision");
    assert_eq!(response["media_buy_id"], "mb-1");
}

#[tokio::test]
async fn whole_floats_a_missing_status_and_enum_numbers_are_read() {
    let response =
        json!({"media_buy_id": "mb-1", "confirmed_at": null, "revision": 1.0, "packages": []});
    let mut task = task("COMPLETED", response);
    task["status"]["state"] = json!(3);
    let response = buy_answered_with(json!({"task": task}))
        .await
        .unwrap()
        .completed()
        .unwrap();
    assert_eq!(response.to_json(), bought());
}

#[tokio::test]
async fn an_answer_that_breaks_the_profile_is_refused() {
    let mut duplicated = task("COMPLETED", submitted());
    duplicated["artifacts"][0]["metadata"] = json!({"adcp_task_id": "op-7"});
    let answers = [
        (task("COMPLETED", bought()), "invalid_send_message_response"),
        (
            json!({"message": {"messageId": "m", "parts": [{"data": bought()}]}}),
            "invalid_send_message_response",
        ),
        (
            json!({"task": task("COMPLETED", json!({"response": bought()}))}),
            "wrapper_detected",
        ),
        (
            json!({"task": task("SUBMITTED", submitted())}),
            "submitted_handler_return_not_a2a_completed",
        ),
        (
            json!({"task": duplicated}),
            "adcp_task_id_metadata_duplication",
        ),
        (
            json!({"task": task("COMPLETED", json!({"status": "submitted"}))}),
            "without a task_id",
        ),
        (
            json!({"task": task("COMPLETED", json!("text"))}),
            "without an AdCP response",
        ),
        (json!({"task": task("PONDERING", bought())}), "malformed"),
    ];
    for (answer, words) in answers {
        let error = buy_answered_with(answer).await.unwrap_err();
        assert!(
            matches!(&error, ClientError::Protocol(why) if why.contains(words)),
            "{words}: {error}"
        );
    }
}

#[tokio::test]
async fn an_error_is_found_under_every_state_and_in_either_member() {
    let error = json!({"code": "BUDGET_TOO_LOW", "message": "More."});
    for state in ["FAILED", "REJECTED", "COMPLETED"] {
        for data in [json!({"adcp_error": error}), json!({"errors": [error]})] {
            let found = buy_answered_with(json!({"task": task(state, data)}))
                .await
                .unwrap_err();
            assert_eq!(found.as_adcp().unwrap().code().as_str(), "BUDGET_TOO_LOW");
        }
    }
}

#[tokio::test]
async fn warnings_beside_a_result_are_no_error() {
    let mut partial = no_products();
    partial["errors"] =
        json!([{"code": "SERVICE_UNAVAILABLE", "message": "One catalogue is offline."}]);
    let agent = Mock::new(move |_| completed(partial.clone())).start().await;
    let response = agent
        .client()
        .await
        .call(wholesale())
        .await
        .unwrap()
        .completed()
        .unwrap();
    assert_eq!(
        response.to_json()["errors"][0]["code"],
        "SERVICE_UNAVAILABLE"
    );
    assert_eq!(agent.calls().len(), 1);
}

#[tokio::test]
async fn a_demand_for_credentials_is_an_outcome() {
    let challenge = json!({"auth_scheme": "oauth2"});
    let outcome =
        buy_answered_with(json!({"task": unfinished("AUTH_REQUIRED", challenge.clone())})).await;
    let Ok(Outcome::AuthRequired(found)) = outcome else {
        panic!("{outcome:?}")
    };
    assert_eq!(
        (found.a2a_task_id.as_str(), found.data),
        ("a2a-1", Some(challenge))
    );
}

#[tokio::test]
async fn an_answer_to_a_question_continues_the_same_task() {
    let mock = Mock::new(|call| match call.earlier {
        0 => result(
            json!({"task": unfinished("INPUT_REQUIRED", json!({"reason": "APPROVAL_REQUIRED"}))}),
        ),
        _ => completed(bought()),
    });
    let agent = mock.start().await;
    let outcome = agent.client().await.call(buy(2_000_000)).await.unwrap();
    let Outcome::InputRequired(question) = outcome else {
        panic!("{outcome:?}")
    };
    assert_eq!(
        question.details().unwrap().to_json()["reason"],
        "APPROVAL_REQUIRED"
    );
    question.answer(buy(100)).await.completes();

    let [first, second] = &agent.calls()[..] else {
        panic!("two calls")
    };
    assert_eq!(second.message()["taskId"], "a2a-1");
    assert_eq!(second.message()["contextId"], "context-1");
    assert_ne!(second.message()["messageId"], first.message()["messageId"]);
    assert_eq!(
        second.input()["packages"][0]["budget"].as_f64(),
        Some(100.0)
    );
}

#[tokio::test]
async fn a_task_that_is_returned_while_it_runs_is_fetched_until_it_ends() {
    let mock = Mock::new(|call| match call.earlier {
        0 => result(json!({"task": unfinished("WORKING", json!({}))})),
        1 => result(unfinished("WORKING", json!({}))),
        _ => result(task("COMPLETED", bought())),
    });
    let agent = mock.start().await;
    agent.client().await.call(buy(100)).await.completes();
    let calls = agent.calls();
    assert_eq!(
        calls.iter().map(|call| call.method()).collect::<Vec<_>>(),
        ["SendMessage", "GetTask", "GetTask"]
    );
    assert_eq!(calls[2].body["params"]["id"], "a2a-1");
}

#[tokio::test]
async fn keys_are_made_for_writes_and_not_for_reads() {
    let agent = Mock::new(|_| rpc_error(-32602)).start().await;
    let client = agent.client().await;
    let finalise = json!({"buying_mode": "refine", "refine": [{"scope": "proposal", "proposal_id": "p", "action": "finalize"}]});
    let requests = [
        ("create_media_buy", order(100)),
        ("create_media_buy", order(100)),
        ("get_products", finalise),
        ("get_products", json!({"buying_mode": "wholesale"})),
    ];
    for (task, input) in requests {
        let error = client.call_json(task, input).await.unwrap_err();
        assert!(
            matches!(&error, ClientError::A2a(error) if error.code == -32602),
            "{error}"
        );
    }
    let keys: Vec<_> = agent
        .calls()
        .iter()
        .map(|call| call.input()["idempotency_key"].clone())
        .collect();
    for key in &keys[..3] {
        assert_eq!(
            uuid::Uuid::try_parse(key.as_str().unwrap())
                .unwrap()
                .get_version_num(),
            4
        );
    }
    assert_ne!(keys[0], keys[1]);
    assert!(keys[3].is_null());
}

#[tokio::test]
async fn what_is_read_is_bounded_in_size_depth_and_time() {
    let mock = Mock::new(|call| match call.earlier {
        0 => {
            let endless =
                futures_util::stream::repeat_with(|| Ok::<_, std::io::Error>(vec![b' '; 4096]));
            Body::from_stream(endless).into_response()
        }
        1 => "[".repeat(50_000).into_response(),
        2 => "<html>".into_response(),
        _ => Body::from_stream(futures_util::stream::pending::<std::io::Result<Vec<u8>>>())
            .into_response(),
    });
    let agent = mock.start().await;
    let client = agent
        .builder()
        .max_response_bytes(100_000)
        .connect()
        .await
        .unwrap();
    assert!(matches!(
        client.call(wholesale()).await,
        Err(ClientError::TooLarge(100_000))
    ));
    assert!(matches!(
        client.call(wholesale()).await,
        Err(ClientError::Protocol(_))
    ));
    assert!(matches!(
        client.call(wholesale()).await,
        Err(ClientError::Protocol(_))
    ));

    // On a busy machine, connecting may be what times out.
    let hasty = agent
        .builder()
        .retry(RetryPolicy::none())
        .timeout(Duration::from_millis(500));
    let call = async { hasty.connect().await?.call(wholesale()).await };
    assert!(matches!(call.await, Err(ClientError::Timeout(_))));
}
