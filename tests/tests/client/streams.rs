//! Progress over server-sent events.

use adcp_a2a_runtime::client::{ClientError, Outcome};
use adcp_a2a_runtime::types::Payload;
use serde_json::{Value, json};

use crate::mock::{Mock, Running, completed, event, result, stream, stream_text, task, unfinished};
use crate::support::{bought, buy, no_products, wholesale};

fn status_update(state: &str, data: Value) -> Value {
    let status = &unfinished(state, data)["status"];
    json!({"statusUpdate": {"taskId": "a2a-1", "contextId": "context-1", "status": status}})
}

fn events(data: Value) -> [Value; 4] {
    let artifact = &task("COMPLETED", data)["artifacts"][0];
    [
        json!({"task": {"id": "a2a-1", "contextId": "context-1", "status": {"state": "TASK_STATE_SUBMITTED"}}}),
        status_update(
            "WORKING",
            json!({"percentage": 40, "current_step": "matching"}),
        ),
        json!({"artifactUpdate": {"taskId": "a2a-1", "artifact": artifact, "lastChunk": true}}),
        json!({"statusUpdate": {"taskId": "a2a-1", "status": {"state": "TASK_STATE_COMPLETED"}}}),
    ]
}

/// Gets products, and returns the percentage of each report on the way.
async fn percentages(agent: &Running) -> Vec<Option<f64>> {
    let client = agent.client().await;
    let mut seen = Vec::new();
    let call = client.call(wholesale()).on_progress(|progress| {
        assert_eq!(progress.a2a_task_id(), Some("a2a-1"));
        seen.push(progress.percentage());
    });
    assert_eq!(
        call.await.unwrap().completed().unwrap().to_json(),
        no_products()
    );
    seen
}

#[tokio::test]
async fn no_event_is_lost_whatever_its_line_ends_and_comments() {
    for line_end in ["\n", "\r\n", "\r"] {
        let spread = |it| format!(": ping\n{}", event(it).replacen(',', ",\ndata: ", 1));
        let text = events(no_products())
            .iter()
            .map(spread)
            .collect::<String>()
            .replace('\n', line_end);
        let agent = Mock::new(move |_| stream_text(text.clone())).start().await;
        assert_eq!(percentages(&agent).await, [None, Some(40.0)]);
        assert_eq!(agent.calls().len(), 1);
    }
}

#[tokio::test]
async fn a_stream_that_ends_early_is_followed_up_without_sending_again() {
    let mock = Mock::new(|call| match call.method() {
        "GetTask" => result(task("COMPLETED", no_products())),
        _ => stream(&events(no_products())[..2]),
    });
    let agent = mock.start().await;
    assert_eq!(percentages(&agent).await, [None, Some(40.0)]);
    assert_eq!(agent.calls().len(), 2);
}

#[tokio::test]
async fn invalid_progress_does_not_cost_the_result() {
    let mut events = events(no_products());
    events[1] = status_update("WORKING", json!({"percentage": 400}));
    let agent = Mock::new(move |_| stream(&events)).start().await;
    assert_eq!(percentages(&agent).await, [None, None]);
}

#[tokio::test]
async fn an_agent_that_cannot_stream_is_called_plainly() {
    let mock = Mock::new(|_| completed(no_products()));
    let agent = mock
        .with(|mock| mock.card["capabilities"]["streaming"] = json!(false))
        .start()
        .await;
    assert_eq!(percentages(&agent).await, []);
    assert_eq!(agent.calls()[0].method(), "SendMessage");
}

#[tokio::test]
async fn the_stream_of_a_continuation_may_open_with_the_paused_task() {
    let mock = Mock::new(|call| {
        let mut events = events(bought());
        events[0] = json!({"task": unfinished("INPUT_REQUIRED", json!({}))});
        stream(if call.earlier == 0 {
            &events[..1]
        } else {
            &events
        })
    });
    let agent = mock.start().await;
    let client = agent.client().await;
    let outcome = client.call(buy(2_000_000)).on_progress(drop).await.unwrap();
    let Outcome::InputRequired(question) = outcome else {
        panic!("{outcome:?}")
    };
    let response = question
        .answer(buy(100))
        .on_progress(drop)
        .await
        .unwrap()
        .completed()
        .unwrap();
    assert_eq!(response.to_json(), bought());
}

#[tokio::test]
async fn a_stream_cannot_grow_a_task_past_the_limit() {
    let chunk = json!({"artifactUpdate": {"taskId": "a2a-1", "append": true, "artifact": {"artifactId": "r", "parts": [{"text": "x"}]}}});
    let agent = Mock::new(move |_| stream(&vec![chunk.clone(); 40]))
        .start()
        .await;
    let client = agent
        .builder()
        .max_response_bytes(2000)
        .connect()
        .await
        .unwrap();
    let outcome = client.call(wholesale()).on_progress(drop).await;
    assert!(
        matches!(outcome, Err(ClientError::TooLarge(2000))),
        "{outcome:?}"
    );
}
