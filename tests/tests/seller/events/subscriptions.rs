//! Subscribers, their proof, and the events that reach them.

use adcp_a2a_kit::event;
use adcp_a2a_kit::notifications::{CapabilitiesVersion, broadcast, notify};
use adcp_a2a_runtime::events::Routine;
use adcp_a2a_runtime::types::documents::{CreativePurgedWebhook, WholesaleFeedWebhook};
use adcp_a2a_runtime::types::validation::Schema;
use adcp_a2a_runtime::types::{Payload, Timestamp};
use adcp_a2a_runtime::{Database, Release, Webhooks};
use adcp_a2a_store::Store;
use adcp_a2a_tests::outside::fresh_database;
use serde_json::{Value, json};

use super::hook::{Hook, SECRET};
use super::station::{OnAir, Station, memory, subscribe, subscribe_to_agent};
use crate::shop::{assert_refused, each, key, with};

const PURGED: &str = "creative.purged";
const CAPABILITIES: &str = "capabilities.changed";

pub(super) fn purged(account_id: &str, creative_id: &str) -> CreativePurgedWebhook {
    event!(CreativePurgedWebhook {
        notification_type: "creative.purged",
        notification_id: "purge_1",
        account_id,
        creative_id,
        purge_kind: "hard",
        purged_at: Timestamp::now(),
        reason_code: "legal_erasure",
        initiator: "seller",
    })
}

/// As an admin tool would send it.
pub(super) async fn send(database: &Database, event: &CreativePurgedWebhook) -> usize {
    let transaction = database.transaction();
    let count = notify(&transaction, "acme", event).await.unwrap();
    transaction.commit().await.unwrap();
    count
}

#[track_caller]
fn assert_valid(path: &str, body: &Value) {
    let schema = Schema::file(Release::LATEST, path).unwrap();
    schema.validate(body).unwrap();
}

fn paused(config: &Value) -> Value {
    with(config.clone(), json!({"active": false}))
}

async fn an_event_reaches_only_those_who_want_it(database: Database) {
    let (air, hook) = (
        OnAir::start(Station::idle().server(), &database).await,
        Hook::start().await,
    );
    let [one, two, idle] = ["one", "two", "idle"].map(|id| hook.subscriber(id, &[PURGED]));
    let other = hook.subscriber("other", &["indicators.changed"]);
    let answer = subscribe(&air.acme, "a", json!([one, two, paused(&idle), other])).await;
    let shown = each(&answer["accounts"][0]["notification_configs"], "active");
    assert_eq!(shown, json!([true, true, false, true]));
    subscribe(&air.acme, "b", json!([idle])).await;
    subscribe(&air.rival, "a", json!([idle])).await;

    let undone = database.transaction();
    assert_eq!(
        notify(&undone, "acme", &purged("a", "undone"))
            .await
            .unwrap(),
        2
    );
    drop(undone);
    assert_eq!(
        send(&database.for_tenant("elsewhere"), &purged("a", "x")).await,
        0
    );
    assert_eq!(send(&database, &purged("a", "banner")).await, 2);
    let mut events = hook.events(2).await;
    events.sort_by_key(|it| it.url.clone());
    let bodies = Value::from_iter(events.iter().map(|it| it.body.clone()));
    assert_eq!(each(&bodies, "subscriber_id"), json!(["one", "two"]));
    assert_eq!(each(&bodies, "creative_id"), json!(["banner", "banner"]));
    assert_ne!(bodies[0]["idempotency_key"], bodies[1]["idempotency_key"]);
    assert_valid("creative/creative-purged-webhook.json", &bodies[0]);

    subscribe(&air.acme, "a", json!([])).await;
    assert_eq!(send(&database, &purged("a", "banner")).await, 0);
}

