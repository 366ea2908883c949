//! Whom a piece of work is for.

use std::sync::Arc;

/// A tenant, and one of its callers. Cheap to clone.
///
/// The default tenant's id is empty. So is the caller of work that the agent does for itself.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Owner {
    pub(crate) tenant: Arc<str>,
    pub(crate) caller: Arc<str>,
}

impl Owner {
    /// The `caller` of `tenant`.
    pub fn new(tenant: impl Into<Arc<str>>, caller: impl Into<Arc<str>>) -> Self {
        Self {
            tenant: tenant.into(),
            caller: caller.into(),
        }
    }

    /// The tenant's id.
    pub fn tenant(&self) -> &str {
        &self.tenant
    }

    /// The caller's principal.
    pub fn caller(&self) -> &str {
        &self.caller
    }
}
