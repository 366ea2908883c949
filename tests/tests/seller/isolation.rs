//! A second caller tries every method and skill with the first one's identifiers, and must get
//! exactly what it gets with identifiers that never existed.

use std::collections::BTreeSet;

use adcp_a2a_tests::agent::{A2a, data, json_of, message};
use reqwest::Method;
use serde_json::{Value, json};

use crate::shop::*;

/// What Acme has made, or as many identifiers that name nothing.
struct Ids {
    account: String,
    buy: String,
    package: String,
    creative: String,
    audience: String,
    source: String,
    product: String,
    proposal: String,
    task: String,
    key: String,
    a2a_task: String,
    a2a_context: String,
    push_config: String,
}

impl Ids {
    fn unknown() -> Self {
        Self {
            account: key(),
            buy: key(),
            package: key(),
            creative: key(),
            audience: key(),
            source: key(),
            product: key(),
            proposal: key(),
            task: key(),
            key: key(),
            a2a_task: key(),
            a2a_context: key(),
            push_config: key(),
        }
    }

    async fn of_acme(shop: &Shop) -> Self {
        let mut ids = Self::unknown();
        let text = |value: &Value| value.as_str().unwrap().to_owned();
        shop.control("seed_product", json!({"product_id": ids.product}))
            .await;
        shop.ask(
            "sync_creatives",
            json!({"creatives": [creative(&ids.creative)]}),
        )
        .await;
        shop.ask(
            "sync_audiences",
            json!({"audiences": [{"audience_id": ids.audience}]}),
        )
        .await;
        shop.ask(
            "sync_event_sources",
            json!({"event_sources": [{"event_source_id": ids.source}]}),
        )
        .await;
        let buy = shop
            .ask(
                "create_media_buy",
                with(
                    order(json!([package(DISPLAY, 777.0)])),
                    json!({"idempotency_key": ids.key}),
                ),
            )
            .await;
        (ids.buy, ids.package) = (
            text(&buy["media_buy_id"]),
            text(&buy["packages"][0]["package_id"]),
        );
        ids.account =
            text(&shop.ask("list_accounts", json!({})).await["accounts"][0]["account_id"]);
        ids.task = text(
            &shop
                .ask(
                    "create_media_buy",
                    order(json!([package(GUARANTEED, 5000.0)])),
                )
                .await["task_id"],
        );
        ids.proposal = text(&crate::proposals::held(shop, DISPLAY).await["proposal_id"]);
        // It waits for input, so every method has something to do to it.
        let held = shop
            .acme
            .send(
                "create_media_buy",
                keyed(order(json!([package(DISPLAY, 2e6)]))),
            )
            .await;
        (ids.a2a_task, ids.a2a_context) = (text(&held["id"]), text(&held["contextId"]));
        let config =
            json!({"taskId": ids.a2a_task, "url": format!("{}/healthz", shop.process.url)});
        ids.push_config = text(
            &shop
                .acme
                .rpc("CreateTaskPushNotificationConfig", config)
                .await["result"]["id"],
        );
        ids
    }

    /// An answer with the identifiers taken out, as it may repeat those that it was given.
    fn mask(&self, answer: &Value) -> String {
        let Self {
            account,
            buy,
            package,
            creative,
            audience,
            source,
            product,
            proposal,
            task,
            key,
            a2a_task,
            a2a_context,
            push_config,
        } = self;
        let all = [
            package,
            account,
            buy,
            creative,
            audience,
            source,
            product,
            proposal,
            task,
            key,
            a2a_task,
            a2a_context,
            push_config,
        ];
        all.iter()
            .fold(answer.to_string(), |text, id| text.replace(*id, "ID"))
    }

