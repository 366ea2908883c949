//! Creatives, audiences and events.

use serde_json::{Value, json};

use crate::shop::*;

async fn creative_ids(shop: &Shop) -> Value {
    each(
        &shop.ask("list_creatives", json!({})).await["creatives"],
        "creative_id",
    )
}

#[tokio::test]
async fn creatives_are_added_replaced_archived_and_previewed() {
    let shop = Shop::open(&[]);
    let renamed = with(creative("b"), json!({"name": "new"}));
    for (input, actions, kept) in [
        (
            json!({"creatives": [creative("a")], "dry_run": true}),
            json!(["created"]),
            json!([]),
        ),
        (
            json!({"creatives": [creative("a"), creative("b")]}),
            json!(["created", "created"]),
            json!(["a", "b"]),
        ),
        (
            json!({"creatives": [creative("a"), renamed]}),
            json!(["unchanged", "updated"]),
            json!(["a", "b"]),
        ),
        (
            json!({"creatives": [creative("a")], "delete_missing": true}),
            json!(["unchanged", "deleted"]),
            json!(["a"]),
        ),
    ] {
        assert_eq!(
            each(
                &shop.ask("sync_creatives", input).await["creatives"],
                "action"
            ),
            actions
        );
        assert_eq!(creative_ids(&shop).await, kept);
    }
}

#[tokio::test]
async fn a_sync_assigns_all_or_nothing() {
    let shop = Shop::open(&[]);
    let buy = shop
        .ask(
            "create_media_buy",
            with(
                order(json!([package(DISPLAY, 100.0)])),
                json!({"start_time": "2098-01-01T00:00:00Z"}),
            ),
        )
        .await;
    let package_id = &buy["packages"][0]["package_id"];
    let to = |package_id: &Value| json!({"creative_id": "a", "package_id": package_id});
    let refused = shop.ask("sync_creatives", json!({"creatives": [creative("a")], "assignments": [to(package_id), to(&json!("absent"))]})).await;
    assert_refused(&refused, "PACKAGE_NOT_FOUND", "assignments[1].package_id");
    assert_eq!(creative_ids(&shop).await, json!([]));

    let synced = shop
        .ask(
            "sync_creatives",
            json!({"creatives": [creative("a")], "assignments": [to(package_id)]}),
        )
        .await;
    assert_eq!(synced["creatives"][0]["assigned_to"], json!([package_id]));
    let ready = shop.read(&buy).await;
    assert_eq!(ready["status"], "pending_start");
    assert_eq!(
        ready["packages"][0]["creative_approvals"],
        json!([{"creative_id": "a", "approval_status": "approved"}])
    );

    let removal = with(to(package_id), json!({"operation": "unassign"}));
    let removed = shop
        .ask(
            "sync_creatives",
            json!({"assignment_operations": [removal]}),
        )
        .await;
    assert_eq!(
        shop.read(&buy).await["packages"][0].get("creative_approvals"),
        None,
        "{removed}"
    );
}

#[tokio::test]
async fn creatives_are_listed_by_the_buys_that_have_them() {
    let shop = Shop::open(&[]);
    let creatives = ["a", "b", "c"].map(creative);
    shop.ask("sync_creatives", json!({"creatives": creatives}))
        .await;
    let buy_with = async |id: &str| {
        let assigned = json!({"creative_assignments": [{"creative_id": id}]});
        let order = order(json!([with(package(DISPLAY, 100.0), assigned)]));
        shop.ask("create_media_buy", order).await["media_buy_id"].take()
    };
    let (a, c) = (buy_with("a").await, buy_with("c").await);
    for (filters, wanted) in [
        (json!({"media_buy_ids": [a, c]}), json!(["a", "c"])),
        (
            json!({"media_buy_ids": [a, c], "name_contains": "c"}),
            json!(["c"]),
        ),
        (json!({"media_buy_ids": ["absent"]}), json!([])),
    ] {
        let listed = shop
            .ask("list_creatives", json!({"filters": filters}))
            .await;
        assert_eq!(each(&listed["creatives"], "creative_id"), wanted);
    }
}

