//! Signed requests to an agent that a proxy publishes under another URL.

use adcp_a2a_runtime::client::{Binding, Client};
use adcp_a2a_runtime::types::{GetProductsRequest, Payload};
use adcp_a2a_runtime::{Database, KeySource, RequestSigning, Server, SigningKey, Webhooks};
use adcp_a2a_tests::agent::{A2a, data, json_of, message, rpc_body};
use axum::http::{HeaderMap, Method};
use axum::routing::get;
use axum::{Json, Router};
use serde_json::{Value, json};

use crate::agent::{
    PUBLIC_URL, Seller, TOKEN, Witness, brief, later, listen, memory, serve, server,
};
use crate::hook::Hook;

const PATH: &str = "/a2a/jsonrpc";

pub(crate) fn new_key() -> (SigningKey, KeySource) {
    let key = SigningKey::generate().unwrap();
    let source = KeySource::jwks(&json!({"keys": [key.public_jwk()]})).unwrap();
    (key, source)
}

/// A `get_products` call whose signature, if any, is in its headers.
#[derive(Clone)]
pub(crate) struct Call {
    pub(crate) headers: HeaderMap,
    pub(crate) body: String,
}

impl Call {
    pub(crate) fn unsigned(input: Value) -> Self {
        let headers = HeaderMap::from_iter([(
            "content-type".parse().unwrap(),
            "application/json".parse().unwrap(),
        )]);
        Self {
            headers,
            body: rpc_body("SendMessage", message("get_products", input)),
        }
    }

    fn signed(key: &SigningKey) -> Self {
        Self::unsigned(brief("now")).sign(key, PUBLIC_URL)
    }

    fn sign(mut self, key: &SigningKey, base_url: &str) -> Self {
        key.sign_request(
            &Method::POST,
            &format!("{base_url}{PATH}"),
            &mut self.headers,
            self.body.as_bytes(),
        )
        .unwrap();
        self
    }

    /// The AdCP response, or the challenge of a 401.
    async fn send(&self, url: &str, token: Option<&str>) -> Result<Value, String> {
        let request = A2a::new(url, token)
            .request(Method::POST, PATH)
            .headers(self.headers.clone());
        let response = request.body(self.body.clone()).send().await.unwrap();
        if response.status() != 401 {
            return Ok(data(&json_of(response).await["result"]["task"]).clone());
        }
        let challenge = response.headers()["www-authenticate"]
            .to_str()
            .unwrap()
            .to_owned();
        assert_eq!(json_of(response).await["error"]["code"], -32028);
        Err(challenge)
    }

    /// The principal and key that the handler saw, or the signature error.
    pub(crate) async fn outcome(&self, url: &str, token: Option<&str>) -> String {
        match self.send(url, token).await {
            Ok(response) => {
                let seen = &response["ext"]["seen"];
                format!(
                    "{} {}",
                    seen["principal"].as_str().unwrap(),
                    if seen["key_id"].is_string() {
                        "signed"
                    } else {
                        "unsigned"
                    }
                )
            }
            Err(challenge) => challenge
                .strip_prefix("Signature error=")
                .unwrap_or(&challenge)
                .replace('"', ""),
        }
    }
}

async fn start(database: &Database, signing: RequestSigning) -> String {
    serve(
        server(database)
            .bearer_token("other", "other-token")
            .request_signing(signing)
            .router()
            .await
            .unwrap(),
    )
    .await
}

#[tokio::test]
async fn a_signature_identifies_its_signer_and_a_token_must_agree() {
    let (key, keys) = new_key();
    let url = start(&memory().await, RequestSigning::new().signer("acme", keys)).await;
    assert_eq!(Call::signed(&key).outcome(&url, None).await, "acme signed");
    assert_eq!(
        Call::signed(&key).outcome(&url, Some(TOKEN)).await,
        "acme signed"
    );
    assert_eq!(
        Call::unsigned(brief("now"))
            .outcome(&url, Some(TOKEN))
            .await,
        "acme unsigned"
    );
    assert_eq!(
        Call::signed(&key).outcome(&url, Some("other-token")).await,
        "request_signature_key_unknown"
    );
    assert!(
        Call::signed(&key)
            .outcome(&url, Some("wrong"))
            .await
            .starts_with("Bearer")
    );
}

