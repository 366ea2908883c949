//! The seller's own tables. Every statement is bound to one caller of one tenant, so no skill can
//! reach anybody else's records.

mod conditions;
mod lists;
mod members;

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use adcp_a2a_kit::paging::weight;
use adcp_a2a_kit::proposals::Desk;
use adcp_a2a_kit::refusals::invalid;
use adcp_a2a_kit::reports::Reports;
use adcp_a2a_runtime::prelude::*;
use adcp_a2a_runtime::{Row, SqlValue, ToSql, Transaction};
pub(crate) use conditions::{Conditions, text};
pub(crate) use lists::Position;
use serde::Serialize;
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};

use crate::Seller;

/// Only ever add to these.
pub(crate) const MIGRATIONS: &[&str] = &[
    include_str!("1-records.sql"),
    include_str!("2-columns-and-members.sql"),
    include_str!("3-feedback.sql"),
];

/// PostgreSQL can't index much longer keys.
const LONGEST_ID: usize = 512;
const ROWS_A_STATEMENT: usize = 250;
/// How much of what is stored one request may go through while others wait for its locks.
const MOST_HANDLED_BYTES: usize = 8 << 20;

/// What is kept as one row of JSON.
pub(crate) trait Record: Serialize + DeserializeOwned + Send + Sync {
    const TABLE: &str;
    /// The columns by which a list is filtered without reading the JSON.
    const COLUMNS: &[&str] = &[];

    fn id(&self) -> &str;
    fn account_id(&self) -> &str;

    /// A value for each of [`Self::COLUMNS`].
    fn columns(&self) -> Vec<SqlValue> {
        Vec::new()
    }
}

/// One caller's records, in one account or in all.
#[derive(Clone)]
pub(crate) struct Books<'a> {
    database: &'a Database,
    transaction: &'a Transaction,
    caller: &'a str,
    /// The value of the column `principal`, which names the tenant too.
    owner: String,
    account_id: Option<String>,
    /// Whether an id that the account lacks is looked for in the caller's other accounts.
    looks_further: bool,
    /// The weight of what has been read or deleted so far, shared with the books made from these.
    handled: Arc<AtomicUsize>,
}

impl<'a> Books<'a> {
    /// The records that a call may name, in the transaction that will store its answer.
    ///
    /// In a sandbox, an id reaches into all of the caller's accounts: AdCP's compliance runner
    /// makes a record under one account and names it under another.
    pub(crate) fn of(cx: &'a Context<Seller>) -> Self {
        Self {
            account_id: cx.account().map(|account| account.id().to_owned()),
            looks_further: cx.sandbox.is_some(),
            ..Self::new(cx, cx.transaction())
        }
    }

    /// All of the caller's records.
    pub(crate) fn new(cx: &'a Context<Seller>, transaction: &'a Transaction) -> Self {
        Self::of_caller(cx.database(), transaction, cx.caller().principal())
    }

    pub(crate) fn of_caller(
        database: &'a Database,
        transaction: &'a Transaction,
        caller: &'a str,
    ) -> Self {
        Self {
            database,
            transaction,
            caller,
            owner: owner(transaction.tenant(), caller),
            account_id: None,
            looks_further: false,
            handled: Arc::default(),
        }
    }

    /// The records that a call under this account may name.
    pub(crate) fn seen_from(&self, account_id: &str) -> Self {
        Self {
            account_id: Some(account_id.to_owned()),
            ..self.clone()
        }
    }

    /// This account's records and no others, even in a sandbox.
    pub(crate) fn within(&self, account_id: &str) -> Self {
        Self {
            looks_further: false,
            ..self.seen_from(account_id)
        }
    }

