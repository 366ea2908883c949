//! A2A push notifications, which share the webhooks' guard and delivery.

use adcp_a2a_runtime::Webhooks;
use adcp_a2a_tests::agent::{A2a, data, message};
use axum::http::StatusCode;
use axum::response::IntoResponse;
use serde_json::{Value, json};

use crate::agent::{Seller, TOKEN, Witness, brief, memory, serve, server_of};
use crate::hook::Hook;

fn send_with(config: Value, text: &str) -> Value {
    let mut params = message("get_products", brief(text));
    params["configuration"] =
        json!({"returnImmediately": true, "taskPushNotificationConfig": config});
    params
}

#[tokio::test]
async fn the_finished_task_is_pushed_with_its_credentials_until_it_is_accepted() {
    let hook = Hook::answering(|earlier| {
        Some(
            if earlier == 0 {
                StatusCode::CONFLICT
            } else {
                StatusCode::OK
            }
            .into_response(),
        )
    })
    .await;
    let agent = Witness::default();
    let go_on = agent.go_on.clone();
    let server = server_of(agent, &memory().await).webhooks(Webhooks::new().allow_loopback());
    let acme = A2a::new(&serve(server.router().await.unwrap()).await, Some(TOKEN));
    let config = json!({"url": hook.url, "token": "t-1", "authentication": {"scheme": "Bearer", "credentials": "c-1"}});
    let task_id =
        acme.rpc("SendMessage", send_with(config, "wait")).await["result"]["task"]["id"].take();
    go_on.notify_one();

    let first = hook.request(0).await;
    let headers = ["content-type", "authorization", "x-a2a-notification-token"]
        .map(|name| &first.headers[name]);
    assert_eq!(headers, ["application/a2a+json", "Bearer c-1", "t-1"]);
    let (mut was_retried, mut task) = (false, first.json()["task"].take());
    for index in 1.. {
        let received = hook.request(index).await;
        was_retried |= received.body == first.body;
        task = received.json().get("task").cloned().unwrap_or(task);
        if was_retried && !task.is_null() {
            break;
        }
    }
    assert_eq!(
        (&task["id"], &task["status"]["state"]),
        (&task_id, &json!("TASK_STATE_COMPLETED"))
    );
    assert_eq!(data(&task)["ext"]["seen"]["principal"], "acme");
}

#[tokio::test]
async fn a_push_without_credentials_is_signed() {
    let (seller, hook) = (Seller::with_webhooks().await, Hook::accepting().await);
    seller
        .acme
        .rpc("SendMessage", send_with(json!({"url": hook.url}), "now"))
        .await;
    let received = hook.request(0).await;
    received.verify(&seller.jwks().await);
    assert!(!received.headers.contains_key("authorization"));
}

#[tokio::test]
async fn a_config_that_could_not_be_delivered_is_bad_params() {
    let hook = Hook::accepting().await;
    let strict = Seller::start(memory().await, |server| server.webhooks(Webhooks::new())).await;
    let lenient = Seller::with_webhooks().await;
    for (seller, config) in [
        (&strict, json!({"url": hook.url})),
        (&lenient, json!({"url": "/relative"})),
        (&lenient, json!({"url": hook.url, "token": "a\r\nb"})),
        (
            &lenient,
            json!({"url": hook.url, "authentication": {"scheme": "two words", "credentials": "c"}}),
        ),
        (
            &lenient,
            json!({"url": hook.url, "authentication": {"scheme": "Bearer", "credentials": "a\nb"}}),
        ),
    ] {
        let response = seller
            .acme
            .rpc("SendMessage", send_with(config, "now"))
            .await;
        assert_eq!(response["error"]["code"], -32602, "{response}");
    }
    assert_eq!(
        (strict.stop().await, lenient.stop().await, hook.count()),
        (0, 0, 0)
    );
}

#[tokio::test]
async fn deleting_a_config_drops_the_pushes_that_wait_for_it() {
    let failing = |_| Some(StatusCode::INTERNAL_SERVER_ERROR.into_response());
    let (deleted, kept) = (
        Hook::answering(failing).await,
        Hook::answering(failing).await,
    );
    let (agent, database) = (Witness::default(), memory().await);
    let go_on = agent.go_on.clone();
    let server = server_of(agent, &database).webhooks(Webhooks::new().allow_loopback());
    let acme = A2a::new(&serve(server.router().await.unwrap()).await, Some(TOKEN));
    let send = send_with(json!({"id": "deleted", "url": deleted.url}), "wait");
    let task_id = acme.rpc("SendMessage", send).await["result"]["task"]["id"].take();
    let other = json!({"taskId": task_id, "id": "kept", "url": kept.url});
    acme.rpc("CreateTaskPushNotificationConfig", other).await;
    go_on.notify_one();
    kept.request(0).await;
    deleted.request(0).await;

    let config = json!({"taskId": task_id, "id": "deleted"});
    let answer = acme.rpc("DeleteTaskPushNotificationConfig", config).await;
    assert_eq!(answer["result"], json!({}));
    let waiting = database
        .query("SELECT DISTINCT push_config FROM adcp_outbox", &[])
        .await
        .unwrap();
    let configs: Vec<String> = waiting.iter().map(|row| row.get(0).unwrap()).collect();
    assert_eq!(configs, ["kept"]);
}
