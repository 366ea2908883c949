//! Registering webhooks, and their delivery.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use adcp_a2a_runtime::types::tasks::GetProducts;
use adcp_a2a_runtime::types::validation::Schema;
use adcp_a2a_runtime::{AdcpError, Database, OpenTask, Release, Webhooks};
use adcp_a2a_tests::agent::{data, json_of, message, rpc_body};
use axum::http::StatusCode;
use axum::response::IntoResponse;
use reqwest::Method;
use serde_json::{Value, json};

use crate::agent::{Seller, brief, later, memory, outbox_size, products, server};
use crate::hook::Hook;

const SECRET: &str = "0123456789abcdef0123456789abcdef";

fn legacy(url: &str, scheme: &str) -> Value {
    json!({"url": url, "authentication": {"schemes": [scheme], "credentials": SECRET}})
}

#[tokio::test]
async fn a_finished_task_is_reported_in_a_valid_signed_payload() {
    let (seller, hook) = (Seller::with_webhooks().await, Hook::accepting().await);
    let url = format!("{}/hooks/./%7eop?b=2&a='1'", hook.url);
    let mut input =
        later(json!({"url": url, "operation_id": "op-1", "token": "a-token-of-16-chars"}));
    input["context"] = json!({"trace": "t-1"});
    let task = seller.submit(input).await;
    let task_id = task.task_id().to_owned();
    assert_eq!(
        outbox_size(&seller.database).await,
        0,
        "the Submitted answer itself is no event"
    );
    task.complete(products(json!({}))).await.unwrap();

    let received = hook.request(0).await;
    received.verify(&seller.jwks().await);
    assert_eq!(received.headers["content-type"], "application/json");
    let payload = received.json();
    Schema::file(Release::LATEST, "core/mcp-webhook-payload.json")
        .unwrap()
        .validate(&payload)
        .unwrap();
    let members = [
        "operation_id",
        "task_id",
        "task_type",
        "protocol",
        "status",
        "token",
    ]
    .map(|name| &payload[name]);
    assert_eq!(
        members,
        [
            "op-1",
            &task_id,
            "get_products",
            "media-buy",
            "completed",
            "a-token-of-16-chars"
        ]
    );
    assert_eq!(payload["context"], json!({"trace": "t-1"}));
    let polled = seller
        .acme
        .call(
            "get_task_status",
            json!({"task_id": task_id, "include_result": true}),
        )
        .await;
    assert_eq!(
        (&payload["result"], &polled["has_webhook"]),
        (&polled["result"], &json!(true))
    );
}

