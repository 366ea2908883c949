//! The example requests.

use adcp_a2a_tests::agent::{Process, json_of};
use adcp_schemas::{Release, TASKS};
use adcp_types::validation::{Kind, Schema};
use serde_json::{Value, json};

use super::{Explorer, KEY, TOKEN};
use crate::mock::{Mock, skill, status};

#[tokio::test]
async fn every_task_has_a_valid_example() {
    let skills = TASKS.iter().map(|task| skill(task.name));
    let mock = Mock::new(|_| status(500)).with(|mock| mock.card["skills"] = skills.collect());
    let agent = mock.start().await;
    let explorer = Explorer::start(&agent.url, &[]).await;
    let shown = explorer.agent().await;
    let mut faults = Vec::new();
    for (index, task) in TASKS.iter().enumerate() {
        let example = shown["skills"][index]["example"].as_str().unwrap();
        let verdict = explorer.check(task.name, example).await;
        let mut request: Value = serde_json::from_str(example).unwrap();
        if verdict["adds_key"] == true {
            request["idempotency_key"] = json!(KEY);
        }
        let schema = Schema::of(Release::LATEST, task.name, Kind::Request).unwrap();
        let issues = schema.validate(&request).err();
        if issues.is_some() || verdict["errors"] != json!([]) || verdict["warnings"] != json!([]) {
            faults.push(format!(
                "{}: {} {}",
                task.name, verdict["errors"], verdict["warnings"]
            ));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[tokio::test]
async fn a_member_leads_to_its_own_members_and_values() {
    let agent = Mock::new(|_| status(500)).start().await;
    let explorer = Explorer::start(&agent.url, &[]).await;
    let task = adcp_schemas::task("sync_accounts").unwrap();
    let mut shown = json_of(explorer.post("members", json!(task.request_schema)).await).await;
    // The first is written out in the request's file, and the second has a file of its own.
    for name in ["accounts", "billing"] {
        let mut members = shown["members"].as_array().unwrap().iter();
        let member = members.find(|member| member["name"] == name).unwrap();
        shown = json_of(explorer.post("members", member["schema"].clone()).await).await;
    }
    assert_eq!(shown["values"], json!(["operator", "agent", "advertiser"]));
}

#[tokio::test]
async fn the_example_seller_serves_the_examples_that_name_no_id_of_its_own() {
    let seller = Process::seller(&["--token", &format!("buyer={TOKEN}")]);
    let explorer = Explorer::start(&seller.url, &[]).await;
    let shown = explorer.agent().await;
    let skills = shown["skills"].as_array().unwrap();
    for name in [
        "get_adcp_capabilities",
        "get_products",
        "list_products",
        "list_creative_formats",
        "request_proposals",
        "sync_accounts",
        "list_accounts",
        "create_media_buy",
        "get_media_buys",
        "get_media_buy_delivery",
        "sync_creatives",
        "list_creatives",
        "sync_audiences",
        "sync_event_sources",
        "log_event",
    ] {
        let skill = skills.iter().find(|skill| skill["id"] == name).unwrap();
        let key = uuid::Uuid::new_v4().to_string();
        let events = explorer
            .send(name, skill["example"].as_str().unwrap(), &key)
            .await;
        let end = events.last().unwrap();
        assert_eq!(end["event"], "completed", "{name}: {end}");
        let answer = end["response"].as_str().unwrap();
        assert!(!answer.contains(r#""errors""#), "{name}: {answer}");
    }
}
