//! The state of one call, shared by the pipeline and the handler's context.

use std::fmt;
use std::sync::{Arc, OnceLock};

use adcp_types::{Idempotency, Release};
use axum::http::Request;
use axum::http::request::Parts;
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use crate::auth::quota::{Held, Permit, Quota};
use crate::error::Refusal;
use crate::http::Buffered;
use crate::pipeline::Echo;
use crate::registry::Skill;
use crate::service::Core;
use crate::tasks::Reports;
use crate::{Caller, Limits, ResolvedAccount, durable};

/// The way by which a call arrived.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Transport {
    /// A2A 1.0 over JSON-RPC.
    JsonRpc,
    /// A2A 1.0 over HTTP+JSON.
    HttpJson,
    /// A2A 0.3.
    A2a03,
    /// The Model Context Protocol.
    Mcp,
    /// No request: a background job or a unit test.
    Internal,
}

impl Transport {
    /// The label in logs and metrics.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::JsonRpc => "jsonrpc",
            Self::HttpJson => "http+json",
            Self::A2a03 => "a2a-0.3",
            Self::Mcp => "mcp",
            Self::Internal => "internal",
        }
    }

    /// Whether the habits of clients from before the profile are tolerated.
    pub(crate) fn is_lenient(self) -> bool {
        matches!(self, Self::A2a03 | Self::Mcp)
    }
}

/// Where a call came from.
pub(crate) struct Origin {
    pub(crate) caller: Caller,
    pub(crate) transport: Transport,
    pub(crate) head: Parts,
    pub(crate) quota: Option<Quota>,
    /// The body counts as held for as long as the input parsed from it is.
    pub(crate) _buffered: Option<Buffered>,
}

impl Origin {
    pub(crate) fn internal(caller: Caller) -> Self {
        Self {
            caller,
            transport: Transport::Internal,
            head: Request::new(()).into_parts().0,
            quota: None,
            _buffered: None,
        }
    }

    /// Counts a request against the caller's rate.
    pub(crate) fn count_request(&self, limits: &Limits) -> Result<(), Refusal> {
        self.quota
            .as_ref()
            .map_or(Ok(()), |quota| quota.count_request(limits))
    }

    pub(crate) fn hold(&self, held: Held, limits: &Limits) -> Result<Option<Permit>, Refusal> {
        self.quota
            .as_ref()
            .map(|quota| quota.hold(held, limits))
            .transpose()
    }
}

/// One call of one skill, with valid input.
#[doc(hidden)]
pub struct Call {
    /// Absent in a user's unit test.
    pub(crate) core: Option<Arc<Core>>,
    pub(crate) skill: Arc<Skill>,
    pub(crate) origin: Origin,
    pub(crate) release: Release,
    /// In the shape of the latest release, with whole numbers as integers.
    pub(crate) input: Value,
    pub(crate) context: Option<Echo>,
    pub(crate) account: OnceLock<ResolvedAccount>,
    /// The account as the request spelt it, which scopes the call when the user resolves none.
    pub(crate) named_account: Option<String>,
    /// Where progress goes, on transports that can carry it.
    pub(crate) reports: Option<Arc<Reports>>,
    pub(crate) cancellation: CancellationToken,
    pub(crate) durable: durable::CallState,
}

impl Call {
    pub(crate) fn detached(skill: Arc<Skill>, caller: Caller) -> Self {
        Self {
            core: None,
            skill,
            origin: Origin::internal(caller),
            release: Release::LATEST,
            input: Value::Object(Default::default()),
            context: None,
            account: OnceLock::new(),
            named_account: None,
            reports: None,
            cancellation: CancellationToken::new(),
            durable: Default::default(),
        }
    }

    /// The request.
    pub fn input(&self) -> &Value {
        &self.input
    }

    pub(crate) fn principal(&self) -> &str {
        self.origin.caller.principal()
    }

    /// What scopes the call's key and task, together with the principal.
    pub(crate) fn account_scope(&self) -> Option<&str> {
        self.account
            .get()
            .map(ResolvedAccount::id)
            .or(self.named_account.as_deref())
    }

    pub(crate) fn idempotency_key(&self) -> Option<&str> {
        key_of(&self.skill, &self.input).filter(|_| !self.origin.caller.is_anonymous())
    }

    /// Whether the call changes nothing, as far as can be told before its answer.
    pub(crate) fn is_read(&self) -> bool {
        is_read(&self.skill, &self.input, self.idempotency_key().is_some())
    }
}

pub(crate) fn key_of<'a>(skill: &Skill, input: &'a Value) -> Option<&'a str> {
    input
        .get("idempotency_key")?
        .as_str()
        .filter(|_| skill.idempotency != Idempotency::None)
}

/// AdCP marks all of `get_products` as mutating, though only finalising a proposal changes anything.
pub(crate) fn is_read(skill: &Skill, input: &Value, is_keyed: bool) -> bool {
    let finalizes = || {
        let refinements = input.get("refine").and_then(Value::as_array);
        refinements.is_some_and(|all| all.iter().any(|one| one["action"] == "finalize"))
    };
    !skill.mutating || (skill.id == "get_products" && !is_keyed && !finalizes())
}

impl fmt::Debug for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Call")
            .field("skill", &self.skill.id)
            .field("caller", &self.origin.caller)
            .finish_non_exhaustive()
    }
}
