//! One principal, with the same token, keys and ids, finds nothing of one tenant's at another.

use std::collections::BTreeSet;
use std::convert::Infallible;

use adcp_a2a_runtime::prelude::*;
use adcp_a2a_runtime::{CompletionError, Limits, OpenTask, SigningKeys, UnresolvedClaim};
use adcp_a2a_tests::agent::{A2a, json_of, message, rpc_body};
use adcp_a2a_wire::{Method, rest};
use axum::http::HeaderMap;
use reqwest::RequestBuilder;
use serde_json::{Value, json};
use uuid::Uuid;

use super::{Mall, server, until_finished};
use crate::shop::{ELSEWHERE, INSIDE, Shop, confirmation, doing, order, serve, verdict};

on_both!(
    every_method_treats_another_tenants_ids_as_unknown,
    every_skill_treats_another_tenants_keys_and_ids_as_unknown,
    an_admin_tool_sees_one_tenants_tasks_and_claims,
    each_tenant_signs_its_webhooks_with_its_own_key,
    tokens_and_shares_belong_to_one_tenant,
);

/// What a caller has learnt at a tenant.
struct Ids {
    /// A stored A2A Task that waits for input, with a push config.
    paused: String,
    context: String,
    /// An A2A Task that only the cache of finished reads holds.
    cached: String,
    submitted: String,
    /// The start of the name of every idempotency key.
    key: String,
}

impl Ids {
    fn unknown() -> Self {
        let id = || Uuid::new_v4().to_string();
        Self {
            paused: id(),
            context: id(),
            cached: id(),
            submitted: id(),
            key: id(),
        }
    }

    async fn made_by(caller: &A2a, receiver: &str) -> Self {
        let text = |value: &Value| value.as_str().unwrap().to_owned();
        let mut ids = Self::unknown();
        let paused = caller.send(INSIDE, ids.order("paused", "ask")).await;
        (ids.paused, ids.context) = (text(&paused["id"]), text(&paused["contextId"]));
        let config = json!({"taskId": ids.paused, "id": "push", "url": receiver});
        let created = caller.rpc(Method::CreatePushConfig.as_str(), config).await;
        assert_eq!(created["result"]["id"], "push");
        ids.cached = text(&caller.send("get_adcp_capabilities", json!({})).await["id"]);
        ids.submitted = text(&caller.call(INSIDE, ids.order("open", "external")).await["task_id"]);
        ids
    }

    fn order(&self, name: &str, steps: &str) -> Value {
        doing(&format!("{}{name}", self.key), steps)
    }

    fn params(&self, method: Method, receiver: &str) -> Vec<Value> {
        let config = json!({"taskId": self.paused, "id": "push", "url": receiver});
        match method {
            Method::SendMessage | Method::SendStreamingMessage => {
                let mut params = message(INSIDE, self.order("paused", ""));
                params["message"]["taskId"] = json!(self.paused);
                vec![params]
            }
            Method::GetTask | Method::CancelTask | Method::SubscribeToTask => {
                vec![json!({"id": self.paused}), json!({"id": self.cached})]
            }
            Method::ListTasks => vec![json!({"contextId": self.context})],
            Method::CreatePushConfig
            | Method::GetPushConfig
            | Method::ListPushConfigs
            | Method::DeletePushConfig => vec![config],
            Method::GetExtendedAgentCard => vec![json!({})],
        }
    }

    fn input(&self, skill: &str) -> Value {
        let key = format!("{}{skill}", self.key);
        match skill {
            INSIDE | ELSEWHERE => doing(&key, ""),
            "si_send_message" => {
                json!({"idempotency_key": key, "session_id": "s", "message": "hi"})
            }
            "get_task_status" => json!({"task_id": self.submitted}),
            "list_tasks" => json!({"filters": {"task_ids": [self.submitted]}}),
            "comply_test_controller" => json!({
                "scenario": "force_task_completion",
                "account": {"account_id": "main", "sandbox": true},
                "params": {"task_id": self.submitted, "result": confirmation("mb-1")},
            }),
            _ => panic!("say how {skill} could reach another tenant's data"),
        }
    }
}

#[derive(Clone, Copy, Debug)]
enum Way {
    JsonRpc,
    Rest,
    Older,
    Mcp,
}

