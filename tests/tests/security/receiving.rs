//! The buyer's side: verifying, deduplicating and typing webhooks.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use adcp_a2a_runtime::types::Payload;
use adcp_a2a_runtime::types::tasks::{CreateMediaBuy, GetProducts};
use adcp_a2a_runtime::{
    Database, KeySource, Notification, SigningKey, Webhook, WebhookEvent, WebhookReceiver,
    WebhookSender, Webhooks,
};
use adcp_a2a_security::{hmac, unix_seconds};
use adcp_a2a_tests::agent::{PATIENCE, http, message};
use axum::Router;
use axum::http::{HeaderMap, StatusCode};
use axum::routing::{MethodRouter, post};
use serde_json::{Value, json};
use tokio::sync::{Notify, mpsc};

use crate::agent::{Seller, brief, later, listen, memory, products, serve};
use crate::signing::new_key;

const ORIGIN: &str = "https://buyer.example";
const PATH: &str = "/api/hook?op=1";
pub(crate) const HOOK_URL: &str = "https://buyer.example/api/hook?op=1";
const SECRET: &str = "0123456789abcdef0123456789abcdef";

/// Serves `handler` nested in an application, behind a proxy that publishes it as [`HOOK_URL`].
pub(crate) async fn receiver(
    database: &Database,
    senders: impl IntoIterator<Item = WebhookSender>,
    handler: MethodRouter,
) -> String {
    let receiver = senders.into_iter().fold(
        WebhookReceiver::new(ORIGIN, database.clone()),
        WebhookReceiver::sender,
    );
    serve(
        Router::new().nest(
            "/api",
            receiver
                .protect(Router::new().route("/hook", handler))
                .unwrap(),
        ),
    )
    .await
}

pub(crate) fn event(status: &str, result: Value) -> Value {
    json!({
        "idempotency_key": uuid::Uuid::new_v4().to_string(),
        "operation_id": "op-1",
        "task_id": "t-1",
        "task_type": "get_products",
        "status": status,
        "timestamp": "2031-01-01T00:00:00Z",
        "result": result,
    })
}

#[derive(Clone)]
pub(crate) struct Post {
    pub(crate) headers: HeaderMap,
    pub(crate) body: String,
}

impl Post {
    pub(crate) fn new(body: impl ToString) -> Self {
        Self {
            headers: HeaderMap::new(),
            body: body.to_string(),
        }
        .with("content-type", "application/json")
    }

    fn with(mut self, name: &'static str, value: &str) -> Self {
        self.headers.insert(name, value.parse().unwrap());
        self
    }

    pub(crate) fn signed(mut self, key: &SigningKey) -> Self {
        key.sign_webhook(HOOK_URL, &mut self.headers, self.body.as_bytes())
            .unwrap();
        self
    }

    fn with_hmac(self, secret: &str) -> Self {
        let timestamp = unix_seconds().to_string();
        let signature = hmac::sign(secret, &timestamp, self.body.as_bytes());
        self.with(hmac::TIMESTAMP_HEADER, &timestamp)
            .with(hmac::SIGNATURE_HEADER, &signature)
    }

    /// The status, with the challenge of a 401 or else the body.
    pub(crate) async fn send(&self, url: &str) -> (u16, String) {
        let response = http()
            .post(format!("{url}{PATH}"))
            .headers(self.headers.clone())
            .body(self.body.clone())
            .send()
            .await
            .unwrap();
        let challenge = response
            .headers()
            .get("www-authenticate")
            .map(|value| value.to_str().unwrap().to_owned());
        (
            response.status().as_u16(),
            challenge.unwrap_or(response.text().await.unwrap()),
        )
    }
}

fn refused(code: &str) -> (u16, String) {
    (401, format!("Signature error=\"webhook_{code}\""))
}

pub(crate) fn name_sender() -> MethodRouter {
    post(async |event: Notification| event.sender().to_owned())
}

