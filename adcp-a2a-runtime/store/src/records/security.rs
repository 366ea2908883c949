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
        let sql = format!(
            "SELECT COUNT(*) FROM {} WHERE tenant = $1 AND signer = $2 AND expires_at > $3",
            self.tables().nonces
        );
        let parameters: [&dyn ToSql; _] = [&self.tenant(), &id(signer, ""), &now()];
        self.database.query_one(&sql, &parameters).await?.get(0)
    }

    /// Records the use of a nonce. Returns `false` if it is in use already, on any replica.
    pub async fn record_nonce(
        &self,
        signer: &str,
        nonce: &str,
        expires_at: i64,
    ) -> Result<bool, DatabaseError> {
        let (nonces, key) = (self.tables().nonces, self.tables().hash_key);
        let sql = format!(
            "INSERT INTO {nonces} AS old (tenant, id, signer, expires_at) VALUES ($1, $2, $3, $4)
             ON CONFLICT ({key}) DO UPDATE SET expires_at = $4 WHERE old.expires_at <= $5"
        );
        let parameters: [&dyn ToSql; _] = [
            &self.tenant(),
            &id(signer, nonce),
            &id(signer, ""),
            &expires_at,
            &now(),
        ];
        Ok(self.database.change(&sql, &parameters).await?.changed == 1)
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
        let (tenant, id) = (self.tenant(), id(sender, key));
        let (receipts, key) = (self.tables().receipts, self.tables().hash_key);
        let claim = format!(
            "INSERT INTO {receipts} AS old (tenant, id, hash, finished, lease_until, expires_at)
             VALUES ($1, $2, $3, FALSE, $4, $5)
             ON CONFLICT ({key}) DO UPDATE
             SET hash = $3, finished = FALSE, lease_until = $4, expires_at = $5
             WHERE old.expires_at <= $6
                OR (old.hash = $3 AND NOT old.finished AND old.lease_until <= $6)"
        );
        let parameters: [&dyn ToSql; _] =
            [&tenant, &id, &hash, &after(lease), &after(keep), &now()];
        if self.database.change(&claim, &parameters).await?.changed == 1 {
            return Ok(Receipt::Claimed);
        }
        let find =
            format!("SELECT hash = $3, finished FROM {receipts} WHERE tenant = $1 AND id = $2");
        let found = self.database.query_optional(&find, &parameters[..3]);
        Ok(match found.await? {
            Some(row) if !row.get::<bool>(0)? => Receipt::Changed,
            Some(row) if row.get(1)? => Receipt::Finished,
            _ => Receipt::InProgress,
        })
    }

    /// Marks a claimed webhook as handled.
    pub async fn finish_receipt(&self, sender: &str, key: &str) -> Result<(), DatabaseError> {
        self.update_receipt(sender, key, "finished = TRUE").await
    }

    /// Ends the lease on a webhook, so that its next delivery is handled.
    pub async fn release_receipt(&self, sender: &str, key: &str) -> Result<(), DatabaseError> {
        self.update_receipt(sender, key, "lease_until = 0").await
    }

    async fn update_receipt(
        &self,
        sender: &str,
        key: &str,
        change: &str,
    ) -> Result<(), DatabaseError> {
        let receipts = self.tables().receipts;
        let sql = format!("UPDATE {receipts} SET {change} WHERE tenant = $1 AND id = $2");
        let parameters: [&dyn ToSql; _] = [&self.tenant(), &id(sender, key)];
        self.database.change(&sql, &parameters).await.map(drop)
    }

    /// The agent's keys, oldest first.
    pub async fn signing_keys(&self) -> Result<Vec<StoredKey>, DatabaseError> {
        let sql = format!(
            "SELECT generation, key_id, secret, signs_from FROM {}
             WHERE tenant = $1 ORDER BY generation",
            self.tables().signing_keys
        );
        let rows = self.database.query(&sql, &[&self.tenant()]).await?;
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
        let sql = format!(
            "INSERT INTO {} (tenant, generation, key_id, secret, signs_from)
             VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING",
            self.tables().signing_keys
        );
        let parameters: [&dyn ToSql; _] = [
            &self.tenant(),
            &key.generation,
            &key.key_id,
            &key.secret,
            &key.signs_from,
        ];
        Ok(self.database.change(&sql, &parameters).await?.changed == 1)
    }

    /// Removes a key. Returns whether there was one.
    pub async fn delete_signing_key(&self, key_id: &str) -> Result<bool, DatabaseError> {
        let keys = self.tables().signing_keys;
        let sql = format!("DELETE FROM {keys} WHERE tenant = $1 AND key_id = $2");
        let parameters: [&dyn ToSql; _] = [&self.tenant(), &key_id];
        Ok(self.database.change(&sql, &parameters).await?.changed > 0)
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
