//! What an operator sees: the log and the metrics.

use std::io;
use std::sync::{Mutex, Once};

use adcp_a2a_tests::agent::A2a;
use metrics::{Counter, Gauge, Histogram, Key, KeyName, Metadata, Recorder, SharedString, Unit};
use serde_json::json;
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use crate::probe::{brief, serve_with};

static LOG: Mutex<Vec<u8>> = Mutex::new(Vec::new());
static METRICS: Mutex<Vec<String>> = Mutex::new(Vec::new());

struct Capture;

impl io::Write for Capture {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        LOG.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn note(key: &Key) {
    let labels = key
        .labels()
        .map(|label| format!(" {}={}", label.key(), label.value()));
    METRICS
        .lock()
        .unwrap()
        .push(key.name().to_owned() + &labels.collect::<String>());
}

impl Recorder for Capture {
    fn describe_counter(&self, _: KeyName, _: Option<Unit>, _: SharedString) {}
    fn describe_gauge(&self, _: KeyName, _: Option<Unit>, _: SharedString) {}
    fn describe_histogram(&self, _: KeyName, _: Option<Unit>, _: SharedString) {}

    fn register_counter(&self, key: &Key, _: &Metadata<'_>) -> Counter {
        note(key);
        Counter::noop()
    }

    fn register_gauge(&self, key: &Key, _: &Metadata<'_>) -> Gauge {
        note(key);
        Gauge::noop()
    }

    fn register_histogram(&self, key: &Key, _: &Metadata<'_>) -> Histogram {
        note(key);
        Histogram::noop()
    }
}

/// Captures the log and the metrics of every server in this process.
pub(crate) fn record() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        let ours = Targets::new().with_target("adcp_a2a_runtime", Level::TRACE);
        tracing_subscriber::registry()
            .with(ours)
            .with(tracing_subscriber::fmt::layer().with_writer(|| Capture))
            .init();
        assert!(metrics::set_global_recorder(Capture).is_ok());
    });
}

pub(crate) fn has_metric(metric: &str) -> bool {
    METRICS.lock().unwrap().iter().any(|seen| seen == metric)
}

pub(crate) fn log() -> String {
    String::from_utf8(LOG.lock().unwrap().clone()).unwrap()
}

#[tokio::test]
async fn a_call_is_traced_and_counted_without_its_secrets_or_payload() {
    let agent = serve_with(|server| server.bearer_token("observed", "token-to-hide"));
    let caller = A2a::new(&agent.url, Some("token-to-hide"));
    caller.call("get_products", brief("brief-to-hide")).await;
    caller
        .call(
            "get_products",
            json!({"buying_mode": "mode-to-hide", "api_key": "key-to-hide"}),
        )
        .await;
    A2a::new(&agent.url, Some("guess-to-hide"))
        .rpc("ListTasks", json!({}))
        .await;

    let log = log();
    for outcome in ["completed", "failed"] {
        let span = format!(
            r#"adcp_call{{task="get_products" caller="observed" transport="jsonrpc" outcome="{outcome}"}}"#
        );
        assert!(log.contains(&span), "{log}");
    }
    assert!(!log.contains("-to-hide"));
    let metrics = METRICS.lock().unwrap();
    for metric in [
        "adcp_calls_total task=get_products transport=jsonrpc outcome=completed",
        "adcp_call_duration_seconds task=get_products",
        "adcp_refusals_total reason=AUTH_MISSING",
        "adcp_connections",
    ] {
        assert!(metrics.iter().any(|seen| seen == metric), "{metric}");
    }
}
