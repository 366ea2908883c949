//! Callers in web pages of other origins.

use adcp_a2a_tests::agent::{A2a, rpc_body};
use axum::http::Method;
use serde_json::json;

use crate::agent::{Seller, memory, server};

const CONSOLE: &str = "https://console.example";

async fn preflight(caller: &A2a, origin: &str) -> reqwest::Response {
    let request = caller
        .bare(Method::OPTIONS, "/a2a/jsonrpc")
        .header("origin", origin);
    let request = request
        .header("access-control-request-method", "POST")
        .header(
            "access-control-request-headers",
            "authorization,a2a-version",
        );
    request.send().await.unwrap()
}

#[tokio::test]
async fn pages_of_a_listed_origin_may_call_and_read_a_challenge() {
    let origins = ["https://Console.example:443/"];
    let seller = Seller::start(memory().await, |server| server.cors(origins).mcp()).await;
    let stranger = A2a::new(&seller.acme.url, None);

    let allowed = preflight(&stranger, CONSOLE).await;
    assert_eq!(allowed.status(), 200);
    assert_eq!(allowed.headers()["access-control-allow-origin"], CONSOLE);
    assert_eq!(
        allowed.headers()["access-control-allow-headers"],
        "authorization,a2a-version"
    );
    assert!(
        !allowed
            .headers()
            .contains_key("access-control-allow-credentials")
    );
    let other = preflight(&stranger, "https://other.example").await;
    assert!(!other.headers().contains_key("access-control-allow-origin"));

    let request = stranger
        .rpc_request("ListTasks", json!({}))
        .header("origin", CONSOLE);
    let refused = request.send().await.unwrap();
    assert_eq!(refused.status(), 401);
    assert_eq!(refused.headers()["access-control-allow-origin"], CONSOLE);
    let exposed = refused.headers()["access-control-expose-headers"]
        .to_str()
        .unwrap();
    assert!(exposed.contains("www-authenticate"), "{exposed}");

    for (origin, status) in [(CONSOLE, 200), ("https://other.example", 403)] {
        let ping = seller
            .acme
            .bare(Method::POST, "/mcp")
            .header("origin", origin);
        let response = ping.body(rpc_body("ping", json!({}))).send().await.unwrap();
        assert_eq!(response.status(), status, "{origin}");
    }
}

#[tokio::test]
async fn no_origin_is_allowed_unless_it_is_listed_in_full() {
    let seller = Seller::start(memory().await, |server| server).await;
    let response = preflight(&seller.acme, CONSOLE).await;
    assert!(
        !response
            .headers()
            .contains_key("access-control-allow-origin")
    );
    for origin in [
        "*",
        "https://*.example",
        "console.example",
        "https://console.example/app",
    ] {
        let error = server(&memory().await)
            .cors([origin])
            .start()
            .await
            .unwrap_err();
        assert!(error.to_string().contains(origin), "{error}");
    }
}
