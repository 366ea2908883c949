//! AdCP's vectors for how a buyer recovers from an error.
//!
//! Their `producer_conformant` judges the seller that sent the error, which no client acts on.

use std::time::Duration;

use adcp_a2a_runtime::client::{ClientError, RetryPolicy};
use adcp_a2a_runtime::types::validation::Schema;
use adcp_a2a_runtime::types::{Recovery, Release};
use serde_json::Value;

use crate::mock::{Mock, failed};
use crate::support::buy;

async fn assert_recovers(vector: &Value) {
    let (id, error, expected) = (&vector["id"], vector["error"].clone(), &vector["expected"]);
    let schema = Schema::file(Release::LATEST, "core/error.json").unwrap();
    assert_eq!(
        schema.validate(&error).is_ok(),
        expected["schema_valid"],
        "{id}"
    );

    // One retry is left, unless the vector has used them all.
    let state = &vector["retry_state"];
    let has_budget = state["retries_attempted"].as_u64() < state["max_retries"].as_u64();
    let policy = RetryPolicy::default()
        .with_tries(1 + u32::from(has_budget))
        .with_first_pause(Duration::from_millis(1));
    let agent = Mock::new(move |_| failed(error.clone())).start().await;
    let client = agent.builder().retry(policy).connect().await.unwrap();
    let Err(ClientError::Adcp(error)) = client.call(buy(100)).await else {
        panic!("{id}: the call did not fail with the agent's error");
    };

    let recovery = match expected["effective_recovery"].as_str().unwrap() {
        "transient" => Recovery::Transient,
        "correctable" => Recovery::Correctable,
        _ => Recovery::Terminal,
    };
    assert_eq!(error.recovery(), recovery, "{id}");
    let calls = agent.calls();
    assert_eq!(
        calls.len(),
        1 + usize::from(expected["automatic_retry"] == true),
        "{id}"
    );
    if let Some(seconds) = expected["schedule"]["minimum_delay_seconds"].as_u64() {
        assert!(
            calls[1].at - calls[0].at >= Duration::from_secs(seconds),
            "{id}"
        );
    }
}

#[tokio::test]
#[ignore = "needs AdCP's vectors at ADCP_PEERS"]
async fn an_error_is_classed_and_retried_as_adcp_says() {
    let path = adcp_a2a_tests::peers().join("vectors/error-recovery/vectors.json");
    let file: Value = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
    let vectors = file["vectors"].as_array().unwrap();
    assert_eq!(vectors.len(), 15);
    futures_util::future::join_all(vectors.iter().map(assert_recovers)).await;
}