#[tokio::test]
async fn a_buyer_gets_a_sellers_result_typed_after_discovering_its_keys() {
    let (seller_listener, seller_url) = listen().await;
    let configure = |server: adcp_a2a_runtime::Server<_>| {
        server
            .public_url(&seller_url)
            .webhooks(Webhooks::new().allow_loopback())
    };
    let seller = Seller::start(memory().await, configure).await;
    let router = seller.running.router();
    tokio::spawn(async move { axum::serve(seller_listener, router).await });

    let (listener, url) = listen().await;
    let (results, mut received) = mpsc::unbounded_channel();
    let pushes = results.clone();
    let routes = Router::new()
        .route(
            "/hook",
            post(
                async move |webhook: Webhook<GetProducts>| match webhook.event {
                    WebhookEvent::Completed(response) => results.send(response.to_json()).unwrap(),
                    other => panic!("{other:?}"),
                },
            ),
        )
        .route(
            "/push",
            post(async move |push: Notification| {
                push.data()
                    .into_iter()
                    .for_each(|data| pushes.send(data.clone()).unwrap())
            }),
        );
    let keys = KeySource::brand_json(format!("{seller_url}/.well-known/brand.json"), &seller_url);
    let receiver = WebhookReceiver::new(&url, memory().await)
        .allow_loopback()
        .sender(WebhookSender::signed("seller", keys).token(SECRET));
    let app = receiver.protect(routes).unwrap();
    tokio::spawn(async move { axum::serve(listener, app).await });
    let mut next = async || {
        tokio::time::timeout(PATIENCE, received.recv())
            .await
            .unwrap()
            .unwrap()
    };

    let task = seller
        .submit(later(
            json!({"url": format!("{url}/hook"), "token": SECRET}),
        ))
        .await;
    task.complete(products(json!({"acme": {"note": "Prêt"}})))
        .await
        .unwrap();
    assert_eq!(next().await["ext"]["acme"]["note"], "Prêt");

    let mut params = message("get_products", brief("now"));
    params["configuration"] =
        json!({"taskPushNotificationConfig": {"url": format!("{url}/push"), "token": SECRET}});
    seller.acme.rpc("SendMessage", params).await;
    assert_eq!(next().await["ext"]["seen"]["principal"], "acme");
    seller.wait_for_empty_outbox().await;
}

/// An agent on plain HTTP can't name its `brand.json`, so discovery gets exactly that far.
#[tokio::test]
async fn discovery_reads_a_profile_agents_capabilities() {
    let (listener, seller_url) = listen().await;
    let router = crate::agent::server(&memory().await)
        .public_url(&seller_url)
        .webhooks(Webhooks::new())
        .router()
        .await
        .unwrap();
    tokio::spawn(async move { axum::serve(listener, router).await });
    let receiver = WebhookReceiver::new(ORIGIN, memory().await)
        .allow_loopback()
        .sender(WebhookSender::signed(
            "seller",
            KeySource::agent(seller_url),
        ));
    let url = serve(
        receiver
            .protect(Router::new().route("/api/hook", name_sender()))
            .unwrap(),
    )
    .await;
    let post = Post::new(event("working", json!({}))).signed(&new_key().0);
    assert_eq!(
        post.send(&url).await,
        refused("signature_brand_json_url_missing")
    );
}