#[tokio::test]
async fn an_event_reaches_only_those_who_want_it_on_sqlite() {
    an_event_reaches_only_those_who_want_it(memory().await).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn events_reach_only_those_who_want_them_on_postgres() {
    let open = async || Database::open(&fresh_database().await).await.unwrap();
    an_event_reaches_only_those_who_want_it(open().await).await;
    new_capabilities_are_announced_once(open().await).await;
}

#[tokio::test]
async fn an_event_that_breaks_its_schema_is_an_error_even_without_subscribers() {
    let (air, mut event) = (Station::idle().open().await, purged("a", "banner"));
    event.notification_id = "no blanks allowed".into();
    let error = notify(&air.database.transaction(), "acme", &event)
        .await
        .unwrap_err();
    assert!(
        error
            .cause()
            .unwrap()
            .to_string()
            .contains("notification_id")
    );
}

#[tokio::test]
async fn a_subscriber_is_challenged_when_it_is_new_or_changed_and_active() {
    let server = Station::idle().server().sandbox();
    let (air, hook) = (
        OnAir::start(server, &memory().await).await,
        Hook::start().await,
    );
    let first = hook.subscriber("s", &[PURGED, "indicators.changed"]);
    let but = |change| with(first.clone(), change);
    let secret =
        |text: &str| json!({"authentication": {"schemes": ["Bearer"], "credentials": text}});
    for (config, challenges) in [
        (paused(&first), 0),
        (first.clone(), 1),
        (paused(&first), 1),
        (
            but(json!({"event_types": ["indicators.changed", PURGED]})),
            1,
        ),
        (but(json!({"url": format!("{}/x/../s", hook.url)})), 1),
        (but(json!({"event_types": [PURGED]})), 2),
        (but(json!({"url": format!("{}/token", hook.url)})), 3),
        (but(secret(SECRET)), 4),
        (but(secret(SECRET)), 4),
        (but(secret(&SECRET.to_uppercase())), 5),
    ] {
        let answer = subscribe(&air.acme, "a", json!([config])).await;
        assert_eq!(answer["accounts"][0]["action"], "updated", "{answer}");
        assert!(!answer.to_string().contains("credentials"), "{answer}");
        assert_eq!(hook.challenges().len(), challenges, "{config}");
    }
    for sent in hook.challenges() {
        assert_valid("core/webhook-challenge.json", &sent.body);
        assert_eq!(sent.body["seller_agent_url"], air.url);
        assert!(
            sent.headers.contains_key("signature") && !sent.headers.contains_key("authorization")
        );
    }
}

#[tokio::test]
async fn a_set_with_one_wrong_subscriber_changes_nothing() {
    let (air, hook) = (Station::idle().open().await, Hook::start().await);
    let [old, new] = ["old", "new"].map(|id| hook.subscriber(id, &[PURGED]));
    subscribe(&air.acme, "a", json!([old])).await;
    for id in ["empty", "refusing", "wrong", "both"] {
        let answer = subscribe(&air.acme, "a", json!([new, hook.subscriber(id, &[PURGED])])).await;
        assert_refused(
            &answer,
            "VALIDATION_ERROR",
            "accounts[0].notification_configs[1].url",
        );
    }
    let twice = subscribe(&air.acme, "a", json!([new, new])).await;
    assert_refused(
        &twice,
        "INVALID_REQUEST",
        "notification_configs[1].subscriber_id",
    );
    // The agent makes reports, and that allows these modes for reports alone.
    let secret = json!({"authentication": {"schemes": ["HMAC-SHA256"], "credentials": SECRET}});
    let unsigned = subscribe(&air.acme, "a", json!([with(new, secret)])).await;
    assert_refused(
        &unsigned,
        "UNSUPPORTED_FEATURE",
        "notification_configs[0].authentication",
    );

    assert_eq!(send(&air.database, &purged("a", "banner")).await, 1);
    assert_eq!(hook.events(1).await[0].body["subscriber_id"], "old");
}

#[tokio::test]
async fn even_a_paused_subscribers_url_passes_the_guard() {
    let server = Station::idle().server().webhooks(Webhooks::new());
    let (air, hook) = (
        OnAir::start(server, &memory().await).await,
        Hook::start().await,
    );
    let own = hook.subscriber("s", &[PURGED]);
    let secure = with(
        own.clone(),
        json!({"url": hook.url.replace("http", "https")}),
    );
    for config in [paused(&own), paused(&secure), own] {
        let answer = subscribe(&air.acme, "a", json!([config])).await;
        assert_refused(&answer, "INVALID_REQUEST", "notification_configs[0].url");
    }
    assert!(hook.challenges().is_empty());
}

#[tokio::test]
async fn pausing_a_subscriber_drops_what_waited_for_it_alone() {
    let (air, hook) = (Station::idle().open().await, Hook::start().await);
    let busy = hook.subscriber("busy", &[PURGED]);
    for account in ["a", "b"] {
        subscribe(&air.acme, account, json!([busy])).await;
        send(&air.database, &purged(account, "banner")).await;
    }
    let store = Store::from(air.database.clone());
    assert_eq!(store.outbox_totals().await.unwrap()[0].count, 2);
    subscribe(&air.acme, "a", json!([paused(&busy)])).await;
    assert_eq!(store.outbox_totals().await.unwrap()[0].count, 1);
}

#[tokio::test]
async fn a_callers_subscribers_to_the_agent_are_replaced_as_a_whole() {
    let (air, hook) = (Station::idle().open().await, Hook::start().await);
    let [own, wrong] = ["own", "wrong"].map(|id| hook.subscriber(id, &[CAPABILITIES]));
    let request = json!({"idempotency_key": key(), "notification_configs": [own], "dry_run": true});
    let dry = air
        .acme
        .call("sync_agent_notification_configs", request)
        .await;
    assert_eq!(
        (&dry["action"], hook.challenges().len()),
        (&json!("updated"), 0),
        "{dry}"
    );

    let unfired = hook.subscriber("s", &["principal.changed"]);
    for (caller, configs, action, kept, field) in [
        (&air.acme, json!([own]), "updated", json!(["own"]), None),
        (&air.rival, json!([]), "unchanged", json!([]), None),
        (&air.acme, json!([own]), "unchanged", json!(["own"]), None),
        (
            &air.acme,
            json!([wrong]),
            "failed",
            json!(["own"]),
            Some("url"),
        ),
        (
            &air.acme,
            json!([unfired]),
            "failed",
            json!(["own"]),
            Some("event_types[0]"),
        ),
        (&air.acme, json!([]), "cleared", json!([]), None),
    ] {
        let answer = subscribe_to_agent(caller, configs).await;
        assert_eq!(answer["action"], action, "{answer}");
        assert_eq!(each(&answer["notification_configs"], "subscriber_id"), kept);
        let field = field.map(|it| format!("notification_configs[0].{it}"));
        assert_eq!(answer["errors"][0]["field"], json!(field));
    }
    assert_valid(
        "core/agent-webhook-challenge.json",
        &hook.challenges()[0].body,
    );
}

async fn new_capabilities_are_announced_once(database: Database) {
    let (air, hook) = (
        OnAir::start(Station::idle().server(), &database).await,
        Hook::start().await,
    );
    let start = async |version| {
        let (routine, agent) = (CapabilitiesVersion::new(version), std::sync::Arc::new(()));
        routine.run(&agent, &database).await.unwrap();
    };
    start("1").await;
    for (caller, id) in [(&air.acme, "acme"), (&air.rival, "rival")] {
        subscribe_to_agent(caller, json!([hook.subscriber(id, &[CAPABILITIES])])).await;
    }
    air.running.shutdown().await;
    start("1").await;
    tokio::join!(start("2"), start("2"));
    let store = Store::from(database.clone());
    assert_eq!(store.outbox_totals().await.unwrap()[0].count, 2);

    let server = Station::idle()
        .server()
        .routine(CapabilitiesVersion::new("3"));
    let _restarted = OnAir::start(server, &database).await;
    let mut events = Vec::new();
    for event in hook.events(4).await {
        assert_valid("core/capabilities-changed-webhook.json", &event.body);
        assert_eq!(event.body["agent_url"], air.url);
        events.push(json!([
            event.body["subscriber_id"],
            event.body["capabilities_version"]
        ]));
    }
    events.sort_by_key(Value::to_string);
    assert_eq!(
        json!(events),
        json!([["acme", "2"], ["acme", "3"], ["rival", "2"], ["rival", "3"]])
    );
}

#[tokio::test]
async fn new_capabilities_are_announced_once_on_sqlite() {
    new_capabilities_are_announced_once(memory().await).await;
}

#[tokio::test]
async fn a_public_feeds_event_goes_to_every_account_that_has_its_view() {
    let (air, hook) = (Station::idle().open().await, Hook::start().await);
    let legacy = hook.subscriber("legacy", &["product.removed"]);
    let canonical = json!({"subscriber_id": "canonical", "product_payload_view": "canonical"});
    subscribe(
        &air.acme,
        "a",
        json!([legacy, with(legacy.clone(), canonical)]),
    )
    .await;
    subscribe(&air.rival, "b", json!([legacy])).await;
    let mut removal: WholesaleFeedWebhook = event!(WholesaleFeedWebhook {
        notification_id: "01923f8e-7c00-7000-8000-000000000001",
        notification_type: "product.removed",
        account_id: "any",
        wholesale_feed_version: "2",
        cache_scope: "public",
        product_payload_view: "legacy",
        event: {
            event_id: "01923f8e-7c00-7000-8000-000000000001",
            event_type: "product.removed",
            entity_type: "product",
            entity_id: "p",
            created_at: Timestamp::now(),
            payload: { product_id: "p", applies_to: { scope: "public" } },
        },
    });
    let transaction = air.database.transaction();
    assert_eq!(broadcast(&transaction, &removal).await.unwrap(), 2);
    let private = removal
        .to_json()
        .to_string()
        .replace("\"public\"", "\"account\"");
    removal = serde_json::from_str(&private).unwrap();
    let refusal = broadcast(&transaction, &removal).await.unwrap_err();
    assert!(
        refusal
            .cause()
            .unwrap()
            .to_string()
            .contains("can be broadcast"),
        "{refusal:?}"
    );
    transaction.commit().await.unwrap();
    let mut events = hook.events(2).await;
    events.sort_by_key(|it| it.body["account_id"].to_string());
    let bodies = Value::from_iter(events.into_iter().map(|it| it.body));
    assert_eq!(each(&bodies, "account_id"), json!(["a", "b"]));
    assert_eq!(each(&bodies, "subscriber_id"), json!(["legacy", "legacy"]));
}
