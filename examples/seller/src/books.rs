//! The seller's own tables. All SQL is here, and every statement is bound to one caller, so no
//! skill can reach another caller's records.

use adcp_a2a_runtime::prelude::*;
use adcp_a2a_runtime::types::{PaginationRequest, PaginationResponse};
use adcp_a2a_runtime::{Json, Transaction};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use serde::Serialize;
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};

use crate::Seller;
use crate::errors::unknown_cursor;

/// Only ever add to these.
pub(crate) const MIGRATIONS: &[&str] = &[include_str!("tables.sql")];

pub(crate) const DEFAULT_PAGE: u64 = 50;
const ROWS_A_READ: usize = 128;
/// PostgreSQL can't index much longer keys.
const LONGEST_ID: usize = 512;

/// What is kept as one row of JSON.
pub(crate) trait Record: Serialize + DeserializeOwned + Send + Sync {
    const TABLE: &str;

    fn id(&self) -> &str;
    fn account_id(&self) -> &str;
}

/// One caller's records, in one account or in all.
#[derive(Clone, Copy)]
pub(crate) struct Books<'a> {
    transaction: &'a Transaction,
    principal: &'a str,
    account_id: Option<&'a str>,
    /// Whether an id that the account lacks is looked for in the caller's other accounts.
    looks_further: bool,
}

/// The id and account of the last record read.
#[derive(Default)]
pub(crate) struct Position(String, String);

impl<'a> Books<'a> {
    /// The records that a call may name, in the transaction that will store its answer.
    ///
    /// In a sandbox, an id reaches into all of the caller's accounts: AdCP's compliance runner
    /// makes a record under one account and names it under another.
    pub(crate) fn of(cx: &'a Context<Seller>) -> Self {
        Self {
            account_id: cx.account().map(ResolvedAccount::id),
            looks_further: cx.sandbox.is_some(),
            ..Self::new(cx.transaction(), cx.caller())
        }
    }

    pub(crate) fn new(transaction: &'a Transaction, caller: &'a Caller) -> Self {
        Self {
            transaction,
            principal: caller.principal(),
            account_id: None,
            looks_further: false,
        }
    }

    /// The records that a call under this account may name.
    pub(crate) fn seen_from(self, account_id: &'a str) -> Self {
        Self {
            account_id: Some(account_id),
            ..self
        }
    }

    /// This account's records and no others, even in a sandbox.
    pub(crate) fn within(self, account_id: &'a str) -> Self {
        Self {
            account_id: Some(account_id),
            looks_further: false,
            ..self
        }
    }

    /// Keeps other calls from changing what goes by this name, until the transaction ends.
    pub(crate) async fn lock(self, name: &str) -> Result<(), AdcpError> {
        Ok(self
            .transaction
            .lock(&format!("{}/{name}", self.principal))
            .await?)
    }

    pub(crate) async fn get<R: Record>(self, id: &str) -> Result<Option<R>, AdcpError> {
        if !is_storable(id) {
            return Ok(None);
        }
        let sql = format!(
            "SELECT account_id, body FROM {} WHERE principal = $1 AND id = $2 ORDER BY account_id",
            R::TABLE
        );
        let mut found = None;
        for row in self
            .transaction
            .query(&sql, &[&self.principal, &id])
            .await?
        {
            let owner: String = row.get(0)?;
            if self.account_id.is_none_or(|own| own == owner) {
                return Ok(Some(row.json(1)?));
            }
            if self.looks_further {
                found = Some(row.json(1)?);
            }
        }
        Ok(found)
    }

    /// Stores a record, in place of any with its id.
    pub(crate) async fn put<R: Record>(self, record: &R) -> Result<(), AdcpError> {
        self.insert(record, "UPDATE SET body = excluded.body")
            .await
            .map(drop)
    }

    /// Stores a record unless there is one with its id, and tells whether it did.
    pub(crate) async fn add<R: Record>(self, record: &R) -> Result<bool, AdcpError> {
        self.insert(record, "NOTHING").await
    }

    async fn insert<R: Record>(self, record: &R, on_conflict: &str) -> Result<bool, AdcpError> {
        let (id, account_id) = (record.id(), record.account_id());
        if !is_storable(id) {
            let message = format!("an id has 1 to {LONGEST_ID} bytes, and no control characters");
            return Err(AdcpError::new(ErrorCode::InvalidRequest, message));
        }
        let sql = format!(
            "INSERT INTO {} (principal, id, account_id, body) VALUES ($1, $2, $3, $4)
             ON CONFLICT (principal, id, account_id) DO {on_conflict}",
            R::TABLE
        );
        let body = Json(record);
        Ok(self
            .transaction
            .execute(&sql, &[&self.principal, &id, &account_id, &body])
            .await?
            > 0)
    }

