//! What an operator says about request signatures.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use adcp_a2a_security::{KeySource, Profile, Verifier};
use adcp_a2a_store::Store;

use super::checker::Checker;
use super::demands::Demands;
use crate::edge::http::Address;
use crate::ledger::Ledger;
use crate::model::{StartError, Transport};
use crate::signatures::{StoredNonces, guard};

/// The rules by which requests to an endpoint are signed. See [`RequestSigning::profile`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum SigningProfile {
    /// The rules of AdCP 3.2: signatures are in base64, and always cover the body.
    #[default]
    V3_2,
    /// The rules of AdCP 3.0 and 3.1: signatures are in base64url or base64. They must cover the
    /// body.
    V3_1,
    /// Like `V3_1`, but a signature need not cover the body. If it doesn't, anyone on the network
    /// path can change the body.
    V3_1OptionalDigest,
}

/// Whose RFC 9421 request signatures an agent accepts, and for which tasks it demands them.
///
/// A valid signature identifies its signer, with or without a token. A signature that fails is
/// refused, even beside a valid token.
///
/// ```
/// use adcp_a2a_runtime::{KeySource, RequestSigning};
///
/// let signing = RequestSigning::new()
///     .signer("acme", KeySource::brand_json("https://acme.example/.well-known/brand.json", "https://buyer.acme.example"))
///     .required_for(["create_media_buy"]);
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct RequestSigning {
    signers: Vec<(String, KeySource)>,
    tasks: Demands,
    methods: Demands,
    profiles: HashMap<Transport, Profile>,
    max_nonces_per_key: Option<u64>,
    allows_loopback: bool,
}

impl RequestSigning {
    /// Accepts nobody's signature yet, and demands none.
    pub fn new() -> Self {
        Self::default()
    }

    /// Takes a request signed by one of `keys` as coming from `principal`. If it has a token too,
    /// that must be the same principal's.
    pub fn signer(mut self, principal: impl Into<String>, keys: KeySource) -> Self {
        self.signers.push((principal.into(), keys));
        self
    }

    /// Refuses unsigned calls of these tasks, except, as AdCP prescribes, from a caller that has
    /// other credentials and isn't a [`signer`](Self::signer).
    pub fn required_for(mut self, tasks: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.tasks
            .required
            .extend(tasks.into_iter().map(Into::into));
        self
    }

    /// For these tasks, only logs a missing or failed signature of a caller that has other
    /// credentials: a step on the way to [`required_for`](Self::required_for).
    pub fn warn_for(mut self, tasks: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.tasks.warned.extend(tasks.into_iter().map(Into::into));
        self
    }

    /// Like [`required_for`](Self::required_for), for A2A's methods. Names match exactly, so
    /// `CancelTask` is that of A2A 1.0, on both bindings, and `tasks/cancel` that of A2A 0.3.
    pub fn required_for_methods(
        mut self,
        methods: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        self.methods
            .required
            .extend(methods.into_iter().map(Into::into));
        self
    }

    /// Like [`warn_for`](Self::warn_for), for A2A's methods.
    pub fn warn_for_methods(
        mut self,
        methods: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        self.methods
            .warned
            .extend(methods.into_iter().map(Into::into));
        self
    }

    /// Sets the profile of one endpoint, for buyers on AdCP 3.0 or 3.1. The others keep 3.2's,
    /// whichever release a request pins.
    ///
    /// An endpoint that offers 3.2 must apply its profile, so one with an older profile lists only
    /// the older releases in its capabilities.
    pub fn profile(mut self, endpoint: Transport, profile: SigningProfile) -> Self {
        let profile = match profile {
            SigningProfile::V3_2 => Profile::Request,
            SigningProfile::V3_1 => Profile::OlderRequest { covers_body: true },
            SigningProfile::V3_1OptionalDigest => Profile::OlderRequest { covers_body: false },
        };
        self.profiles.insert(endpoint, profile);
        self
    }

    /// Limits the signatures by one key that are remembered at once, each for up to seven minutes.
    /// The default is 1,000,000; past it, that key's requests are refused.
    pub fn max_nonces_per_key(mut self, limit: u64) -> Self {
        self.max_nonces_per_key = Some(limit);
        self
    }

    /// Lets keys be fetched from loopback, even over HTTP: for development. Sandbox mode does too.
    pub fn allow_loopback(mut self) -> Self {
        self.allows_loopback = true;
        self
    }

    pub(crate) fn start(
        self,
        store: Store,
        ledger: &Ledger,
        address: &Address,
        sandbox: bool,
    ) -> Result<Checker, StartError> {
        // If the `Host` header decided the URL, another seller could pass on a request signed for itself.
        let is_bound = address
            .bound
            .get()
            .is_some_and(|bound| !bound.ip().is_unspecified());
        if !address.is_vouched_for() && !is_bound {
            let message =
                "request signatures cover the agent's URL, so it must know it: set `public_url`";
            return Err(StartError::new(message));
        }
        self.tasks
            .check("AdCP task", |task| adcp_schemas::task(task).is_some())?;
        self.methods.check("method of A2A", is_method)?;
        let guard = guard(self.allows_loopback || sandbox);
        let mut verifier = Verifier::new(Profile::Request, guard, Arc::new(StoredNonces(store)));
        verifier.max_nonces_per_key = self
            .max_nonces_per_key
            .unwrap_or(verifier.max_nonces_per_key);
        let mut signers = BTreeSet::new();
        for (principal, keys) in self.signers {
            if principal.is_empty() {
                return Err(StartError::new("a signer needs a principal"));
            }
            let trusted = verifier.trust(principal.clone(), keys);
            trusted.map_err(|refusal| {
                StartError::new(format!("the URL of {principal:?}'s keys {refusal}"))
            })?;
            signers.insert(principal);
        }
        Ok(Checker {
            tenant: ledger.tenant.clone(),
            outbox: ledger.outbox.clone(),
            sandbox,
            verifier,
            signers,
            tasks: self.tasks,
            methods: self.methods,
            profiles: self.profiles,
        })
    }
}

/// Whether `name` is a method of A2A 1.0, or has the shape of one of A2A 0.3.
fn is_method(name: &str) -> bool {
    let is_word = |word: &str| {
        word.starts_with(|c: char| c.is_ascii_lowercase())
            && word.chars().all(|c| c.is_ascii_alphanumeric())
    };
    // MCP's `tools/call` carries tasks, which have a list of their own.
    let is_older = name.contains('/') && name.split('/').all(is_word) && name != "tools/call";
    is_older || adcp_a2a_wire::Method::from_name(name).is_some()
}
