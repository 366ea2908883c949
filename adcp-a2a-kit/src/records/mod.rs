//! A seller's records, each a row of JSON. Every statement is bound to one caller of one tenant, so
//! no skill can reach anybody else's.
//!
//! A failure of the database, or a row that can't be read, is a transient error.

mod filter;
mod lists;

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use adcp_a2a_runtime::prelude::*;
use adcp_a2a_runtime::{Row, SqlValue, ToSql, Transaction};
pub(crate) use filter::instant;
pub use filter::{Filter, text};
pub use lists::Each;
pub(crate) use lists::Position;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::hash;
use crate::paging::weight;
use crate::refusals::invalid;

/// The tables `accounts`, `creatives`, `media_buys` and `deliveries`, for `Server::migrations`
/// under a name of their own.
pub const MIGRATIONS: &[&str] = &[include_str!("tables.sql")];

/// PostgreSQL can't index much longer keys.
const LONGEST_ID: usize = 512;
const ROWS_A_STATEMENT: usize = 250;
/// How much of what is stored one request may go through while others wait for its locks.
const MOST_HANDLED_BYTES: usize = 8 << 20;

/// A value that [`Records`] stores as one row of JSON.
pub trait Record: Serialize + DeserializeOwned + Send + Sync {
    /// Its table has the `TEXT` columns `principal`, `id`, `account_id` and `body`. The first three
    /// are its primary key.
    const TABLE: &str;
    /// Further columns, by which a list is filtered without reading the JSON. With any, the table
    /// also needs `described BIGINT NOT NULL DEFAULT 0`: the length of the body that they were made
    /// from. A row in which that differs gets new values before it is listed.
    const COLUMNS: &[&str] = &[];

    /// Its id in its account: 1 to 512 bytes, with no control characters.
    fn id(&self) -> &str;
    /// The account that it belongs to.
    fn account_id(&self) -> &str;

    /// A value for each of [`Self::COLUMNS`].
    fn columns(&self) -> Vec<SqlValue> {
        Vec::new()
    }
}

/// One caller's records, in one account or in all.
#[derive(Clone, Debug)]
pub struct Records<'a> {
    database: &'a Database,
    pub(crate) transaction: &'a Transaction,
    pub(crate) caller: &'a str,
    /// The value of the column `principal`, which names the tenant too.
    owner: String,
    account_id: Option<String>,
    /// Whether an id that the account lacks is looked for in the caller's other accounts.
    looks_further: bool,
    /// The weight of what has been read or deleted so far, shared with the copies of this value.
    handled: Arc<AtomicUsize>,
}

impl<'a> Records<'a> {
    /// The records of the request's account, or of all the caller's if it names none, in the
    /// transaction that will store the answer.
    pub fn of<A>(cx: &'a Context<A>) -> Self {
        Self {
            account_id: cx.account().map(|account| account.id().to_owned()),
            ..Self::new(cx.database(), cx.transaction(), cx.caller().principal())
        }
    }

