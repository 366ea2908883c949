//! Calls as the older clients make them.

use adcp_a2a_runtime::Release;
use adcp_a2a_runtime::types::validation::{Kind, Schema};
use adcp_a2a_tests::agent::{A2a, data, json_of, rpc_body};
use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};

pub(crate) const COMPAT: &str = "/compat";
pub(crate) const MCP: &str = "/mcp";

#[derive(Clone, Copy, Debug)]
pub(crate) enum Via {
    Profile,
    Compat,
    Mcp,
}

impl Via {
    pub(crate) const ALL: [Self; 3] = [Self::Profile, Self::Compat, Self::Mcp];
    pub(crate) const OLDER: [Self; 2] = [Self::Compat, Self::Mcp];

    /// The request of a call, not yet sent. `input` is its text.
    pub(crate) fn request(self, caller: &A2a, skill: &str, input: &str) -> RequestBuilder {
        let marker = json!("INPUT");
        let (request, body) = match self {
            Self::Profile => (
                caller.request(Method::POST, "/a2a/jsonrpc"),
                rpc_body("SendMessage", adcp_a2a_tests::agent::message(skill, marker)),
            ),
            Self::Compat => (
                post(caller, COMPAT),
                rpc_body("message/send", message(skill, marker)),
            ),
            Self::Mcp => (
                post(caller, MCP),
                rpc_body("tools/call", json!({"name": skill, "arguments": marker})),
            ),
        };
        request.body(body.replace(r#""INPUT""#, input))
    }

    /// The AdCP response, or failure.
    pub(crate) async fn call(self, caller: &A2a, skill: &str, input: Value) -> Value {
        let response = answer_to(self.request(caller, skill, &input.to_string())).await;
        let found = match self {
            Self::Profile => data(&response["result"]["task"]),
            Self::Compat => data(&response["result"]),
            Self::Mcp => &response["result"]["structuredContent"],
        };
        assert!(found.is_object(), "{self:?}: {response}");
        found.clone()
    }
}

pub(crate) fn post(caller: &A2a, path: &str) -> RequestBuilder {
    caller
        .bare(Method::POST, path)
        .header("content-type", "application/json")
}

pub(crate) async fn answer_to(request: RequestBuilder) -> Value {
    json_of(request.send().await.unwrap()).await
}

/// The whole JSON-RPC response.
pub(crate) async fn rpc(caller: &A2a, path: &str, method: &str, params: Value) -> Value {
    answer_to(post(caller, path).body(rpc_body(method, params))).await
}

/// The parameters of a `message/send`.
pub(crate) fn message(skill: &str, input: Value) -> Value {
    let parts = json!([{"kind": "data", "data": {"skill": skill, "parameters": input}}]);
    json!({"message": {"kind": "message", "messageId": "m-1", "role": "user", "parts": parts}})
}

pub(crate) fn code(response: &Value) -> &str {
    response["adcp_error"]["code"]
        .as_str()
        .unwrap_or("no error")
}

pub(crate) fn release_named(name: &str) -> Release {
    *Release::ALL
        .iter()
        .find(|release| release.as_str() == name)
        .unwrap()
}

#[track_caller]
pub(crate) fn assert_valid(release: &str, task: &str, response: &Value) {
    assert_eq!(code(response), "no error", "{release}: {response}");
    let schema = Schema::of(release_named(release), task, Kind::Response).unwrap();
    if let Err(issues) = schema.validate(response) {
        panic!("{task} in {release}: {issues}\n{response}");
    }
}
