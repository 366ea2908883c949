//! Finding inventory.

use serde_json::{Value, json};

use crate::flags::{product, selling};
use crate::shop::*;

async fn ids(shop: &Shop, input: Value) -> Value {
    each(
        &shop.acme.call("get_products", input).await["products"],
        "product_id",
    )
}

#[tokio::test]
async fn wholesale_lists_all_fifty_a_page() {
    let all: Vec<String> = (0..120).map(|number| format!("p{number}")).collect();
    let shop = selling(
        all.iter()
            .map(|id| product(id))
            .collect::<Value>()
            .to_string(),
    );
    let (mut pages, mut pagination) = (Vec::new(), json!({}));
    loop {
        let page = shop
            .acme
            .call(
                "get_products",
                json!({"buying_mode": "wholesale", "pagination": pagination}),
            )
            .await;
        pages.push(each(&page["products"], "product_id"));
        assert_eq!(page["pagination"]["total_count"], 120);
        if page["pagination"]["has_more"] == false {
            break;
        }
        pagination = json!({"cursor": page["pagination"]["cursor"]});
    }
    assert_eq!(json!(pages), json!([all[..50], all[50..100], all[100..]]));
    let lost = shop
        .acme
        .call(
            "get_products",
            json!({"buying_mode": "wholesale", "pagination": {"cursor": "x"}}),
        )
        .await;
    assert_refused(&lost, "INVALID_REQUEST", "pagination.cursor");
}

#[tokio::test]
async fn a_brief_ranks_and_a_refinement_reorders() {
    let shop = Shop::open(&[]);
    for (brief, best) in [
        ("Guaranteed CONNECTED TV", "harbor_ctv_primetime"),
        ("connected TV prime time", "harbor_ctv_primetime"),
        ("video at auction", "harbor_video_auction"),
        ("non-guaranteed display, fixed price", DISPLAY),
    ] {
        assert_eq!(
            ids(&shop, json!({"buying_mode": "brief", "brief": brief})).await[0],
            best
        );
    }
    let refine = json!([
        {"scope": "product", "product_id": GUARANTEED},
        {"scope": "product", "product_id": DISPLAY, "action": "omit"},
        {"scope": "product", "product_id": "absent"},
    ]);
    let refined = shop
        .acme
        .call(
            "get_products",
            json!({"buying_mode": "refine", "refine": refine}),
        )
        .await;
    let found = each(&refined["products"], "product_id");
    assert!(
        found[0] == GUARANTEED && !found.to_string().contains(DISPLAY),
        "{found}"
    );
    assert_eq!(
        each(&refined["refinement_applied"], "status"),
        json!(["applied", "applied", "unable"])
    );
}

#[tokio::test]
async fn filters_narrow_the_products_and_their_prices() {
    let shop = Shop::open(&[]);
    for (filters, wanted) in [
        (
            json!({"channels": ["ctv"]}),
            json!(["harbor_ctv_primetime"]),
        ),
        (
            json!({"is_fixed_price": false, "format_kinds": ["image"]}),
            json!(["harbor_display_auction"]),
        ),
        (
            json!({"delivery_type": "guaranteed", "pricing_currencies": ["EUR"]}),
            json!([GUARANTEED]),
        ),
        (
            json!({"budget_range": {"currency": "EUR", "max": 1000}}),
            json!([DISPLAY]),
        ),
        (json!({"required_metrics": ["grps"]}), json!([])),
    ] {
        assert_eq!(
            ids(
                &shop,
                json!({"buying_mode": "wholesale", "filters": filters})
            )
            .await,
            wanted
        );
    }
    let euros = json!({"buying_mode": "wholesale", "filters": {"pricing_currencies": ["EUR"]}});
    let found = shop.acme.call("get_products", euros).await;
    assert_eq!(
        each(&found["products"][0]["pricing_options"], "currency"),
        json!(["EUR"])
    );
}

