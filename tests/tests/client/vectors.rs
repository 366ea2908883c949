//! AdCP's official vectors for cards, responses, extraction and errors.

use adcp_a2a_runtime::client::{ClientError, RetryPolicy};
use adcp_a2a_runtime::types::{AdcpError, Recovery};
use adcp_a2a_wire::{extract, profile};
use axum::response::IntoResponse;
use serde_json::{Value, json};

use crate::mock::{Mock, capabilities, result};
use crate::other_sellers::on_mcp;
use crate::support::wholesale;

fn vectors(file: &str, list: &str, count: usize) -> Vec<Value> {
    let path = adcp_a2a_tests::shared().join("data/vectors").join(file);
    let mut file: Value = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
    let vectors: Vec<Value> = serde_json::from_value(file[list].take()).unwrap();
    assert_eq!(vectors.len(), count);
    vectors
}

#[test]
#[ignore = "reads the official vectors"]
fn cards_and_responses_get_the_official_verdicts() {
    const FILE: &str = "a2a-profile-extension-v3.json";
    for vector in vectors(FILE, "advertisement_vectors", 4) {
        let label = profile::check_card(&vector["agent_card"])
            .err()
            .map(|it| it.label);
        assert_eq!(label, vector["expected_error"].as_str(), "{}", vector["id"]);
    }
    for vector in vectors(FILE, "response_vectors", 5) {
        let label = profile::check_response(&vector["response"])
            .err()
            .map(|it| it.label);
        assert_eq!(label, vector["expected_error"].as_str(), "{}", vector["id"]);
        if vector["valid"] == true {
            let data = extract::data(&vector["response"]).unwrap().unwrap();
            assert_eq!(data["task_id"], vector["expected_adcp_task_id"]);
        }
    }
}

#[test]
#[ignore = "reads the official vectors"]
fn results_are_extracted_as_the_official_vectors_say() {
    for vector in vectors("a2a-response-extraction.json", "vectors", 31) {
        let found = extract::data(&vector["response"]);
        let label = found.as_ref().err().map(|it| it.label);
        assert_eq!(
            label,
            vector["expected_error_type"].as_str(),
            "{}",
            vector["id"]
        );
        assert_eq!(
            json!(found.unwrap_or_default()),
            vector["expected_data"],
            "{}",
            vector["id"]
        );
    }
}

fn action(error: Option<AdcpError>) -> &'static str {
    match error.map(|error| error.recovery()) {
        None => "generic_error",
        Some(Recovery::Transient) => "retry",
        Some(Recovery::Correctable) => "surface_to_caller",
        Some(_) => "escalate_to_human",
    }
}

#[test]
#[ignore = "reads the official vectors"]
fn errors_are_extracted_and_classed_as_the_official_vectors_say() {
    for vector in vectors("transport-error-mapping.json", "vectors", 32) {
        let error = extract::error(&vector["response"]);
        assert_eq!(json!(error), vector["expected_error"], "{}", vector["id"]);
        // The vector is older than the error schema of 3.2.7, which makes an unknown code transient.
        let is_outdated = vector["id"] == "mcp-missing-recovery-unknown-code";
        let expected = if is_outdated {
            &json!("retry")
        } else {
            &vector["expected_action"]
        };
        assert_eq!(
            action(error.as_ref().and_then(AdcpError::from_json)),
            expected,
            "{}",
            vector["id"]
        );
    }
}

#[tokio::test]
#[ignore = "reads the official vectors"]
async fn the_client_reports_the_errors_of_the_official_a2a_vectors() {
    let mut vectors = vectors("transport-error-mapping.json", "vectors", 32);
    vectors.retain(|vector| vector["transport"] == "a2a");
    assert_eq!(vectors.len(), 5);
    for vector in vectors {
        let task = vector["response"].clone();
        let agent = Mock::new(move |_| result(json!({"task": task})))
            .start()
            .await;
        let client = agent
            .builder()
            .retry(RetryPolicy::none())
            .connect()
            .await
            .unwrap();
        match client.call(wholesale()).await.unwrap_err() {
            ClientError::Adcp(error) => assert_eq!(error.to_json(), vector["expected_error"]),
            ClientError::Failed(_) => assert!(vector["expected_error"].is_null()),
            other => panic!("{}: {other}", vector["id"]),
        }
    }
}

/// Calls a tool that answers with a vector's result, or with its whole JSON-RPC response. No schema
/// applies to a custom skill, so extraction alone decides.
async fn over_mcp(response: Value) -> Result<Value, ClientError> {
    let agent = on_mcp(capabilities(), move |call| match response.get("error") {
        Some(error) => axum::Json(json!({"id": call.body["id"], "error": error})).into_response(),
        None => call.answer(response.clone()),
    });
    let agent = agent.await;
    let builder = agent.builder().any_transport().retry(RetryPolicy::none());
    builder
        .connect()
        .await?
        .call_json("custom", json!({}))
        .await?
        .completed()
}

#[tokio::test]
#[ignore = "reads the official vectors"]
async fn the_client_reads_the_results_of_the_official_mcp_vectors() {
    for vector in vectors("mcp-response-extraction.json", "vectors", 16) {
        let found = over_mcp(vector["response"].clone()).await;
        assert_eq!(
            json!(found.ok()),
            vector["expected_data"],
            "{}",
            vector["id"]
        );
    }
}

#[tokio::test]
#[ignore = "reads the official vectors"]
async fn the_client_reports_the_errors_of_the_official_mcp_vectors() {
    let mut vectors = vectors("transport-error-mapping.json", "vectors", 32);
    vectors.retain(|vector| vector["transport"] == "mcp");
    assert_eq!(vectors.len(), 27);
    for vector in vectors {
        let error = over_mcp(vector["response"].clone()).await.unwrap_err();
        let expected = AdcpError::from_json(&vector["expected_error"]);
        assert_eq!(error.as_adcp(), expected.as_ref(), "{}", vector["id"]);
    }
}
