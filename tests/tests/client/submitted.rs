//! Waiting for submitted work.

use std::time::Duration;

use adcp_a2a_runtime::client::{ClientError, Outcome, Status};
use adcp_a2a_runtime::types::{CreateMediaBuyResponse, Payload, tasks};
use serde_json::{Value, json};

use crate::mock::{Mock, completed, failed, poll, status};
use crate::support::{PATIENCE, bought, buy, submitted};

/// Submits every buy as `op-7` in the A2A Task `a2a-1`, knows no other id, and is done at the third poll.
pub(crate) fn slow_seller() -> Mock {
    Mock::new(|call| match (call.skill(), call.earlier) {
        ("create_media_buy", _) => completed(submitted()),
        _ if call.input()["task_id"] != "op-7" => {
            failed(json!({"code": "REFERENCE_NOT_FOUND", "message": "Unknown."}))
        }
        (_, 1) => completed(poll("submitted", json!({}))),
        (_, 2) => completed(poll("working", json!({"progress": {"percentage": 50}}))),
        _ => completed(poll("completed", json!({"result": bought()}))),
    })
}

async fn wait_on(poll: Value) -> Result<CreateMediaBuyResponse, ClientError> {
    let agent = Mock::new(move |_| completed(poll.clone())).start().await;
    let result = agent
        .client()
        .await
        .resume::<tasks::CreateMediaBuy>("op-7")
        .wait(PATIENCE)
        .await;
    assert_eq!(agent.calls().len(), 1);
    result
}

#[tokio::test]
async fn submitted_work_is_polled_by_its_adcp_id_and_never_by_the_a2a_one() {
    let agent = slow_seller().start().await;
    let outcome = agent.client().await.call(buy(100)).await.unwrap();
    let Outcome::Submitted(pending) = outcome else {
        panic!("{outcome:?}")
    };
    assert_eq!(
        (pending.task_id(), pending.message()),
        ("op-7", Some("Awaiting approval."))
    );

    let mut seen = Vec::new();
    let pending = pending.with_poll_interval(Duration::from_millis(1));
    let waited = pending.wait_with(PATIENCE, |it| {
        seen.push((it.status().to_owned(), it.percentage()))
    });
    assert_eq!(waited.await.unwrap().to_json(), bought());
    assert_eq!(
        seen,
        [
            ("submitted".to_owned(), None),
            ("working".to_owned(), Some(50.0))
        ]
    );
    for call in &agent.calls()[1..] {
        assert_eq!(
            (call.method(), call.skill()),
            ("SendMessage", "get_task_status")
        );
        assert_eq!(call.message().get("taskId"), None);
        assert_eq!(call.input()["include_result"], true);
        assert_eq!(call.input()["account"]["account_id"], "account-1");
    }
}

#[tokio::test]
async fn a_deadline_keeps_the_id_and_another_client_resumes() {
    let open = Mock::new(|call| {
        completed(if call.earlier == 0 {
            submitted()
        } else {
            poll("working", json!({}))
        })
    });
    let agent = open.start().await;
    let outcome = agent.client().await.call(buy(100)).await.unwrap();
    let error = outcome.wait(Duration::from_millis(50)).await.unwrap_err();
    let ClientError::Deadline { task_id, .. } = error else {
        panic!("{error}")
    };

    let resumed = agent
        .client()
        .await
        .resume::<tasks::CreateMediaBuy>(task_id);
    assert!(
        matches!(resumed.status().await, Ok(Status::Open(progress)) if progress.status() == "working")
    );
}

#[tokio::test]
async fn a_wait_outlasts_an_outage_that_is_longer_than_the_retries() {
    let done = poll("completed", json!({"result": bought()}));
    let agent = Mock::new(move |call| {
        if call.earlier < 7 {
            status(503)
        } else {
            completed(done.clone())
        }
    })
    .start()
    .await;
    let pending = agent.client().await.resume::<tasks::CreateMediaBuy>("op-7");
    assert_eq!(pending.wait(PATIENCE).await.unwrap().to_json(), bought());
}

#[tokio::test]
async fn work_that_has_failed_ends_the_wait_even_with_a_transient_code() {
    let error = json!({"code": "SERVICE_UNAVAILABLE", "message": "The ad server is gone."});
    let polls = [
        poll("failed", json!({"error": error})),
        poll(
            "failed",
            json!({"result": {"status": "failed", "errors": [error]}}),
        ),
        poll("rejected", json!({"error": error})),
    ];
    for poll in polls {
        let found = wait_on(poll).await.unwrap_err();
        assert_eq!(found.as_adcp().unwrap().message(), "The ad server is gone.");
    }
    assert!(matches!(
        wait_on(poll("canceled", json!({}))).await,
        Err(ClientError::Canceled)
    ));
}

#[tokio::test]
async fn a_poll_about_other_work_or_with_a_bad_result_is_refused() {
    let polls = [
        json!({"task_id": "op-8", "result": bought()}),
        json!({"task_type": "update_media_buy", "result": bought()}),
        json!({"result": submitted()}),
        json!({}),
    ];
    for more in polls {
        let error = wait_on(poll("completed", more)).await.unwrap_err();
        assert!(matches!(error, ClientError::Protocol(_)), "{error}");
    }
    let invalid = poll(
        "completed",
        json!({"result": {"status": "completed", "media_buy_id": 7}}),
    );
    assert!(matches!(
        wait_on(invalid).await,
        Err(ClientError::InvalidResponse { .. })
    ));
}