    fn methods(&self, url: &str) -> Vec<(&'static str, Value)> {
        let mut continuation = message(
            "create_media_buy",
            keyed(order(json!([package(DISPLAY, 100.0)]))),
        );
        continuation["message"]["taskId"] = json!(self.a2a_task);
        let (task, config) = (
            json!({"id": self.a2a_task}),
            json!({"taskId": self.a2a_task, "id": self.push_config}),
        );
        vec![
            ("SendMessage", continuation.clone()),
            ("SendStreamingMessage", continuation),
            ("GetTask", task.clone()),
            ("ListTasks", json!({"contextId": self.a2a_context})),
            ("CancelTask", task.clone()),
            ("SubscribeToTask", task),
            (
                "CreateTaskPushNotificationConfig",
                with(config.clone(), json!({"url": format!("{url}/readyz")})),
            ),
            ("GetTaskPushNotificationConfig", config.clone()),
            (
                "ListTaskPushNotificationConfigs",
                json!({"taskId": self.a2a_task}),
            ),
            ("DeleteTaskPushNotificationConfig", config),
            ("GetExtendedAgentCard", json!({})),
        ]
    }

    fn routes(&self) -> Vec<(Method, String)> {
        let task = format!("/a2a/rest/tasks/{}", self.a2a_task);
        let config = format!("{task}/pushNotificationConfigs/{}", self.push_config);
        vec![
            (
                Method::GET,
                format!("/a2a/rest/tasks?contextId={}", self.a2a_context),
            ),
            (Method::POST, format!("{task}:cancel")),
            (Method::POST, format!("{task}:subscribe")),
            (Method::GET, format!("{task}/pushNotificationConfigs")),
            (Method::GET, config.clone()),
            (Method::DELETE, config),
            (Method::GET, task),
        ]
    }

