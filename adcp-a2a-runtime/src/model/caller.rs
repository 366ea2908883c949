//! Who is calling, and for which account.

use std::fmt;
use std::sync::{Arc, LazyLock};

use axum::http::Extensions;

/// Who made a call. Tasks, idempotency keys and rate limits belong to its principal.
#[derive(Clone)]
pub struct Caller {
    principal: Arc<str>,
    is_anonymous: bool,
    attributes: Option<Arc<Extensions>>,
}

impl Caller {
    /// A caller whose credentials have been checked. `principal` must stay the same when they are
    /// rotated, and is logged, so it is never the secret itself.
    pub fn new(principal: impl Into<String>) -> Self {
        Self {
            principal: principal.into().into(),
            is_anonymous: false,
            attributes: None,
        }
    }

    /// Attaches a value, such as the caller's roles, for [`attribute`](Self::attribute) to find.
    #[must_use]
    pub fn with_attribute<T: Clone + Send + Sync + 'static>(mut self, value: T) -> Self {
        Arc::make_mut(self.attributes.get_or_insert_default()).insert(value);
        self
    }

    /// The caller's name. It is `local` on an agent without an authenticator, and empty for an
    /// anonymous caller.
    pub fn principal(&self) -> &str {
        &self.principal
    }

    /// Whether the caller came to a public skill without credentials.
    pub fn is_anonymous(&self) -> bool {
        self.is_anonymous
    }

    /// The value of this type that the authenticator attached.
    pub fn attribute<T: Send + Sync + 'static>(&self) -> Option<&T> {
        self.attributes.as_ref()?.get()
    }

    pub(crate) fn local() -> Self {
        static LOCAL: LazyLock<Caller> = LazyLock::new(|| Caller::new("local"));
        LOCAL.clone()
    }

    pub(crate) fn anonymous() -> Self {
        Self {
            is_anonymous: true,
            ..Self::new("")
        }
    }

    pub(crate) fn shared_principal(&self) -> Arc<str> {
        Arc::clone(&self.principal)
    }
}

impl fmt::Debug for Caller {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Caller")
            .field("principal", &self.principal)
            .finish_non_exhaustive()
    }
}

/// The account that a request names, as [`Server::accounts`](crate::Server::accounts) resolved it.
#[derive(Clone, Debug)]
pub struct ResolvedAccount {
    id: String,
    attributes: Extensions,
}

impl ResolvedAccount {
    /// `id` must be the same for every spelling of the account: it scopes keys and tasks.
    pub fn new(id: impl Into<String>) -> Self {
        Self {
            id: id.into(),
            attributes: Extensions::new(),
        }
    }

    /// Attaches a value, such as the account's record, for [`attribute`](Self::attribute) to find.
    /// Attributes are not stored, so background jobs see the id alone.
    #[must_use]
    pub fn with_attribute<T: Clone + Send + Sync + 'static>(mut self, value: T) -> Self {
        self.attributes.insert(value);
        self
    }

    /// The seller's id for the account.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// The value of this type that the resolver attached.
    pub fn attribute<T: Send + Sync + 'static>(&self) -> Option<&T> {
        self.attributes.get()
    }
}
