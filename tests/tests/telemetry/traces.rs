//! A caller's trace, followed through a call, its job, the client and the webhook.

use std::sync::{Mutex, Once};

use adcp_a2a_tests::agent::{eventually, message};
use axum::Router;
use axum::http::HeaderMap;
use axum::routing::post;
use opentelemetry::trace::{SpanId, SpanKind, TracerProvider};
use opentelemetry_sdk::error::OTelSdkResult;
use opentelemetry_sdk::trace::{SdkTracerProvider, SpanData, SpanExporter};
use serde_json::json;
use tracing_subscriber::prelude::*;

use crate::agent::{brief, start};

const TRACE: &str = "4bf92f3577b34da6a3ce929d0e0e4736";
const CALLERS_SPAN: &str = "00f067aa0ba902b7";

static SPANS: Mutex<Vec<SpanData>> = Mutex::new(Vec::new());

#[derive(Debug)]
struct Keep;

impl SpanExporter for Keep {
    async fn export(&self, batch: Vec<SpanData>) -> OTelSdkResult {
        SPANS.lock().unwrap().extend(batch);
        Ok(())
    }
}

pub(crate) fn record() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        let provider = SdkTracerProvider::builder()
            .with_simple_exporter(Keep)
            .build();
        let layer = tracing_opentelemetry::layer().with_tracer(provider.tracer("tests"));
        tracing_subscriber::registry().with(layer).init();
    });
}

async fn child_of(parent: SpanId, name: &str) -> SpanData {
    let is_it = |span: &&SpanData| span.parent_span_id == parent && span.name == name;
    let span = eventually(name, async || {
        SPANS.lock().unwrap().iter().find(is_it).cloned()
    })
    .await;
    assert_eq!(span.span_context.trace_id().to_string(), TRACE);
    span
}

#[tokio::test]
async fn a_trace_goes_on_through_the_job_the_client_and_the_webhook() {
    record();
    let (deliver, mut delivered) = tokio::sync::mpsc::unbounded_channel();
    let hook = post(async move |headers: HeaderMap| deliver.send(headers).unwrap());
    let agent = start(Router::new().route("/hook", hook)).await;
    let mut input = brief("job");
    input["push_notification_config"] = json!({"url": format!("{}/hook", agent.caller.url)});
    let request = agent
        .caller
        .rpc_request("SendMessage", message("get_products", input));
    let request = request
        .header("traceparent", format!("00-{TRACE}-{CALLERS_SPAN}-01"))
        .header("tracestate", "acme=1");
    request.send().await.unwrap();

    let call = child_of(SpanId::from_hex(CALLERS_SPAN).unwrap(), "adcp_call").await;
    assert_eq!(call.span_kind, SpanKind::Server);
    let job = child_of(call.span_context.span_id(), "adcp_job").await;
    child_of(job.span_context.span_id(), "adcp_call").await;
    let webhook = child_of(job.span_context.span_id(), "adcp_webhook").await;
    let headers = delivered.recv().await.unwrap();
    let parent = format!("00-{TRACE}-{}-01", webhook.span_context.span_id());
    assert_eq!(
        [&headers["traceparent"], &headers["tracestate"]],
        [&parent, "acme=1"]
    );
    agent.running.shutdown().await;
}

#[tokio::test]
async fn a_malformed_traceparent_is_ignored() {
    record();
    let agent = start(Router::new()).await;
    let trace = "1".repeat(32);
    for parent in [
        format!("00-{trace}-0000000000000000-01"),
        format!("00-{trace}"),
        "none".into(),
    ] {
        let request = agent
            .caller
            .rpc_request("SendMessage", message("get_products", brief("now")));
        let response = request.header("traceparent", parent).send().await.unwrap();
        assert!(
            response
                .text()
                .await
                .unwrap()
                .contains("TASK_STATE_COMPLETED")
        );
    }
    agent.running.shutdown().await;
    let spans = SPANS.lock().unwrap();
    assert!(
        spans
            .iter()
            .all(|span| span.span_context.trace_id().to_string() != trace)
    );
}
