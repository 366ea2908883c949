//! Metrics, for Prometheus or a recorder of your own.

/// The release of `metrics` that the runtime reports to. A recorder built on another sees nothing.
pub use metrics as metrics_0_25;

#[cfg(feature = "prometheus")]
pub use crate::server::serve_prometheus;
