//! AdCP's own vectors that need a server. Those about a signature alone run in the security crate.

mod envelopes;
mod policy;
mod resolution;

use std::path::Path;

use adcp_a2a_runtime::prelude::*;
use adcp_a2a_runtime::{RequestSigning, SignedBy};
use adcp_a2a_tests::agent::http;
use axum::http::{HeaderMap, HeaderName, Method};
use serde_json::Value;

use crate::agent::{PUBLIC_URL, memory, serve};

/// The token of a caller that is not a signer.
const GUEST: &str = "Bearer test-bearer-token";

/// Each skill fails with its own name and what it knows of the signature.
#[adcp_agent(
    name = "Echo",
    skills(get_adcp_capabilities, get_products, create_media_buy)
)]
struct Echo;

fn ran(cx: &Context<Echo>) -> AdcpError {
    let status = cx
        .caller()
        .attribute::<SignedBy>()
        .map_or("unsigned", |_| "verified");
    AdcpError::new(
        ErrorCode::InvalidState,
        format!("ran {} {status}", cx.skill()),
    )
}

/// Says that it ran.
#[adcp_skill]
async fn get_adcp_capabilities(
    cx: Context<Echo>,
    _: GetAdcpCapabilitiesRequest,
) -> Result<GetAdcpCapabilitiesResponse, AdcpError> {
    Err(ran(&cx))
}

/// Says that it ran.
#[adcp_skill]
async fn get_products(
    cx: Context<Echo>,
    _: GetProductsRequest,
) -> Result<GetProductsResponse, AdcpError> {
    Err(ran(&cx))
}

/// Says that it ran.
#[adcp_skill]
async fn create_media_buy(
    cx: Context<Echo>,
    _: CreateMediaBuyRequest,
) -> Result<CreateMediaBuyResponse, AdcpError> {
    Err(ran(&cx))
}

async fn server(signing: RequestSigning) -> Server<Echo> {
    Server::new(Echo)
        .with_database(memory().await)
        .public_url(PUBLIC_URL)
        .bearer_token("guest", "test-bearer-token")
        .public_skill("get_products")
        .a2a_0_3()
        .mcp()
        .request_signing(signing)
}

async fn start(signing: RequestSigning) -> String {
    serve(server(signing).await.router().await.unwrap()).await
}

fn read(path: impl AsRef<Path>) -> Value {
    let path = adcp_a2a_tests::peers().join("vectors").join(path);
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn texts(list: &Value) -> impl Iterator<Item = &str> {
    items(list).iter().map(|item| item.as_str().unwrap())
}

#[derive(Clone)]
struct Request {
    method: Method,
    path: &'static str,
    headers: HeaderMap,
    body: String,
}

#[derive(Debug)]
struct Answer {
    status: u16,
    /// The code in a `Signature` challenge.
    signature_error: Option<String>,
    body: String,
}

impl Request {
    fn post(path: &'static str, body: impl ToString) -> Self {
        let request = Self {
            method: Method::POST,
            path,
            headers: HeaderMap::new(),
            body: body.to_string(),
        };
        request.with("content-type", "application/json")
    }

    fn with(mut self, name: &str, value: &str) -> Self {
        let name: HeaderName = name.parse().unwrap();
        self.headers.insert(name, value.parse().unwrap());
        self
    }

    fn under_profile(self) -> Self {
        self.with("a2a-version", "1.0")
            .with("a2a-extensions", adcp_a2a_wire::PROFILE_URI)
    }

    fn public_url(&self) -> String {
        format!("{PUBLIC_URL}{}", self.path)
    }

    async fn send(self, url: &str) -> Answer {
        let request = http().request(self.method, format!("{url}{}", self.path));
        let response = request
            .headers(self.headers)
            .body(self.body)
            .send()
            .await
            .unwrap();
        let challenge = response.headers().get("www-authenticate");
        let code = challenge.and_then(|text| text.to_str().ok()?.strip_prefix("Signature error="));
        Answer {
            status: response.status().as_u16(),
            signature_error: code.map(|code| code.replace('"', "")),
            body: response.text().await.unwrap(),
        }
    }
}
