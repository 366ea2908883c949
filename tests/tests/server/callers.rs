//! Credentials, public skills, accounts and hooks.

use std::sync::{Arc, Mutex};

use adcp_a2a_runtime::prelude::*;
use adcp_a2a_runtime::types::Payload;
use adcp_a2a_runtime::{Authenticator, Credentials, SecurityScheme};
use adcp_a2a_tests::agent::{A2a, data, json_of, message};
use axum::Extension;
use reqwest::Method;
use serde_json::json;

use crate::probe::{Probe, Region, SECRET, brief, buy, serve, serve_inside, serve_with};
use crate::wire::{assert_error, exchange};

#[tokio::test]
async fn missing_and_bad_credentials_get_a_401_with_a_challenge() {
    let agent = serve();
    for (header, skill, reason) in [
        (None, "get_products", "AUTH_MISSING"),
        (
            Some(("x-adcp-auth", "alice-token")),
            "get_products",
            "AUTH_MISSING",
        ),
        (
            Some(("authorization", "Bearer alice-toke")),
            "get_products",
            "AUTH_INVALID",
        ),
        (
            Some(("authorization", "Basic alice-token")),
            "get_products",
            "AUTH_INVALID",
        ),
        (
            Some(("authorization", "Bearer wrong")),
            "get_adcp_capabilities",
            "AUTH_INVALID",
        ),
    ] {
        let request =
            A2a::new(&agent.url, None).rpc_request("SendMessage", message(skill, json!({})));
        let request = header.into_iter().fold(request, |request, (name, value)| {
            request.header(name, value)
        });
        let response = request.send().await.unwrap();
        assert_eq!(response.status(), 401);
        let challenge = response.headers()["www-authenticate"].to_str().unwrap();
        assert!(
            challenge.starts_with(&format!("Bearer realm=\"{}\"", agent.url)),
            "{challenge}"
        );
        let body = json_of(response).await;
        assert_error(&body, -32028);
        assert_eq!(body["error"]["data"][0]["reason"], reason);
        assert_eq!(body["error"]["data"][0]["domain"], "adcontextprotocol.org");
    }
    assert_eq!(
        exchange(A2a::new(&agent.url, None).request(Method::GET, "/a2a/rest/tasks"))
            .await
            .0,
        401
    );
}

#[tokio::test]
async fn an_anonymous_call_blocks_and_leaves_nothing() {
    let agent = serve_with(|server| server.public_skill("get_products"));
    let stranger = A2a::new(&agent.url, None);
    let mut params = message("get_products", brief("who"));
    params["configuration"] = json!({"returnImmediately": true});
    let task = &stranger.rpc("SendMessage", params).await["result"]["task"];
    assert_eq!(data(task)["ext"]["caller"], "");
    assert_error(
        &agent.alice.rpc("GetTask", json!({"id": task["id"]})).await,
        -32001,
    );
    assert_eq!(
        stranger.call("get_products", brief("submit")).await["adcp_error"]["code"],
        "AUTH_MISSING"
    );

    let finalize = json!({"buying_mode": "refine", "refine": [{"scope": "proposal", "proposal_id": "p", "action": "finalize"}]});
    assert_error(
        &stranger
            .rpc("SendMessage", message("get_products", finalize))
            .await,
        -32028,
    );
}

