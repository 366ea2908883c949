//! A2A push configs and what they deliver.

use adcp_a2a_runtime::Webhooks;
use adcp_a2a_tests::agent::{PATIENCE, data, message};
use axum::Router;
use axum::http::HeaderMap;
use reqwest::Method;
use serde_json::{Value, json};
use tokio::sync::mpsc;

use crate::probe::{Served, brief, serve_with};
use crate::wire::{assert_error, assert_names_limit, exchange};

fn pushing() -> Served {
    serve_with(|server| server.webhooks(Webhooks::new().allow_loopback()))
}

pub(crate) struct Receiver {
    pub(crate) url: String,
    pushes: mpsc::UnboundedReceiver<(HeaderMap, Value)>,
}

impl Receiver {
    pub(crate) async fn start() -> Self {
        let (sender, pushes) = mpsc::unbounded_channel();
        let take = async move |headers, body: String| {
            drop(sender.send((headers, serde_json::from_str(&body).unwrap())))
        };
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}/push", listener.local_addr().unwrap());
        tokio::spawn(async { axum::serve(listener, Router::new().fallback(take)).await });
        Self { url, pushes }
    }

    /// The first push of this kind; delivery has no order.
    pub(crate) async fn next(&mut self, kind: &str) -> (HeaderMap, Value) {
        loop {
            let (headers, mut event) = tokio::time::timeout(PATIENCE, self.pushes.recv())
                .await
                .unwrap()
                .unwrap();
            if let Some(found) = event.get_mut(kind) {
                return (headers, found.take());
            }
        }
    }
}

#[tokio::test]
async fn a_config_on_a_send_gets_progress_and_then_the_whole_task() {
    let (agent, mut receiver) = (pushing(), Receiver::start().await);
    let mut params = message("get_products", brief("hold"));
    let config = json!({"url": receiver.url, "token": "t-1", "authentication": {"scheme": "Bearer", "credentials": "c-1"}});
    params["configuration"] =
        json!({"returnImmediately": true, "taskPushNotificationConfig": config});
    let id = &agent.alice.rpc("SendMessage", params).await["result"]["task"]["id"];

    let (_, update) = receiver.next("statusUpdate").await;
    assert_eq!(
        (&update["taskId"], &data(&update)["step_number"]),
        (id, &json!(1))
    );
    agent.probe.release();
    let (headers, task) = receiver.next("task").await;
    assert_eq!(
        task,
        agent.alice.rpc("GetTask", json!({"id": id})).await["result"]
    );
    assert_eq!(headers["content-type"], "application/a2a+json");
    assert_eq!(headers["authorization"], "Bearer c-1");
    assert_eq!(headers["x-a2a-notification-token"], "t-1");
}

#[tokio::test]
async fn configs_are_created_read_listed_and_deleted() {
    let (agent, receiver) = (pushing(), Receiver::start().await);
    // One Task is in the store, and the other only in the cache.
    for kind in ["ask", "plain"] {
        let task = agent.alice.send("get_products", brief(kind)).await;
        let route = format!(
            "/a2a/rest/tasks/{}/pushNotificationConfigs",
            task["id"].as_str().unwrap()
        );
        let call =
            |method, rest: &str| exchange(agent.alice.request(method, &format!("{route}{rest}")));
        let create = |id: String| {
            exchange(
                agent
                    .alice
                    .request(Method::POST, &route)
                    .body(json!({"id": id, "url": receiver.url}).to_string()),
            )
        };
        for number in 0..10 {
            assert_eq!(create(format!("c {number}")).await.0, 200);
        }
        assert_names_limit(&create(String::new()).await.1, "push_configs");

        assert_eq!(
            call(Method::GET, "/c%203").await.1,
            json!({"id": "c 3", "taskId": task["id"], "url": receiver.url})
        );
        assert_eq!(
            call(Method::GET, "?pageSize=9").await.1["nextPageToken"],
            "c 8"
        );
        assert_eq!(
            call(Method::GET, "?pageToken=c+8").await.1["configs"]
                .as_array()
                .unwrap()
                .len(),
            1
        );
        for _ in 0..2 {
            assert_eq!(call(Method::DELETE, "/c%203").await, (200, json!({})));
        }
        assert_eq!(call(Method::GET, "/c%203").await.0, 404);
        assert!(
            create(String::new()).await.1["id"]
                .as_str()
                .is_some_and(|id| !id.is_empty())
        );
    }
}

#[tokio::test]
async fn a_refused_url_runs_no_handler_and_makes_no_task() {
    let (agent, receiver) = (
        serve_with(|server| server.webhooks(Webhooks::new())),
        Receiver::start().await,
    );
    let mut params = message("get_products", brief("plain"));
    params["configuration"] = json!({"taskPushNotificationConfig": {"url": receiver.url}});
    assert_error(&agent.alice.rpc("SendMessage", params).await, -32602);
    assert_eq!(agent.probe.runs(), 0);
    assert_eq!(
        agent.alice.rpc("ListTasks", json!({})).await["result"]["totalSize"],
        0
    );
}
