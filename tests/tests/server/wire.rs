//! Reading streams and errors off the wire.

use adcp_a2a_tests::agent::{A2a, json_of};
use reqwest::{RequestBuilder, Response};
use serde_json::Value;

pub(crate) struct Stream {
    response: Response,
    unread: Vec<u8>,
}

impl Stream {
    pub(crate) async fn open(caller: &A2a, method: &str, params: Value) -> Self {
        Self::of(caller.rpc_request(method, params)).await
    }

    pub(crate) async fn of(request: RequestBuilder) -> Self {
        let response = request.send().await.unwrap();
        if response.headers()["content-type"] != "text/event-stream" {
            panic!("not a stream: {}", json_of(response).await);
        }
        Self {
            response,
            unread: Vec::new(),
        }
    }

    /// The next event, without any JSON-RPC wrapping.
    pub(crate) async fn next(&mut self) -> Option<Value> {
        loop {
            let Some(end) = self.unread.iter().position(|byte| *byte == b'\n') else {
                self.unread.extend(self.response.chunk().await.unwrap()?);
                continue;
            };
            let line: Vec<u8> = self.unread.drain(..=end).collect();
            if let Some(json) = line.strip_prefix(b"data: ") {
                let event: Value = serde_json::from_slice(json).unwrap();
                return Some(event.get("result").unwrap_or(&event).clone());
            }
        }
    }

    pub(crate) async fn rest(mut self) -> Vec<Value> {
        let mut events = Vec::new();
        while let Some(event) = self.next().await {
            events.push(event);
        }
        events
    }
}

/// Each event in a word or two, such as `task WORKING`, `step 2` and `artifact`.
pub(crate) fn outline(events: &[Value]) -> Vec<String> {
    let state = |holder: &Value| {
        holder["status"]["state"]
            .as_str()
            .unwrap()
            .replace("TASK_STATE_", "")
    };
    let describe = |event: &Value| {
        let update = &event["statusUpdate"];
        match &update["status"]["message"]["parts"][0]["data"]["step_number"] {
            Value::Number(step) => format!("step {step}"),
            _ if update.is_object() => state(update),
            _ if event["task"].is_object() => format!("task {}", state(&event["task"])),
            _ => {
                assert_eq!(event["artifactUpdate"]["lastChunk"], true, "{event}");
                "artifact".to_owned()
            }
        }
    };
    events.iter().map(describe).collect()
}

/// The HTTP status and the body.
pub(crate) async fn exchange(request: RequestBuilder) -> (u16, Value) {
    let response = request.send().await.unwrap();
    (response.status().as_u16(), json_of(response).await)
}

#[track_caller]
pub(crate) fn assert_error(response: &Value, code: i64) {
    assert_eq!(response["error"]["code"], code, "{response}");
}

#[track_caller]
pub(crate) fn assert_names_limit(json: &Value, limit: &str) {
    assert!(
        json.to_string().contains(&format!("(limit {limit})")),
        "{json}"
    );
}