    /// Each is sent under every spelling of an account. None of them may change anything of Acme's.
    fn skills(&self, feed_version: &Value) -> Vec<(&'static str, Value)> {
        let by_id = json!({"account_id": self.account});
        let buys = json!({"media_buy_ids": [self.buy]});
        let bought = |extras: Value| order(json!([with(package(DISPLAY, 100.0), extras)]));
        let goal = json!({"kind": "event", "event_sources": [{"event_source_id": self.source, "event_type": "lead"}]});
        let agent = json!({"url": "https://127.0.0.1/rival", "authentication": {"schemes": ["Bearer"], "credentials": "s".repeat(32)}});
        let result =
            json!({"media_buy_id": "forged", "confirmed_at": END, "revision": 1, "packages": []});
        let control = |name, params| ("comply_test_controller", scenario_of(name, params));
        vec![
            ("get_adcp_capabilities", json!({})),
            (
                "get_products",
                json!({"buying_mode": "refine", "refine": [{"scope": "product", "product_id": self.product}]}),
            ),
            (
                "list_products",
                json!({"criteria": {"product_ids": [self.product]}}),
            ),
            (
                "create_media_buy",
                with(
                    bought(json!({"product_id": self.product})),
                    json!({"idempotency_key": self.key}),
                ),
            ),
            (
                "create_media_buy",
                bought(json!({"targeting_overlay": {"audience_include": [self.audience]}})),
            ),
            (
                "create_media_buy",
                bought(json!({"optimization_goals": [goal]})),
            ),
            (
                "buy_products",
                json!({"feed_version": feed_version, "purchases": [package(&self.product, 100.0)], "start_time": "asap", "end_time": END}),
            ),
            (
                "update_media_buy",
                json!({"media_buy_id": self.buy, "canceled": true}),
            ),
            (
                "control_media_buy",
                json!({"media_buy_id": self.buy, "revision": 1, "paused": true}),
            ),
            (
                "list_creative_formats",
                json!({"name_search": self.product}),
            ),
            (
                "request_proposals",
                json!({"account": null, "brand": {"domain": "acme.example"}, "brief": "Any", "criteria": {"product_ids": [self.product]}}),
            ),
            (
                "refine_proposals",
                json!({"account": null, "refinements": [{"proposal_id": self.proposal, "action": "revise", "ask": "Less"}]}),
            ),
            (
                "decline_proposals",
                json!({"account": null, "declines": [{"proposal_id": self.proposal, "reason": "inventory_fit"}]}),
            ),
            (
                "accept_proposal",
                json!({"proposal_id": self.proposal, "proposal_terms_digest": format!("sha256:{}", "a".repeat(43))}),
            ),
            (
                "provide_performance_feedback",
                json!({"media_buy_id": self.buy, "performance_index": 1, "measurement_period": {"start": END, "end": END}}),
            ),
            ("get_media_buys", buys.clone()),
            (
                "get_media_buy_delivery",
                with(
                    buys,
                    json!({"start_date": "2030-01-01", "end_date": "2030-01-02"}),
                ),
            ),
            (
                "sync_accounts",
                json!({"accounts": [{"account": by_id, "payment_terms": "prepay"}]}),
            ),
            (
                "sync_governance",
                json!({"accounts": [{"account": by_id, "governance_agents": [agent]}]}),
            ),
            ("list_accounts", json!({"account": by_id})),
            (
                "sync_agent_notification_configs",
                json!({"account": null, "notification_configs": []}),
            ),
            (
                "sync_creatives",
                json!({"creatives": [creative(&self.creative)], "assignments": [{"creative_id": self.creative, "package_id": self.package}]}),
            ),
            (
                "sync_creatives",
                json!({"creatives": [creative(&self.creative)], "dry_run": true}),
            ),
            (
                "list_creatives",
                json!({"filters": {"creative_ids": [self.creative]}}),
            ),
            (
                "sync_audiences",
                json!({"audiences": [{"audience_id": self.audience, "delete": true}], "delete_missing": true}),
            ),
            ("sync_event_sources", json!({})),
            (
                "log_event",
                json!({"event_source_id": self.source, "events": [{"event_id": "1", "event_type": "lead", "event_time": END}]}),
            ),
            (
                "get_task_status",
                json!({"task_id": self.task, "include_result": true}),
            ),
            ("list_tasks", json!({"filters": {"task_ids": [self.task]}})),
            control(
                "force_account_status",
                json!({"account_id": self.account, "status": "closed"}),
            ),
            control(
                "force_creative_status",
                json!({"creative_id": self.creative, "status": "archived"}),
            ),
            control(
                "force_media_buy_status",
                json!({"media_buy_id": self.buy, "status": "canceled"}),
            ),
            control(
                "force_task_completion",
                json!({"task_id": self.task, "result": result}),
            ),
            control(
                "simulate_delivery",
                json!({"media_buy_id": self.buy, "impressions": 1}),
            ),
            control(
                "simulate_budget_spend",
                json!({"media_buy_id": self.buy, "spend_percentage": 100}),
            ),
            control(
                "seed_pricing_option",
                json!({"product_id": self.product, "pricing_option_id": "free"}),
            ),
        ]
    }

    /// Everything that `caller` is told, in order.
    async fn try_all(&self, caller: &A2a) -> Vec<(String, String)> {
        let mut answers = Vec::new();
        for (method, params) in self.methods(&caller.url) {
            answers.push((
                method.to_owned(),
                self.mask(&caller.rpc(method, params).await),
            ));
        }
        for (method, path) in self.routes() {
            let response = caller
                .request(method.clone(), &path)
                .body("{}")
                .send()
                .await
                .unwrap();
            answers.push((
                method.to_string(),
                self.mask(&json!([
                    response.status().as_u16(),
                    json_of(response).await
                ])),
            ));
        }
        for method in ["tasks/get", "tasks/cancel"] {
            let call = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": {"id": self.a2a_task}});
            let request = caller
                .bare(Method::POST, "/compat")
                .header("content-type", "application/json");
            answers.push((
                method.to_owned(),
                self.mask(&json_of(request.body(call.to_string()).send().await.unwrap()).await),
            ));
        }
        let feed_version = caller.call("list_products", json!({})).await["feed_version"].take();
        for account in [
            account(),
            with(account(), json!({"sandbox": true})),
            json!({"account_id": self.account}),
        ] {
            for (skill, input) in self.skills(&feed_version) {
                let mut input = with(keyed(json!({"account": account})), input);
                // A few tasks take no account.
                input.as_object_mut().unwrap().retain(|_, it| !it.is_null());
                let answer = caller.send(skill, input).await;
                // A request that never reached its skill would prove nothing.
                let is_malformed = !data(&answer)["adcp_error"]["issues"].is_null();
                assert!(
                    !is_malformed || (skill == "buy_products" && account["account_id"].is_string()),
                    "{skill}: {answer}"
                );
                answers.push((skill.to_owned(), self.mask(data(&answer))));
            }
        }
        answers
    }

