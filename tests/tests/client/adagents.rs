//! What a publisher's `adagents.json` lets an agent sell.

use axum::response::IntoResponse;
use serde_json::{Value, json};

use crate::support::cli;

const AGENT: &str = "https://sales.example/mcp";

/// Serves the file, or a pointer to it, and gives the publisher's origin.
async fn publisher(file: Value, is_shared: bool) -> String {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap();
    let pointer = json!({"authoritative_location": format!("http://{address}/network.json")});
    let serve = async move |uri: axum::http::Uri| match uri.path() {
        _ if file.is_null() => axum::http::StatusCode::NOT_FOUND.into_response(),
        "/.well-known/adagents.json" if is_shared => axum::Json(pointer).into_response(),
        _ => axum::Json(file).into_response(),
    };
    tokio::spawn(axum::serve(listener, axum::Router::new().fallback(serve)).into_future());
    format!("http://news.example:{}", address.port())
}

struct Loopback;

impl adcp_a2a_security::Resolver for Loopback {
    fn resolve(
        &self,
        _: &str,
    ) -> futures_util::future::BoxFuture<'static, std::io::Result<Vec<std::net::IpAddr>>> {
        Box::pin(async { Ok(vec![std::net::Ipv4Addr::LOCALHOST.into()]) })
    }
}

async fn fetch(file: Value, is_shared: bool) -> adcp_a2a_runtime::client::Adagents {
    let publishers = adcp_a2a_runtime::client::Publishers::with_loopback();
    let publishers = publishers.resolver(std::sync::Arc::new(Loopback));
    publishers
        .fetch(&publisher(file, is_shared).await)
        .await
        .unwrap()
}

fn site(id: &str, domain: &str, tag: &str) -> Value {
    json!({"property_id": id, "property_type": "website", "name": id, "tags": [tag], "identifiers": [{"type": "domain", "value": domain}]})
}

fn file(mut entry: Value) -> Value {
    entry["url"] = json!("https://Sales.example:443/mcp");
    entry["authorized_for"] = json!("Display.");
    let mut theirs = site("theirs", "other.example", "premium");
    theirs["publisher_domain"] = json!("other.example");
    let properties = [
        site("home", "news.example", "premium"),
        site("blogs", "*.blogs.news.example", "open"),
        theirs,
    ];
    json!({"properties": properties, "authorized_agents": [entry]})
}

fn by_tag() -> Value {
    json!({"authorization_type": "property_tags", "property_tags": ["premium"]})
}

fn with(mut entry: Value, name: &str, value: Value) -> Value {
    entry[name] = value;
    entry
}

#[tokio::test]
async fn each_kind_of_entry_grants_its_own_properties_and_no_other_publishers() {
    let selecting = |selector| json!({"authorization_type": "publisher_properties", "publisher_properties": [selector]});
    let cases = [
        (by_tag(), vec!["home"]),
        (
            json!({"authorization_type": "property_ids", "property_ids": ["blogs", "theirs"]}),
            vec!["blogs"],
        ),
        (
            json!({"authorization_type": "inline_properties", "properties": [site("shop", "shop.news.example", "x")]}),
            vec!["shop"],
        ),
        (
            selecting(json!({"selection_type": "all", "publisher_domains": ["news.example"]})),
            vec!["home", "blogs"],
        ),
        (
            selecting(json!({"selection_type": "all", "publisher_domain": "other.example"})),
            vec![],
        ),
        (
            json!({"authorization_type": "signal_ids", "signal_ids": ["home"]}),
            vec![],
        ),
        (
            with(by_tag(), "effective_until", json!("2020-01-01T00:00:00Z")),
            vec![],
        ),
        (
            with(by_tag(), "effective_from", json!("2999-01-01T00:00:00Z")),
            vec![],
        ),
    ];
    for (entry, expected) in cases {
        for is_shared in [false, true] {
            let file = fetch(file(entry.clone()), is_shared).await;
            let grants = file.grants(AGENT);
            let ids: Vec<_> = grants
                .iter()
                .flat_map(|it| &it.properties)
                .map(|it| &it["property_id"])
                .collect();
            assert_eq!(json!(ids), json!(expected), "{entry}");
            assert!(file.grants("https://sales.example/other").is_empty());
        }
    }
}

#[tokio::test]
async fn domains_limits_and_revocations_decide_whether_a_property_may_be_sold() {
    let all = fetch(
        file(with(by_tag(), "property_tags", json!(["premium", "open"]))),
        false,
    )
    .await;
    for property in [
        "home",
        "news.example",
        "WWW.news.example",
        "m.news.example",
        "a.blogs.news.example",
    ] {
        assert!(all.may_sell(AGENT, property), "{property}");
    }
    for property in [
        "shop.news.example",
        "blogs.news.example",
        "fakenews.example",
        "other.example",
    ] {
        assert!(!all.may_sell(AGENT, property), "{property}");
    }
    let limited = fetch(file(with(by_tag(), "countries", json!(["US"]))), false).await;
    assert!(!limited.may_sell(AGENT, "home"));
    assert_eq!(
        limited.grants_for(AGENT, "home")[0].limits["countries"],
        json!(["US"])
    );

    let revoked =
        json!([{"publisher_domain": "news.example", "revoked_at": "2020-01-01T00:00:00Z"}]);
    let left = fetch(
        with(file(by_tag()), "revoked_publisher_domains", revoked),
        true,
    )
    .await;
    assert!(left.grants(AGENT).is_empty());
}

#[tokio::test]
async fn the_command_answers_with_its_exit_code() {
    let serve = async |file| {
        publisher(file, false)
            .await
            .replace("news.example", "127.0.0.1")
    };
    let ask = async |origin: &str, more: &[&str]| {
        cli(&[&["authorized", origin], more].concat(), "").await
    };
    let origin = serve(file(by_tag())).await;
    let yes = ask(&origin, &[AGENT, "--allow-loopback"]).await.exits(0);
    assert!(yes.stdout.contains("may sell:\n  home (home)"), "{yes:?}");
    let no = ask(
        &origin,
        &[AGENT, "--allow-loopback", "--property", "blogs", "--json"],
    )
    .await;
    assert_eq!(no.exits(1).json()["authorized"], false);
    ask(&origin, &[AGENT]).await.exits(2).says("must use https");
    ask(&serve(Value::Null).await, &[AGENT, "--allow-loopback"])
        .await
        .exits(1)
        .says("there is no file");
    let invalid = serve(file(json!({"authorization_type": "property_tags"}))).await;
    ask(&invalid, &[AGENT, "--allow-loopback"])
        .await
        .exits(1)
        .says("is invalid");
}
