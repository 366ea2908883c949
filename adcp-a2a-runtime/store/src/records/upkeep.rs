//! Purging, and the readiness probe.

use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use super::Store;
use crate::{DatabaseError, ToSql, milliseconds, now};

/// How long a key is still recognised as used, after its response has been dropped.
const EXPIRED_KEYS_KEPT: Duration = Duration::from_secs(7 * 24 * 3600);

const PROBE_LIMIT: Duration = Duration::from_secs(2);

/// More than a buy writes, so that a nearly full disk doesn't pass for a recovered one.
const PROBE_PADDING: usize = 256 * 1024;

/// The table, its key, and which of its rows are to go at the time `$1`.
const EXPIRED: [(&str, &str, &str); 6] = [
    ("adcp_claims", "id", "purge_at <= $1 AND state = 'expired'"),
    // Nobody retried these after their process ended.
    (
        "adcp_claims",
        "id",
        "lease_until <= $1 AND process IS NOT NULL",
    ),
    ("adcp_tasks", "task_id, principal", "purge_at <= $1"),
    ("adcp_a2a_tasks", "id", "expires_at <= $1"),
    ("adcp_nonces", "id", "expires_at <= $1"),
    ("adcp_receipts", "id", "expires_at <= $1"),
];

impl Store {
    /// Removes what has expired by `now`: at most `limit` rows of each kind, each kind in a commit
    /// of its own. Returns how many rows that was; call again until it is 0.
    pub async fn purge(&self, now: i64, limit: usize) -> Result<u64, DatabaseError> {
        let kept = milliseconds(EXPIRED_KEYS_KEPT);
        let drop_response = format!(
            "UPDATE adcp_claims SET state = 'expired', response = NULL, purge_at = purge_at + {kept}"
        );
        let replays = ("adcp_claims", "id", "purge_at <= $1 AND state <> 'expired'");
        let mut purged = self.purge_some(&drop_response, replays, now, limit).await?;
        for rows in EXPIRED {
            let delete = format!("DELETE FROM {}", rows.0);
            purged += self.purge_some(&delete, rows, now, limit).await?;
        }
        Ok(purged)
    }

    async fn purge_some(
        &self,
        action: &str,
        (table, key, condition): (&str, &str, &str),
        now: i64,
        limit: usize,
    ) -> Result<u64, DatabaseError> {
        let select = format!("SELECT {key} FROM {table} WHERE {condition} LIMIT $2");
        // With nothing to do, no lock is taken.
        if self.database.query(&select, &[&now, &1]).await?.is_empty() {
            return Ok(0);
        }
        let sql = format!(
            "WITH old AS MATERIALIZED ({select} {}) {action} WHERE ({key}) IN (SELECT {key} FROM old)",
            self.skip_locked()
        );
        self.database.execute(&sql, &[&now, &limit]).await
    }

    /// Tries a durable write, and says within two seconds how it went.
    ///
    /// Probes that arrive while one is under way share the next.
    pub async fn probe(&self) -> Result<(), DatabaseError> {
        let asked_at = Instant::now();
        let probe = async {
            let mut last = self.database.0.probe.lock().await;
            if let Some((began, result)) = &*last
                && *began > asked_at
            {
                return result.clone();
            }
            let began = Instant::now();
            let result = self.write_probe().await;
            *last = Some((began, result.clone()));
            result
        };
        let result = tokio::time::timeout(PROBE_LIMIT, probe).await;
        result.map_err(|_| {
            DatabaseError::unavailable(format_args!("a write took more than {PROBE_LIMIT:?}"))
        })?
    }

    async fn write_probe(&self) -> Result<(), DatabaseError> {
        let suspect = &self.database.0.suspect;
        if suspect.load(Ordering::Relaxed) {
            // Random, as PostgreSQL would compress anything else.
            let padding = std::iter::repeat_with(|| uuid::Uuid::new_v4().into_bytes());
            let padding: Vec<u8> = padding.flatten().take(PROBE_PADDING).collect();
            self.write_padding(&padding).await?;
            suspect.store(false, Ordering::Relaxed);
        }
        self.write_padding(&[]).await
    }

    async fn write_padding(&self, padding: &[u8]) -> Result<(), DatabaseError> {
        let transaction = self.database.transaction();
        if self.is_shared() {
            // A lock on one of these stops every buy, and wouldn't stop the write below.
            let lock = "LOCK adcp_claims, adcp_tasks, adcp_a2a_tasks IN ROW EXCLUSIVE MODE";
            transaction.execute(lock, &[]).await?;
        }
        let sql = "INSERT INTO adcp_probe (id, probed_at, padding) VALUES (1, $1, $2)
                   ON CONFLICT (id) DO UPDATE SET probed_at = $1, padding = $2";
        let parameters: [&dyn ToSql; _] = [&now(), &padding];
        transaction.execute(sql, &parameters).await?;
        transaction.commit().await
    }
}
