//! What each endpoint demands of a signature, and what it declares.

use adcp_a2a_runtime::{Release, RequestSigning, SigningKey, SigningProfile, Transport};
use adcp_a2a_security::{Profile, unix_seconds};
use adcp_a2a_tests::agent::{A2a, json_of, message, rpc_body};
use axum::http::{HeaderMap, Method};
use serde_json::{Value, json};

use crate::agent::{PUBLIC_URL, Seller, brief, memory};
use crate::signing::{Call, new_key};

const OLDER: Profile = Profile::OlderRequest { covers_body: true };
const UNBOUND: Profile = Profile::OlderRequest { covers_body: false };

async fn start(signing: RequestSigning) -> Seller {
    Seller::start(memory().await, |server| {
        let server = server.releases([Release::V3_1, Release::V3_2]);
        server.request_signing(signing).mcp().a2a_0_3()
    })
    .await
}

fn tool_call(name: &str, arguments: Value) -> String {
    rpc_body("tools/call", json!({"name": name, "arguments": arguments}))
}

/// The challenge to a call that is pinned to 3.1, if it is refused.
async fn refusal(
    seller: &Seller,
    path: &str,
    key: &SigningKey,
    profile: Profile,
) -> Option<String> {
    let mut input = brief("now");
    input["adcp_version"] = "3.1".into();
    let body = match path {
        "/mcp" => tool_call("get_products", input),
        _ => rpc_body("SendMessage", message("get_products", input)),
    };
    let json = (
        "content-type".parse().unwrap(),
        "application/json".parse().unwrap(),
    );
    let (mut headers, url) = (HeaderMap::from_iter([json]), format!("{PUBLIC_URL}{path}"));
    key.sign_at(
        profile,
        &Method::POST,
        &url,
        &mut headers,
        body.as_bytes(),
        unix_seconds(),
    )
    .unwrap();
    let request = A2a::new(&seller.acme.url, None).request(Method::POST, path);
    let response = request.headers(headers).body(body).send().await.unwrap();
    let challenge = response.headers().get("www-authenticate")?;
    Some(challenge.to_str().unwrap().to_owned())
}

#[tokio::test]
async fn the_endpoint_chooses_the_profile_and_a_pin_never_does() {
    let (key, keys) = new_key();
    let signing = RequestSigning::new().signer("acme", keys);
    let bound = start(
        signing
            .clone()
            .profile(Transport::Mcp, SigningProfile::V3_1),
    )
    .await;
    let lax = start(signing.profile(Transport::Mcp, SigningProfile::V3_1OptionalDigest)).await;
    for (seller, path, profile, code) in [
        (&bound, "/mcp", OLDER, None),
        (&bound, "/mcp", Profile::Request, None),
        (&bound, "/mcp", UNBOUND, Some("components_incomplete")),
        (&lax, "/mcp", UNBOUND, None),
        (&lax, "/a2a/jsonrpc", OLDER, Some("header_malformed")),
        (&lax, "/a2a/jsonrpc", Profile::Request, None),
    ] {
        let expected = code.map(|code| format!("Signature error=\"request_signature_{code}\""));
        assert_eq!(
            refusal(seller, path, &key, profile).await,
            expected,
            "{path} {profile:?}"
        );
    }
}

#[tokio::test]
async fn an_endpoint_with_the_older_profile_does_not_offer_the_newer_release() {
    let signing = RequestSigning::new().profile(Transport::Mcp, SigningProfile::V3_1OptionalDigest);
    let seller = start(signing).await;
    for (input, digest) in [
        (json!({"adcp_version": "3.1"}), "either"),
        (json!({}), "required"),
    ] {
        let request = seller.acme.bare(Method::POST, "/mcp");
        let response = request
            .body(tool_call("get_adcp_capabilities", input))
            .send()
            .await;
        let declared = json_of(response.unwrap()).await["result"]["structuredContent"].take();
        assert_eq!(
            declared["adcp"]["supported_versions"],
            json!(["3.1"]),
            "{declared}"
        );
        assert_eq!(declared["request_signing"]["covers_content_digest"], digest);
    }
    let declared = seller.acme.call("get_adcp_capabilities", json!({})).await;
    assert_eq!(
        declared["adcp"]["supported_versions"],
        json!(["3.1", "3.2"])
    );
}

