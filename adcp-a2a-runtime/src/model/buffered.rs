//! The memory that requests under way hold.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::Value;

use super::limits::Limits;
use super::refusal::Refusal;

/// What each request may hold uncounted, so that large ones can't crowd out the usual ones.
const UNCOUNTED_BYTES: usize = 64 * 1024;

/// One request's share of `Limits::buffered_bytes`, given back when dropped.
pub(crate) struct Buffered {
    total: Arc<AtomicUsize>,
    own: usize,
}

impl Buffered {
    pub(crate) fn within(total: &Arc<AtomicUsize>) -> Self {
        Self {
            total: Arc::clone(total),
            own: 0,
        }
    }

    /// Counts what has been parsed from the body in place of the body, which is about to be dropped.
    pub(crate) fn hold_input(&mut self, input: &Value, limits: &Limits) -> Result<(), Refusal> {
        // The context is held twice more, to be echoed.
        let context = input.get("context").map_or(0, weight);
        self.grow_to(weight(input) + 2 * context, limits)
    }

    pub(crate) fn grow_to(&mut self, bytes: usize, limits: &Limits) -> Result<(), Refusal> {
        let more = bytes.saturating_sub(UNCOUNTED_BYTES + self.own);
        if more == 0 {
            return Ok(());
        }
        self.own += more;
        let total = self.total.fetch_add(more, Ordering::Relaxed) + more;
        if total > limits.buffered_bytes.max(self.own) {
            return Err(Refusal::unavailable(
                "too many large requests are under way (limit buffered_bytes)",
            ));
        }
        Ok(())
    }
}

/// Roughly the memory behind a value.
fn weight(value: &Value) -> usize {
    /// A map allocates room for eleven members at a time.
    const MAP_NODE: usize = 640;
    size_of::<Value>()
        + match value {
            Value::String(text) => text.len(),
            Value::Array(items) => items.iter().map(weight).sum(),
            Value::Object(members) => {
                let contents = members.iter().map(|(key, value)| key.len() + weight(value));
                members.len().div_ceil(11) * MAP_NODE + contents.sum::<usize>()
            }
            _ => 0,
        }
}

impl Drop for Buffered {
    fn drop(&mut self) {
        self.total.fetch_sub(self.own, Ordering::Relaxed);
    }
}
