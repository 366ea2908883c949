//! One bad entry of a `sync_*` request, and the statuses that forbid a step.

use serde_json::{Value, json};

use crate::shop::*;
use crate::workload::members;

#[tokio::test]
async fn a_bad_audience_or_event_source_fails_alone_and_is_not_missing() {
    let shop = Shop::open(&[]);
    for (skill, list, id) in [
        ("sync_audiences", "audiences", "audience_id"),
        ("sync_event_sources", "event_sources", "event_source_id"),
    ] {
        shop.ask(
            skill,
            json!({list: [{id: "kept", "name": "Old"}, {id: "missing"}]}),
        )
        .await;
        let entries = json!([{id: "kept", "name": "x".repeat(501)}, {id: "a\nb"}, {id: "new"}]);
        let synced = shop
            .ask(skill, json!({list: entries, "delete_missing": true}))
            .await;
        let actions = json!(["failed", "failed", "created", "deleted"]);
        assert_eq!(each(&synced[list], "action"), actions);

        let broken = shop
            .ask(skill, json!({list: [{id: "more"}, {id: "b", "name": 7}]}))
            .await;
        assert_refused(&broken, "INVALID_REQUEST", &format!("{list}[1].name"));
        let listed = shop.ask(skill, json!({})).await;
        assert_eq!(each(&listed[list], id), json!(["kept", "new"]));
        assert_eq!(listed[list][0]["name"], "Old");
    }
}

#[tokio::test]
async fn an_audience_that_would_be_too_large_keeps_its_members() {
    let shop = Shop::open(&[]);
    let add = |ids| json!({"audiences": [{"audience_id": "fans", "add": members(ids)}]});
    shop.ask("sync_audiences", add(0..2)).await;
    let path = shop.process.directory.path().join("seller.db");
    let nearly_full = r#"UPDATE audiences SET body = replace(body, '"size":2', '"size":99999')"#;
    rusqlite::Connection::open(path)
        .unwrap()
        .execute(nearly_full, [])
        .unwrap();

    let failed = &shop.ask("sync_audiences", add(0..4)).await["audiences"][0];
    assert_eq!(failed["errors"][0]["field"], "audiences[0].add", "{failed}");
    let full = &shop.ask("sync_audiences", add(0..3)).await["audiences"][0];
    assert_eq!(full["total_uploaded_count"], 100_000, "{full}");
}

#[tokio::test]
async fn a_bad_creative_or_assignment_fails_alone_only_if_the_buyer_is_lenient() {
    let shop = Shop::open(&[]);
    let buy = shop.buy(&[100.0]).await;
    let package_id = buy["packages"][0]["package_id"].as_str().unwrap();
    let to = |id: &str, package_id: &str| json!({"creative_id": id, "package_id": package_id});
    let request = json!({
        "creatives": [creative("a"), creative("b"), creative("b")],
        "assignments": [to("a", "absent"), to("a", package_id), to("unknown", package_id)],
    });
    let strict = shop.ask("sync_creatives", request.clone()).await;
    assert_refused(&strict, "INVALID_REQUEST", "creatives[2].creative_id");

    let lenient = with(request, json!({"validation_mode": "lenient"}));
    let results = shop.ask("sync_creatives", lenient).await["creatives"].take();
    assert_eq!(
        each(&results, "action"),
        json!(["created", "created", "failed", "failed"])
    );
    assert_eq!(results[0]["assigned_to"], json!([package_id]));
    let why = results[0]["assignment_errors"]["absent"].as_str().unwrap();
    assert!(why.starts_with("PACKAGE_NOT_FOUND"), "{why}");
    assert_eq!(results[3]["errors"][0]["code"], "CREATIVE_NOT_FOUND");
    let approvals = &shop.read(&buy).await["packages"][0]["creative_approvals"];
    assert_eq!(each(approvals, "creative_id"), json!(["a"]));
}

#[tokio::test]
async fn a_rejected_creative_is_assigned_only_once_it_is_corrected() {
    let shop = Shop::open(&["--sandbox"]);
    let buy = shop.buy(&[100.0]).await;
    let package_id = &buy["packages"][0]["package_id"];
    shop.ask("sync_creatives", json!({"creatives": [creative("a")]}))
        .await;
    let rejection = json!({"creative_id": "a", "status": "rejected", "rejection_reason": "Loud"});
    shop.control("force_creative_status", rejection).await;
    let listed = shop.ask("list_creatives", json!({})).await;
    assert_eq!(listed["creatives"][0]["rejection_reason"], "Loud");

    let assigned = json!({"creative_assignments": [{"creative_id": "a"}]});
    let field = "packages[0].creative_assignments[0].creative_id";
    let ordered = order(json!([with(package(DISPLAY, 100.0), assigned.clone())]));
    assert_refused(
        &shop.ask("create_media_buy", ordered).await,
        "CREATIVE_REJECTED",
        field,
    );
    let change = json!({"packages": [with(json!({"package_id": package_id}), assigned)]});
    assert_refused(&shop.update(&buy, change).await, "CREATIVE_REJECTED", field);

    let sync = async |creative: Value| {
        let assignments = [json!({"creative_id": "a", "package_id": package_id})];
        shop.ask(
            "sync_creatives",
            json!({"creatives": [creative], "assignments": assignments}),
        )
        .await
    };
    assert_refused(
        &sync(creative("a")).await,
        "CREATIVE_REJECTED",
        "assignments[0].creative_id",
    );
    let corrected = sync(with(creative("a"), json!({"name": "Quiet"}))).await;
    assert_eq!(
        corrected["creatives"][0]["assigned_to"],
        json!([package_id])
    );
}

#[tokio::test]
async fn an_accounts_status_gates_its_tasks() {
    let shop = Shop::open(&["--sandbox"]);
    shop.buy(&[100.0]).await;
    let id = &shop.acme.call("list_accounts", json!({})).await["accounts"][0]["account_id"];
    let tasks = [
        ("get_media_buys", json!({})),
        ("get_products", json!({"buying_mode": "wholesale"})),
        ("sync_creatives", json!({"creatives": [creative("a")]})),
        (
            "sync_event_sources",
            json!({"event_sources": [{"event_source_id": "a"}]}),
        ),
        (
            "sync_audiences",
            json!({"audiences": [{"audience_id": "a"}]}),
        ),
    ];
    for (status, allowed) in [("payment_required", 5), ("suspended", 1), ("closed", 0)] {
        shop.control(
            "force_account_status",
            json!({"account_id": id, "status": status}),
        )
        .await;
        for (number, (skill, input)) in tasks.iter().enumerate() {
            let code = shop.ask(skill, input.clone()).await["adcp_error"]["code"].take();
            let wanted = (number >= allowed).then_some("ACCOUNT_SUSPENDED");
            assert_eq!(code.as_str(), wanted, "{skill} when {status}");
        }
    }
}
