//! Runs the user's code so that neither a panic nor a hang takes more than its own call.

use std::panic::AssertUnwindSafe;

use std::time::Duration;

use adcp_types::{AdcpError, ErrorCode};
use futures_util::FutureExt;

pub(crate) async fn guarded<T>(
    what: &str,
    limit: Duration,
    work: impl Future<Output = T>,
) -> Result<T, AdcpError> {
    match tokio::time::timeout(limit, AssertUnwindSafe(work).catch_unwind()).await {
        Ok(Ok(value)) => Ok(value),
        Ok(Err(panic)) => {
            let text = panic.downcast_ref::<String>().map(String::as_str);
            let text = text
                .or(panic.downcast_ref::<&str>().copied())
                .unwrap_or_default();
            Err(AdcpError::internal(format!("{what} panicked: {text}")))
        }
        Err(_) => {
            let message = format!("the call took longer than {limit:?} (limit handler_time)");
            let error = AdcpError::new(ErrorCode::ServiceUnavailable, message);
            Err(error.with_cause(format!("{what} ran out of time")))
        }
    }
}

/// Writes what the caller must not see to the log.
pub(crate) fn log_cause(error: &AdcpError) {
    if let Some(cause) = error.cause() {
        let chain = std::iter::successors(cause.source(), |cause| (*cause).source());
        let cause = chain.fold(cause.to_string(), |text, source| {
            format!("{text}: {source}")
        });
        tracing::error!(code = error.code().as_str(), ?cause, "the call failed");
    }
}
