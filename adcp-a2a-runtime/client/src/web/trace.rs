//! W3C trace context, so that an agent's work joins the trace of the span that calls it.

use std::collections::HashMap;

use http::{HeaderMap, HeaderName};
use opentelemetry::propagation::TextMapPropagator;
use opentelemetry_sdk::propagation::TraceContextPropagator;
use tracing_opentelemetry::OpenTelemetrySpanExt;

/// Adds nothing outside a trace, or where the user has set a `traceparent` of their own.
pub(crate) fn add_context(headers: &mut HeaderMap) {
    if headers.contains_key("traceparent") {
        return;
    }
    let mut fields = HashMap::new();
    TraceContextPropagator::new().inject_context(&tracing::Span::current().context(), &mut fields);
    let fields = fields.into_iter().filter(|(_, value)| !value.is_empty());
    headers.extend(
        fields.filter_map(|(name, value)| {
            Some((name.parse::<HeaderName>().ok()?, value.parse().ok()?))
        }),
    );
}