/// `None` if this way has no such method.
fn request(caller: &A2a, way: Way, method: Method, mut params: Value) -> Option<RequestBuilder> {
    let post = |path, name, params| {
        let request = caller.bare(reqwest::Method::POST, path);
        request
            .header("content-type", "application/json")
            .body(rpc_body(name, params))
    };
    let invocation = params["message"]["parts"][0]["data"].clone();
    Some(match way {
        Way::JsonRpc => caller.rpc_request(method.as_str(), params),
        Way::Rest => {
            let take = |name: &str| Ok::<_, Infallible>(params[name].as_str().unwrap().to_owned());
            let Ok((verb, segments)) = rest::route(method, take);
            let query = params["contextId"]
                .as_str()
                .map(|id| format!("?contextId={id}"));
            let path = format!(
                "/a2a/rest/{}{}",
                segments.join("/"),
                query.unwrap_or_default()
            );
            let body = (verb == "POST").then(|| params.to_string());
            caller
                .request(verb.parse().unwrap(), &path)
                .body(body.unwrap_or_default())
        }
        Way::Older => {
            let name = match method {
                Method::SendMessage => "message/send",
                Method::SendStreamingMessage => "message/stream",
                Method::GetTask => "tasks/get",
                Method::CancelTask => "tasks/cancel",
                Method::SubscribeToTask => "tasks/resubscribe",
                _ => return None,
            };
            if let Some(message) = params.get_mut("message") {
                message["role"] = json!("user");
            }
            post("/compat", name, params)
        }
        Way::Mcp => post(
            "/mcp",
            "tools/call",
            json!({"name": invocation["skill"], "arguments": invocation["input"]}),
        ),
    })
}

/// The status and the body, without what differs between any two calls. A stream counts as opened.
async fn answer(request: RequestBuilder) -> (u16, Value) {
    fn scrub(value: &mut Value) {
        const FRESH: [&str; 5] = ["id", "contextId", "timestamp", "media_buy_id", "content"];
        match value {
            Value::Object(members) => {
                members.retain(|name, _| !FRESH.contains(&name.as_str()));
                members.values_mut().for_each(scrub);
            }
            Value::Array(items) => items.iter_mut().for_each(scrub),
            _ => {}
        }
    }
    let response = request.send().await.unwrap();
    let status = response.status().as_u16();
    if response.headers()["content-type"] == "text/event-stream" {
        return (status, json!("a stream"));
    }
    let mut body = json_of(response).await;
    scrub(&mut body);
    (status, body)
}

/// The same request with real ids at the second tenant, with unknown ids there, and with real ids
/// at their own tenant, which shows that the request could have found something.
async fn compare(what: String, [foreign, unknown, own]: [RequestBuilder; 3]) {
    let foreign = answer(foreign).await;
    assert_eq!(foreign, answer(unknown).await, "{what}");
    assert_ne!(foreign, answer(own).await, "{what}");
}

async fn silent_receiver() -> String {
    serve(axum::Router::new().fallback(async || ())).await
}

async fn every_method_treats_another_tenants_ids_as_unknown(url: &str) {
    let (mall, receiver) = (Mall::open(url).await, silent_receiver().await);
    let (first, second) = (mall.add("first").await, mall.add("second").await);
    for way in [Way::JsonRpc, Way::Rest, Way::Older] {
        for method in Method::ALL {
            let real = Ids::made_by(&first, &receiver)
                .await
                .params(method, &receiver);
            let unknown = Ids::unknown().params(method, &receiver);
            for (real, unknown) in real.iter().zip(&unknown) {
                let requests = [(&second, real), (&second, unknown), (&first, real)]
                    .map(|(caller, params)| request(caller, way, method, params.clone()));
                if let [Some(foreign), Some(unknown), Some(own)] = requests {
                    compare(format!("{method:?} over {way:?}"), [foreign, unknown, own]).await;
                }
            }
        }
    }
    let listed = second.rpc("ListTasks", json!({})).await;
    assert_eq!(listed["result"]["totalSize"], 0);
    mall.host.shutdown().await;
}

async fn every_skill_treats_another_tenants_keys_and_ids_as_unknown(url: &str) {
    let (mall, receiver) = (Mall::open(url).await, silent_receiver().await);
    let named = mall.add("first").await;
    let second = mall.add("second").await;
    // The default tenant has tables of its own, so it is tried from both sides.
    let default = server(&Shop::new(), "default");
    mall.host.add(Default::default(), default).await.unwrap();
    let default = A2a::new(&mall.url, Some(super::TOKEN));

    let card = named.rpc("GetExtendedAgentCard", json!({})).await;
    let skills = card["result"]["skills"].as_array().unwrap().iter();
    let mut skills: BTreeSet<_> = skills.map(|skill| skill["id"].as_str().unwrap()).collect();
    // It takes neither a key nor an id.
    assert!(skills.remove("get_adcp_capabilities"));
    assert_eq!(skills.len(), 6);
    for (first, second) in [(&named, &second), (&default, &second), (&named, &default)] {
        for way in [Way::JsonRpc, Way::Rest, Way::Older, Way::Mcp] {
            let (real, unknown) = (Ids::made_by(first, &receiver).await, Ids::unknown());
            for skill in &skills {
                if real.input(skill)["idempotency_key"].is_string() {
                    let original = first.call(skill, real.input(skill)).await;
                    assert_eq!(verdict(&original), "completed");
                }
                let requests =
                    [(second, &real), (second, &unknown), (first, &real)].map(|(caller, ids)| {
                        request(
                            caller,
                            way,
                            Method::SendMessage,
                            message(skill, ids.input(skill)),
                        )
                        .unwrap()
                    });
                compare(format!("{skill} over {way:?}"), requests).await;
            }
        }
    }
    let listed = second.call("list_tasks", json!({})).await;
    assert_eq!(listed["tasks"], json!([]));
    mall.host.shutdown().await;
}

