//! Products that are configured with a buyer's targeting during discovery.

use adcp_a2a_tests::outside::fresh_database;
use serde_json::{Value, json};

use crate::flags::{product, selling};
use crate::shop::*;

/// It sells `open`, which takes countries and browsers but has no Safari, and `aged`, which takes
/// three ranges of ages.
fn catalog() -> String {
    let open = json!({
        "overlay_support": {"geo_countries": true, "browser": true},
        "browser_inventory": {"unavailable_families": ["safari"]},
    });
    let interval =
        |min: u8, max: u8| json!({"interval_id": format!("from_{min}"), "age": ages(min, max)});
    let aged = json!({
        "overlay_support": {"demographics": true},
        "demographic_targeting": {"age": {
            "execution_modes": ["enumerated_intervals"],
            "unknown_handling": "always_excluded",
            "intervals": [interval(18, 24), interval(25, 34), interval(35, 44)],
        }},
    });
    json!([with(product("open"), open), with(product("aged"), aged)]).to_string()
}

fn ages(min: u8, max: u8) -> Value {
    json!({"min": min, "max": max, "include_unknown": false})
}

async fn search(shop: &Shop, members: Value) -> Value {
    let request = json!({"account": account(), "buying_mode": "brief", "brief": "Video"});
    shop.acme.call("get_products", with(request, members)).await
}

/// The one product that can run this targeting.
async fn configured(shop: &Shop, targeting: Value) -> Value {
    let mut answer = search(shop, json!({"targeting_overlay": targeting})).await;
    assert_eq!(
        each(&answer["products"], "is_custom"),
        json!([true]),
        "{answer}"
    );
    assert_eq!(answer["cache_scope"], "account");
    answer["products"][0].take()
}

fn order_of(product: &Value, members: Value) -> Value {
    let package = package(product["product_id"].as_str().unwrap(), 100.0);
    keyed(order(json!([with(package, members)])))
}

async fn buy(shop: &Shop, product: &Value, members: Value) -> Value {
    shop.acme
        .call("create_media_buy", order_of(product, members))
        .await
}

async fn refine(shop: &Shop, product: &Value) -> Value {
    let entry = json!({"scope": "product", "product_id": product["product_id"]});
    let request = json!({"account": account(), "buying_mode": "refine", "refine": [entry]});
    shop.acme.call("get_products", request).await
}