    /// All that Acme can see of what it has made.
    async fn state(&self, shop: &Shop) -> Value {
        json!([
            shop.ask("list_accounts", json!({})).await,
            shop.ask("get_media_buys", json!({"media_buy_ids": [self.buy]}))
                .await,
            shop.ask(
                "get_media_buy_delivery",
                json!({"media_buy_ids": [self.buy]})
            )
            .await["media_buy_deliveries"],
            shop.ask("list_creatives", json!({})).await,
            shop.ask("sync_audiences", json!({})).await,
            shop.ask("sync_event_sources", json!({})).await,
            shop.ask("list_products", json!({})).await,
            shop.ask("get_task_status", json!({"task_id": self.task}))
                .await,
            shop.acme.rpc("GetTask", json!({"id": self.a2a_task})).await,
            shop.acme
                .rpc(
                    "ListTaskPushNotificationConfigs",
                    json!({"taskId": self.a2a_task})
                )
                .await,
        ])
    }
}

#[tokio::test]
async fn another_callers_identifiers_are_like_unknown_ones() {
    let shop = Shop::open(&["--sandbox", "--approval-delay", "3600"]);
    assert_rival_learns_nothing(&shop).await;
}

pub(crate) async fn assert_rival_learns_nothing(shop: &Shop) {
    let acmes = Ids::of_acme(shop).await;
    let before = acmes.state(shop).await;
    for id in [
        &acmes.buy,
        &acmes.creative,
        &acmes.audience,
        &acmes.source,
        &acmes.product,
        &acmes.task,
        &acmes.push_config,
    ] {
        assert!(
            before.to_string().contains(id),
            "Acme itself can't see {id}"
        );
    }

    let foreign = acmes.try_all(&shop.rival).await;
    let unknown = Ids::unknown().try_all(&shop.rival).await;
    for (foreign, unknown) in foreign.iter().zip(&unknown) {
        assert_eq!(foreign, unknown);
    }
    assert_eq!(acmes.state(shop).await, before);

    let tried: BTreeSet<_> = foreign.iter().map(|(name, _)| name.as_str()).collect();
    let card = json_of(
        shop.rival
            .bare(Method::GET, "/.well-known/agent-card.json")
            .send()
            .await
            .unwrap(),
    )
    .await;
    for skill in card["skills"].as_array().unwrap() {
        assert!(
            tried.contains(skill["id"].as_str().unwrap()),
            "{} is not tried",
            skill["id"]
        );
    }

    // Nor does a list that names nothing show them.
    let lists = json!([
        shop.rival.call("list_accounts", json!({})).await["accounts"],
        shop.rival
            .call(
                "get_media_buys",
                json!({"status_filter": "pending_creatives"})
            )
            .await["media_buys"],
        shop.rival.call("list_creatives", json!({})).await["creatives"],
        shop.rival.call("list_tasks", json!({})).await["tasks"],
        shop.rival
            .rpc("ListTasks", json!({"status": "TASK_STATE_INPUT_REQUIRED"}))
            .await["result"]["tasks"],
    ]);
    assert!(
        lists.as_array().unwrap().iter().all(Value::is_array),
        "{lists}"
    );
    assert_eq!(acmes.mask(&lists), lists.to_string());
}
