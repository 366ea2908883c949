//! Whose agent and data a piece of work belongs to.

use std::sync::Arc;

use metrics::Label;

/// A tenant's id. That of the default tenant, which a lone server is, is empty.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct TenantId(pub(crate) Arc<str>);

impl TenantId {
    /// The id for a span. The default tenant goes unnamed.
    pub(crate) fn named(&self) -> Option<&str> {
        Some(&*self.0).filter(|id| !id.is_empty())
    }

    /// The labels of a metric: its `own`, and then the tenant's.
    pub(crate) fn labels(&self, own: &[(&'static str, &'static str)]) -> Vec<Label> {
        let tenant = self
            .named()
            .map(|_| Label::new("tenant", Arc::clone(&self.0)));
        let own = own
            .iter()
            .map(|(key, value)| Label::from_static_parts(key, value));
        own.chain(tenant).collect()
    }
}
