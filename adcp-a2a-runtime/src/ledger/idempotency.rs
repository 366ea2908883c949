//! A call with an idempotency key runs once, and its retries get its answer.
//!
//! A claim on the key is committed before the handler runs, and becomes the replay record in the
//! handler's own transaction. A transactional skill on SQLite needs no first commit: its claim is
//! held in memory, and if a second process on the same file runs it too, only one can commit.

use std::sync::Arc;

use adcp_a2a_store::{
    Claim, ClaimId, ClaimState, Claimant, Fingerprint, NewClaim, Replay, Store, fencing_token, now,
};
use adcp_types::{AdcpError, ErrorCode, Idempotency};

use super::answer::{Answer, Returned};
use super::effects::Effects;
use super::lease::{self, Lease};
use super::record::{Conclusion, Record, ReplayRecord, conclude_unkeyed};
use super::state::Ledger;
use crate::contract::{SkillCall, replay, seal};
use crate::model::Outcome;

/// One call's hold on its key.
struct Keyed<'a> {
    ledger: &'a Ledger,
    effects: &'a Effects,
    store: &'a Store,
    call: &'a SkillCall,
    claim: NewClaim,
    /// Whether the claim is written before the handler runs.
    is_stored: bool,
}

/// Answers a call: from an earlier one with its key, or by running `handler` and committing what
/// it did together with its answer.
pub(crate) async fn run_once(
    ledger: &Ledger,
    call: &SkillCall,
    effects: &Effects,
    handler: impl Future<Output = Returned>,
) -> Result<Outcome, AdcpError> {
    let handler = async {
        let _open = effects.open();
        handler.await
    };
    if let (Some(key), Some(store)) = (call.idempotency_key(), effects.store.get()) {
        return Box::pin(run_keyed(ledger, store, call, effects, key, handler)).await;
    }
    match handler.await {
        Ok(Answer::Done(body)) if !effects.has_transaction() => {
            seal(call, body).inspect_err(|error| ledger.count_invalid_response(call, error))
        }
        returned => Box::pin(conclude_unkeyed(ledger, call, effects, returned)).await,
    }
}

async fn run_keyed(
    ledger: &Ledger,
    store: &Store,
    call: &SkillCall,
    effects: &Effects,
    key: &str,
    handler: impl Future<Output = Returned>,
) -> Result<Outcome, AdcpError> {
    let session = call
        .skill
        .rules
        .key_scope
        .and_then(|member| call.input[member].as_str());
    let whole = call
        .set_aside
        .as_ref()
        .map(|it| it.whole_request(&call.input));
    let claim = NewClaim {
        id: ClaimId::new(call.principal(), call.account_scope(), session, key),
        fingerprint: Fingerprint::of(call.skill.id, whole.as_ref().unwrap_or(&call.input))?,
        token: fencing_token(),
    };
    let is_stored = !call.skill.transactional || store.is_shared();
    let keyed = Keyed {
        ledger,
        effects,
        store,
        call,
        claim,
        is_stored,
    };

    // Take the turn before looking the key up. In the other order, another call could commit and
    // give up its turn between the two steps, and the handler would run twice.
    let turn = ledger.held_keys.enter(&claim);
    match (store.claim(&claim.id).await?, &turn) {
        (Some(found), Ok(_)) if keyed.frees_if_abandoned(&found).await? => {}
        (Some(found), _) => return keyed.answer_retry(found),
        (None, Err(other)) if *other != claim.fingerprint => return Err(conflict()),
        (None, Err(_)) => return Err(in_flight()),
        (None, Ok(_)) => {}
    }
    keyed.count_new_key()?;
    let lease =
        (!call.skill.transactional).then(|| Lease::keep(ledger, store, claim, &effects.thread));
    if is_stored && !keyed.insert().await? {
        return keyed.answer_loser().await;
    }
    keyed.conclude(handler.await, lease).await
}

