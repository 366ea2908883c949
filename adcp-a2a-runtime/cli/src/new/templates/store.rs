//! Each caller's records, as JSON in one table. When a kind of record grows too numerous to be read
//! whole, give it a table with columns of its own.

#![allow(dead_code, reason = "an agent may not need every operation yet")]

use adcp_a2a_runtime::prelude::*;
use adcp_a2a_runtime::types::{PaginationRequest, PaginationResponse};
use adcp_a2a_runtime::{Json, Transaction};
use serde::{Serialize, de::DeserializeOwned};

/// Each step runs once in a database, so add steps and never change one.
pub(crate) const MIGRATIONS: &[&str] = &["CREATE TABLE records (
    owner TEXT NOT NULL, kind TEXT NOT NULL, id TEXT NOT NULL, body TEXT NOT NULL,
    PRIMARY KEY (owner, kind, id))"];

pub(crate) trait Record: Serialize + DeserializeOwned + Sync {
    const KIND: &str;
}

pub(crate) struct Store<'a> {
    pub(crate) transaction: &'a Transaction,
    pub(crate) owner: &'a str,
}

impl<'a> Store<'a> {
    /// The caller's records. Changes are committed with the answer, and undone by an error.
    pub(crate) fn of<A>(cx: &'a Context<A>) -> Self {
        Self {
            transaction: cx.transaction(),
            owner: cx.caller().principal(),
        }
    }

    pub(crate) async fn get<R: Record>(&self, id: &str) -> Result<Option<R>, AdcpError> {
        let sql = "SELECT body FROM records WHERE owner = $1 AND kind = $2 AND id = $3";
        let (owner, kind) = (self.owner, R::KIND);
        let rows = self.transaction.query(sql, &[&owner, &kind, &id]).await?;
        Ok(rows.first().map(|row| row.json(0)).transpose()?)
    }

    /// Reads a record in order to change it. Another call that does the same waits for this one.
    pub(crate) async fn lock<R: Record>(&self, id: &str) -> Result<Option<R>, AdcpError> {
        let name = format!("{}/{}/{id}", self.owner, R::KIND);
        self.transaction.lock(&name).await?;
        self.get(id).await
    }

    pub(crate) async fn all<R: Record>(&self) -> Result<Vec<R>, AdcpError> {
        let sql = "SELECT body FROM records WHERE owner = $1 AND kind = $2 ORDER BY id";
        let (owner, kind) = (self.owner, R::KIND);
        let rows = self.transaction.query(sql, &[&owner, &kind]).await?;
        rows.iter().map(|row| Ok(row.json(0)?)).collect()
    }

    pub(crate) async fn put<R: Record>(&self, id: &str, record: &R) -> Result<(), AdcpError> {
        let sql = "INSERT INTO records VALUES ($1, $2, $3, $4)
            ON CONFLICT (owner, kind, id) DO UPDATE SET body = excluded.body";
        let (owner, kind, body) = (self.owner, R::KIND, Json(record));
        self.transaction
            .execute(sql, &[&owner, &kind, &id, &body])
            .await?;
        Ok(())
    }

    /// Tells whether there was such a record.
    pub(crate) async fn delete<R: Record>(&self, id: &str) -> Result<bool, AdcpError> {
        let sql = "DELETE FROM records WHERE owner = $1 AND kind = $2 AND id = $3";
        let (owner, kind) = (self.owner, R::KIND);
        Ok(self.transaction.execute(sql, &[&owner, &kind, &id]).await? > 0)
    }
}

/// Ids grow with time, so records are listed in the order in which they were made.
pub(crate) fn new_id(prefix: &str) -> String {
    format!("{prefix}_{}", uuid::Uuid::now_v7().simple())
}

/// The part of `items` that a request asks for.
pub(crate) fn page<T>(
    items: Vec<T>,
    request: Option<&PaginationRequest>,
) -> Result<(Vec<T>, PaginationResponse), AdcpError> {
    let cursor = request.and_then(|request| request.cursor.as_deref());
    let start: usize = cursor.unwrap_or("0").parse().map_err(|_| {
        AdcpError::new(ErrorCode::InvalidRequest, "there is no such cursor")
            .with_field("pagination.cursor")
    })?;
    let size = request.and_then(|it| it.max_results).unwrap_or(50) as usize;
    let (total, end) = (items.len(), start.saturating_add(size));
    let pagination = adcp!(PaginationResponse {
        has_more: end < total,
        cursor?: (end < total).then(|| end.to_string()),
        total_count: total as u64,
    });
    let items = items.into_iter().skip(start).take(size);
    Ok((items.collect(), pagination))
}