#[tokio::test]
async fn an_event_is_handled_until_it_succeeds_once_on_any_replica() {
    let ((key, keys), (other_key, other_keys), database) = (new_key(), new_key(), memory().await);
    let (calls, entered, go_on) = (
        Arc::new(AtomicUsize::new(0)),
        Arc::new(Notify::new()),
        Arc::new(Notify::new()),
    );
    let state = (calls.clone(), entered.clone(), go_on.clone());
    let handler = post(async move || match state.0.fetch_add(1, Ordering::SeqCst) {
        0 => StatusCode::BAD_GATEWAY,
        1 => panic!("the handler's own fault"),
        2 => {
            state.1.notify_one();
            state.2.notified().await;
            StatusCode::ACCEPTED
        }
        _ => StatusCode::ACCEPTED,
    });
    let senders = [
        WebhookSender::signed("seller", keys),
        WebhookSender::signed("other", other_keys),
    ];
    let (one, other) = (
        receiver(&database, senders.clone(), handler.clone()).await,
        receiver(&database, senders, handler).await,
    );
    let mut body = event("working", json!({"percentage": 1}));
    let status = async |body: String, key, url| Post::new(body).signed(key).send(url).await.0;

    assert_eq!(status(body.to_string(), &key, &one).await, 502);
    assert_eq!(status(body.to_string(), &key, &other).await, 500);
    let meanwhile = async {
        entered.notified().await;
        let duplicate = status(body.to_string(), &key, &other).await;
        go_on.notify_one();
        duplicate
    };
    assert_eq!(
        tokio::join!(status(body.to_string(), &key, &one), meanwhile),
        (202, 503)
    );
    let respelt = format!("{body:#}").replace(": 1\n", ": 1.0\n");
    assert_eq!(status(respelt, &key, &other).await, 200);
    body["status"] = "failed".into();
    assert_eq!(status(body.to_string(), &key, &one).await, 409);
    assert_eq!(calls.load(Ordering::SeqCst), 3);
    assert_eq!(
        status(body.to_string(), &other_key, &one).await,
        202,
        "keys are each sender's own"
    );
}