#[tokio::test]
async fn a_package_inherits_replaces_or_clears_the_targeting_of_its_product() {
    inherit_replace_and_clear(selling(catalog())).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn configured_products_are_kept_on_postgres() {
    let (file, url) = (
        tempfile::NamedTempFile::new().unwrap(),
        fresh_database().await,
    );
    std::fs::write(&file, catalog()).unwrap();
    let arguments = [
        "--catalog",
        file.path().to_str().unwrap(),
        "--database",
        &url,
    ];
    inherit_replace_and_clear(Shop::open(&arguments)).await;
}

async fn inherit_replace_and_clear(shop: Shop) {
    let targeting = json!({"geo_countries": ["US"], "browser": ["chrome"]});
    let product = configured(&shop, targeting.clone()).await;
    assert_ne!(product["product_id"], "open");
    assert_eq!(product.get("targeting_resolution"), None);
    for (members, wanted) in [
        (json!({}), targeting),
        (
            json!({"targeting_overlay": {"geo_countries": ["CA"]}}),
            json!({"geo_countries": ["CA"], "browser": ["chrome"]}),
        ),
        (
            json!({"targeting_overlay": {"browser": null}}),
            json!({"geo_countries": ["US"]}),
        ),
    ] {
        let package = shop.read(&buy(&shop, &product, members).await).await["packages"][0].take();
        assert_eq!(package["product_id"], product["product_id"]);
        assert_eq!(package["targeting_overlay"], wanted);
    }
    let refined = refine(&shop, &product).await;
    assert_eq!(refined["products"][0]["product_id"], product["product_id"]);
    let plain = search(&shop, json!({})).await;
    assert_eq!(
        each(&plain["products"], "product_id"),
        json!(["open", "aged"])
    );
}

#[tokio::test]
async fn a_change_to_the_targeting_is_disclosed_and_is_what_a_buy_gets() {
    let shop = selling(catalog());
    for (wanted, path, bound) in [
        (
            json!({"browser": ["chrome", "safari"]}),
            "/browser",
            json!({"browser": ["chrome"]}),
        ),
        (
            json!({"demographics": {"age": ages(21, 35)}}),
            "/demographics/age",
            json!({"demographics": {"age": ages(25, 34)}}),
        ),
    ] {
        let product = configured(&shop, wanted).await;
        let changes = &product["targeting_resolution"]["modifications"];
        assert_eq!(each(changes, "path"), json!([path]));
        let bought = buy(&shop, &product, json!({})).await;
        assert_eq!(
            bought["packages"][0]["targeting_overlay"], bound,
            "{bought}"
        );
    }
    let nothing_left = search(&shop, json!({"targeting_overlay": {"browser": ["safari"]}})).await;
    assert_eq!(nothing_left["products"], json!([]));
}

#[tokio::test]
async fn the_targeting_of_a_brief_is_confirmed_and_never_changed() {
    let shop = selling(catalog());
    let exact = search(
        &shop,
        json!({"brief": "Video only to people ages 18 through 34."}),
    )
    .await;
    assert_eq!(
        exact["targeting_resolution"]["brief_targeting"],
        json!({"demographics": {"age": ages(18, 34)}})
    );
    let bought = buy(&shop, &exact["products"][0], json!({})).await;
    let execution = &bought["packages"][0]["targeting_resolution"]["demographics"]["execution"];
    assert_eq!(
        execution["interval_ids"],
        json!(["from_18", "from_25"]),
        "{bought}"
    );

    let inexact = search(
        &shop,
        json!({"brief": "Video only to people ages 21 through 35."}),
    )
    .await;
    assert_eq!(inexact["products"], json!([]));
    let direct = json!({"targeting_overlay": {"demographics": {"age": ages(21, 35)}}});
    assert_refused(
        &buy(&shop, &product("aged"), direct).await,
        "UNSUPPORTED_FEATURE",
        "packages[0].targeting_overlay.demographics",
    );
}

#[tokio::test]
async fn it_is_unknown_to_other_callers_and_accounts_and_under_another_id() {
    let shop = selling(catalog());
    let product = configured(&shop, json!({"geo_countries": ["US"]})).await;
    let order = order_of(&product, json!({}));
    let other = json!({"account": with(account(), json!({"operator": "other.example"}))});
    let forged = product["product_id"]
        .as_str()
        .unwrap()
        .replace("open", "aged");
    for (caller, order) in [
        (&shop.rival, order.clone()),
        (&shop.acme, with(order, other)),
        (
            &shop.acme,
            order_of(&json!({"product_id": forged}), json!({})),
        ),
    ] {
        let refused = caller.call("create_media_buy", order).await;
        assert_refused(&refused, "PRODUCT_NOT_FOUND", "packages[0].product_id");
    }
}

#[tokio::test]
async fn it_expires_and_is_later_forgotten_but_its_buys_go_on() {
    let shop = selling(catalog());
    let product = configured(&shop, json!({"geo_countries": ["US"]})).await;
    assert!(product["expires_at"].is_string(), "{product}");
    let bought = buy(&shop, &product, json!({})).await;
    let database =
        rusqlite::Connection::open(shop.process.directory.path().join("seller.db")).unwrap();
    let let_25_hours_pass = || {
        let update = "UPDATE adcp_kit_configured SET expires_at = expires_at - 25 * 3600";
        database.execute(update, []).unwrap()
    };

    let_25_hours_pass();
    let field = "packages[0].product_id";
    assert_refused(
        &buy(&shop, &product, json!({})).await,
        "PRODUCT_EXPIRED",
        field,
    );
    assert_refused(
        &refine(&shop, &product).await,
        "PRODUCT_EXPIRED",
        "refine[0].product_id",
    );

    let_25_hours_pass();
    configured(&shop, json!({"geo_countries": ["CA"]})).await;
    assert_refused(
        &buy(&shop, &product, json!({})).await,
        "PRODUCT_NOT_FOUND",
        field,
    );
    let id = &bought["packages"][0]["package_id"];
    let change = json!({"package_id": id, "targeting_overlay": {"geo_countries": ["MX"]}});
    assert_eq!(
        shop.update(&bought, json!({"packages": [change]})).await["revision"],
        2
    );
}