#[tokio::test]
async fn a_bad_signature_never_falls_back_to_the_token() {
    let (key, keys) = new_key();
    let url = start(&memory().await, RequestSigning::new().signer("acme", keys)).await;
    let mut halved = Call::signed(&key);
    halved.headers.remove("signature-input");
    let mut altered = Call::signed(&key);
    altered.body = altered.body.replace("now", "later");
    let mut ambiguous = Call::unsigned(brief("now"));
    ambiguous.body = ambiguous
        .body
        .replace(r#""brief":"now""#, r#""brief":"now","brief":"later""#);
    let mut for_another_seller =
        Call::unsigned(brief("now")).sign(&key, "https://other.example/sales");
    for_another_seller
        .headers
        .insert("host", "other.example".parse().unwrap());
    for (call, code) in [
        (halved, "request_signature_header_malformed"),
        (altered, "request_signature_digest_mismatch"),
        (ambiguous.sign(&key, PUBLIC_URL), "request_body_malformed"),
        (for_another_seller, "request_signature_invalid"),
        (
            Call::unsigned(brief("now")).sign(&key, &url),
            "request_signature_invalid",
        ),
        (Call::signed(&new_key().0), "request_signature_key_unknown"),
    ] {
        assert_eq!(call.outcome(&url, Some(TOKEN)).await, code);
    }
}

#[tokio::test]
async fn an_agent_that_verifies_none_ignores_signatures() {
    let seller = Seller::start(memory().await, |server| server).await;
    let mut call = Call::signed(&new_key().0);
    call.headers.remove("signature-input");
    assert_eq!(
        call.outcome(&seller.acme.url, Some(TOKEN)).await,
        "acme unsigned"
    );
}

async fn assert_a_signature_works_once(database: Database) {
    let (key, keys) = new_key();
    let signing = RequestSigning::new().signer("acme", keys);
    let replicas = [
        start(&database, signing.clone()).await,
        start(&database, signing).await,
    ];
    let call = Call::signed(&key);
    let mut outcomes = futures_util::future::join_all(
        (0..6).map(|index| call.outcome(&replicas[index % 2], None)),
    )
    .await;
    outcomes.sort();
    assert_eq!(outcomes[0], "acme signed");
    assert_eq!(outcomes[1..], ["request_signature_replayed"; 5]);
}

#[tokio::test]
async fn a_nonce_holds_across_replicas_on_sqlite() {
    assert_a_signature_works_once(memory().await).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_nonce_holds_across_replicas_on_postgres() {
    assert_a_signature_works_once(crate::agent::postgres().await).await;
}

#[tokio::test]
async fn a_task_may_demand_a_signature_or_only_warn() {
    let (key, keys) = new_key();
    let signing = RequestSigning::new().signer("acme", keys);
    let unsigned = Call::unsigned(brief("now"));
    let url = start(
        &memory().await,
        signing.clone().required_for(["get_products"]),
    )
    .await;
    assert_eq!(
        unsigned.outcome(&url, None).await,
        "request_signature_required"
    );
    assert_eq!(
        unsigned.outcome(&url, Some(TOKEN)).await,
        "request_signature_required"
    );
    assert_eq!(
        unsigned.outcome(&url, Some("other-token")).await,
        "other unsigned"
    );
    assert_eq!(Call::signed(&key).outcome(&url, None).await, "acme signed");
    let declared = A2a::new(&url, None)
        .call("get_adcp_capabilities", json!({}))
        .await["request_signing"]
        .take();
    let expected = json!({
        "supported": true,
        "covers_content_digest": "required",
        "supported_for": ["get_adcp_capabilities", "get_products", "get_task_status", "list_tasks"],
        "warn_for": [],
        "required_for": ["get_products"],
    });
    assert_eq!(declared, expected);

    let url = start(&memory().await, signing.warn_for(["get_products"])).await;
    let mut call = Call::signed(&new_key().0);
    assert_eq!(call.outcome(&url, Some(TOKEN)).await, "acme unsigned");
    assert_eq!(
        call.outcome(&url, None).await,
        "request_signature_key_unknown"
    );
    call.headers.remove("signature");
    assert_eq!(
        call.outcome(&url, Some(TOKEN)).await,
        "request_signature_header_malformed"
    );
}

#[tokio::test]
async fn choosing_a_deprecated_webhook_mode_needs_a_signature_outside_the_sandbox() {
    let ((key, keys), hook) = (new_key(), Hook::accepting().await);
    let register = |url: &str| {
        Call::unsigned(later(
            json!({"url": url, "authentication": {"schemes": ["Bearer"], "credentials": "x".repeat(32)}}),
        ))
    };
    let verifying = async || {
        let webhooks = Webhooks::new().allow_loopback().allow_deprecated_modes();
        server(&memory().await)
            .webhooks(webhooks)
            .request_signing(RequestSigning::new().signer("acme", keys.clone()))
    };
    let url = serve(verifying().await.router().await.unwrap()).await;
    assert_eq!(
        register(&hook.url).outcome(&url, Some(TOKEN)).await,
        "request_signature_required"
    );
    assert_eq!(
        register(&hook.url)
            .sign(&key, PUBLIC_URL)
            .send(&url, None)
            .await
            .unwrap()["status"],
        "submitted"
    );
    let bad_url = register("file:///hook")
        .send(&url, Some(TOKEN))
        .await
        .unwrap();
    assert_eq!(bad_url["adcp_error"]["code"], "INVALID_REQUEST");

    let sandbox = serve(verifying().await.sandbox().router().await.unwrap()).await;
    assert_eq!(
        register(&hook.url)
            .send(&sandbox, Some(TOKEN))
            .await
            .unwrap()["status"],
        "submitted"
    );
}

#[tokio::test]
async fn the_client_signs_on_both_bindings_for_a_nested_agent_that_discovers_its_keys() {
    let key = SigningKey::generate().unwrap();
    let (listener, origin) = listen().await;
    let (buyer, url) = (format!("{origin}/buyer"), format!("{origin}/sales"));
    let keys = KeySource::brand_json(format!("{origin}/brand.json"), &buyer);
    let signing = RequestSigning::new()
        .signer("acme", keys)
        .required_for(["get_products"])
        .allow_loopback();
    let server = Server::new(Witness::default())
        .with_database(memory().await)
        .public_url(&url)
        .request_signing(signing);
    let app = Router::new()
        .nest("/sales", server.router().await.unwrap())
        .route(
            "/brand.json",
            get(Json(json!({"agents": [{"url": buyer}]}))),
        )
        .route(
            "/.well-known/jwks.json",
            get(Json(json!({"keys": [key.public_jwk()]}))),
        );
    tokio::spawn(async move { axum::serve(listener, app).await });

    for binding in [Binding::JsonRpc, Binding::HttpJson] {
        let client = Client::builder(&url)
            .binding(binding)
            .signing_key(key.clone())
            .connect()
            .await
            .unwrap();
        let request = GetProductsRequest::from_json(&brief("now")).unwrap();
        let response = client
            .call(request)
            .await
            .unwrap()
            .completed()
            .unwrap()
            .to_json();
        assert_eq!(response["ext"]["seen"]["key_id"], key.key_id());
    }
    let unsigned = A2a::new(&url, None)
        .rpc_request("ListTasks", json!({}))
        .send()
        .await
        .unwrap();
    assert_eq!(
        unsigned.status(),
        401,
        "signers alone make an agent one that authenticates"
    );
}

#[tokio::test]
async fn a_trusted_proxy_may_say_which_url_was_signed() {
    let (key, keys) = new_key();
    let server = Server::new(Witness::default())
        .with_database(memory().await)
        .trust_forwarded_headers();
    let url = serve(
        server
            .request_signing(RequestSigning::new().signer("acme", keys))
            .router()
            .await
            .unwrap(),
    )
    .await;
    let mut call = Call::signed(&key);
    assert_eq!(call.outcome(&url, None).await, "request_signature_invalid");
    for (name, value) in [
        ("x-forwarded-proto", "https"),
        ("x-forwarded-host", "ads.example"),
        ("x-forwarded-prefix", "/sales"),
    ] {
        call.headers.insert(name, value.parse().unwrap());
    }
    assert_eq!(call.outcome(&url, None).await, "acme signed");
}

#[tokio::test]
async fn a_wrong_setting_stops_the_start() {
    let database = memory().await;
    let loopback = KeySource::jwks_url(Hook::accepting().await.url.replace("http:", "https:"));
    for (server, signing, cause) in [
        (
            server(&database),
            RequestSigning::new().required_for(["create_mediabuy"]),
            "no AdCP task",
        ),
        (
            server(&database),
            RequestSigning::new().signer("acme", loopback),
            "public address",
        ),
        (
            Server::new(Witness::default()).with_database(database.clone()),
            RequestSigning::new(),
            "public_url",
        ),
    ] {
        let error = server.request_signing(signing).start().await.unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
}
