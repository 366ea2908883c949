//! What follows from a signature's faults under each list, and how methods are named in the lists.

use adcp_a2a_runtime::{RequestSigning, SigningKey, SigningProfile, Transport};
use adcp_a2a_security::{Profile, sha256, unix_seconds};
use adcp_a2a_tests::agent::{message, rpc_body};
use axum::http::Method;
use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};
use serde_json::{Value, json};

use super::{GUEST, Request, items, read, server, start, texts};
use crate::agent::brief;
use crate::signing::new_key;

/// A request of which the facts in `case` are true.
fn request_with(case: &Value, key: &SigningKey) -> Request {
    let mut input = brief("news");
    if let Some(version) = case.get("request_body_adcp_version") {
        input["adcp_version"] = version.clone();
    }
    let body = rpc_body("SendMessage", message("get_products", input));
    let mut request = Request::post("/a2a/jsonrpc", body).under_profile();
    if case["has_body"] == false {
        request = Request::post("/a2a/rest/tasks", "").under_profile();
        request.method = Method::GET;
    }
    if case["fallback_auth_valid"] == true {
        request = request.with("authorization", GUEST);
    }
    if case["signature_present"] == false {
        return request;
    }

    let leaves_body_out = case["has_body"] == true && case["covers_content_digest"] == false;
    let profile = match leaves_body_out {
        true => Profile::OlderRequest { covers_body: false },
        false => Profile::Request,
    };
    let (url, body) = (request.public_url(), request.body.as_bytes());
    key.sign_at(
        profile,
        &request.method,
        &url,
        &mut request.headers,
        body,
        unix_seconds(),
    )
    .unwrap();
    if leaves_body_out && case["endpoint_profile"] == "3.2" {
        let text = request.headers["signature"].to_str().unwrap();
        let bytes = URL_SAFE_NO_PAD
            .decode(text.split(':').nth(1).unwrap())
            .unwrap();
        request = request.with("signature", &format!("sig1=:{}:", STANDARD.encode(bytes)));
    }
    if case["cryptographic_signature_valid"] == false {
        request.body.push(' ');
        let digest = STANDARD.encode(sha256(request.body.as_bytes()));
        request = request.with("content-digest", &format!("sha-256=:{digest}:"));
    }
    if case["digest_matches_body"] == false {
        request.body.push(' ');
    }
    if case["signature_header_state"] == "malformed_pair" {
        request.headers.remove("signature-input");
    }
    request
}

#[tokio::test]
#[ignore = "needs AdCP's vectors at ADCP_PEERS"]
async fn a_signature_must_bind_the_body() {
    let cases = read("request-signing/body-integrity-policy.json")["cases"].take();
    assert_eq!(items(&cases).len(), 17);
    for case in items(&cases) {
        let (key, keys) = new_key();
        // A listed signer's token is no fallback for `required_for`, and must be the signer's otherwise.
        let is_fallback = case["signature_present"] == false;
        let signing =
            RequestSigning::new().signer(if is_fallback { "acme" } else { "guest" }, keys);
        let mut signing = match case["mode"].as_str().unwrap() {
            "required_for" => signing.required_for(["get_products"]),
            "warn_for" => signing.warn_for(["get_products"]),
            "protocol_methods_required_for" => signing.required_for_methods(["SendMessage"]),
            "protocol_methods_warn_for" => signing.warn_for_methods(["SendMessage"]),
            _ => signing,
        };
        if case["endpoint_profile"] == "3.1" {
            signing = signing.profile(Transport::JsonRpc, SigningProfile::V3_1OptionalDigest);
        }

        let answer = request_with(case, &key).send(&start(signing).await).await;
        let expected = &case["expected"];
        let is_as_expected = match expected["action"].as_str().unwrap() {
            "reject" => answer.signature_error.as_deref() == expected["error_code"].as_str(),
            "reject_unauthenticated" => answer.status == 401,
            _ if case["has_body"] == false => answer.status == 200,
            _ if expected["verified_signer_identity"] == true => answer.body.contains("verified"),
            _ => answer.body.contains("ran get_products unsigned"),
        };
        assert!(is_as_expected, "{}: {answer:?}", case["id"]);
    }
}

#[tokio::test]
#[ignore = "needs AdCP's vectors at ADCP_PEERS"]
async fn methods_are_listed_by_their_exact_names() {
    let vectors = read("request-signing/protocol-method-names.json");
    let demanding = |methods| RequestSigning::new().required_for_methods(texts(methods));
    for family in items(&vectors["valid_declarations"]) {
        start(demanding(&family["methods"])).await;
    }
    for method in texts(&vectors["invalid_declarations"]) {
        let server = server(RequestSigning::new().required_for_methods([method])).await;
        let error = server.start().await.unwrap_err();
        assert!(error.to_string().contains(method), "{error}");
    }
    assert_eq!(items(&vectors["exact_match_cases"]).len(), 8);
    for case in items(&vectors["exact_match_cases"]) {
        let url = start(demanding(&case["declared_methods"])).await;
        let method = case["wire_method"].as_str().unwrap();
        let body = rpc_body(method, json!({"id": "t-1"}));
        let request = match method.contains('/') {
            true => Request::post("/compat", body),
            false => Request::post("/a2a/jsonrpc", body).under_profile(),
        };
        let error = request.send(&url).await.signature_error;
        let expected = (case["matches"] == true).then_some("request_signature_required");
        assert_eq!(error.as_deref(), expected, "{}", case["id"]);
    }
}