#[tokio::test]
async fn wrong_settings_stop_the_start_with_their_cause() {
    let server = || Probe::new().server();
    for (server, cause) in [
        (server().public_skill("create_media_buy"), "can't be public"),
        (server().public_skill("list_tasks"), "can't be public"),
        (server().public_skill("get_signals"), "no such skill"),
        (server().bearer_token("a", " "), "not empty"),
        (server().bearer_token("", "t"), "needs a principal"),
        (
            server()
                .bearer_token("a", "t")
                .bearer_token("b", "\u{feff}t\r\n"),
            "the same bearer token",
        ),
        (server().public_url("ads.example"), "must look like"),
        (
            server().public_url("https://ads.example/?a=1"),
            "must look like",
        ),
    ] {
        let error = server.start().await.unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[tokio::test]
async fn without_an_authenticator_the_caller_is_local_and_only_loopback_is_served() {
    let error = Probe::new().server().serve("0.0.0.0:0").await.unwrap_err();
    assert!(
        error.to_string().contains("allow_unauthenticated"),
        "{error}"
    );

    let url = serve_inside(Probe::new().server(), |agent| agent.router()).await;
    for token in [None, Some("anything")] {
        assert_eq!(
            A2a::new(&url, token)
                .call("get_products", brief("who"))
                .await["ext"]["caller"],
            "local"
        );
    }
}

struct ApiKeys;

impl Authenticator for ApiKeys {
    async fn authenticate(
        &self,
        credentials: &Credentials<'_>,
    ) -> Result<Option<Caller>, AdcpError> {
        match credentials.headers().get("x-key").map(|key| key.as_bytes()) {
            Some(b"good") => Ok(Some(Caller::new("carol"))),
            Some(b"panic") => panic!("{SECRET}"),
            _ => Ok(None),
        }
    }

    fn scheme(&self) -> SecurityScheme {
        SecurityScheme::ApiKeyHeader("x-key".into())
    }
}

#[tokio::test]
async fn a_handler_sees_the_users_authenticator_headers_and_layers() {
    let server = Probe::new().server().authenticator(ApiKeys);
    let url = serve_inside(server, |agent| {
        agent.router().layer(Extension(Region("eu")))
    })
    .await;
    let caller = A2a::new(&url, None);
    let ask = |key| {
        let request = caller
            .request(Method::POST, "/a2a/rest/message:send")
            .header("x-key", key)
            .header("x-trace", "t-1");
        exchange(request.body(message("get_products", brief("who")).to_string()))
    };
    let seen = json!({"caller": "carol", "account": null, "header": "t-1", "region": "eu", "transport": "http+json", "input": brief("who")});
    assert_eq!(data(&ask("good").await.1["task"])["ext"], seen);
    assert_eq!(
        ask("bad").await.1["error"]["details"][0]["reason"],
        "AUTH_INVALID"
    );
    let (status, failure) = ask("panic").await;
    assert!(
        status == 503 && !failure.to_string().contains(SECRET),
        "{failure}"
    );

    let (_, card) = exchange(caller.bare(Method::GET, "/.well-known/agent-card.json")).await;
    assert_eq!(
        card["securitySchemes"],
        json!({"apiKey-x-key": {"apiKeySecurityScheme": {"location": "header", "name": "x-key"}}})
    );
}

#[tokio::test]
async fn keys_are_scoped_by_the_resolved_account() {
    let agent = serve_with(|server| {
        server.accounts(|cx, named| async move {
            match named.to_json()["account_id"].as_str() {
                Some("main") | None => Ok(ResolvedAccount::new(format!(
                    "{}-main",
                    cx.caller().principal()
                ))),
                Some("other") => Ok(ResolvedAccount::new("other")),
                Some(_) => Err(AdcpError::new(
                    ErrorCode::AccountNotFound,
                    "no such account",
                )),
            }
        })
    });
    let mut who = brief("who");
    who["account"] = json!({"account_id": "main"});
    assert_eq!(
        agent.bob.call("get_products", who).await["ext"]["account"],
        "bob-main"
    );

    let buy_for = |account| {
        let mut input = buy("plain");
        input["account"] = account;
        agent.alice.call("create_media_buy", input)
    };
    assert_eq!(
        buy_for(json!({"account_id": "main"})).await["status"],
        "completed"
    );
    assert_eq!(
        buy_for(json!({"account_id": "other"})).await["status"],
        "completed"
    );
    let respelt =
        buy_for(json!({"brand": {"domain": "acme.example"}, "operator": "acme.example"})).await;
    assert_eq!(respelt["adcp_error"]["code"], "IDEMPOTENCY_CONFLICT");
    assert_eq!(
        buy_for(json!({"account_id": "nobody"})).await["adcp_error"]["code"],
        "ACCOUNT_NOT_FOUND"
    );
    assert_eq!(agent.probe.runs(), 3);
}

#[tokio::test]
async fn hooks_wrap_handlers_built_ins_and_replays_in_order() {
    let audit = Arc::new(Mutex::new(Vec::new()));
    let written = Arc::clone(&audit);
    let agent = serve_with(|server| {
        let audited = server.around(move |cx, next| {
            let audit = Arc::clone(&written);
            async move {
                let result = next.run().await;
                let ending = result.as_ref().map_or("refused", |outcome| {
                    if outcome.is_replay() {
                        "replay"
                    } else {
                        outcome.status()
                    }
                });
                audit.lock().unwrap().push(format!(
                    "{} {} {ending}",
                    cx.caller().principal(),
                    cx.skill()
                ));
                result
            }
        });
        audited.around(|cx, next| async move {
            if cx.is_mutating() && cx.caller().principal() == "bob" {
                return Err(AdcpError::new(
                    ErrorCode::PermissionDenied,
                    "bob only reads",
                ));
            }
            next.run().await
        })
    });
    agent.alice.call("create_media_buy", buy("plain")).await;
    agent.alice.call("create_media_buy", buy("plain")).await;
    assert_eq!(
        agent.bob.call("create_media_buy", buy("plain")).await["adcp_error"]["code"],
        "PERMISSION_DENIED"
    );
    agent.bob.call("list_tasks", json!({})).await;
    let expected = [
        "alice create_media_buy completed",
        "alice create_media_buy replay",
        "bob create_media_buy refused",
        "bob list_tasks completed",
    ];
    assert_eq!(*audit.lock().unwrap(), expected);
    assert_eq!(agent.probe.runs(), 1);
}
