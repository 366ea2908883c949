//! One caller's proposals in the database.

use std::sync::atomic::{AtomicUsize, Ordering};

use adcp_a2a_runtime::{AdcpError, ErrorCode, Transaction};
use chrono::{DateTime, Utc};

use super::record::StoredProposal;
use crate::paging::weight;

/// A caller's older drafts and lapsed holds are forgotten.
const DRAFTS_KEPT: usize = 1000;
const MOST_BYTES_A_CALL: usize = 4 << 20;

#[derive(Debug)]
pub(super) struct Shelf<'a> {
    transaction: &'a Transaction,
    principal: &'a str,
    handled: AtomicUsize,
}

impl<'a> Shelf<'a> {
    pub(super) fn new(transaction: &'a Transaction, principal: &'a str) -> Self {
        Self {
            transaction,
            principal,
            handled: AtomicUsize::new(0),
        }
    }

    pub(super) async fn lock(&self) -> Result<(), AdcpError> {
        crate::lock::offers(self.transaction, self.principal).await
    }

    pub(super) async fn get(&self, id: &str) -> Result<Option<StoredProposal>, AdcpError> {
        // PostgreSQL's text can't hold it, and so no id has it.
        if id.contains('\0') {
            return Ok(None);
        }
        let sql =
            "SELECT body FROM adcp_kit_proposals WHERE tenant = $1 AND principal = $2 AND id = $3";
        let tenant = self.transaction.tenant();
        let Some(row) = self
            .transaction
            .query_optional(sql, &[&tenant, &self.principal, &id])
            .await?
        else {
            return Ok(None);
        };
        let body: String = row.get(0)?;
        self.count(&body)?;
        serde_json::from_str(&body).map_err(AdcpError::internal)
    }

    pub(super) async fn put(&self, record: &StoredProposal) -> Result<(), AdcpError> {
        self.write(record, &self.encode(record)?).await
    }

    /// Counts a record against the call's limit, before any lock is taken to write it.
    pub(super) fn encode(&self, record: &StoredProposal) -> Result<String, AdcpError> {
        let body = serde_json::to_string(record).map_err(AdcpError::internal)?;
        self.count(&body).map(|()| body)
    }

    pub(super) async fn write(&self, record: &StoredProposal, body: &str) -> Result<(), AdcpError> {
        let sql = "INSERT INTO adcp_kit_proposals VALUES ($1, $2, $3, $4, $5)
                   ON CONFLICT (tenant, principal, id)
                   DO UPDATE SET kept_until = excluded.kept_until, body = excluded.body";
        let (tenant, id, until) = (self.transaction.tenant(), record.id(), record.kept_until());
        self.transaction
            .execute(sql, &[&tenant, &self.principal, &id, &until, &body])
            .await?;
        Ok(())
    }

    pub(super) async fn forget_oldest(&self, now: DateTime<Utc>) -> Result<(), AdcpError> {
        let loose =
            "FROM adcp_kit_proposals WHERE tenant = $1 AND principal = $2 AND kept_until <= $3";
        let sql = format!(
            "DELETE {loose} AND id <= (SELECT id {loose} ORDER BY id DESC LIMIT 1 OFFSET {DRAFTS_KEPT})"
        );
        let (tenant, now) = (self.transaction.tenant(), now.timestamp_millis());
        self.transaction
            .execute(&sql, &[&tenant, &self.principal, &now])
            .await?;
        Ok(())
    }

    pub(super) async fn count_holds(&self, now: DateTime<Utc>) -> Result<usize, AdcpError> {
        let sql = "SELECT COUNT(*) FROM adcp_kit_proposals
                   WHERE tenant = $1 AND principal = $2 AND kept_until > $3 AND kept_until < $4";
        let (tenant, now) = (self.transaction.tenant(), now.timestamp_millis());
        Ok(self
            .transaction
            .query_one(sql, &[&tenant, &self.principal, &now, &i64::MAX])
            .await?
            .get(0)?)
    }

    /// A short request can ask for many alternatives of a large proposal.
    fn count(&self, body: &str) -> Result<(), AdcpError> {
        let bytes = weight(body);
        if self.handled.fetch_add(bytes, Ordering::Relaxed) + bytes <= MOST_BYTES_A_CALL {
            return Ok(());
        }
        let most = MOST_BYTES_A_CALL >> 20;
        let message = format!("one request may read and write {most} MiB of proposals");
        Err(AdcpError::new(ErrorCode::InvalidRequest, message)
            .with_suggestion("ask for fewer at a time"))
    }
}
