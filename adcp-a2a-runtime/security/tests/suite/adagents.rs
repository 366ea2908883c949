//! Finding a publisher's `adagents.json`, and the keys that it pins.

use std::cell::RefCell;

use adcp_a2a_security::{
    AdagentsError, Fetched, Guard, KeySource, Policy, Profile, SigningKey, fetch_adagents,
    fetch_adagents_with,
};
use axum::http::StatusCode;
use serde_json::{Value, json};

use crate::support::{FakeResolver, Request, Site, jwks, new_key, verifier};

const PATH: &str = "/.well-known/adagents.json";
const AGENT: &str = "https://sales.example/";

fn guard(policy: Policy) -> Guard {
    Guard::with_resolver(policy, FakeResolver::new(&["127.0.0.1"]))
}

#[tokio::test]
async fn the_file_is_found_through_a_redirect_and_a_pointer_and_each_dead_end_is_named() {
    let site = Site::start().await;
    let guard = guard(Policy::PublicOrLoopback);
    let fetch = async || fetch_adagents(&guard, &site.named_url("news.example", "")).await;
    assert!(matches!(fetch().await, Err(AdagentsError::Missing(_))));

    let shared = site.named_url("network.example", "/shared");
    site.answer(
        PATH,
        StatusCode::MOVED_PERMANENTLY,
        site.named_url("www.news.example", "/moved"),
    );
    site.put(
        "/moved",
        format!("\u{feff}{}", json!({"authoritative_location": shared})),
    );
    site.put("/shared", json!({"authorized_agents": []}));
    let file = fetch().await.unwrap();
    assert_eq!(
        (file.domain.as_str(), &file.url, file.is_shared),
        ("news.example", &shared, true)
    );

    let many = format!("[{}0]", r#"{"a":0},"#.repeat(500_000));
    let dead_ends = [
        (
            r#"{"authoritative_location": "https://further.example/"}"#,
            "a further file",
        ),
        (
            r#"{"authorized_agents": [], "authorized_agents": []}"#,
            "/authorized_agents is given twice",
        ),
        ("<html>", "is not JSON"),
        ("[]", "is not a JSON object"),
        (&many, "too many values"),
    ];
    for (text, words) in dead_ends {
        site.put("/shared", text);
        let error = fetch().await.unwrap_err();
        assert!(
            matches!(&error, AdagentsError::Invalid(why) if why.contains(words)),
            "{error}"
        );
    }
    site.answer("/shared", StatusCode::SERVICE_UNAVAILABLE, "");
    assert!(matches!(fetch().await, Err(AdagentsError::Unreachable(_))));
}

#[tokio::test]
async fn a_name_that_leads_to_loopback_or_is_no_domain_is_refused() {
    let site = Site::start().await;
    let port = site.address.port();
    for publisher in [
        format!("news.example:{port}"),
        format!("me@news.example:{port}"),
        format!("news.example:{port}/x"),
    ] {
        let error = fetch_adagents(&guard(Policy::Public), &publisher)
            .await
            .unwrap_err();
        assert!(matches!(error, AdagentsError::Refused(_)), "{error}");
    }
    assert_eq!(site.hits(PATH), 0);
}

/// No request is made: the vector's chain stands in for the network.
#[tokio::test]
#[ignore = "reads the official vectors"]
async fn redirects_are_followed_as_the_official_vectors_say() {
    let path = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/../../../shared/data/vectors/adagents-discovery-redirects.json"
    );
    let file: Value = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
    let vectors = file["vectors"].as_array().unwrap();
    assert_eq!(vectors.len(), 12);
    for vector in vectors {
        let chain = vector["redirect_chain"].as_array().unwrap().iter();
        let mut answers: Vec<_> = chain
            .map(|hop| Fetched::Redirect(hop["location"].as_str().unwrap().into()))
            .collect();
        answers.push(Fetched::Document(json!({"authorized_agents": []})));
        let mut publisher = vector["origin_url"].as_str().unwrap();
        if vector["target"] == "authoritative_location" {
            answers.insert(
                0,
                Fetched::Document(json!({"authoritative_location": publisher})),
            );
            publisher = "news.example";
        }
        let answers = RefCell::new(answers.into_iter());
        let get = |_, _| std::future::ready(Ok(answers.borrow_mut().next().unwrap()));
        let found = match fetch_adagents_with(publisher, get).await {
            Ok(file) => json!(file.url),
            Err(AdagentsError::Invalid(_)) => Value::Null,
            Err(error) => panic!("{}: {error}", vector["id"]),
        };
        assert_eq!(found, vector["expected"]["final_url"], "{}", vector["id"]);
    }
}

/// A key as a publisher pins it, with nothing about its purpose.
fn pin(key: &SigningKey) -> Value {
    let mut pin = key.public_jwk();
    pin.as_object_mut()
        .unwrap()
        .retain(|name, _| ["kid", "kty", "crv", "x", "y"].contains(&name.as_str()));
    pin
}

#[tokio::test]
async fn a_publishers_pin_decides_whatever_the_agents_own_keys_say() {
    let (own, pinned) = (new_key(), new_key());
    let mut revoked = pin(&pinned);
    revoked["revoked_at"] = json!("2020-01-01T00:00:00Z");
    let mut impostor = pin(&pinned);
    impostor["kid"] = own.public_jwk()["kid"].clone();
    let listing = |entry: Value| json!({"authorized_agents": [entry]}).to_string();
    let pinning = |key: Value| listing(json!({"url": AGENT, "signing_keys": [key]}));
    let cases = [
        (StatusCode::OK, pinning(pin(&pinned)), [false, true]),
        (StatusCode::OK, pinning(revoked), [false, false]),
        (StatusCode::OK, pinning(impostor), [false, false]),
        (
            StatusCode::OK,
            listing(json!({"url": AGENT})),
            [true, false],
        ),
        (
            StatusCode::OK,
            listing(json!({"url": "https://other.example/"})),
            [false, false],
        ),
        (StatusCode::NOT_FOUND, String::new(), [true, false]),
        (
            StatusCode::SERVICE_UNAVAILABLE,
            String::new(),
            [false, false],
        ),
    ];
    for (status, text, expected) in cases {
        let site = Site::start().await;
        site.answer(PATH, status, &text);
        let source = KeySource::jwks(&jwks(&[&own])).unwrap();
        let verifier = verifier(
            Profile::Webhook,
            source.pinned_by(site.named_url("news.example", ""), AGENT),
        );
        for (key, is_accepted) in [&own, &pinned].into_iter().zip(expected) {
            let verdict = Request::signed(Profile::Webhook, key)
                .verdict(&verifier)
                .await;
            assert_eq!(verdict == "acme", is_accepted, "{status} {text}: {verdict}");
        }
    }
}
