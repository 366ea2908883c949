//! One caller's configured products in the database.

use std::collections::BTreeMap;

use adcp_a2a_runtime::{AdcpError, ErrorCode, Transaction};
use chrono::{DateTime, TimeDelta, Utc};
use serde::de::DeserializeOwned;

/// For so long an expired product is `PRODUCT_EXPIRED`, and after that `PRODUCT_NOT_FOUND`.
const REMEMBERED: TimeDelta = TimeDelta::days(1);
/// None may be dropped before it expires, so a caller that holds this much gets no more.
const MOST_BYTES: i64 = 256 << 20;

/// The bodies of rows, by their ids.
pub(super) type Rows = BTreeMap<String, String>;

#[derive(Debug)]
pub(super) struct Shelf<'a> {
    pub(super) transaction: &'a Transaction,
    pub(super) principal: &'a str,
}

impl Shelf<'_> {
    /// A row's body, and when it expires.
    pub(super) async fn get<T: DeserializeOwned>(
        &self,
        id: &str,
    ) -> Result<Option<(T, DateTime<Utc>)>, AdcpError> {
        let sql = "SELECT body, expires_at FROM adcp_kit_configured
                   WHERE tenant = $1 AND principal = $2 AND id = $3";
        let tenant = self.transaction.tenant();
        let Some(row) = self
            .transaction
            .query_optional(sql, &[&tenant, &self.principal, &id])
            .await?
        else {
            return Ok(None);
        };
        let body = serde_json::from_str(&row.get::<String>(0)?).map_err(AdcpError::internal)?;
        Ok(DateTime::from_timestamp(row.get(1)?, 0).map(|expiry| (body, expiry)))
    }

    /// Keeps rows at least until `expiry`. An id is a digest of its body, so a known one is only renewed.
    pub(super) async fn keep(
        &self,
        rows: &Rows,
        now: DateTime<Utc>,
        expiry: DateTime<Utc>,
    ) -> Result<(), AdcpError> {
        let (transaction, principal) = (self.transaction, self.principal);
        crate::lock::offers(transaction, principal).await?;
        let (tenant, forgotten) = (transaction.tenant(), (now - REMEMBERED).timestamp());
        let own = "FROM adcp_kit_configured WHERE tenant = $1 AND principal = $2";
        let forget = format!("DELETE {own} AND expires_at < $3");
        transaction
            .execute(&forget, &[&tenant, &principal, &forgotten])
            .await?;
        let count =
            format!("SELECT CAST(COALESCE(SUM(bytes), 0) AS BIGINT) {own} AND expires_at > $3");
        let held = transaction
            .query_one(&count, &[&tenant, &principal, &now.timestamp()])
            .await?;
        if held.get::<i64>(0)? >= MOST_BYTES {
            let most = MOST_BYTES >> 20;
            let message = format!("a caller may hold {most} MiB of configured products at once");
            return Err(AdcpError::new(ErrorCode::RateLimited, message)
                .with_suggestion("search without targeting until some have expired"));
        }
        let insert = "INSERT INTO adcp_kit_configured VALUES ($1, $2, $3, $4, $5, $6)
                      ON CONFLICT (tenant, principal, id) DO UPDATE SET expires_at = excluded.expires_at
                      WHERE adcp_kit_configured.expires_at < excluded.expires_at";
        for (id, body) in rows {
            let (expiry, bytes) = (expiry.timestamp(), body.len() as i64);
            transaction
                .execute(insert, &[&tenant, &principal, id, &expiry, &bytes, body])
                .await?;
        }
        Ok(())
    }
}
