//! The agent's name, purging, and the readiness probe.

use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use super::Store;
use super::tables::{FAILED_WEBHOOKS, NAMED, Tables, union, with_tenants};
use crate::{DatabaseError, ToSql, milliseconds, now};

/// How long a key is still recognised as used, after its response has been dropped.
const EXPIRED_KEYS_KEPT: Duration = Duration::from_secs(7 * 24 * 3600);

const PROBE_LIMIT: Duration = Duration::from_secs(2);

/// More than a buy writes, so that a nearly full disk doesn't pass for a recovered one.
const PROBE_PADDING: usize = 256 * 1024;

/// Rows that are to go once the time in their `column` has come, if they meet `condition`.
#[derive(Clone, Copy)]
struct Expiring {
    table: &'static str,
    key: &'static str,
    column: &'static str,
    condition: &'static str,
}

impl Expiring {
    fn all_of(table: &'static str, column: &'static str) -> Self {
        Self {
            table,
            key: "id",
            column,
            condition: "TRUE",
        }
    }

    fn replays(tables: &Tables) -> Self {
        Self {
            condition: "state <> 'expired'",
            ..Self::all_of(tables.claims, "purge_at")
        }
    }

    fn deleted(tables: &Tables) -> [Self; 7] {
        [
            Self {
                condition: "state = 'expired'",
                ..Self::all_of(tables.claims, "purge_at")
            },
            // Nobody retried these after their process ended.
            Self {
                condition: "process IS NOT NULL",
                ..Self::all_of(tables.claims, "lease_until")
            },
            Self {
                key: "task_id, principal",
                ..Self::all_of(tables.tasks, "purge_at")
            },
            Self::all_of(tables.a2a_tasks, "expires_at"),
            Self::all_of(tables.nonces, "expires_at"),
            Self::all_of(tables.receipts, "expires_at"),
            Self::all_of(FAILED_WEBHOOKS, "expires_at"),
        ]
    }

    /// What follows `FROM`, for those of `tenant` that have expired at the time `$1`.
    fn rows(&self, tenant: &str) -> String {
        let (table, column, condition) = (self.table, self.column, self.condition);
        format!("{table} WHERE tenant = {tenant} AND {column} <= $1 AND {condition}")
    }
}

impl Store {
    /// Records the name of the tenant's agent. Returns the one that it replaces, if that differs.
    pub async fn record_agent(&self, name: &str) -> Result<Option<String>, DatabaseError> {
        let find = "SELECT name FROM adcp_agents WHERE tenant = $1";
        let found = self
            .database
            .query_optional(find, &[&self.tenant()])
            .await?;
        let found: Option<String> = found.map(|row| row.get(0)).transpose()?;
        if found.as_deref() == Some(name) {
            return Ok(None);
        }
        let record = "INSERT INTO adcp_agents (tenant, name) VALUES ($1, $2)
                      ON CONFLICT (tenant) DO UPDATE SET name = $2";
        self.database
            .change(record, &[&self.tenant(), &name])
            .await?;
        Ok(found)
    }

    /// The tenants that may have something to [`purge`](Self::purge) at `now`. The default tenant
    /// is always among them, as its tables have no index by tenant.
    pub async fn tenants_to_purge(&self, now: i64) -> Result<Vec<String>, DatabaseError> {
        let kinds = Expiring::deleted(&NAMED).into_iter();
        let selects = kinds.chain([Expiring::replays(&NAMED)]).map(|kind| {
            format!(
                "{} SELECT tenant FROM tenants WHERE EXISTS (SELECT 1 FROM {})",
                with_tenants(kind.table, &format!("{} IS NOT NULL", kind.column)),
                kind.rows("tenants.tenant")
            )
        });
        let sql = format!("{} UNION SELECT ''", union(selects));
        let rows = self.database.query(&sql, &[&now]).await?;
        rows.iter().map(|row| row.get(0)).collect()
    }

    /// Removes what has expired by `now`: at most `limit` rows of each kind, each kind in a commit
    /// of its own. Returns how many rows that was; call again until it is 0.
    pub async fn purge(&self, now: i64, limit: usize) -> Result<u64, DatabaseError> {
        let (replays, kept) = (
            Expiring::replays(self.tables()),
            milliseconds(EXPIRED_KEYS_KEPT),
        );
        let drop_response = format!(
            "UPDATE {} SET state = 'expired', response = NULL, purge_at = purge_at + {kept}",
            replays.table
        );
        let mut purged = self.purge_some(&drop_response, replays, now, limit).await?;
        for kind in Expiring::deleted(self.tables()) {
            let delete = format!("DELETE FROM {}", kind.table);
            purged += self.purge_some(&delete, kind, now, limit).await?;
        }
        Ok(purged)
    }

    async fn purge_some(
        &self,
        action: &str,
        kind: Expiring,
        now: i64,
        limit: usize,
    ) -> Result<u64, DatabaseError> {
        let (key, tenant) = (kind.key, self.tenant());
        let select = format!("SELECT {key} FROM {} LIMIT $3", kind.rows("$2"));
        // With nothing to do, no lock is taken.
        if self
            .database
            .query(&select, &[&now, &tenant, &1])
            .await?
            .is_empty()
        {
            return Ok(0);
        }
        let sql = format!(
            "WITH old AS MATERIALIZED ({select} {})
             {action} WHERE tenant = $2 AND ({key}) IN (SELECT {key} FROM old)",
            self.skip_locked()
        );
        self.database.execute(&sql, &[&now, &tenant, &limit]).await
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
            let Tables {
                claims,
                tasks,
                a2a_tasks,
                ..
            } = self.tables();
            let lock = format!("LOCK {claims}, {tasks}, {a2a_tasks} IN ROW EXCLUSIVE MODE");
            transaction.execute(&lock, &[]).await?;
        }
        let sql = "INSERT INTO adcp_probe (id, probed_at, padding) VALUES (1, $1, $2)
                   ON CONFLICT (id) DO UPDATE SET probed_at = $1, padding = $2";
        let parameters: [&dyn ToSql; _] = [&now(), &padding];
        transaction.execute(sql, &parameters).await?;
        transaction.commit().await
    }
}
