//! W3C trace context, from a caller's headers to the spans of its work and on to receivers.
//!
//! Between processes it is kept as one text: the `traceparent`, a space, and the `tracestate`.

pub(crate) use implementation::{adopt, current, sent_by};

#[cfg(feature = "opentelemetry-0-33")]
mod implementation {
    use std::collections::HashMap;

    use opentelemetry::propagation::TextMapPropagator;
    use opentelemetry::trace::TraceContextExt;
    use opentelemetry_sdk::propagation::TraceContextPropagator;
    use tracing::Span;
    use tracing_opentelemetry::OpenTelemetrySpanExt;

    use crate::model::Origin;

    const PARENT: &str = "traceparent";
    const STATE: &str = "tracestate";
    /// W3C lets a longer value be dropped, and this one is stored with each task.
    const LONGEST_HEADER: usize = 512;

    /// The context that a call came with, not yet checked.
    pub(crate) fn sent_by(origin: &Origin) -> Option<String> {
        let headers = &origin.head.as_ref()?.headers;
        let header = |name| {
            let lines = headers.get_all(name).iter();
            let lines: Vec<_> = lines.filter_map(|line| line.to_str().ok()).collect();
            Some(lines.join(",")).filter(|text| (1..=LONGEST_HEADER).contains(&text.len()))
        };
        Some(format!(
            "{} {}",
            header(PARENT)?,
            header(STATE).unwrap_or_default()
        ))
    }

    /// The context of the span that is running, if it is part of a trace.
    pub(crate) fn current() -> Option<String> {
        let mut fields = HashMap::new();
        TraceContextPropagator::new().inject_context(&Span::current().context(), &mut fields);
        let state = fields.remove(STATE).unwrap_or_default();
        Some(format!("{} {state}", fields.get(PARENT)?))
    }

    /// Makes `span`, which has not yet been entered, a child of `parent`.
    pub(crate) fn adopt(span: &Span, parent: Option<&str>) {
        let Some((parent, state)) = parent.and_then(|text| text.split_once(' ')) else {
            return;
        };
        let fields = [(PARENT, parent), (STATE, state)];
        let fields = HashMap::from(fields.map(|(name, text)| (name.to_owned(), text.to_owned())));
        let context =
            TraceContextPropagator::new().extract_with_context(&Default::default(), &fields);
        if context.span().span_context().is_valid() {
            // This fails only where nothing records the span.
            let _ = span.set_parent(context);
        }
    }
}

#[cfg(not(feature = "opentelemetry-0-33"))]
mod implementation {
    pub(crate) fn sent_by(_: &crate::model::Origin) -> Option<String> {
        None
    }

    pub(crate) fn current() -> Option<String> {
        None
    }

    pub(crate) fn adopt(_: &tracing::Span, _: Option<&str>) {}
}

/// The headers that make the running span the parent of a receiver's work.
#[cfg(feature = "webhooks")]
pub(crate) fn headers() -> axum::http::HeaderMap {
    let text = current().unwrap_or_default();
    let fields = ["traceparent", "tracestate"]
        .into_iter()
        .zip(text.splitn(2, ' '));
    fields
        .filter(|(_, value)| !value.is_empty())
        .filter_map(|(name, value)| Some((name.parse().ok()?, value.parse().ok()?)))
        .collect()
}
