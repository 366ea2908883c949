//! Which operation a request invokes, and whether that needs a signature.
//!
//! A vector's own signature has expired and names another URL, so it is made afresh here.

use adcp_a2a_runtime::{RequestSigning, SigningProfile, Transport};
use serde_json::{Value, json};

use super::{GUEST, Request, read, start, texts};
use crate::signing::new_key;

fn demands_of(vector: &Value) -> RequestSigning {
    let declared = &vector["verifier_capability"];
    RequestSigning::new()
        .required_for(texts(&declared["required_for"]))
        .required_for_methods(texts(&declared["protocol_methods_required_for"]))
}

fn request_of(vector: &Value, path: &'static str, body: &str) -> Request {
    let headers = vector["request"]["headers"].as_object().unwrap();
    headers
        .iter()
        .fold(Request::post(path, body), |request, (name, value)| {
            request.with(name, value.as_str().unwrap())
        })
}

async fn assert_resolves(name: &str, vector: &Value) {
    let (key, keys) = new_key();
    let url = start(demands_of(vector).signer("acme", keys)).await;
    let sent = &vector["request"];
    let path = if sent["url"].as_str().unwrap().ends_with(":send") {
        "/a2a/rest/message:send"
    } else if sent["headers"]["A2A-Version"].is_null() {
        "/compat"
    } else {
        "/a2a/jsonrpc"
    };
    let mut request = request_of(vector, path, sent["body"].as_str().unwrap());
    if request.headers.contains_key("signature-input") {
        let (target, body) = (request.public_url(), request.body.as_bytes());
        key.sign_request(&request.method, &target, &mut request.headers, body)
            .unwrap();
    }

    let expected = &vector["expected_outcome"];
    let answer = request.clone().send(&url).await;
    let code = answer.signature_error.as_deref();
    assert_eq!(code, expected["error_code"].as_str(), "{name}: {answer:?}");
    if code.is_some() {
        assert_eq!(answer.status, 401, "{name}");
        return;
    }
    let (answer, wanted) = match expected["dispatch"].as_str() {
        Some("method_not_found") => (answer, "-32601".to_owned()),
        // Only a known caller is told which skills there aren't.
        Some(_) => (
            request.with("authorization", GUEST).send(&url).await,
            "-32602".to_owned(),
        ),
        None => {
            let ran = format!(
                "ran {} {}",
                expected["resolved_operation"], expected["status"]
            );
            (answer, ran.replace('"', ""))
        }
    };
    assert!(answer.body.contains(&wanted), "{name}: {answer:?}");
}

#[tokio::test]
#[ignore = "needs AdCP's vectors at ADCP_PEERS"]
async fn a_message_resolves_to_one_operation_or_is_refused() {
    let folder = adcp_a2a_tests::peers().join("vectors/request-signing/a2a");
    let mut count = 0;
    for kind in ["positive", "negative"] {
        for entry in folder.join(kind).read_dir().unwrap() {
            let path = entry.unwrap().path();
            assert_resolves(&path.to_string_lossy(), &read(&path)).await;
            count += 1;
        }
    }
    assert_eq!(count, 33);
}

#[tokio::test]
#[ignore = "needs AdCP's vectors at ADCP_PEERS"]
async fn an_unsigned_request_is_refused_under_either_profile() {
    for (folder, profile) in [
        ("request-signing", SigningProfile::V3_1OptionalDigest),
        ("request-signing/profile-3.2", SigningProfile::V3_2),
    ] {
        for name in [
            "001-no-signature-header",
            "027-webhook-registration-authentication-unsigned",
            "028-unsigned-protocol-method-required",
        ] {
            let vector = read(format!("{folder}/negative/{name}.json"));
            let url = start(demands_of(&vector).profile(Transport::Mcp, profile)).await;
            let sent = &vector["request"];
            let body: Value = serde_json::from_str(sent["body"].as_str().unwrap()).unwrap();
            // The vectors name the task in their URL, and MCP in its envelope.
            let body = match sent["url"].as_str().unwrap().rsplit('/').next().unwrap() {
                "mcp" => body,
                task => json!({
                    "jsonrpc": "2.0", "id": 1, "method": "tools/call",
                    "params": {"name": task, "arguments": body},
                }),
            };
            let answer = request_of(&vector, "/mcp", &body.to_string())
                .send(&url)
                .await;
            assert_eq!(
                answer.signature_error.as_deref(),
                vector["expected_outcome"]["error_code"].as_str(),
                "{folder}/{name}: {answer:?}"
            );
        }
    }
}
