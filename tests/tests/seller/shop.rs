//! A running seller, and the requests that most tests begin with.

use adcp_a2a_tests::agent::{A2a, Process, eventually};
use serde_json::{Value, json};

pub(crate) const ACME: &str = "acme-token-0123456789";
pub(crate) const RIVAL: &str = "rival-token-0123456789";
pub(crate) const DISPLAY: &str = "harbor_display_standard";
pub(crate) const GUARANTEED: &str = "harbor_sports_preroll";
pub(crate) const END: &str = "2099-06-30T00:00:00Z";

pub(crate) struct Shop {
    pub(crate) process: Process,
    pub(crate) acme: A2a,
    pub(crate) rival: A2a,
}

impl Shop {
    /// It approves at once, unless `arguments` say otherwise.
    pub(crate) fn open(arguments: &[&str]) -> Self {
        let tokens = [
            format!("--token=acme={ACME}"),
            format!("--token=rival={RIVAL}"),
        ];
        let mut all = [&[&*tokens[0], &*tokens[1]], arguments].concat();
        if !arguments.contains(&"--approval-delay") {
            all.push("--approval-delay=0");
        }
        let process = Process::seller(&all);
        Self {
            acme: process.caller(ACME),
            rival: process.caller(RIVAL),
            process,
        }
    }

    /// Acme's call, with a fresh key and its account.
    pub(crate) async fn ask(&self, skill: &str, input: Value) -> Value {
        self.acme.call(skill, keyed(input)).await
    }

    /// Buys one display package for each budget.
    pub(crate) async fn buy(&self, budgets: &[f64]) -> Value {
        let packages: Vec<_> = budgets
            .iter()
            .map(|budget| package(DISPLAY, *budget))
            .collect();
        let buy = self.ask("create_media_buy", order(packages.into())).await;
        assert!(buy["media_buy_id"].is_string(), "{buy}");
        buy
    }

    pub(crate) async fn update(&self, buy: &Value, changes: Value) -> Value {
        self.ask(
            "update_media_buy",
            with(json!({"media_buy_id": buy["media_buy_id"]}), changes),
        )
        .await
    }

    /// The buy as it is now.
    pub(crate) async fn read(&self, buy: &Value) -> Value {
        let input = json!({"media_buy_ids": [buy["media_buy_id"]], "include_history": 10});
        self.ask("get_media_buys", input).await["media_buys"][0].take()
    }

    pub(crate) async fn control(&self, scenario: &str, params: Value) -> Value {
        self.acme
            .call("comply_test_controller", scenario_of(scenario, params))
            .await
    }

    /// Polls Submitted work to its end.
    pub(crate) async fn outcome(&self, submitted: &Value) -> Value {
        assert_eq!(submitted["status"], "submitted", "{submitted}");
        let poll = json!({"task_id": submitted["task_id"], "include_result": true});
        eventually("the task to end", async || {
            let task = self.acme.call("get_task_status", poll.clone()).await;
            (task["status"] != "submitted" && task["status"] != "working").then_some(task)
        })
        .await
    }
}

pub(crate) fn account() -> Value {
    json!({"brand": {"domain": "acme.example"}, "operator": "agency.example"})
}

pub(crate) fn key() -> String {
    uuid::Uuid::new_v4().to_string()
}

pub(crate) fn keyed(input: Value) -> Value {
    with(
        json!({"idempotency_key": key(), "account": account()}),
        input,
    )
}

pub(crate) fn package(product_id: &str, budget: f64) -> Value {
    json!({"product_id": product_id, "pricing_option_id": "cpm_usd", "budget": budget})
}

pub(crate) fn order(packages: Value) -> Value {
    json!({"brand": {"domain": "acme.example"}, "start_time": "asap", "end_time": END, "packages": packages})
}

pub(crate) fn creative(id: &str) -> Value {
    let image = json!({"asset_type": "image", "url": "https://acme.example/a.png", "width": 300, "height": 250});
    json!({"creative_id": id, "name": id, "format_kind": "image", "assets": {"image": image}})
}

pub(crate) fn scenario_of(scenario: &str, params: Value) -> Value {
    json!({"account": {"sandbox": true}, "scenario": scenario, "params": params})
}

/// `object`, with these members added or replaced.
pub(crate) fn with(mut object: Value, members: Value) -> Value {
    object
        .as_object_mut()
        .unwrap()
        .extend(members.as_object().unwrap().clone());
    object
}

/// One member of each item of an array.
pub(crate) fn each(items: &Value, member: &str) -> Value {
    let items = items
        .as_array()
        .unwrap_or_else(|| panic!("not an array: {items}"));
    items.iter().map(|item| item[member].clone()).collect()
}

#[track_caller]
pub(crate) fn assert_refused(answer: &Value, code: &str, field: &str) {
    let error = &answer["adcp_error"];
    let found = (
        error["code"].as_str(),
        error["field"].as_str().unwrap_or_default(),
    );
    assert_eq!(found, (Some(code), field), "{answer}");
}
