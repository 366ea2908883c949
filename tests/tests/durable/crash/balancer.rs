//! The buyers' way to the replicas.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::{Duration, Instant};

use adcp_a2a_tests::agent::{A2a, PATIENCE, data, message};
use serde_json::{Value, json};
use tokio::time::sleep;

/// The replicas as a load balancer sees them: in turn, dead or alive.
#[derive(Default)]
pub(super) struct Balancer {
    pub(super) replicas: Mutex<Vec<A2a>>,
    turn: AtomicUsize,
    pub(super) retries: AtomicUsize,
}

impl Balancer {
    /// Retries through broken connections and transient errors. Any other error fails the test.
    pub(super) async fn call(&self, skill: &str, input: &Value) -> Value {
        let started = Instant::now();
        loop {
            let request = {
                let replicas = self.replicas.lock().unwrap();
                let replica = &replicas[self.turn.fetch_add(1, SeqCst) % replicas.len()];
                replica.rpc_request("SendMessage", message(skill, input.clone()))
            };
            let text = async { request.send().await?.text().await }.await;
            let response: Value =
                text.map_or(Value::Null, |text| serde_json::from_str(&text).unwrap());
            let answer = data(&response["result"]["task"]);
            match answer.get("adcp_error") {
                None if answer.is_object() => return answer.clone(),
                None => {}
                Some(error) => assert_eq!(error["recovery"], "transient", "{error}"),
            }
            assert!(
                started.elapsed() < PATIENCE,
                "{skill} was never answered: {response}"
            );
            self.retries.fetch_add(1, SeqCst);
            sleep(Duration::from_millis(25)).await;
        }
    }

    /// Sends a buy twice at once, and once more afterwards.
    pub(super) async fn buy(&self, request: &Value) -> Vec<Value> {
        let send = || self.call("create_media_buy", request);
        let (first, second) = tokio::join!(send(), send());
        vec![first, second, send().await]
    }

    pub(super) async fn media_buy_id(&self, answer: &Value) -> String {
        let (mut result, started) = (answer.clone(), Instant::now());
        while result["media_buy_id"].is_null() {
            let request = json!({"task_id": answer["task_id"], "include_result": true});
            let poll = self.call("get_task_status", &request).await;
            result = poll["result"].clone();
            if result["media_buy_id"].is_null() {
                assert!(
                    poll["completed_at"].is_null() && started.elapsed() < PATIENCE,
                    "{poll}"
                );
                sleep(Duration::from_millis(100)).await;
            }
        }
        result["media_buy_id"].as_str().unwrap().to_owned()
    }

    pub(super) async fn all(&self, skill: &str, mut request: Value, list: &str) -> Vec<Value> {
        let mut items = Vec::new();
        request["pagination"] = json!({"max_results": 100});
        loop {
            let page = self.call(skill, &request).await;
            items.extend(page[list].as_array().unwrap().iter().cloned());
            if page["pagination"]["has_more"] != true {
                return items;
            }
            request["pagination"]["cursor"] = page["pagination"]["cursor"].clone();
        }
    }
}
