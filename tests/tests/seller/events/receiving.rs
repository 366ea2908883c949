//! Our receiver, as the buyer of our own seller.

use std::sync::{Arc, Mutex};

use adcp_a2a_runtime::events::{Challenge, Event};
use adcp_a2a_runtime::types::{NotificationConfig, Payload};
use adcp_a2a_runtime::{KeySource, WebhookReceiver, WebhookSender};
use adcp_a2a_tests::agent::{eventually, http, json_of};
use axum::Router;
use axum::routing::post;
use serde_json::{Value, json};

use super::hook::{SECRET, listen};
use super::station::{OnAir, Station, memory, register, subscribe};
use super::subscriptions::{purged, send};
use crate::shop::with;

/// Gives the config that it expects for the account `a`, and the events that it has handled.
async fn buyer(air: &OnAir, answers: bool) -> (Value, Arc<Mutex<Vec<Event>>>) {
    let ((listener, url), events) = (listen().await, Arc::<Mutex<Vec<_>>>::default());
    let config = json!({"subscriber_id": "s", "url": format!("{url}/one"), "event_types": ["creative.purged"]});
    let jwks = http()
        .get(format!("{}/.well-known/jwks.json", air.url))
        .send();
    let keys = KeySource::jwks(&json_of(jwks.await.unwrap()).await).unwrap();
    let mut receiver = WebhookReceiver::new(&url, memory().await)
        .sender(WebhookSender::signed("station", keys))
        .sender(WebhookSender::bearer("reports", SECRET));
    let (expected, seller) = (
        NotificationConfig::from_json(&config).unwrap(),
        air.url.clone(),
    );
    if answers {
        receiver = receiver.challenges(move |challenge: Challenge| {
            let is_mine = challenge.account_id() == Some("a") && challenge.is_for(&expected);
            std::future::ready(is_mine && challenge.seller_agent_url() == seller)
        });
    }
    let seen = Arc::clone(&events);
    let handler = post(async move |event: Event| seen.lock().unwrap().push(event));
    let router = receiver
        .protect(Router::new().route("/{any}", handler))
        .unwrap();
    tokio::spawn(async move { axum::serve(listener, router).await });
    (config, events)
}

#[tokio::test]
async fn the_receiver_echoes_only_the_challenge_that_it_expects() {
    let server = Station::idle().server().sandbox();
    let air = OnAir::start(server, &memory().await).await;
    let is_accepted = async |account, config| {
        let answer = subscribe(&air.acme, account, json!([config])).await;
        answer["adcp_error"]["code"] != "VALIDATION_ERROR" && answer["status"] == "completed"
    };
    assert!(!is_accepted("a", buyer(&air, false).await.0).await);

    let (config, events) = buyer(&air, true).await;
    let url = config["url"].as_str().unwrap();
    assert!(!is_accepted("b", config.clone()).await);
    for change in [
        json!({"subscriber_id": "t"}),
        json!({"url": url.replace("/one", "/two")}),
        json!({"event_types": ["creative.purged", "indicators.changed"]}),
        json!({"authentication": {"schemes": ["Bearer"], "credentials": SECRET}}),
    ] {
        assert!(
            !is_accepted("a", with(config.clone(), change.clone())).await,
            "{change}"
        );
    }
    assert!(is_accepted("a", config.clone()).await);

    let unsigned = json!({
        "type": "webhook.challenge",
        "challenge": SECRET,
        "account_id": "a",
        "subscriber_id": "s",
        "seller_agent_url": air.url,
        "delivery_auth": {"mode": "rfc9421"},
        "event_types": ["creative.purged"],
    });
    let request = http().post(url).header("content-type", "application/json");
    let answer = request
        .bearer_auth(SECRET)
        .body(unsigned.to_string())
        .send();
    assert_eq!(answer.await.unwrap().status(), 401);
    assert!(events.lock().unwrap().is_empty());
}

#[tokio::test]
async fn the_receiver_types_notifications_and_reports() {
    let station = Station::idle();
    let air = station.open().await;
    let (config, events) = buyer(&air, true).await;
    subscribe(&air.acme, "a", json!([config])).await;
    send(&air.database, &purged("a", "banner")).await;
    let authentication = json!({"schemes": ["Bearer"], "credentials": SECRET});
    let webhook = json!({"url": config["url"], "authentication": authentication, "reporting_frequency": "daily"});
    register(&air.acme, webhook).await;
    station.reach("01-02T00:00", &air.database).await;

    let all = async || Some(events.lock().unwrap().clone()).filter(|all| all.len() == 3);
    let events = eventually("three events", all).await.into_iter();
    let mut seen = Vec::from_iter(events.map(|event| match event {
        Event::CreativePurged(purge) => purge.creative_id.to_string(),
        Event::Report(report) => report.notification_type.as_str().to_owned(),
        other => panic!("{other:?}"),
    }));
    seen.sort();
    assert_eq!(seen, ["banner", "final", "scheduled"]);
}

#[test]
fn an_invalid_event_is_refused_and_an_unknown_one_is_passed_on() {
    let but = |change| Event::from_payload(&with(purged("a", "banner").to_json(), change));
    let refusal = but(json!({"subscriber_id": "two words"})).unwrap_err();
    assert!(refusal.to_string().contains("subscriber_id"), "{refusal}");
    assert!(but(json!({"notification_type": "account.status_changed"})).is_err());
    assert_eq!(
        but(json!({"notification_type": "creative.dreamt"})).unwrap(),
        Event::Other
    );
}