#[tokio::test]
async fn nothing_unverified_reaches_the_handler() {
    let (key, keys) = new_key();
    let url = receiver(
        &memory().await,
        [WebhookSender::signed("seller", keys).token(SECRET)],
        name_sender(),
    )
    .await;
    let mut body = event("working", json!({}));
    let without_token = Post::new(&body).signed(&key);
    body["token"] = SECRET.into();
    let good = Post::new(&body).signed(&key);
    let altered = Post {
        body: good.body.replace("working", "failed"),
        ..good.clone()
    };
    let ambiguous = Post::new(good.body.replacen('{', r#"{"status":"failed","#, 1)).signed(&key);
    assert_eq!(
        altered.send(&url).await,
        refused("signature_digest_mismatch")
    );
    assert_eq!(ambiguous.send(&url).await, refused("body_malformed"));
    assert_eq!(
        Post::new(&body).send(&url).await,
        refused("signature_header_malformed")
    );
    assert_eq!(
        Post::new(&body).signed(&new_key().0).send(&url).await,
        refused("signature_key_unknown")
    );
    assert_eq!(
        Post::new(&body).with_hmac(SECRET).send(&url).await,
        refused("mode_mismatch")
    );
    for (post, status) in [
        (without_token, 403),
        (
            Post::new(&body)
                .with("content-type", "text/plain")
                .signed(&key),
            415,
        ),
        (
            Post::new(&body)
                .with("content-type", "application/a2a+json")
                .signed(&key),
            415,
        ),
        (Post::new(" ".repeat(1024 * 1024 + 1)), 413),
        (Post::new("[]").signed(&key), 400),
        (Post::new(json!({"token": SECRET})).signed(&key), 400),
    ] {
        assert_eq!(post.send(&url).await.0, status);
    }
    assert_eq!(good.send(&url).await, (200, "seller".into()));
    assert_eq!(good.send(&url).await, refused("signature_replayed"));
}

#[tokio::test]
async fn a_sender_in_a_deprecated_mode_is_held_to_that_mode() {
    let bearer = "b".repeat(32);
    let senders = [
        WebhookSender::hmac("by-hmac", SECRET),
        WebhookSender::bearer("by-bearer", &bearer),
    ];
    let url = receiver(&memory().await, senders, name_sender()).await;
    let post = || Post::new(event("working", json!({})));
    assert_eq!(
        post().with_hmac(SECRET).send(&url).await,
        (200, "by-hmac".into())
    );
    assert_eq!(
        post()
            .with("authorization", &format!("Bearer {bearer}"))
            .send(&url)
            .await,
        (200, "by-bearer".into())
    );
    assert_eq!(
        post().with_hmac(&bearer).send(&url).await,
        refused("signature_invalid")
    );
    assert_eq!(
        post()
            .with("authorization", &format!("Bearer {SECRET}"))
            .send(&url)
            .await,
        refused("signature_invalid")
    );
    assert_eq!(
        post()
            .with_hmac(SECRET)
            .signed(&new_key().0)
            .send(&url)
            .await,
        refused("mode_mismatch")
    );
    assert_eq!(
        Post::new(r#"{"a":1,"a":2}"#)
            .with_hmac(SECRET)
            .send(&url)
            .await,
        refused("body_malformed")
    );
}

#[tokio::test]
async fn keys_that_are_out_of_reach_ask_for_a_retry() {
    let keys = KeySource::jwks_url(serve(Router::new()).await);
    let receiver = WebhookReceiver::new(ORIGIN, memory().await)
        .allow_loopback()
        .sender(WebhookSender::signed("seller", keys));
    let url = serve(
        receiver
            .protect(Router::new().route("/api/hook", name_sender()))
            .unwrap(),
    )
    .await;
    assert_eq!(
        Post::new(event("working", json!({})))
            .signed(&new_key().0)
            .send(&url)
            .await
            .0,
        503
    );
}

#[tokio::test]
async fn the_extractor_types_each_status_and_refuses_what_does_not_fit() {
    let describe = post(
        async |webhook: Webhook<CreateMediaBuy>| match webhook.event {
            WebhookEvent::Completed(response) => response.to_json()["media_buy_id"].to_string(),
            WebhookEvent::Failed(error) => error.code().as_str().to_owned(),
            other => format!("{other:?}"),
        },
    );
    let (key, keys) = new_key();
    let url = receiver(
        &memory().await,
        [WebhookSender::signed("seller", keys)],
        describe.clone(),
    )
    .await;
    let buy =
        json!({"media_buy_id": "mb-1", "confirmed_at": null, "revision": 2.0, "packages": []});
    for (task, status, result, expected) in [
        (
            "create_media_buy",
            "completed",
            buy.clone(),
            (200, "\"mb-1\""),
        ),
        (
            "create_media_buy",
            "completed",
            Value::Null,
            (200, "CompletedWithoutResult"),
        ),
        (
            "create_media_buy",
            "failed",
            json!({"errors": [{"code": "BUDGET_TOO_LOW", "message": "m"}]}),
            (200, "BUDGET_TOO_LOW"),
        ),
        (
            "create_media_buy",
            "rejected",
            Value::Null,
            (200, "Rejected"),
        ),
        (
            "create_media_buy",
            "canceled",
            Value::Null,
            (200, "Canceled"),
        ),
        (
            "create_media_buy",
            "working",
            json!({}),
            (200, "Open { status: \"working\" }"),
        ),
        (
            "create_media_buy",
            "completed",
            json!({"media_buy_id": 7}),
            (400, "not valid"),
        ),
        (
            "update_media_buy",
            "completed",
            buy,
            (400, "takes webhooks of create_media_buy"),
        ),
    ] {
        let mut body = event(status, result);
        body["task_type"] = task.into();
        let (status, text) = Post::new(body).signed(&key).send(&url).await;
        assert!(
            status == expected.0 && text.contains(expected.1),
            "{status} {text}"
        );
    }

    let unprotected = serve(Router::new().route("/api/hook", describe)).await;
    assert_eq!(
        Post::new(event("canceled", Value::Null))
            .signed(&key)
            .send(&unprotected)
            .await
            .0,
        500
    );
}

#[test]
#[ignore = "reads the official test vectors from the shared folder"]
fn the_official_extraction_vectors_pass() {
    let path = adcp_a2a_tests::shared().join("data/vectors/webhook-payload-extraction.json");
    let file: Value = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
    let vectors = file["vectors"].as_array().unwrap();
    assert_eq!(vectors.len(), 12);
    for vector in vectors {
        let expected = Some(&vector["expected_data"]).filter(|data| !data.is_null());
        assert_eq!(
            Notification::data_of(&vector["payload"]),
            expected,
            "{}",
            vector["id"]
        );
    }
}