    pub(crate) async fn delete<R: Record>(self, record: &R) -> Result<(), AdcpError> {
        let sql = format!(
            "DELETE FROM {} WHERE principal = $1 AND id = $2 AND account_id = $3",
            R::TABLE
        );
        self.transaction
            .execute(&sql, &[&self.principal, &record.id(), &record.account_id()])
            .await?;
        Ok(())
    }

    /// The next few records in the order of their ids; none at the end.
    pub(crate) async fn read_on<R: Record>(
        self,
        position: &mut Position,
    ) -> Result<Vec<R>, AdcpError> {
        let sql = format!(
            "SELECT body FROM {} WHERE principal = $1 AND ($2 = '' OR account_id = $2)
             AND (id, account_id) > ($3, $4) ORDER BY id, account_id LIMIT {ROWS_A_READ}",
            R::TABLE
        );
        let account_id = self.account_id.unwrap_or_default();
        let rows = self
            .transaction
            .query(
                &sql,
                &[&self.principal, &account_id, &position.0, &position.1],
            )
            .await?;
        let records = rows
            .iter()
            .map(|row| row.json(0))
            .collect::<Result<Vec<R>, _>>()?;
        if let Some(last) = records.last() {
            *position = Position::of(last);
        }
        Ok(records)
    }

    pub(crate) async fn all<R: Record>(self) -> Result<Vec<R>, AdcpError> {
        let (mut all, mut position) = (Vec::new(), Position::default());
        loop {
            let records = self.read_on(&mut position).await?;
            let is_last = records.len() < ROWS_A_READ;
            all.extend(records);
            if is_last {
                return Ok(all);
            }
        }
    }
}

impl Position {
    fn of(record: &impl Record) -> Self {
        Self(record.id().to_owned(), record.account_id().to_owned())
    }
}

/// One page of a list, filled from records that come in the order of their ids.
pub(crate) struct Page<R> {
    pub(crate) position: Position,
    records: Vec<R>,
    size: usize,
}

impl<R: Record> Page<R> {
    pub(crate) fn new(request: Option<&PaginationRequest>) -> Result<Self, AdcpError> {
        let read = |cursor: &str| {
            let text = String::from_utf8(BASE64_URL_SAFE_NO_PAD.decode(cursor).ok()?).ok()?;
            let (id, account_id) = text.split_once('\n')?;
            (is_storable(id) && is_storable(account_id))
                .then(|| Position(id.into(), account_id.into()))
        };
        let position = match request.and_then(|request| request.cursor.as_deref()) {
            Some(cursor) => read(cursor).ok_or_else(|| unknown_cursor("pagination.cursor"))?,
            None => Position::default(),
        };
        let size = request
            .and_then(|request| request.max_results)
            .unwrap_or(DEFAULT_PAGE);
        Ok(Self {
            position,
            records: Vec::new(),
            size: size as usize,
        })
    }

    /// The page of a list that is short enough to have been read whole.
    pub(crate) fn of(
        mut records: Vec<R>,
        request: Option<&PaginationRequest>,
    ) -> Result<(Vec<R>, PaginationResponse), AdcpError> {
        let (mut page, total) = (Self::new(request)?, records.len() as u64);
        records.sort_by(|a, b| (a.id(), a.account_id()).cmp(&(b.id(), b.account_id())));
        records.retain(|record| {
            (record.id(), record.account_id()) > (&page.position.0, &page.position.1)
        });
        page.records = records;
        let (records, pagination) = page.finish();
        Ok((records, pagination.with_total_count(total)))
    }

    pub(crate) fn push(&mut self, record: R) {
        self.records.push(record);
    }

    /// It takes one record more than the page holds to know that more follow.
    pub(crate) fn is_full(&self) -> bool {
        self.records.len() > self.size
    }

    pub(crate) fn finish(mut self) -> (Vec<R>, PaginationResponse) {
        let mut pagination = PaginationResponse::new(self.is_full());
        self.records.truncate(self.size);
        let last = self
            .records
            .last()
            .filter(|_| pagination.has_more)
            .map(Position::of);
        pagination.cursor = last.map(|Position(id, account_id)| {
            BASE64_URL_SAFE_NO_PAD.encode(format!("{id}\n{account_id}"))
        });
        (self.records, pagination)
    }
}

fn is_storable(id: &str) -> bool {
    (1..=LONGEST_ID).contains(&id.len()) && !id.contains(char::is_control)
}

/// A short name for a value that is the same on every replica.
pub(crate) fn digest(value: &impl Serialize) -> String {
    let json = serde_json::to_vec(value).expect("AdCP's types are JSON");
    Sha256::digest(json)[..12]
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect()
}
