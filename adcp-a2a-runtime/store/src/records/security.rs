//! Signature nonces, a webhook receiver's receipts, and the agent's signing keys.

use std::fmt;
use std::time::Duration;

use super::Store;
use crate::{ClaimId, DatabaseError, ToSql, after, now};

/// What a receiver should do with a webhook.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Receipt {
    /// Handle it: it is new, or its last handling never finished.
    Claimed,
    /// It is being handled.
    InProgress,
    /// It has been handled.
    Finished,
    /// Its key was seen with another body.
    Changed,
}

/// A private key of the agent.
#[derive(Clone, PartialEq)]
pub struct StoredKey {
    /// Counts up with each rotation.
    pub generation: i64,
    /// Its `kid`.
    pub key_id: String,
    /// The key, in the signer's encoding.
    pub secret: Vec<u8>,
    /// When it takes over from the generation before.
    pub signs_from: i64,
}

/// A key of fixed length for a sender's text, as PostgreSQL can't index long ones.
fn id(sender: &str, text: &str) -> Vec<u8> {
    ClaimId::new(sender, None, None, text).0.to_vec()
}

impl Store {
    /// How many unexpired nonces a signer has used.
    pub async fn count_nonces(&self, signer: &str) -> Result<u64, DatabaseError> {
        let sql = "SELECT COUNT(*) FROM adcp_nonces WHERE signer = $1 AND expires_at > $2";
        let parameters: [&dyn ToSql; _] = [&id(signer, ""), &now()];
        self.database.query_one(sql, &parameters).await?.get(0)
    }

    /// Records the use of a nonce. Returns `false` if it is in use already, on any replica.
    pub async fn record_nonce(
        &self,
        signer: &str,
        nonce: &str,
        expires_at: i64,
    ) -> Result<bool, DatabaseError> {
        let sql = "INSERT INTO adcp_nonces (id, signer, expires_at) VALUES ($1, $2, $3)
                   ON CONFLICT (id) DO UPDATE SET expires_at = $3
                   WHERE adcp_nonces.expires_at <= $4";
        let parameters: [&dyn ToSql; _] =
            [&id(signer, nonce), &id(signer, ""), &expires_at, &now()];
        Ok(self.database.execute(sql, &parameters).await? == 1)
    }

    /// Claims a webhook for `lease`, and remembers its key and the `hash` of its body for `keep`.
    pub async fn claim_receipt(
        &self,
        sender: &str,
        key: &str,
        hash: &[u8],
        lease: Duration,
        keep: Duration,
    ) -> Result<Receipt, DatabaseError> {
        let id = id(sender, key);
        let claim = "INSERT INTO adcp_receipts AS old (id, hash, finished, lease_until, expires_at)
                     VALUES ($1, $2, FALSE, $3, $4)
                     ON CONFLICT (id) DO UPDATE
                     SET hash = $2, finished = FALSE, lease_until = $3, expires_at = $4
                     WHERE old.expires_at <= $5
                        OR (old.hash = $2 AND NOT old.finished AND old.lease_until <= $5)";
        let parameters: [&dyn ToSql; _] = [&id, &hash, &after(lease), &after(keep), &now()];
        if self.database.execute(claim, &parameters).await? == 1 {
            return Ok(Receipt::Claimed);
        }
        let find = "SELECT hash = $2, finished FROM adcp_receipts WHERE id = $1";
        Ok(
            match self.database.query_optional(find, &[&id, &hash]).await? {
                Some(row) if !row.get::<bool>(0)? => Receipt::Changed,
                Some(row) if row.get(1)? => Receipt::Finished,
                _ => Receipt::InProgress,
            },
        )
    }

    /// Marks a claimed webhook as handled.
    pub async fn finish_receipt(&self, sender: &str, key: &str) -> Result<(), DatabaseError> {
        let sql = "UPDATE adcp_receipts SET finished = TRUE WHERE id = $1";
        self.database
            .execute(sql, &[&id(sender, key)])
            .await
            .map(drop)
    }

    /// Ends the lease on a webhook, so that its next delivery is handled.
    pub async fn release_receipt(&self, sender: &str, key: &str) -> Result<(), DatabaseError> {
        let sql = "UPDATE adcp_receipts SET lease_until = 0 WHERE id = $1";
        self.database
            .execute(sql, &[&id(sender, key)])
            .await
            .map(drop)
    }

    /// The agent's keys, oldest first.
    pub async fn signing_keys(&self) -> Result<Vec<StoredKey>, DatabaseError> {
        let sql = "SELECT generation, key_id, secret, signs_from FROM adcp_signing_keys
                   ORDER BY generation";
        let rows = self.database.query(sql, &[]).await?;
        let keys = rows.iter().map(|row| {
            Ok(StoredKey {
                generation: row.get(0)?,
                key_id: row.get(1)?,
                secret: row.get(2)?,
                signs_from: row.get(3)?,
            })
        });
        keys.collect()
    }

    /// Stores a key. Returns `false` if another replica has stored that generation first.
    pub async fn add_signing_key(&self, key: StoredKey) -> Result<bool, DatabaseError> {
        let sql = "INSERT INTO adcp_signing_keys (generation, key_id, secret, signs_from)
                   VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING";
        let parameters: [&dyn ToSql; _] =
            [&key.generation, &key.key_id, &key.secret, &key.signs_from];
        Ok(self.database.execute(sql, &parameters).await? == 1)
    }

    /// Removes a key. Returns whether there was one.
    pub async fn delete_signing_key(&self, key_id: &str) -> Result<bool, DatabaseError> {
        let sql = "DELETE FROM adcp_signing_keys WHERE key_id = $1";
        Ok(self.database.execute(sql, &[&key_id]).await? > 0)
    }
}

impl fmt::Debug for StoredKey {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("StoredKey")
            .field("generation", &self.generation)
            .field("key_id", &self.key_id)
            .finish_non_exhaustive()
    }
}