async fn an_admin_tool_sees_one_tenants_tasks_and_claims(url: &str) {
    type Open = OpenTask<tasks::CreateMediaBuy>;
    let mall = Mall::open(url).await;
    let (first, second) = (mall.add("first").await, mall.add("second").await);
    let submitted = first.call(INSIDE, doing("open", "external")).await;
    let id = submitted["task_id"].as_str().unwrap();
    first.call(ELSEWHERE, doing("doubtful", "unknown")).await;
    for (tenant, count) in [("first", 1), ("second", 0), ("", 0)] {
        let database = mall.database.for_tenant(tenant);
        assert_eq!(Open::list(&database).await.unwrap().len(), count);
        assert_eq!(UnresolvedClaim::list(&database).await.unwrap().len(), count);
        match Open::find(&database, id).await {
            Ok(task) => assert_eq!(task.transaction().tenant(), "first"),
            Err(error) => assert!(count == 0 && matches!(error, CompletionError::NotFound)),
        }
    }
    for (caller, expected) in [(first, "IDEMPOTENCY_IN_FLIGHT"), (second, "completed")] {
        let retry = caller.call(ELSEWHERE, doing("doubtful", "")).await;
        assert_eq!(verdict(&retry), expected);
    }
    mall.host.shutdown().await;
}

async fn each_tenant_signs_its_webhooks_with_its_own_key(url: &str) {
    let mall = Mall::open(url).await;
    let (sender, mut signatures) = tokio::sync::mpsc::unbounded_channel();
    let record =
        async move |headers: HeaderMap| sender.send(headers["signature-input"].clone()).unwrap();
    let receiver = serve(axum::Router::new().fallback(record)).await;
    let mut key_ids = BTreeSet::new();
    for tenant in ["first", "second"] {
        let caller = mall.add(tenant).await;
        let jwks = caller.bare(reqwest::Method::GET, "/.well-known/jwks.json");
        let jwks = json_of(jwks.send().await.unwrap()).await;
        let stored = SigningKeys::new(mall.database.for_tenant(tenant));
        assert_eq!(stored.jwks().await.unwrap(), jwks);

        let mut input = order("a", json!({"job": ["tenant"]}));
        input["push_notification_config"] = json!({"url": receiver, "operation_id": "op"});
        let task = until_finished(&caller, &caller.call(INSIDE, input).await).await;
        assert_eq!(task["result"]["ext"]["tenant"], tenant);
        let signature = tokio::time::timeout(adcp_a2a_tests::agent::PATIENCE, signatures.recv());
        let signature = signature.await.unwrap().unwrap();
        let key_id = jwks["keys"][0]["kid"].as_str().unwrap().to_owned();
        assert!(signature.to_str().unwrap().contains(&key_id));
        assert!(key_ids.insert(key_id));
    }
    mall.host.shutdown().await;
}

async fn tokens_and_shares_belong_to_one_tenant(url: &str) {
    let mall = Mall::open(url).await;
    let (shop, mut limits) = (Shop::new(), Limits::default());
    limits.calls_per_caller = 1;
    let own = server(&shop, "first").bearer_token("acme", "only-here");
    let first = mall.add_server("first", own.limits(limits.clone())).await;
    let second = mall
        .add_server("second", server(&Shop::new(), "second").limits(limits))
        .await;
    for (caller, status) in [(&first, 200), (&second, 401)] {
        let request = A2a::new(&caller.url, Some("only-here")).rpc_request("ListTasks", json!({}));
        assert_eq!(request.send().await.unwrap().status(), status);
    }

    let meanwhile = async {
        shop.until_waiting(1).await;
        let refused = first.call(INSIDE, doing("b", "")).await;
        // The key of the call that is running at the first tenant.
        let served = second.call(INSIDE, doing("a", "tenant")).await;
        shop.open_gate();
        (refused, served)
    };
    let (held, (refused, served)) = tokio::join!(first.call(INSIDE, doing("a", "wait")), meanwhile);
    assert_eq!(
        [&held, &refused, &served].map(verdict),
        ["completed", "RATE_LIMITED", "completed"]
    );
    assert_eq!(served["ext"]["tenant"], "second");
    mall.host.shutdown().await;
}