#[tokio::test]
async fn a_creative_cant_change_while_a_package_delivers_it() {
    let shop = Shop::open(&[]);
    let assigned = json!({"creative_assignments": [{"creative_id": "live"}]});
    let order = order(json!([with(package(DISPLAY, 100.0), assigned)]));
    let buy = shop.ask("create_media_buy", order).await;
    let sync = |input| shop.ask("sync_creatives", input);
    sync(json!({"creatives": [creative("live"), creative("idle")]})).await;
    assert_eq!(shop.read(&buy).await["status"], "active");

    let renamed = |id| with(creative(id), json!({"name": "new"}));
    let replacing = json!({"creatives": [renamed("idle"), renamed("live")]});
    let archiving = json!({"creatives": [renamed("idle")], "delete_missing": true});
    for (input, field, actions) in [
        (
            &replacing,
            "creatives[1].creative_id",
            ["updated", "failed"],
        ),
        (&archiving, "delete_missing", ["unchanged", "failed"]),
    ] {
        assert_refused(&sync(input.clone()).await, "INVALID_STATE", field);
        let lenient = sync(with(input.clone(), json!({"validation_mode": "lenient"}))).await;
        assert_eq!(each(&lenient["creatives"], "action"), json!(actions));
    }
    let listed = shop.ask("list_creatives", json!({})).await;
    assert_eq!(each(&listed["creatives"], "name"), json!(["new", "live"]));

    let pause = json!({"package_id": buy["packages"][0]["package_id"], "paused": true});
    shop.update(&buy, json!({"packages": [pause]})).await;
    assert_eq!(sync(replacing).await["creatives"][1]["action"], "updated");
}

pub(crate) async fn awkward_ids_stay_text_or_are_refused(shop: &Shop) {
    let id = "'; DROP TABLE creatives; -- %_$1 é";
    shop.ask(
        "sync_creatives",
        json!({"creatives": [with(creative(id), json!({"name": "a\0b"}))]}),
    )
    .await;
    let found = shop
        .ask("list_creatives", json!({"filters": {"creative_ids": [id]}}))
        .await;
    assert_eq!(each(&found["creatives"], "name"), json!(["a\0b"]));
    for id in ["a\0b".to_owned(), "x".repeat(5000)] {
        let refused = shop
            .ask(
                "sync_creatives",
                json!({"creatives": [with(creative("a"), json!({"creative_id": id}))]}),
            )
            .await;
        assert_eq!(
            refused["adcp_error"]["code"], "INVALID_REQUEST",
            "{refused}"
        );
        assert_refused(
            &shop
                .update(&json!({"media_buy_id": id}), json!({"paused": true}))
                .await,
            "MEDIA_BUY_NOT_FOUND",
            "media_buy_id",
        );
    }
}

#[tokio::test]
async fn ids_are_only_ever_text() {
    awkward_ids_stay_text_or_are_refused(&Shop::open(&[])).await;
}

#[tokio::test]
async fn an_audience_counts_each_member_once() {
    let shop = Shop::open(&[]);
    let members = |ids: &[&str]| -> Value {
        ids.iter()
            .map(|id| json!({"external_id": id, "hashed_email": "a".repeat(64)}))
            .collect()
    };
    for (change, action, size) in [
        (
            json!({"add": members(&["1", "2", "1"])}),
            "created",
            json!(2),
        ),
        (json!({"add": members(&["2"])}), "unchanged", json!(2)),
        (
            json!({"add": members(&["3"]), "remove": members(&["1", "3"])}),
            "updated",
            json!(1),
        ),
        (json!({"delete": true}), "deleted", Value::Null),
    ] {
        let synced = shop
            .ask(
                "sync_audiences",
                json!({"audiences": [with(change, json!({"audience_id": "fans"}))]}),
            )
            .await;
        let audience = &synced["audiences"][0];
        assert_eq!(
            (&audience["action"], &audience["total_uploaded_count"]),
            (&json!(action), &size),
            "{synced}"
        );
    }
    assert_eq!(
        shop.ask("sync_audiences", json!({})).await["audiences"],
        json!([])
    );
}

#[tokio::test]
async fn events_need_their_source_and_are_kept_once() {
    let shop = Shop::open(&[]);
    let event =
        |id: &str, kind: &str| json!({"event_id": id, "event_type": kind, "event_time": END});
    let events = json!({"event_source_id": "site", "events": [event("1", "purchase"), event("1", "purchase"), event("2", "lead")]});
    assert_refused(
        &shop.ask("log_event", events.clone()).await,
        "REFERENCE_NOT_FOUND",
        "event_source_id",
    );
    shop.ask(
        "sync_event_sources",
        json!({"event_sources": [{"event_source_id": "site", "event_types": ["purchase"]}]}),
    )
    .await;
    let logged = shop.ask("log_event", events).await;
    assert_eq!(
        (&logged["events_received"], &logged["events_processed"]),
        (&json!(3), &json!(2))
    );
    assert_eq!(each(&logged["partial_failures"], "event_id"), json!(["2"]));

    let database =
        rusqlite::Connection::open(shop.process.directory.path().join("seller.db")).unwrap();
    assert_eq!(
        database
            .query_row("SELECT count(*) FROM events", [], |row| row
                .get::<_, i64>(0))
            .unwrap(),
        1
    );
}
