//! Idempotency claims, and the replays that they become.

use std::time::Duration;

use super::Store;
use crate::{
    ClaimId, DatabaseError, Fingerprint, Row, ToSql, Transaction, after, milliseconds, now,
};

/// What is known of a key.
#[derive(Debug)]
pub struct Claim {
    /// Of the request that used it.
    pub fingerprint: Fingerprint,
    /// How far that request got.
    pub state: ClaimState,
}

/// How far the request that holds a key got.
#[derive(Debug, PartialEq)]
pub enum ClaimState {
    /// Its handler is at work, or ended with an outcome that nobody knows.
    Running {
        /// Names its holder.
        token: i64,
        /// The handler is certainly over after this time.
        lease_until: i64,
        /// Where it runs, if all its effects lie in its transaction.
        process: Option<i64>,
    },
    /// It succeeded.
    Finished(Replay),
    /// It succeeded, too long ago for a replay.
    Expired,
}

/// What a retry is told.
#[derive(Debug, PartialEq)]
pub enum Replay {
    /// The first response.
    Response(Vec<u8>),
    /// That the write stands, but what it made was deleted before a response was stored.
    Purged,
}

/// A key about to be claimed.
#[derive(Clone, Copy, Debug)]
pub struct NewClaim {
    /// The key in its scope.
    pub id: ClaimId,
    /// Of the request.
    pub fingerprint: Fingerprint,
    /// Only the holder of this token can finish or release the claim.
    pub token: i64,
}

/// Who made a claim and what for, kept while its outcome may need reconciling.
#[derive(Clone, Debug, PartialEq)]
pub struct Claimant {
    /// The caller.
    pub principal: String,
    /// Their account.
    pub account: Option<String>,
    /// The task called.
    pub task_type: String,
    /// The AdCP release negotiated.
    pub release: String,
    /// The request, as JSON.
    pub request: String,
}

/// A claim whose handler ended with an unknown outcome.
#[derive(Debug)]
pub struct Unresolved {
    /// With this the claim can be finished or released.
    pub claim: NewClaim,
    /// Who made it.
    pub claimant: Claimant,
    /// When.
    pub claimed_at: i64,
}

/// Which claims need reconciling at the time `$1`.
pub(super) const UNRESOLVED: &str = "lease_until <= $1 AND process IS NULL";

pub(super) fn hash(row: &Row, column: usize) -> Result<[u8; 32], DatabaseError> {
    let bytes: Vec<u8> = row.get(column)?;
    bytes
        .try_into()
        .map_err(|_| DatabaseError::other("a stored claim has a damaged hash"))
}

impl Store {
    /// Looks up a key.
    pub async fn claim(&self, id: &ClaimId) -> Result<Option<Claim>, DatabaseError> {
        let sql = format!(
            "SELECT fingerprint, state, token, lease_until, process, expires_at, response
             FROM {} WHERE id = $1 AND tenant = $2",
            self.tables().claims
        );
        let parameters: [&dyn ToSql; _] = [&&id.0[..], &self.tenant()];
        let Some(row) = self.database.look_up(&sql, &parameters).await? else {
            return Ok(None);
        };
        let expired = row.get::<Option<i64>>(5)?.is_some_and(|end| end <= now());
        let state = match row.get::<String>(1)?.as_str() {
            "running" => ClaimState::Running {
                token: row.get(2)?,
                lease_until: row.get(3)?,
                process: row.get(4)?,
            },
            "completed" if !expired => ClaimState::Finished(Replay::Response(row.get(6)?)),
            "purged" if !expired => ClaimState::Finished(Replay::Purged),
            _ => ClaimState::Expired,
        };
        let fingerprint = Fingerprint(hash(&row, 0)?);
        Ok(Some(Claim { fingerprint, state }))
    }

    /// The stored size of a claim's request or response, which this doesn't read.
    pub async fn claim_bytes(&self, id: &ClaimId) -> Result<Option<usize>, DatabaseError> {
        let sql = format!(
            "SELECT COALESCE(octet_length(request), octet_length(response), 0)
             FROM {} WHERE id = $1 AND tenant = $2",
            self.tables().claims
        );
        let parameters: [&dyn ToSql; _] = [&&id.0[..], &self.tenant()];
        let row = self.database.look_up(&sql, &parameters).await?;
        row.map(|row| row.get(0)).transpose()
    }

