//! What a request costs follows from the request, and not from what is stored.

use rusqlite::Connection;
use serde_json::{Value, json};

use crate::shop::*;

fn database(shop: &Shop) -> Connection {
    Connection::open(shop.process.directory.path().join("seller.db")).unwrap()
}

fn number(database: &Connection, query: &str) -> i64 {
    database.query_row(query, [], |row| row.get(0)).unwrap()
}

/// Turns the JSON of these rows into as many bytes of nonsense, so that reading one fails the call.
fn garble(shop: &Shop, table: &str, rows: &str) {
    let update = format!("UPDATE {table} SET body = replace(body, '{{', '(') WHERE {rows}");
    assert!(database(shop).execute(&update, []).unwrap() > 0);
}

pub(crate) fn members(ids: std::ops::Range<u32>) -> Value {
    ids.map(|id| json!({"external_id": id.to_string(), "hashed_email": "a".repeat(64)}))
        .collect()
}

/// The ids on each page of a list.
async fn pages(shop: &Shop, skill: &str, mut input: Value, list: &str, id: &str) -> Vec<Value> {
    let mut pages = Vec::new();
    loop {
        let page = shop.acme.call(skill, input.clone()).await;
        assert!(page[list].is_array(), "{page}");
        pages.push(each(&page[list], id));
        if page["pagination"]["has_more"] == false {
            return pages;
        }
        input["pagination"]["cursor"] = page["pagination"]["cursor"].clone();
    }
}

#[tokio::test]
async fn changing_a_large_audience_writes_only_the_change() {
    let shop = Shop::open(&[]);
    let entry = |ids| json!({"audience_id": "fans", "add": members(ids)});
    shop.ask("sync_audiences", json!({"audiences": [entry(0..5000)]}))
        .await;
    let database = database(&shop);
    let count_writes = "CREATE TABLE written (bytes);
        CREATE TRIGGER whole AFTER UPDATE ON audiences
        BEGIN INSERT INTO written VALUES (length(NEW.body)); END;
        CREATE TRIGGER one AFTER INSERT ON audience_members
        BEGIN INSERT INTO written VALUES (length(NEW.member)); END";
    database.execute_batch(count_writes).unwrap();

    let entries: Vec<_> = (5000..5400).map(|id| entry(id..id + 1)).collect();
    let request = json!({"audiences": entries});
    let bytes = request.to_string().len() as i64;
    let synced = shop.ask("sync_audiences", request).await;
    assert_eq!(synced["audiences"][399]["total_uploaded_count"], 5400);
    assert!(number(&database, "SELECT sum(bytes) FROM written") < 2 * bytes);

    // Naming an audience doesn't read it either.
    garble(&shop, "audiences", "TRUE");
    let targeting = json!({"targeting_overlay": {"audience_include": ["fans"]}});
    let order = order(json!([with(package(DISPLAY, 100.0), targeting)]));
    assert_eq!(shop.ask("create_media_buy", order).await["revision"], 1);
}

#[tokio::test]
async fn a_deleted_audience_leaves_no_member_behind() {
    let shop = Shop::open(&[]);
    let entry = |id: &str| json!({"audience_id": id, "add": members(0..3)});
    for input in [
        json!({"audiences": [entry("a"), entry("b")]}),
        json!({"audiences": [entry("b")], "delete_missing": true}),
    ] {
        shop.ask("sync_audiences", input).await;
    }
    let rows = number(&database(&shop), "SELECT count(*) FROM audience_members");
    assert_eq!(rows, 3);
}

#[tokio::test]
async fn a_list_reads_only_the_rows_of_its_page() {
    let shop = Shop::open(&[]);
    let two = json!({"pagination": {"max_results": 2}});

    let creatives = ["a", "b", "c", "d", "e"].map(creative);
    let tagged = with(creative("f"), json!({"tags": ["last"]}));
    let creatives = [&creatives[..], &[tagged]].concat();
    shop.ask("sync_creatives", json!({"creatives": creatives}))
        .await;
    garble(&shop, "creatives", "id IN ('c', 'd', 'e')");
    let first = shop.ask("list_creatives", two.clone()).await;
    assert_eq!(each(&first["creatives"], "creative_id"), json!(["a", "b"]));
    assert_eq!(first["query_summary"]["total_matching"], 6);
    let by_tag = json!({"filters": {"tags": ["last"]}});
    let found = shop.ask("list_creatives", by_tag).await;
    assert_eq!(each(&found["creatives"], "creative_id"), json!(["f"]));
    let all = shop.ask("list_creatives", json!({})).await;
    assert_refused(&all, "SERVICE_UNAVAILABLE", "");

    let buys = [shop.buy(&[100.0]).await, shop.buy(&[100.0]).await];
    shop.update(&buys[1], json!({"paused": true})).await;
    garble(&shop, "media_buys", "stage <> 'paused'");
    let paused = json!({"status_filter": ["paused", "active"]});
    let found = shop.ask("get_media_buys", paused).await;
    let found = each(&found["media_buys"], "media_buy_id");
    assert_eq!(found, json!([buys[1]["media_buy_id"]]));

    for operator in ["b.example", "c.example"] {
        let account = with(account(), json!({"operator": operator}));
        shop.ask("list_creatives", json!({"account": account}))
            .await;
    }
    garble(&shop, "accounts", "id = (SELECT max(id) FROM accounts)");
    let first = shop.acme.call("list_accounts", two).await;
    assert_eq!(first["accounts"].as_array().unwrap().len(), 2);
    assert_eq!(first["pagination"]["total_count"], 3);
}