    pub(crate) fn reports(&self) -> Reports<'a> {
        Reports::new(self.transaction, self.caller)
    }

    pub(crate) fn owner(&self) -> &str {
        &self.owner
    }

    /// Keeps other calls from changing what goes by this name, until the transaction ends.
    pub(crate) async fn lock(&self, name: &str) -> Result<(), AdcpError> {
        let name = format!("{}/{name}", self.owner);
        Ok(self.transaction.lock(&name).await?)
    }

    pub(crate) fn handled_bytes(&self) -> usize {
        self.handled.load(Ordering::Relaxed)
    }

    /// A short entry can name a large record, so a loop over a request's entries asks this.
    pub(crate) fn check_workload(&self, field: &str) -> Result<(), AdcpError> {
        if self.handled_bytes() <= MOST_HANDLED_BYTES {
            return Ok(());
        }
        let most = MOST_HANDLED_BYTES >> 20;
        let message = format!("one request may go through {most} MiB of stored records");
        Err(invalid(field, message).with_suggestion("split it into smaller requests"))
    }

    fn decode<R: Record>(&self, body: &str) -> Result<R, AdcpError> {
        self.handled.fetch_add(weight(body), Ordering::Relaxed);
        serde_json::from_str(body).map_err(AdcpError::internal)
    }

    pub(crate) async fn get<R: Record>(&self, id: &str) -> Result<Option<R>, AdcpError> {
        let row = self.look_up::<R>("body", [id]).await?.remove(id);
        row.map(|row| self.decode(&row.get::<String>(0)?))
            .transpose()
    }

    /// One column of each of these records that exists.
    pub(crate) async fn look_up<R: Record>(
        &self,
        column: &str,
        ids: impl IntoIterator<Item = &str>,
    ) -> Result<HashMap<String, Row>, AdcpError> {
        let mut ids: Vec<_> = ids.into_iter().filter(|id| is_storable(id)).collect();
        ids.sort_unstable();
        ids.dedup();
        let mut found = HashMap::new();
        for ids in ids.chunks(ROWS_A_STATEMENT) {
            let mut wanted = self.callers().and_in("id", ids);
            if let (Some(own), false) = (&self.account_id, self.looks_further) {
                wanted = wanted.and("account_id = ?", [text(own)]);
            }
            let sql = format!(
                "SELECT {column}, id, account_id FROM {} WHERE {wanted} ORDER BY id, account_id",
                R::TABLE
            );
            for row in self.query(&sql, &wanted).await? {
                let (id, account_id): (String, String) = (row.get(1)?, row.get(2)?);
                if Some(account_id) == self.account_id || !found.contains_key(&id) {
                    found.insert(id, row);
                }
            }
        }
        Ok(found)
    }

    /// Stores a record, in place of any with its id.
    pub(crate) async fn put<R: Record>(&self, record: &R) -> Result<(), AdcpError> {
        let changes = stored_columns::<R>().map(|name| format!("{name} = excluded.{name}"));
        let update = format!("UPDATE SET {}", changes.collect::<Vec<_>>().join(", "));
        self.insert(std::slice::from_ref(record), &update).await
    }

    /// Stores those records whose ids are new.
    pub(crate) async fn add<R: Record>(&self, records: &[R]) -> Result<(), AdcpError> {
        for records in records.chunks(ROWS_A_STATEMENT) {
            self.insert(records, "NOTHING").await?;
        }
        Ok(())
    }

    async fn insert<R: Record>(&self, records: &[R], on_conflict: &str) -> Result<(), AdcpError> {
        let mut values = Vec::new();
        for record in records {
            if !is_storable(record.id()) {
                let message =
                    format!("an id has 1 to {LONGEST_ID} bytes, and no control characters");
                return Err(AdcpError::new(ErrorCode::InvalidRequest, message));
            }
            let body = serde_json::to_string(record).map_err(AdcpError::internal)?;
            let described = SqlValue::Integer(body.len() as i64);
            values.extend([&self.owner, record.id(), record.account_id()].map(text));
            values.push(SqlValue::Text(body));
            if !R::COLUMNS.is_empty() {
                values.push(described);
                values.extend(record.columns());
            }
        }
        let columns: Vec<_> = stored_columns::<R>().collect();
        let sql = format!(
            "INSERT INTO {} (principal, id, account_id, {}) VALUES {}
             ON CONFLICT (principal, id, account_id) DO {on_conflict}",
            R::TABLE,
            columns.join(", "),
            placeholders(records.len(), 3 + columns.len()),
        );
        self.transaction.execute(&sql, &bound(&values)).await?;
        Ok(())
    }

    pub(crate) async fn delete<R: Record>(&self, record: &R) -> Result<(), AdcpError> {
        let sql = format!(
            "DELETE FROM {} WHERE principal = $1 AND id = $2 AND account_id = $3",
            R::TABLE
        );
        self.transaction
            .execute(&sql, &[&self.owner, &record.id(), &record.account_id()])
            .await?;
        Ok(())
    }

    fn callers(&self) -> Conditions {
        Conditions::default().and("principal = ?", [text(&self.owner)])
    }

    async fn query(&self, sql: &str, wanted: &Conditions) -> Result<Vec<Row>, AdcpError> {
        Ok(self.transaction.query(sql, &bound(wanted.values())).await?)
    }
}

/// The caller's proposals. In a sandbox they too are found under any of its accounts.
pub(crate) fn desk(cx: &Context<Seller>) -> Desk<'_> {
    match cx.sandbox {
        Some(_) => Desk::of(cx).across_accounts(),
        None => Desk::of(cx),
    }
}

/// A tenant goes in the caller's column, and not in one of its own, so that a replica of an
/// earlier release, which knows no tenants, finds only the default tenant's rows.
fn owner(tenant: &str, principal: &str) -> String {
    if tenant.is_empty() && !principal.starts_with('\n') {
        return principal.to_owned();
    }
    format!("\n{tenant:?}{principal}")
}

fn stored_columns<R: Record>() -> impl Iterator<Item = &'static str> {
    let described = (!R::COLUMNS.is_empty()).then_some("described");
    let own = R::COLUMNS.iter().copied();
    ["body"].into_iter().chain(described).chain(own)
}

/// `($1, $2), ($3, $4)`, for two rows of two columns.
fn placeholders(rows: usize, columns: usize) -> String {
    let row = |row| {
        let numbers = (1..=columns).map(|column| format!("${}", row * columns + column));
        format!("({})", numbers.collect::<Vec<_>>().join(", "))
    };
    (0..rows).map(row).collect::<Vec<_>>().join(", ")
}

fn bound(values: &[SqlValue]) -> Vec<&dyn ToSql> {
    values.iter().map(|value| value as _).collect()
}

fn is_storable(id: &str) -> bool {
    (1..=LONGEST_ID).contains(&id.len()) && !id.contains(char::is_control)
}

/// A short name for a value that is the same on every replica.
pub(crate) fn digest(value: &impl Serialize) -> String {
    let json = serde_json::to_vec(value).expect("AdCP's types are JSON");
    let hash = Sha256::digest(json);
    let number = hash[..12]
        .iter()
        .fold(0, |number, byte| number << 8 | u128::from(*byte));
    format!("{number:024x}")
}
