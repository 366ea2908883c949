//! Settling the claims whose outcome only the seller can find out.

use std::fmt;
use std::time::Duration;

use adcp_a2a_store::{Database, DatabaseError, Store, Transaction, Unresolved};
use adcp_types::{Payload, Task};
use chrono::{DateTime, Utc};
use serde_json::Value;

use super::completion_error::CompletionError;
use super::finish::restore_call;
use super::settings::{CLOCK_SKEW, LONGEST_REPLAY_TTL};
use super::untyped::final_response;
use crate::contract::seal;
use crate::model::Body;

/// An admin tool doesn't know the agent's `replay_ttl`, so a settled claim is kept for the longest
/// that is allowed.
const REPLAY_TIME: Duration = LONGEST_REPLAY_TTL.saturating_add(CLOCK_SKEW);

/// An idempotency key whose call ended with an unknown outcome: by a crash, a panic, a timeout, or
/// [`Context::outcome_unknown`](crate::Context::outcome_unknown).
///
/// Retries get `IDEMPOTENCY_IN_FLIGHT` until you find out what happened and settle the claim. A
/// `transactional` skill never leaves one.
pub struct UnresolvedClaim {
    store: Store,
    stored: Unresolved,
    request: Value,
    transaction: Transaction,
}

impl UnresolvedClaim {
    /// All of them, oldest first. The claim of a process that died is listed once its handler
    /// would have run out of time, as until then it can't be told from one that is running.
    pub async fn list(database: &Database) -> Result<Vec<Self>, DatabaseError> {
        let store = Store::from(database.clone());
        let claims = store.unresolved_claims().await?.into_iter();
        Ok(claims
            .map(|stored| Self::new(store.clone(), stored))
            .collect())
    }

    /// Finds a claim by the id that [`admin::unresolved_claims`](crate::admin::unresolved_claims)
    /// gave.
    pub async fn find(database: &Database, id: &str) -> Result<Option<Self>, DatabaseError> {
        let store = Store::from(database.clone());
        let stored = store.unresolved_claim(&id.parse()?).await?;
        Ok(stored.map(|stored| Self::new(store, stored)))
    }

    fn new(store: Store, stored: Unresolved) -> Self {
        Self {
            request: serde_json::from_str(&stored.claimant.request).unwrap_or_default(),
            transaction: store.database().transaction(),
            store,
            stored,
        }
    }

    /// The skill that was called, such as `create_media_buy`.
    pub fn skill(&self) -> &str {
        &self.stored.claimant.task_type
    }

    /// The principal of the caller.
    pub fn principal(&self) -> &str {
        &self.stored.claimant.principal
    }

    /// The account that scopes the key: its resolved id or, without a resolver, the request's own words.
    pub fn account(&self) -> Option<&str> {
        self.stored.claimant.account.as_deref()
    }

    /// The request's `idempotency_key`.
    pub fn idempotency_key(&self) -> &str {
        self.request["idempotency_key"].as_str().unwrap_or_default()
    }

    /// The request.
    pub fn request(&self) -> &Value {
        &self.request
    }

    /// When the call began.
    pub fn claimed_at(&self) -> DateTime<Utc> {
        DateTime::from_timestamp_millis(self.stored.claimed_at).unwrap_or_default()
    }

    /// For the rows that the handler would have written. [`complete`](Self::complete) and its
    /// kin commit it; [`release`](Self::release) rolls it back.
    pub fn transaction(&self) -> &Transaction {
        &self.transaction
    }

    /// Nothing happened: frees the key, so that the next retry runs the handler.
    pub async fn release(self) -> Result<(), CompletionError> {
        Store::roll_back(&self.transaction).await;
        let claim = self.stored.claim;
        let released = self.store.release_claim(&claim.id, claim.token).await?;
        released
            .then_some(())
            .ok_or(CompletionError::AlreadyFinished)
    }

    /// It happened: retries replay `response`, which is first checked against the task's schema.
    pub async fn complete<T: Task>(self, response: T::Response) -> Result<(), CompletionError> {
        if self.skill() != T::INFO.name {
            return Err(CompletionError::OtherTask(self.skill().to_owned()));
        }
        let response = self.seal(response.to_json())?;
        self.finish(Some(&response)).await
    }

    /// Like [`complete`](Self::complete), for a custom skill. Its schema is known to the agent
    /// alone, so `response` is replayed as you give it.
    pub async fn complete_custom(
        self,
        response: &impl serde::Serialize,
    ) -> Result<(), CompletionError> {
        if adcp_schemas::task(self.skill()).is_some() {
            return Err(CompletionError::OtherTask(self.skill().to_owned()));
        }
        let invalid = |cause: &dyn fmt::Display| CompletionError::Invalid(cause.to_string());
        let mut response = serde_json::to_value(response).map_err(|cause| invalid(&cause))?;
        let members = response
            .as_object_mut()
            .ok_or_else(|| invalid(&"a response is an object"))?;
        members.entry("status").or_insert("completed".into());
        self.finish(Some(response.to_string().as_bytes())).await
    }

    /// Like [`complete`](Self::complete) or [`complete_custom`](Self::complete_custom), whichever
    /// fits the skill, for a tool that doesn't know its type.
    pub async fn complete_json(self, response: Value) -> Result<(), CompletionError> {
        if adcp_schemas::task(self.skill()).is_none() {
            return self.complete_custom(&response).await;
        }
        let response = self.seal(final_response(response)?)?;
        self.finish(Some(&response)).await
    }

    /// It happened, but what it made has been deleted: retries get `COMMITTED_RESOURCE_PURGED`.
    pub async fn complete_as_purged(self) -> Result<(), CompletionError> {
        self.finish(None).await
    }

    fn seal(&self, response: Value) -> Result<bytes::Bytes, CompletionError> {
        let claimant = &self.stored.claimant;
        let call = restore_call(
            self.principal(),
            self.skill(),
            &claimant.release,
            &claimant.request,
        )?;
        let sealed = seal(&call, Body::Json(response));
        sealed
            .map(|outcome| outcome.json)
            .map_err(|error| CompletionError::invalid(&error))
    }

    async fn finish(self, replay: Option<&[u8]>) -> Result<(), CompletionError> {
        let (transaction, claim) = (self.transaction, &self.stored.claim);
        if !self
            .store
            .finish_claim(&transaction, claim, true, replay, REPLAY_TIME)
            .await?
        {
            return Err(CompletionError::AlreadyFinished);
        }
        Ok(transaction.commit().await?)
    }
}

impl fmt::Debug for UnresolvedClaim {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Only the start of the key is shown, since a reader of the log could use a whole one to
        // get the replay.
        let key = self.idempotency_key();
        f.debug_struct("UnresolvedClaim")
            .field("skill", &self.skill())
            .field("principal", &self.principal())
            .field("key_prefix", &&key[..key.floor_char_boundary(8)])
            .field("claimed_at", &self.claimed_at())
            .finish_non_exhaustive()
    }
}