    /// All of a caller's records, in any transaction of this database.
    pub fn new(database: &'a Database, transaction: &'a Transaction, caller: &'a str) -> Self {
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

    /// Looks in the caller's other accounts for an id that this one lacks. Lists stay as they are.
    #[must_use]
    pub fn across_accounts(mut self) -> Self {
        self.looks_further = true;
        self
    }

    /// This account's records and no others, even after [`Self::across_accounts`].
    #[must_use]
    pub fn within(&self, account_id: &str) -> Self {
        Self {
            looks_further: false,
            ..self.seen_from(account_id)
        }
    }

    /// The records that a call under this account may name.
    pub(crate) fn seen_from(&self, account_id: &str) -> Self {
        Self {
            account_id: Some(account_id.to_owned()),
            ..self.clone()
        }
    }

    /// The same records, for reading that the buyer couldn't split into smaller requests.
    pub(crate) fn outside_workload(&self) -> Self {
        Self {
            handled: Arc::default(),
            ..self.clone()
        }
    }

    /// A string that identifies the caller and its tenant. Put it in a column of your own tables to
    /// keep callers apart.
    pub fn owner(&self) -> &str {
        &self.owner
    }

    /// Keeps the caller's other calls from taking this lock, until the transaction ends.
    pub async fn lock(&self, name: &str) -> Result<(), AdcpError> {
        let name = format!("{}/{name}", self.owner);
        Ok(self.transaction.lock(&name).await?)
    }

    pub(crate) fn handled_bytes(&self) -> usize {
        self.handled.load(Ordering::Relaxed)
    }

    /// Counts bytes that you read from a table of your own towards the limit of
    /// [`Self::check_workload`].
    pub fn add_workload(&self, bytes: usize) {
        self.handled.fetch_add(bytes, Ordering::Relaxed);
    }

    /// Refuses the request, naming `field`, once it has read 8 MiB of records. A short entry can
    /// name a large record, so call this in each loop over a request's entries.
    pub fn check_workload(&self, field: &str) -> Result<(), AdcpError> {
        if self.handled_bytes() <= MOST_HANDLED_BYTES {
            return Ok(());
        }
        let most = MOST_HANDLED_BYTES >> 20;
        let message = format!("one request may go through {most} MiB of stored records");
        Err(invalid(field, message).with_suggestion("split it into smaller requests"))
    }

    fn decode<R: Record>(&self, body: &str) -> Result<R, AdcpError> {
        self.add_workload(weight(body));
        serde_json::from_str(body).map_err(AdcpError::internal)
    }

    /// The record with this id.
    pub async fn get<R: Record>(&self, id: &str) -> Result<Option<R>, AdcpError> {
        let row = self.look_up::<R>("body", [id]).await?.remove(id);
        row.map(|row| self.decode(&row.get::<String>(0)?))
            .transpose()
    }

    /// Refuses the first reference that names no `R`, with `INVALID_REQUEST` and this message. Each
    /// is a member's path, and the id that it holds. No record is read.
    pub async fn check_exist<R: Record>(
        &self,
        references: &[(String, &str)],
        message: &str,
    ) -> Result<(), AdcpError> {
        let ids: Vec<_> = references.iter().map(|(_, id)| *id).collect();
        let found = self.look_up::<R>("1", ids).await?;
        match references.iter().find(|(_, id)| !found.contains_key(*id)) {
            Some((field, _)) => Err(invalid(field, message)),
            None => Ok(()),
        }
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
                "SELECT {column}, id, account_id FROM {} WHERE {}",
                R::TABLE,
                wanted.sql()
            );
            // For one record, a change of thread would cost more than the statement.
            let rows = match ids {
                [_] => {
                    self.transaction
                        .look_up(&sql, &bound(wanted.values()))
                        .await?
                }
                _ => self.query(&sql, &wanted).await?,
            };
            // With an ORDER BY, SQLite would plan the statement anew for each call.
            let mut by_key = BTreeMap::<(String, String), Row>::new();
            for row in rows {
                by_key.insert((row.get(1)?, row.get(2)?), row);
            }
            for ((id, account_id), row) in by_key {
                if Some(account_id) == self.account_id || !found.contains_key(&id) {
                    found.insert(id, row);
                }
            }
        }
        Ok(found)
    }

    /// Stores a record, in place of any with its id. An id that can't be stored is `INVALID_REQUEST`.
    pub async fn put<R: Record>(&self, record: &R) -> Result<(), AdcpError> {
        let changes = stored_columns::<R>().map(|name| format!("{name} = excluded.{name}"));
        let update = format!("UPDATE SET {}", changes.collect::<Vec<_>>().join(", "));
        self.insert(std::slice::from_ref(record), &update).await
    }

    /// Stores those records whose ids are new, and leaves the stored ones as they are.
    pub async fn add<R: Record>(&self, records: &[R]) -> Result<(), AdcpError> {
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
        match records {
            [_] => self.transaction.change(&sql, &bound(&values)).await?,
            _ => self.transaction.execute(&sql, &bound(&values)).await?,
        };
        Ok(())
    }

    /// Deletes a record, if it is stored.
    pub async fn delete<R: Record>(&self, record: &R) -> Result<(), AdcpError> {
        let sql = format!(
            "DELETE FROM {} WHERE principal = $1 AND id = $2 AND account_id = $3",
            R::TABLE
        );
        self.transaction
            .execute(&sql, &[&self.owner, &record.id(), &record.account_id()])
            .await?;
        Ok(())
    }

    fn callers(&self) -> Filter {
        Filter::default().and("principal = ?", [text(&self.owner)])
    }

    async fn query(&self, sql: &str, wanted: &Filter) -> Result<Vec<Row>, AdcpError> {
        Ok(self.transaction.query(sql, &bound(wanted.values())).await?)
    }
}

/// A tenant goes in the caller's column, and not in one of its own, so that a program which knows
/// no tenants finds only the default tenant's rows.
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

/// A hash of a value's JSON, in 24 hexadecimal digits. It is the same on every replica, unless the
/// value holds a `HashMap` or a `HashSet`, whose order varies.
///
/// # Panics
///
/// If the value has no JSON, like a map whose keys aren't text.
pub fn digest(value: &impl Serialize) -> String {
    let json = serde_json::to_vec(value).expect("the value has JSON");
    hash::short(json, 12)
}
