//! The page that Prometheus reads.

use std::net::SocketAddr;
use std::time::Duration;

use axum::Router;
use axum::http::header::CONTENT_TYPE;
use axum::routing::get;
use metrics_exporter_prometheus::{Matcher, PrometheusBuilder};
use tokio::net::TcpListener;

use crate::model::StartError;

/// Without buckets the exporter gives quantiles, which can't be added up across replicas.
const BUCKET_SECONDS: [f64; 14] = [
    0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0, 60.0,
];
/// Durations pile up in memory until they are sorted into their buckets.
const UPKEEP: Duration = Duration::from_secs(5);
const MEDIA_TYPE: &str = "text/plain; version=0.0.4; charset=utf-8";

/// Records this process's metrics, and serves them at `/metrics` on an address such as
/// `127.0.0.1:9464` for as long as the tokio runtime lives. Returns the address that it bound.
///
/// Call it before the server starts. The page asks for no credentials, so keep its port private.
/// Fails if the address is taken, or if the process already has a recorder.
pub async fn serve_prometheus(address: impl ToString) -> Result<SocketAddr, StartError> {
    let address = address.to_string();
    let unavailable =
        |cause| StartError::caused(format!("can't serve metrics on {address}"), cause);
    let listener = TcpListener::bind(&address).await.map_err(unavailable)?;
    let bound = listener.local_addr().map_err(unavailable)?;
    let durations = Matcher::Full("adcp_call_duration_seconds".into());
    let recorder = PrometheusBuilder::new()
        .set_buckets_for_metric(durations, &BUCKET_SECONDS)
        .and_then(PrometheusBuilder::install_recorder)
        .map_err(|cause| StartError::caused("can't install the recorder of metrics", cause))?;

    let reader = recorder.clone();
    let page = get(async move || ([(CONTENT_TYPE, MEDIA_TYPE)], reader.render()));
    tokio::spawn(axum::serve(listener, Router::new().route("/metrics", page)).into_future());
    tokio::spawn(async move {
        loop {
            tokio::time::sleep(UPKEEP).await;
            recorder.run_upkeep();
        }
    });
    Ok(bound)
}