#[tokio::test]
async fn only_a_webhooks_credentials_need_a_signature() {
    let seller = start(RequestSigning::new()).await;
    let config = json!({
        "url": "https://buyer.example/hook",
        "authentication": {"schemes": ["Bearer"], "credentials": "x".repeat(32)},
    });
    for (task, input, needs_signature) in [
        (
            "sync_governance",
            json!({"accounts": [{"governance_agents": [config]}]}),
            false,
        ),
        (
            "create_media_buy",
            json!({"reporting_webhook": config}),
            false,
        ),
        (
            "create_media_buy",
            json!({"push_notification_config": config}),
            true,
        ),
        (
            "sync_accounts",
            json!({"accounts": [{}, {"notification_configs": [config]}]}),
            true,
        ),
        (
            "sync_agent_notification_configs",
            json!({"notification_configs": [config]}),
            true,
        ),
    ] {
        let request = seller.acme.rpc_request("SendMessage", message(task, input));
        let status = request.send().await.unwrap().status();
        assert_eq!(status == 401, needs_signature, "{task}");
    }
}

#[tokio::test]
async fn a_method_needs_its_signature_on_both_bindings_and_is_declared() {
    let signing = RequestSigning::new().signer("acme", new_key().1);
    let seller = start(
        signing
            .required_for_methods(["CancelTask"])
            .warn_for_methods(["GetTask"]),
    )
    .await;
    for request in [
        seller.acme.rpc_request("CancelTask", json!({"id": "t-1"})),
        seller
            .acme
            .request(Method::POST, "/a2a/rest/tasks/t-1:cancel"),
    ] {
        let response = request.send().await.unwrap();
        let challenge = &response.headers()["www-authenticate"];
        assert_eq!(challenge, "Signature error=\"request_signature_required\"");
    }
    let other_method = Call::unsigned(brief("now"));
    let outcome = other_method
        .outcome(&seller.acme.url, Some(crate::agent::TOKEN))
        .await;
    assert_eq!(outcome, "acme unsigned");
    let declared = seller.acme.call("get_adcp_capabilities", json!({})).await;
    let lists = ["supported", "warn", "required"]
        .map(|list| &declared["request_signing"][format!("protocol_methods_{list}_for")]);
    assert_eq!(
        json!(lists),
        json!([["CancelTask", "GetTask"], ["GetTask"], ["CancelTask"]])
    );
}

#[tokio::test]
async fn an_agent_that_verifies_and_sends_no_webhooks_still_names_its_brand_json() {
    let seller = start(RequestSigning::new()).await;
    let identity = seller.acme.call("get_adcp_capabilities", json!({})).await["identity"].take();
    let expected = json!({
        "brand_json_url": format!("{PUBLIC_URL}/.well-known/brand.json"),
        "key_origins": {"request_signing": "https://ads.example"},
    });
    assert_eq!(identity, expected);
    let brand = seller.document("/.well-known/brand.json").await;
    assert_eq!(brand["agents"][0]["url"], PUBLIC_URL);
    assert_eq!(seller.jwks().await, json!({"keys": []}));
}

#[tokio::test]
async fn a_text_part_invokes_nothing_whatever_it_holds() {
    let seller = Seller::start(memory().await, |server| server.a2a_0_3()).await;
    let data = json!({"skill": "get_products", "parameters": brief("now")});
    for (parts, is_served) in [
        (json!([{"kind": "data", "data": data}]), true),
        (json!([{"data": data}]), true),
        (json!([{"kind": "text", "data": data}]), false),
        (json!([{"kind": "file", "data": data}]), false),
        (
            json!([{"kind": "data", "text": "Hello"}, {"kind": "data", "data": data}]),
            false,
        ),
    ] {
        let params = json!({"message": {"messageId": "m-1", "role": "user", "parts": parts}});
        let request = seller.acme.bare(Method::POST, "/compat");
        let answer = json_of(
            request
                .body(rpc_body("message/send", params))
                .send()
                .await
                .unwrap(),
        )
        .await;
        assert_eq!(
            answer["error"]["code"],
            json!((!is_served).then_some(-32602)),
            "{parts}"
        );
    }
}
