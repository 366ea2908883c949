//! What `sync_accounts` and `sync_agent_notification_configs` do with subscribers.

use std::fmt;

use adcp_a2a_runtime::events::Endpoints;
use adcp_a2a_runtime::types::tasks::sync_agent_notification_configs::{Action, Request, Response};
use adcp_a2a_runtime::types::{NotificationConfig, NotificationType, Payload};
use adcp_a2a_runtime::{AdcpError, Context, Recovery, Transaction};
use futures_util::future::try_join_all;
use serde::de::DeserializeOwned;

use super::proof::Prover;
use super::shelf::{Owner, differ};
use super::subscriber::{Subscriber, check_set, place};
use crate::json;

/// The subscriptions of a request's caller. Make one for each request.
#[derive(Debug)]
pub struct Subscriptions<'a> {
    transaction: &'a Transaction,
    caller: &'a str,
    prover: Prover,
    is_dry_run: bool,
}

/// A set of subscribers that has passed every check, and is yet to be stored.
#[must_use]
pub struct Proven {
    owner: Owner,
    set: Vec<Subscriber>,
}

impl<'a> Subscriptions<'a> {
    /// The subscriptions of this request's caller. Pass the request's `dry_run`: if it is true, no
    /// URL is challenged and nothing is stored.
    ///
    /// # Errors
    ///
    /// As [`Endpoints::of`]: the agent sends no webhooks, or the caller is anonymous.
    pub fn of<A>(cx: &'a Context<A>, dry_run: Option<bool>) -> Result<Self, AdcpError> {
        Ok(Self {
            transaction: cx.transaction(),
            caller: cx.caller().principal(),
            prover: Prover::new(Endpoints::of(cx)?),
            is_dry_run: dry_run == Some(true),
        })
    }

    /// Checks the subscribers of `accounts[entry]`, and challenges the active ones that are new or
    /// changed. `fired` has the types of event that you send.
    ///
    /// It waits for the buyer's servers, so call it for all entries before the first write or lock.
    ///
    /// # Errors
    ///
    /// Unless it is transient, the error belongs in the entry's result.
    pub async fn prove(
        &self,
        entry: usize,
        account_id: &str,
        configs: &[NotificationConfig],
        fired: &[NotificationType],
    ) -> Result<Proven, AdcpError> {
        if account_id.is_empty() {
            return Err(AdcpError::internal("an account's id must not be empty"));
        }
        let owner = Owner::new(self.caller, account_id);
        self.prove_set(owner, &format!("accounts[{entry}]."), configs, fired)
            .await
    }

    /// Replaces the account's subscribers, and tells whether that changes anything. Those that are
    /// now paused or gone lose the events that still waited for them.
    ///
    /// # Errors
    ///
    /// A failure of the database.
    pub async fn store(&self, proven: &Proven) -> Result<bool, AdcpError> {
        let Proven { owner, set } = proven;
        if self.is_dry_run {
            return Ok(differ(&owner.load(self.transaction).await?, set));
        }
        owner.replace(self.transaction, set).await
    }

    /// The subscribers of one of the caller's accounts, as `list_accounts` shows them.
    ///
    /// # Errors
    ///
    /// A failure of the database.
    pub async fn list(&self, account_id: &str) -> Result<Vec<NotificationConfig>, AdcpError> {
        let owner = Owner::new(self.caller, account_id);
        shown(&owner.load(self.transaction).await?)
    }

    /// The whole of a `sync_agent_notification_configs` handler.
    ///
    /// # Errors
    ///
    /// Those of [`of`](Self::of), and transient ones. A wrong subscriber gives `action: "failed"`.
    pub async fn sync_agent<A>(
        cx: &'a Context<A>,
        request: &Request,
    ) -> Result<Response, AdcpError> {
        let own = Self::of(cx, request.dry_run)?;
        let owner = Owner::new(own.caller, "");
        let (configs, fired) = (
            &request.notification_configs,
            [NotificationType::CapabilitiesChanged],
        );
        let (action, set, error) = match own.prove_set(owner.clone(), "", configs, &fired).await {
            Ok(proven) if !own.store(&proven).await? => (Action::Unchanged, proven.set, None),
            Ok(proven) if proven.set.is_empty() => (Action::Cleared, proven.set, None),
            Ok(proven) => (Action::Updated, proven.set, None),
            Err(error) if error.recovery() == Recovery::Transient => return Err(error),
            Err(error) => (
                Action::Failed,
                owner.load(own.transaction).await?,
                Some(error),
            ),
        };
        let mut response = Response::new(action);
        response.notification_configs = Some(shown(&set)?);
        response.errors = error.map(|error| vec![error.into()]);
        response.dry_run = request.dry_run;
        Ok(response)
    }

    /// `entry` is the path of the set's holder, which AdCP names in a failed proof's error alone.
    async fn prove_set(
        &self,
        owner: Owner,
        entry: &str,
        configs: &[impl Payload],
        fired: &[NotificationType],
    ) -> Result<Proven, AdcpError> {
        let all: Vec<_> = configs.iter().map(Payload::to_json).collect();
        check_set(&all, fired)?;
        let mut set = Vec::new();
        for (index, json) in all.into_iter().enumerate() {
            let endpoint = self.prover.check(&configs[index], &place(index)).await?;
            set.push(Subscriber::new(json, endpoint, self.prover.agent_url()));
        }

        let before = owner.load(self.transaction).await?;
        let mut challenges = Vec::new();
        for (index, new) in set.iter_mut().enumerate() {
            new.is_proven = before.iter().any(|it| it.is_proven && it.has_scope_of(new));
            if new.is_active() && !new.is_proven && !self.is_dry_run {
                let (id, field) = (&owner.account_id, format!("{entry}{}.url", place(index)));
                challenges.push(async move {
                    self.prover.challenge(id, new, &field).await?;
                    new.is_proven = true;
                    Ok::<_, AdcpError>(())
                });
            }
        }
        try_join_all(challenges).await?;
        Ok(Proven { owner, set })
    }
}

impl Proven {
    /// The set as a response shows it, without credentials.
    ///
    /// # Errors
    ///
    /// None for a set that came from a request.
    pub fn configs(&self) -> Result<Vec<NotificationConfig>, AdcpError> {
        shown(&self.set)
    }
}

fn shown<T: DeserializeOwned>(set: &[Subscriber]) -> Result<Vec<T>, AdcpError> {
    set.iter()
        .map(|it| json::typed(it.config.clone()))
        .collect()
}

impl fmt::Debug for Proven {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Proven").field(&self.owner).finish()
    }
}