#[tokio::test]
async fn a_3_0_buyer_sees_only_products_with_format_ids() {
    let format_ids =
        json!({"format_ids": [{"agent_url": "https://formats.example", "id": "banner"}]});
    let shop = selling(json!([product("new"), with(product("old"), format_ids)]).to_string());
    for (release, wanted) in [("3.0", json!(["old"])), ("3.1", json!(["new", "old"]))] {
        assert_eq!(
            ids(
                &shop,
                json!({"buying_mode": "wholesale", "adcp_version": release})
            )
            .await,
            wanted
        );
    }
}

#[tokio::test]
async fn a_listing_is_paged_filtered_and_versioned() {
    let shop = Shop::open(&[]);
    let first = shop
        .acme
        .call("list_products", json!({"max_results": 4}))
        .await;
    assert_eq!(
        first["products"][0]["pricing_options"][0]["fixed_price"],
        32.5
    );
    assert_eq!(
        first["products"][0]["format_options"][0]["format_option_id"],
        "video_30s"
    );
    let rest = shop
        .acme
        .call("list_products", json!({"cursor": first["next_cursor"]}))
        .await;
    assert_eq!(
        each(&rest["products"], "product_id"),
        json!(["harbor_display_auction", "harbor_video_auction"])
    );
    assert_eq!(rest["next_cursor"], Value::Null);

    let criteria =
        json!({"product_ids": [DISPLAY, GUARANTEED], "offer_filters": {"channels": ["display"]}});
    let chosen = shop
        .acme
        .call(
            "list_products",
            json!({"criteria": criteria, "fields": ["pricing_options"]}),
        )
        .await;
    assert_eq!(each(&chosen["products"], "product_id"), json!([DISPLAY]));
    for (held, outcome) in [
        (&first["feed_version"], "unchanged"),
        (&json!("old"), "listed"),
    ] {
        assert_eq!(
            shop.acme
                .call("list_products", json!({"if_feed_version": held}))
                .await["outcome"],
            outcome
        );
    }
}

#[tokio::test]
async fn a_3_0_buyer_gets_the_names_that_options_link_to() {
    let name = json!({"agent_url": "https://formats.example", "id": "banner"});
    let mut linked = product("a");
    linked["format_options"][0]["v1_format_ref"] = json!([name]);
    let shop = selling(json!([linked]).to_string());
    let request = json!({"buying_mode": "wholesale", "adcp_version": "3.0", "fields": ["name"]});
    let found = shop.acme.call("get_products", request).await;
    assert_eq!(found["products"][0]["format_ids"], json!([name]), "{found}");
}

#[tokio::test]
async fn an_earlier_release_pages_through_the_products_that_it_can_express() {
    let audio = json!({"format_options": [{"format_kind": "audio_vast", "params": {}}]});
    let shop =
        selling(json!([with(product("new"), audio), product("a"), product("b")]).to_string());
    let request = json!({"buying_mode": "wholesale", "adcp_version": "3.1", "pagination": {"max_results": 1}});
    let found = shop.acme.call("get_products", request).await;
    assert_eq!(each(&found["products"], "product_id"), json!(["a"]));
    assert_eq!(found["pagination"]["total_count"], 2);
}

#[tokio::test]
async fn named_formats_are_derived_from_the_products() {
    let shop = Shop::open(&[]);
    let (video, display) = ("video_standard_30s", "display_300x250_image");
    for (request, names) in [
        (json!({"adcp_version": "3.0"}), json!([video, display])),
        (json!({"asset_types": ["image"]}), json!([display])),
        (json!({"name_search": "VIDEO"}), json!([video])),
        (json!({"max_width": 299}), json!([])),
        (json!({"min_height": 250}), json!([display])),
    ] {
        let found = shop.acme.call("list_creative_formats", request).await;
        assert_eq!(each(&found["formats"], "name"), names, "{found}");
    }
    let page = |pagination: Value| {
        shop.acme
            .call("list_creative_formats", json!({"pagination": pagination}))
    };
    let cursor = page(json!({"max_results": 1})).await["pagination"]["cursor"].take();
    assert_eq!(
        each(&page(json!({"cursor": cursor})).await["formats"], "name"),
        json!([display])
    );
}