#[tokio::test]
async fn the_bytes_that_are_signed_are_the_bytes_that_are_sent() {
    let (seller, hook) = (Seller::with_webhooks().await, Hook::accepting().await);
    let mut input = later(json!({"url": hook.url}));
    input["context"] = "CONTEXT".into();
    let body = rpc_body("SendMessage", message("get_products", input)).replace(
        "\"CONTEXT\"",
        r#"{ "message": "Prêt", "a": 1.0, "big": 123456789012345678901 }"#,
    );
    let answer = json_of(
        seller
            .acme
            .request(Method::POST, "/a2a/jsonrpc")
            .body(body)
            .send()
            .await
            .unwrap(),
    )
    .await;
    let task_id = data(&answer["result"]["task"])["task_id"].as_str().unwrap();
    let task = OpenTask::<GetProducts>::find(&seller.database, task_id)
        .await
        .unwrap();
    task.complete(products(json!({}))).await.unwrap();

    let received = hook.request(0).await;
    received.verify(&seller.jwks().await);
    let text = str::from_utf8(&received.body).unwrap();
    assert!(
        text.contains(r#""context":{"message":"Prêt","a":1.0,"big":123456789012345678901}"#),
        "{text}"
    );
    assert_eq!(
        received.json()["operation_id"],
        task_id,
        "it stands in for a missing operation_id"
    );
}

#[tokio::test]
async fn a_failure_is_reported_without_its_internal_cause() {
    let (seller, hook) = (Seller::with_webhooks().await, Hook::accepting().await);
    let task = seller.submit(later(json!({"url": hook.url}))).await;
    task.fail(AdcpError::internal("db login failed for user ads_rw"))
        .await
        .unwrap();
    let payload = hook.request(0).await.json();
    assert_eq!(
        [&payload["status"], &payload["result"]["errors"][0]["code"]],
        ["failed", "SERVICE_UNAVAILABLE"]
    );
    assert!(!payload.to_string().contains("ads_rw"), "{payload}");
}

#[tokio::test]
async fn a_call_that_ends_inline_sends_none() {
    let (seller, hook) = (Seller::with_webhooks().await, Hook::accepting().await);
    let mut input = brief("now");
    input["push_notification_config"] = json!({"url": hook.url});
    assert_eq!(
        seller.acme.call("get_products", input).await["status"],
        "completed"
    );
    assert_eq!((seller.stop().await, hook.count()), (0, 0));
}

#[tokio::test]
async fn loopback_is_refused_by_default_before_anything_else_about_the_registration() {
    let seller = Seller::start(memory().await, |server| server.webhooks(Webhooks::new())).await;
    let hook = Hook::accepting().await;
    let https = hook.url.replace("http:", "https:");
    for url in [&hook.url, &https, &https.replace("127.0.0.1", "localhost")] {
        for config in [
            json!({"url": url, "operation_id": "op-1"}),
            legacy(url, "HMAC-SHA256"),
        ] {
            let error = seller.acme.call("get_products", later(config)).await["adcp_error"].take();
            assert_eq!(
                [&error["code"], &error["field"]],
                ["INVALID_REQUEST", "push_notification_config.url"]
            );
        }
    }
    assert_eq!(
        seller.acme.call("list_tasks", json!({})).await["tasks"],
        json!([])
    );
    assert_eq!((seller.stop().await, hook.count()), (0, 0));
}

#[tokio::test]
async fn the_address_is_checked_again_at_delivery() {
    let (lenient, hook) = (Seller::with_webhooks().await, Hook::accepting().await);
    let task = lenient.submit(later(json!({"url": hook.url}))).await;
    let database = lenient.database.clone();
    lenient.stop().await;

    let strict = Seller::start(database.clone(), |server| server.webhooks(Webhooks::new())).await;
    task.complete(products(json!({}))).await.unwrap();
    let has_retried = async || {
        database
            .query("SELECT id FROM adcp_outbox WHERE attempts > 1", &[])
            .await
            .unwrap()
            .pop()
    };
    adcp_a2a_tests::agent::eventually("a second attempt", has_retried).await;
    assert_eq!((strict.stop().await, hook.count()), (1, 0));
}

#[tokio::test]
async fn a_retry_repeats_the_body_under_a_new_signature_and_follows_no_redirect() {
    let (seller, elsewhere) = (Seller::with_webhooks().await, Hook::accepting().await);
    let location = elsewhere.url.clone();
    let hook = Hook::answering(move |earlier| match earlier {
        0 => Some(
            (
                StatusCode::TEMPORARY_REDIRECT,
                [("location", location.clone())],
            )
                .into_response(),
        ),
        _ => Some(StatusCode::NO_CONTENT.into_response()),
    })
    .await;
    seller.notify(json!({"url": hook.url})).await;

    let (first, second, jwks) = (
        hook.request(0).await,
        hook.request(1).await,
        seller.jwks().await,
    );
    assert_eq!(first.body, second.body);
    assert_ne!(first.verify(&jwks).nonce(), second.verify(&jwks).nonce());
    seller.wait_for_empty_outbox().await;
    assert_eq!((hook.count(), elsewhere.count()), (2, 0));
}

#[tokio::test]
async fn a_conflict_or_a_refused_signature_ends_delivery() {
    let seller = Seller::with_webhooks().await;
    let challenge = [(
        "www-authenticate",
        r#"Signature error="webhook_signature_invalid""#,
    )];
    let conflict = Hook::answering(|_| Some(StatusCode::CONFLICT.into_response())).await;
    let refusal =
        Hook::answering(move |_| Some((StatusCode::UNAUTHORIZED, challenge).into_response())).await;
    for hook in [&conflict, &refusal] {
        seller.notify(json!({"url": hook.url})).await;
    }
    seller.wait_for_empty_outbox().await;
    assert_eq!((conflict.count(), refusal.count()), (1, 1));
    let keys = [conflict.request(0).await, refusal.request(0).await]
        .map(|received| received.json()["idempotency_key"].take());
    assert_ne!(keys[0], keys[1]);
}

#[tokio::test]
async fn retries_end_at_the_horizon() {
    let seller = Seller::with_webhooks().await;
    let hook = Hook::answering(|_| Some(StatusCode::BAD_GATEWAY.into_response())).await;
    seller.notify(json!({"url": hook.url})).await;
    hook.request(0).await;
    seller
        .database
        .execute(
            "UPDATE adcp_outbox SET created_at = created_at - 86400000",
            &[],
        )
        .await
        .unwrap();
    seller.wait_for_empty_outbox().await;
}

/// Its events are ahead in the queue, and more than the agent would ever attempt at once.
#[tokio::test]
async fn a_receiver_that_hangs_holds_up_no_other() {
    const BACKLOG: usize = 300;
    let copy = "INSERT INTO adcp_outbox (created_at, due_at, attempts, receiver, target, body)
                SELECT created_at, 0, 0, receiver || $1, target, body FROM adcp_outbox ORDER BY id LIMIT 1";
    for has_many_urls in [false, true] {
        let (seller, dead) = (
            Seller::with_webhooks().await,
            Hook::answering(|_| None).await,
        );
        seller.notify(json!({"url": dead.url})).await;
        for index in 1..BACKLOG {
            let endpoint = if has_many_urls {
                format!("{index:03}")
            } else {
                String::new()
            };
            seller.database.execute(copy, &[&endpoint]).await.unwrap();
        }
        // One dead URL must not even hold up its neighbour.
        let other = if has_many_urls {
            Hook::accepting().await
        } else {
            dead.clone()
        };
        seller
            .notify(json!({"url": format!("{}/other", other.url)}))
            .await;
        let mut index = 0;
        while !other.request(index).await.url.ends_with("/other") {
            index += 1;
        }
        assert!(
            dead.count() < BACKLOG * 2 / 3,
            "{} of the dead receiver's events went first",
            dead.count()
        );
    }
}

#[tokio::test]
async fn a_task_that_takes_no_webhook_tolerates_any() {
    let seller = Seller::start(memory().await, |server| server.webhooks(Webhooks::new())).await;
    let input = json!({"push_notification_config": {"url": Hook::accepting().await.url}});
    assert_eq!(
        seller.acme.call("list_tasks", input).await["tasks"],
        json!([])
    );
}

#[tokio::test]
async fn an_event_survives_a_restart() {
    let directory = tempfile::tempdir().unwrap();
    let url = format!("sqlite:{}", directory.path().join("ads.db").display());
    let start = async || {
        Seller::start(Database::open(&url).await.unwrap(), |server| {
            server.webhooks(Webhooks::new().allow_loopback())
        })
        .await
    };
    let is_up = Arc::new(AtomicBool::new(false));
    let state = is_up.clone();
    let hook =
        Hook::answering(move |_| state.load(Ordering::SeqCst).then(|| ().into_response())).await;

    let seller = start().await;
    let jwks = seller.jwks().await;
    seller.notify(json!({"url": hook.url})).await;
    let first = hook.request(0).await;
    assert_eq!(seller.stop().await, 1);

    is_up.store(true, Ordering::SeqCst);
    start().await.wait_for_empty_outbox().await;
    let last = hook.request(hook.count() - 1).await;
    assert_ne!(last.verify(&jwks).nonce(), first.verify(&jwks).nonce());
    assert_eq!(last.body, first.body);
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn replicas_share_one_key_and_deliver_each_event_once() {
    let database = crate::agent::postgres().await;
    let start = || {
        Seller::start(database.clone(), |server| {
            server.webhooks(Webhooks::new().allow_loopback())
        })
    };
    let ((one, other), hook) = (tokio::join!(start(), start()), Hook::accepting().await);
    for seller in [&one, &other].repeat(10) {
        seller.notify(json!({"url": hook.url})).await;
    }
    one.wait_for_empty_outbox().await;
    assert_eq!(hook.count(), 20);
    let jwks = one.jwks().await;
    assert_eq!(
        (&jwks, jwks["keys"].as_array().unwrap().len()),
        (&other.jwks().await, 1)
    );
    for index in 0..20 {
        hook.request(index).await.verify(&jwks);
    }
}

#[tokio::test]
async fn what_cannot_be_honoured_is_refused_in_place_of_a_submitted_answer() {
    let hook = Hook::accepting().await;
    let silent = Seller::start(memory().await, |server| server).await;
    let signing_only = Seller::with_webhooks().await;
    for (seller, config) in [
        (silent, json!({"url": hook.url})),
        (signing_only, legacy(&hook.url, "Bearer")),
    ] {
        let mut input = later(config);
        assert_eq!(
            seller.acme.call("get_products", input.clone()).await["adcp_error"]["code"],
            "UNSUPPORTED_FEATURE"
        );
        assert_eq!(
            seller.acme.call("list_tasks", json!({})).await["tasks"],
            json!([])
        );
        input["brief"] = "now".into();
        assert_eq!(
            seller.acme.call("get_products", input).await["status"],
            "completed"
        );
    }
}

#[tokio::test]
async fn sandbox_mode_offers_the_deprecated_modes_in_place_of_a_signature() {
    let seller = Seller::start(memory().await, |server| {
        server.sandbox().webhooks(Webhooks::new())
    })
    .await;
    let hook = Hook::accepting().await;
    seller.notify(legacy(&hook.url, "Bearer")).await;
    let bearer = hook.request(0).await;
    assert_eq!(bearer.headers["authorization"], format!("Bearer {SECRET}"));

    seller.notify(legacy(&hook.url, "HMAC-SHA256")).await;
    let hmac = hook.request(1).await;
    let signed = [
        hmac.headers["x-adcp-timestamp"].as_bytes(),
        b".",
        &hmac.body,
    ]
    .concat();
    let tag = ring::hmac::sign(
        &ring::hmac::Key::new(ring::hmac::HMAC_SHA256, SECRET.as_bytes()),
        &signed,
    );
    let hex: String = tag
        .as_ref()
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect();
    assert_eq!(hmac.headers["x-adcp-signature"], format!("sha256={hex}"));
    for received in [bearer, hmac] {
        assert!(
            !received.headers.contains_key("signature")
                && !received.json().to_string().contains(SECRET)
        );
    }

    let mut config = legacy(&hook.url, "Bearer");
    config["authentication"]["credentials"] = format!("{SECRET}\r\nx-injected: 1").into();
    assert_eq!(
        seller.acme.call("get_products", later(config)).await["adcp_error"]["code"],
        "INVALID_REQUEST"
    );
}

#[tokio::test]
async fn capabilities_state_what_is_in_force() {
    let capabilities =
        async |seller: Seller| seller.acme.call("get_adcp_capabilities", json!({})).await;
    let silent = capabilities(Seller::start(memory().await, |server| server).await).await;
    assert_eq!(
        (silent.get("webhook_signing"), &silent["status"]),
        (None, &json!("completed"))
    );

    let week = Webhooks::new()
        .retry_horizon(Duration::from_secs(604_800))
        .allow_deprecated_modes();
    let declared =
        capabilities(Seller::start(memory().await, |server| server.webhooks(week)).await).await;
    let signing = json!({
        "supported": true,
        "profile": "adcp/webhook-signing/v1",
        "algorithms": ["ed25519"],
        "legacy_hmac_fallback": true,
        "delivery_retry_horizon_seconds": 604_800,
    });
    assert_eq!(declared["webhook_signing"], signing);
    let identity = json!({
        "brand_json_url": "https://ads.example/sales/.well-known/brand.json",
        "key_origins": {"webhook_signing": "https://ads.example"},
    });
    assert_eq!(declared["identity"], identity);
}

#[tokio::test]
async fn a_wrong_setting_stops_the_start() {
    let key = adcp_a2a_runtime::SigningKey::generate().unwrap();
    for (webhooks, cause) in [
        (
            Webhooks::new().retry_horizon(Duration::from_secs(60)),
            "one to seven days",
        ),
        (
            Webhooks::new().brand_json_url("ads.example/brand.json"),
            "https://",
        ),
        (
            Webhooks::new()
                .signing_key(key.clone())
                .signing_key(key.clone()),
            "key id of its own",
        ),
        (
            Webhooks::new()
                .signing_key(key)
                .rotate_keys_every(Duration::MAX),
            "not both",
        ),
    ] {
        let error = server(&memory().await)
            .webhooks(webhooks)
            .start()
            .await
            .unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
}