impl Keyed<'_> {
    /// A transactional handler that died committed nothing, so its claim may go.
    async fn frees_if_abandoned(&self, found: &Claim) -> Result<bool, AdcpError> {
        let ClaimState::Running {
            token,
            lease_until,
            process: Some(process),
        } = found.state
        else {
            return Ok(false);
        };
        if lease_until > now() && self.store.is_live_peer(process).await? {
            return Ok(false);
        }
        self.store.release_claim(&self.claim.id, token).await?;
        Ok(true)
    }

    fn answer_retry(&self, found: Claim) -> Result<Outcome, AdcpError> {
        match found.state {
            ClaimState::Expired => Err(AdcpError::new(
                ErrorCode::IdempotencyExpired,
                "this idempotency key was used too long ago for its answer to be replayed",
            )
            .with_suggestion(
                "find out whether the first request took effect before you send a new one",
            )),
            _ if found.fingerprint != self.claim.fingerprint => Err(conflict()),
            ClaimState::Running {
                lease_until,
                process: None,
                ..
            } if lease_until <= now() => {
                let message = "the outcome of the first request with this idempotency key is not \
                               known yet; retry with the same key";
                Err(AdcpError::new(ErrorCode::IdempotencyInFlight, message).with_retry_after(30))
            }
            ClaimState::Running { .. } => Err(in_flight()),
            ClaimState::Finished(Replay::Response(stored)) => replay(self.call, &stored),
            ClaimState::Finished(Replay::Purged) => Err(AdcpError::new(
                ErrorCode::CommittedResourcePurged,
                "the request was carried out, but what it made has been deleted since",
            )),
        }
    }

    /// Another process took the key between our lookup and our write.
    async fn answer_loser(&self) -> Result<Outcome, AdcpError> {
        let found = self.store.claim(&self.claim.id).await?;
        found.map_or_else(|| Err(in_flight()), |found| self.answer_retry(found))
    }

    fn count_new_key(&self) -> Result<(), AdcpError> {
        let Some(ceiling) = &self.ledger.settings.key_ceiling else {
            return Ok(());
        };
        let scope = ClaimId::new(self.call.principal(), self.call.account_scope(), None, "");
        let is_read = self.call.skill.idempotency == Idempotency::Optional;
        self.ledger.new_keys.admit(ceiling, scope, is_read)
    }

    async fn insert(&self) -> Result<bool, AdcpError> {
        let call = self.call;
        let claimant = (!call.skill.transactional).then(|| Claimant {
            principal: call.principal().to_owned(),
            account: call.account_scope().map(str::to_owned),
            task_type: call.skill.id.to_owned(),
            release: call.release.as_str().to_owned(),
            request: call.input_text(),
        });
        let lease = self.ledger.claim_lease;
        let inserted = self
            .store
            .insert_claim(&self.claim, lease, claimant.as_ref())
            .await;
        // The connection may have broken after PostgreSQL committed the claim, which would then
        // block retries.
        if inserted.is_err() && self.store.is_shared() {
            self.release_later();
        }
        Ok(inserted?)
    }

    async fn conclude(
        &self,
        returned: Returned,
        lease: Option<Lease>,
    ) -> Result<Outcome, AdcpError> {
        match Conclusion::of(self.ledger, self.call, self.effects, returned) {
            Conclusion::Success(outcome, record) => self.commit(outcome, record).await,
            Conclusion::NothingDone(answer) => {
                self.release().await;
                answer
            }
            Conclusion::Unknown(error) => {
                self.leave_unresolved(lease).await;
                Err(error)
            }
        }
    }

    async fn commit(&self, outcome: Outcome, mut record: Record) -> Result<Outcome, AdcpError> {
        record.replay = Some(ReplayRecord {
            claim: self.claim,
            is_stored: self.is_stored,
            response: outcome.json.clone(),
            keep: self.ledger.replay_time(),
        });
        let transaction = self.effects.transaction();
        let handler_wrote = !transaction.is_idle().await;
        let error = match record.commit(self.store, transaction).await {
            Ok(true) => return Ok(outcome),
            Ok(false) => return self.answer_loser().await,
            Err(error) => error,
        };
        if self.call.skill.transactional {
            self.release_later();
        } else if handler_wrote {
            self.leave_unresolved(None).await;
        } else {
            // The effects stand and the answer is known, so it only has to be stored some time.
            let record = Arc::new(record);
            self.ledger.repairs.start(self.store, move |store| {
                let record = Arc::clone(&record);
                async move {
                    record
                        .commit(&store, &store.database().transaction())
                        .await
                        .map(drop)
                }
            });
        }
        Err(error.into())
    }

    async fn release(&self) {
        self.effects.roll_back().await;
        let NewClaim { id, token, .. } = self.claim;
        if self.is_stored && self.store.release_claim(&id, token).await.is_err() {
            self.release_later();
        }
    }

    fn release_later(&self) {
        let NewClaim { id, token, .. } = self.claim;
        if self.is_stored {
            self.ledger
                .repairs
                .start(self.store, move |store| async move {
                    store.release_claim(&id, token).await.map(drop)
                });
        }
    }

    async fn leave_unresolved(&self, lease: Option<Lease>) {
        if self.call.skill.transactional {
            return self.release().await;
        }
        self.effects.roll_back().await;
        tracing::error!(
            "the outcome is unknown: its idempotency key is held until it is reconciled"
        );
        match lease {
            Some(lease) if !self.effects.thread.is_empty() => lease.end_with_the_thread(),
            _ => lease::end(self.store, &self.claim).await,
        }
    }
}

/// AdCP allows this error no member beyond its code, message and recovery.
fn conflict() -> AdcpError {
    let message = "this idempotency key was used for another request; send that one again \
                   unchanged, or use a new key";
    AdcpError::new(ErrorCode::IdempotencyConflict, message)
}

fn in_flight() -> AdcpError {
    let message = "a request with this idempotency key is running; retry with the same key";
    AdcpError::new(ErrorCode::IdempotencyInFlight, message).with_retry_after(1)
}
