//! Which bodies a webhook receiver hands to its handler.

use adcp_a2a_runtime::{Notification, WebhookSender};
use axum::routing::post;

use super::{items, read};
use crate::agent::memory;
use crate::receiving::{Post, receiver};
use crate::signing::new_key;

#[tokio::test]
#[ignore = "needs AdCP's vectors at ADCP_PEERS"]
async fn a_whole_envelope_is_handled_once_and_a_broken_one_never() {
    let vectors = read("webhook-receiver-envelope.json");
    let (key, keys) = new_key();
    let senders = [WebhookSender::signed("seller", keys)];
    let url = receiver(
        &memory().await,
        senders,
        post(async |_: Notification| "handled"),
    )
    .await;

    let [positive, negative] = ["positive", "negative"].map(|kind| items(&vectors[kind]));
    assert_eq!((positive.len(), negative.len()), (2, 3));
    for case in positive {
        let (status, body) = Post::new(&case["payload"]).signed(&key).send(&url).await;
        let is_new = case["same_event_as"].is_null();
        assert_eq!((status, body == "handled"), (200, is_new), "{}", case["id"]);
    }
    for case in negative {
        let (status, body) = Post::new(&case["payload"]).signed(&key).send(&url).await;
        let cause = match case["expected_error"].as_str().unwrap() {
            "invalid_envelope_status" => "status",
            _ => "idempotency_key",
        };
        assert!(
            status == 400 && body.contains(cause),
            "{}: {body}",
            case["id"]
        );
    }
}
