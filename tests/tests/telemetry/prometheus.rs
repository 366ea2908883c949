//! The page that Prometheus reads.

use adcp_a2a_runtime::telemetry::serve_prometheus;
use adcp_a2a_runtime::types::tasks;
use adcp_a2a_runtime::{AdcpError, ErrorCode, OpenTask};
use adcp_a2a_tests::agent::{eventually, http};
use axum::Router;
use serde_json::json;

use crate::agent::{brief, start};

#[tokio::test]
async fn the_page_has_the_calls_the_invalid_responses_and_what_is_waiting() {
    crate::traces::record();
    let address = serve_prometheus("127.0.0.1:0").await.unwrap();
    let second = serve_prometheus("127.0.0.1:0").await.unwrap_err();
    assert!(second.to_string().contains("recorder"), "{second}");
    let value = async |series: &str| {
        let page = http()
            .get(format!("http://{address}/metrics"))
            .send()
            .await
            .unwrap();
        let page = page.text().await.unwrap();
        let line = page.lines().find(|line| line.starts_with(series))?;
        line.rsplit(' ').next()?.parse::<f64>().ok()
    };

    let agent = start(Router::new()).await;
    for text in ["invalid", "fail", "external"] {
        agent.caller.call("get_products", brief(text)).await;
    }
    let mut input = brief("external");
    input["push_notification_config"] = json!({"url": format!("{}/absent", agent.caller.url)});
    let submitted = agent.caller.call("get_products", input).await;
    let task = OpenTask::<tasks::GetProducts>::find(
        &agent.database,
        submitted["task_id"].as_str().unwrap(),
    );
    let error = AdcpError::new(ErrorCode::InvalidState, "no");
    task.await.unwrap().fail(error).await.unwrap();

    let failed = r#"adcp_calls_total{task="get_products",transport="jsonrpc",outcome="failed"}"#;
    assert_eq!(value(failed).await, Some(2.0));
    assert_eq!(value("adcp_invalid_responses_total{").await, Some(1.0));
    assert!(value("adcp_call_duration_seconds_bucket{").await.is_some());
    for (count, age) in [
        ("adcp_open_tasks ", "adcp_oldest_open_task_age_seconds "),
        (
            "adcp_outbox_events ",
            "adcp_oldest_outbox_event_age_seconds ",
        ),
    ] {
        eventually(count, async || {
            value(count).await.filter(|count| *count == 1.0)
        })
        .await;
        assert!(
            value(age).await.is_some_and(|age| age > 0.0 && age < 600.0),
            "{age}"
        );
    }
    agent.running.shutdown().await;
}