    /// Claims a key, durably. Returns `false` if it is taken.
    ///
    /// With a `claimant` the claim stays until it is finished or released. Without one it is that of
    /// a handler whose effects all lie in its transaction, and it lapses with this process.
    pub async fn insert_claim(
        &self,
        claim: &NewClaim,
        lease: Duration,
        claimant: Option<&Claimant>,
    ) -> Result<bool, DatabaseError> {
        let process = match claimant {
            Some(_) => None,
            None => Some(self.database.process().await?),
        };
        let sql = format!(
            "INSERT INTO {} (id, fingerprint, state, token, lease_until, process, recorded_at,
                 principal, account, task_type, adcp_release, request, tenant)
             VALUES ($1, $2, 'running', $3, $4, $5, $6, $7, $8, $9, $10, $11, $12)
             ON CONFLICT DO NOTHING",
            self.tables().claims
        );
        let parameters: [&dyn ToSql; _] = [
            &&claim.id.0[..],
            &&claim.fingerprint.0[..],
            &claim.token,
            &after(lease),
            &process,
            &now(),
            &claimant.map(|claimant| &claimant.principal),
            &claimant.map(|claimant| &claimant.account),
            &claimant.map(|claimant| &claimant.task_type),
            &claimant.map(|claimant| &claimant.release),
            &claimant.map(|claimant| &claimant.request),
            &self.tenant(),
        ];
        Ok(self.database.change(&sql, &parameters).await?.changed == 1)
    }

    /// Whether the process that a running claim names is another one, and still there.
    pub async fn is_live_peer(&self, process: i64) -> Result<bool, DatabaseError> {
        Ok(process != self.database.process().await? && self.database.is_alive(process).await?)
    }

    /// Stores what retries are told for the next `keep`, when `transaction` commits.
    ///
    /// `inserted` says whether [`insert_claim`](Self::insert_claim) came before. Returns `false` if
    /// the key is now somebody else's, in which case the transaction must not be committed.
    pub async fn finish_claim(
        &self,
        transaction: &Transaction,
        claim: &NewClaim,
        inserted: bool,
        replay: Option<&[u8]>,
        keep: Duration,
    ) -> Result<bool, DatabaseError> {
        let state = replay.map_or("purged", |_| "completed");
        let (id, now) = (&claim.id.0[..], now());
        let expires_at = now.saturating_add(milliseconds(keep));
        let fingerprint = &claim.fingerprint.0[..];
        let claims = self.tables().claims;
        let (sql, holder): (_, &dyn ToSql) = if inserted {
            let update = format!(
                "UPDATE {claims}
                 SET state = $2, response = $3, recorded_at = $4, expires_at = $5, purge_at = $5,
                     token = NULL, lease_until = NULL, process = NULL, principal = NULL,
                     account = NULL, task_type = NULL, adcp_release = NULL, request = NULL
                 WHERE id = $1 AND token = $6 AND tenant = $7"
            );
            (update, &claim.token)
        } else {
            let insert = format!(
                "INSERT INTO {claims}
                     (id, state, response, recorded_at, expires_at, purge_at, fingerprint, tenant)
                 VALUES ($1, $2, $3, $4, $5, $5, $6, $7) ON CONFLICT DO NOTHING"
            );
            (insert, &fingerprint)
        };
        let parameters = [
            &id,
            &state as &dyn ToSql,
            &replay,
            &now,
            &expires_at,
            holder,
            &self.tenant(),
        ];
        Ok(transaction.change(&sql, &parameters).await? == 1)
    }

    /// Frees a key, if `token` still holds it.
    pub async fn release_claim(&self, id: &ClaimId, token: i64) -> Result<bool, DatabaseError> {
        let sql = format!(
            "DELETE FROM {} WHERE id = $1 AND token = $2 AND tenant = $3",
            self.tables().claims
        );
        let parameters: [&dyn ToSql; _] = [&&id.0[..], &token, &self.tenant()];
        Ok(self.database.change(&sql, &parameters).await?.changed == 1)
    }

    /// Ends a claim's lease early, so that it is listed as unresolved at once.
    pub async fn end_claim_lease(&self, id: &ClaimId, token: i64) -> Result<(), DatabaseError> {
        self.renew_claim_lease(id, token, Duration::ZERO).await
    }

    /// Keeps a claim from being listed as unresolved for `lease` from now.
    pub async fn renew_claim_lease(
        &self,
        id: &ClaimId,
        token: i64,
        lease: Duration,
    ) -> Result<(), DatabaseError> {
        let sql = format!(
            "UPDATE {} SET lease_until = $4 WHERE id = $1 AND token = $2 AND tenant = $3",
            self.tables().claims
        );
        let parameters: [&dyn ToSql; _] = [&&id.0[..], &token, &self.tenant(), &after(lease)];
        self.database.change(&sql, &parameters).await.map(drop)
    }

    /// How many claims need reconciling.
    pub async fn count_unresolved_claims(&self) -> Result<u64, DatabaseError> {
        let claims = self.tables().claims;
        let sql = format!("SELECT COUNT(*) FROM {claims} WHERE {UNRESOLVED} AND tenant = $2");
        let parameters: [&dyn ToSql; _] = [&now(), &self.tenant()];
        self.database.query_one(&sql, &parameters).await?.get(0)
    }

    /// The claims that need reconciling, oldest first.
    pub async fn unresolved_claims(&self) -> Result<Vec<Unresolved>, DatabaseError> {
        self.unresolved("ORDER BY lease_until", &[]).await
    }

    /// The claim of an id, if it needs reconciling.
    pub async fn unresolved_claim(
        &self,
        id: &ClaimId,
    ) -> Result<Option<Unresolved>, DatabaseError> {
        Ok(self.unresolved("AND id = $3", &[&&id.0[..]]).await?.pop())
    }

    async fn unresolved(
        &self,
        ending: &str,
        more: &[&dyn ToSql],
    ) -> Result<Vec<Unresolved>, DatabaseError> {
        let sql = format!(
            "SELECT id, fingerprint, token, recorded_at,
                 principal, account, task_type, adcp_release, request
             FROM {} WHERE {UNRESOLVED} AND tenant = $2 {ending}",
            self.tables().claims
        );
        let (now, tenant) = (now(), self.tenant());
        let parameters = [&[&now as &dyn ToSql, &tenant], more].concat();
        let rows = self.database.query(&sql, &parameters).await?;
        let claims = rows.iter().map(|row| {
            Ok(Unresolved {
                claim: NewClaim {
                    id: ClaimId(hash(row, 0)?),
                    fingerprint: Fingerprint(hash(row, 1)?),
                    token: row.get(2)?,
                },
                claimed_at: row.get(3)?,
                claimant: Claimant {
                    principal: row.get(4)?,
                    account: row.get(5)?,
                    task_type: row.get(6)?,
                    release: row.get(7)?,
                    request: row.get(8)?,
                },
            })
        });
        claims.collect()
    }
}
