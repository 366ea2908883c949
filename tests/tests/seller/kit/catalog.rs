use adcp_a2a_kit::catalog::Catalog;
use adcp_a2a_runtime::{ErrorCode, Release};
use serde_json::{Value, json};

use super::*;
use crate::flags::product;
use crate::shop::{assert_refused, each};

fn ids(answer: &Value) -> Value {
    each(&answer["products"], "product_id")
}

fn read(text: &str) -> Result<Catalog, String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    Catalog::read(&file).map_err(|error| error.to_string())
}

#[test]
fn a_saved_answer_is_the_same_catalog_as_its_list() {
    let catalog = catalog_of([product("a"), product("b")]);
    let saved = read(&wholesale(&catalog, json!({})).to_string()).unwrap();
    assert_eq!(saved.version(), catalog.version());
    assert_eq!(saved.get("b").unwrap().to_json(), product("b"));
}

#[test]
fn a_file_of_one_product_is_the_same_catalog_as_its_list() {
    let alone = read(&format!("\u{feff}{:#}\r\n", product("a"))).unwrap();
    assert_eq!(alone.version(), catalog_of([product("a")]).version());
}

#[test]
fn a_member_given_twice_and_an_invalid_product_from_code_are_refused() {
    let text = json!([product("a")]).to_string();
    let twice = text.replace(r#""fixed_price":"#, r#""fixed_price":1,"fixed_price":"#);
    let error = read(&twice).unwrap_err();
    assert!(
        error.contains("product 1") && error.contains("fixed_price"),
        "{error}"
    );
    let unpriced = typed(with(product("a"), json!({"pricing_options": []})));
    let error = Catalog::new([unpriced]).unwrap_err().to_string();
    assert!(error.contains(r#"("a"): pricing_options"#), "{error}");
}

#[test]
fn a_product_that_expires_leaves_the_lists_and_changes_the_version() {
    let expired = with(
        product("old"),
        json!({"expires_at": "2020-01-01T00:00:00Z"}),
    );
    let later = with(product("new"), json!({"expires_at": crate::shop::END}));
    let catalog = catalog_of([expired, later]);
    assert_eq!(ids(&wholesale(&catalog, json!({}))), json!(["new"]));
    assert_eq!(ids(&listing(&catalog, json!({}))), json!(["new"]));
    for (id, code) in [
        ("old", ErrorCode::ProductExpired),
        ("absent", ErrorCode::ProductNotFound),
    ] {
        assert_eq!(*catalog.on_sale(id, "product_id").unwrap_err().code(), code);
    }
    // A mirror from before the expiry is stale, but its other offers can still be bought.
    let before = catalog.version().strip_suffix(".1").unwrap().to_owned();
    let answer = listing(&catalog, json!({"if_feed_version": before}));
    assert_eq!(answer["outcome"], "listed");
    assert!(catalog.check_version(&before, "feed_version").is_ok());
}

#[test]
fn a_feed_is_unchanged_until_the_catalog_is_replaced() {
    let catalog = catalog_of(["a", "b", "c"].map(product));
    let first = wholesale(&catalog, json!({"pagination": {"max_results": 2}}));
    let version = first["wholesale_feed_version"].as_str().unwrap();
    let held = json!({"if_wholesale_feed_version": version});
    for (more, unchanged) in [
        (json!({}), json!(true)),
        (json!({"if_pricing_version": "old"}), Value::Null),
        (json!({"fields": ["forecast"]}), Value::Null),
    ] {
        assert_eq!(
            wholesale(&catalog, with(held.clone(), more))["unchanged"],
            unchanged
        );
    }

    let earlier = catalog.clone();
    catalog.replace(&catalog_of(["z", "a", "b", "c"].map(product)));
    let cursor = json!({"pagination": {"cursor": first["pagination"]["cursor"]}});
    let rest = wholesale(&catalog, with(held, cursor));
    assert_eq!(ids(&rest), json!(["c"]));
    assert_ne!(rest["wholesale_feed_version"], version);
    assert!(catalog.check_version(version, "feed_version").is_err());
    assert!(earlier.get("z").is_none() && catalog.get("z").is_some());
}

#[test]
fn an_advisory_points_at_its_product_in_the_answer() {
    let name = json!({"agent_url": "https://formats.example", "id": "display_728x90"});
    let catalog = catalog_of([
        product("a"),
        with(product("b"), json!({"format_ids": [name]})),
    ]);
    assert_eq!(
        each(&wholesale(&catalog, json!({}))["errors"], "field"),
        json!(["products[1]"])
    );
}

#[test]
fn large_products_make_short_pages() {
    let large = |id| with(product(id), json!({"description": "x".repeat(600_000)}));
    let catalog = catalog_of(["a", "b", "c"].map(large));
    let first = wholesale(&catalog, json!({}));
    assert_eq!(
        (ids(&first), &first["pagination"]["has_more"]),
        (json!(["a", "b"]), &json!(true))
    );
    let cursor = listing(&catalog, json!({}))["next_cursor"].take();
    assert_eq!(
        ids(&listing(&catalog, json!({"cursor": cursor}))),
        json!(["c"])
    );
}

#[test]
fn fields_leave_out_what_the_schema_lets_them() {
    let more = json!({"channels": ["olv"], "exclusivity": "none", "overlay_support": {"property_list": true}, "property_targeting_allowed": true});
    let catalog = catalog_of([with(product("a"), more)]);
    let only_channels = wholesale(&catalog, json!({"fields": ["channels"]}));
    assert_eq!(
        only_channels["products"][0],
        with(product("a"), json!({"channels": ["olv"]}))
    );
    let request = json!({"fields": ["name"], "required_overlay_support": {"property_list": true}});
    assert_eq!(
        wholesale(&catalog, request)["products"][0]["overlay_support"]["property_list"],
        true
    );
    assert_eq!(
        listing(&catalog, json!({"fields": ["channels"]}))["products"],
        json!([{"product_id": "a", "name": "Café video", "channels": ["olv"]}])
    );
}

#[test]
fn the_seller_ranks_only_what_passes_the_filters() {
    let about = |id, words| {
        with(
            product(id),
            json!({"description": words, "channels": ["olv"]}),
        )
    };
    let catalog = catalog_of([
        about("a", "News"),
        about("b", "Live sports"),
        about("c", "SPORTS"),
        product("d"),
    ]);
    let request = typed(
        json!({"buying_mode": "brief", "brief": "sports, live!", "filters": {"channels": ["olv"]}}),
    );
    let answer = catalog.get_products(&request, Release::LATEST, |brief, offers| {
        assert_eq!(offers.len(), 3);
        offers.retain(|offer| offer.shared_words(brief) > 0);
        offers.sort_by_key(|offer| offer.shared_words(brief));
    });
    assert_eq!(ids(&checked("get_products", answer)), json!(["c", "b"]));
    let many = vec![json!({"scope": "request", "ask": "more"}); 1001];
    let refine = json!({"buying_mode": "refine", "refine": many});
    assert_refused(&wholesale(&catalog, refine), "INVALID_REQUEST", "refine");
}

/// The seller's resident memory with a catalog of this many products, and the size of their JSON.
#[cfg(target_os = "linux")]
fn memory_with(count: usize) -> (usize, usize) {
    let text = std::fs::read(adcp_a2a_tests::shared().join("peers/product.json")).unwrap();
    let one: Value = serde_json::from_slice(&text).unwrap();
    let all =
        (0..count).map(|n| with(one.clone(), json!({"product_id": format!("p{n}")})).to_string());
    let text = format!("[{}]", all.collect::<Vec<_>>().join(","));
    let shop = crate::flags::selling(&text);
    let status = std::fs::read_to_string(format!("/proc/{}/status", shop.process.id())).unwrap();
    let (_, rest) = status.split_once("RssAnon:").unwrap();
    let kib: usize = rest.split_whitespace().next().unwrap().parse().unwrap();
    (kib * 1024, text.len())
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs the peers' product"]
fn a_catalog_fits_in_three_times_its_json() {
    let ((base, _), (memory, json)) = (memory_with(1), memory_with(2500));
    println!("{:.2} times", (memory - base) as f64 / json as f64);
    assert!(memory - base < 3 * json, "{memory} - {base} for {json}");
}