#[tokio::test]
async fn large_records_make_short_pages() {
    let shop = Shop::open(&[]);
    let large = "x".repeat(600_000);
    let mut ids = Vec::new();
    for id in ["a", "b", "c"] {
        let creative = with(creative(id), json!({"name": large}));
        shop.ask("sync_creatives", json!({"creatives": [creative]}))
            .await;
        // Its text is short, and its objects take much memory.
        let context = json!({"context": {"rows": vec![json!({}); 8000]}});
        let order = with(order(json!([package(DISPLAY, 100.0)])), context);
        ids.push(shop.ask("create_media_buy", order).await["media_buy_id"].take());
    }
    assert_eq!(
        pages(
            &shop,
            "list_creatives",
            json!({}),
            "creatives",
            "creative_id"
        )
        .await,
        [json!(["a", "b"]), json!(["c"])]
    );
    for input in [
        json!({"status_filter": "pending_creatives"}),
        json!({"media_buy_ids": ids}),
    ] {
        assert_eq!(
            pages(&shop, "get_media_buys", input, "media_buys", "media_buy_id").await,
            [json!(ids[..2]), json!(ids[2..])]
        );
    }
    let report = shop
        .ask("get_media_buy_delivery", json!({"media_buy_ids": ids}))
        .await;
    assert_eq!(each(&report["errors"], "field"), json!(["media_buy_ids"]));
}

#[tokio::test]
async fn a_short_request_for_much_work_is_refused() {
    let shop = Shop::open(&["--sandbox"]);
    let subscriber = json!({"subscriber_id": "s", "url": "https://127.0.0.1/acme", "active": false, "event_types": ["creative.purged"], "ext": {"note": "x".repeat(500_000)}});
    let large = json!({"billing": "operator", "notification_configs": [subscriber]});
    let sync = |entries: Vec<Value>| {
        let input = json!({"idempotency_key": key(), "accounts": entries});
        shop.acme.call("sync_accounts", input)
    };
    let opened = sync(vec![with(account(), large)]).await;
    assert_eq!(opened["accounts"][0]["action"], "created", "{opened}");
    let again = vec![with(account(), json!({"billing": "operator"})); 100];
    assert_refused(&sync(again).await, "INVALID_REQUEST", "accounts");

    let buy = shop.buy(&[100.0]).await;
    let package_id = &buy["packages"][0]["package_id"];
    let change = json!({"package_id": package_id, "paused": true});
    let twice = shop.update(&buy, json!({"packages": [change, change]}));
    assert_refused(&twice.await, "INVALID_REQUEST", "packages[1].package_id");
    let context = json!({"context": {"rows": vec![json!({}); 60_000]}});
    let heavy = json!({"new_packages": [with(package(DISPLAY, 100.0), context)]});
    assert_refused(
        &shop.update(&buy, heavy).await,
        "INVALID_REQUEST",
        "packages",
    );
}

#[tokio::test]
async fn lists_without_pages_stay_short() {
    let shop = Shop::open(&[]);
    for (skill, list, id, most) in [
        ("sync_audiences", "audiences", "audience_id", 2000),
        (
            "sync_event_sources",
            "event_sources",
            "event_source_id",
            1000,
        ),
    ] {
        let entries: Vec<_> = (0..most).map(|n| json!({id: n.to_string()})).collect();
        shop.ask(skill, json!({list: entries})).await;
        let one_more = shop.ask(skill, json!({list: [{id: "more"}]})).await;
        assert_refused(&one_more, "INVALID_REQUEST", list);
        let long = json!({list: [{id: "0", "name": "x".repeat(501)}]});
        let field = format!("{list}[0].name");
        let failed = shop.ask(skill, long).await;
        assert_eq!(failed[list][0]["errors"][0]["field"], field, "{failed}");
        let listed = shop.ask(skill, json!({})).await;
        assert_eq!(listed[list].as_array().unwrap().len(), most);
    }
}

pub(crate) async fn each_filter_selects_its_creatives(shop: &Shop) {
    let account = json!({"account": with(account(), json!({"operator": "filters.example"}))});
    let creatives = [
        with(
            creative("a"),
            json!({"name": "Été 100%", "tags": ["x", "y"]}),
        ),
        with(
            creative("b"),
            json!({"tags": ["xy", "y"], "format_kind": "html5"}),
        ),
    ];
    let sync = with(account.clone(), json!({"creatives": creatives}));
    shop.ask("sync_creatives", sync).await;
    for (filters, wanted) in [
        (json!({"name_contains": "éTÉ"}), json!(["a"])),
        (json!({"name_contains": "%"}), json!(["a"])),
        (json!({"name_contains": "\0"}), json!([])),
        (json!({"tags": ["x", "y"]}), json!(["a"])),
        (json!({"tags_any": ["xy", "z"]}), json!(["b"])),
        (json!({"format_kinds": ["html5"]}), json!(["b"])),
        (json!({"statuses": ["archived"]}), json!([])),
        (
            json!({"created_before": END, "creative_ids": ["b"]}),
            json!(["b"]),
        ),
        (json!({"updated_after": END}), json!([])),
    ] {
        let input = with(account.clone(), json!({"filters": filters}));
        let found = shop.ask("list_creatives", input).await;
        assert_eq!(
            each(&found["creatives"], "creative_id"),
            wanted,
            "{filters}"
        );
    }
}

#[tokio::test]
async fn the_database_filters_creatives() {
    each_filter_selects_its_creatives(&Shop::open(&[])).await;
}
