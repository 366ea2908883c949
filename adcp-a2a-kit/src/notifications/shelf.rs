//! The stored sets of subscribers.

use adcp_a2a_runtime::events::Endpoint;
use adcp_a2a_runtime::{AdcpError, Row, ToSql, Transaction};

use super::subscriber::Subscriber;
use crate::hash;

const KEY: &str = "tenant = $1 AND account_id = $2 AND principal = $3";
const ROWS_A_PAGE: usize = 200;

/// Whose set it is. The account's id is empty for subscribers to the agent.
#[derive(Clone, Debug)]
pub(super) struct Owner {
    pub(super) caller: String,
    pub(super) account_id: String,
}

impl Owner {
    pub(super) fn new(caller: &str, account_id: &str) -> Self {
        Self {
            caller: caller.to_owned(),
            account_id: account_id.to_owned(),
        }
    }

    /// Names a subscriber's events in the outbox. The name is stored, so it must never change.
    pub(super) fn channel(&self, subscriber: &Subscriber) -> String {
        let (caller, account_id) = (&self.caller, &self.account_id);
        let short = hash::short(format!("{}:{caller}{account_id}", caller.len()), 12);
        format!("subscriber:{}:{short}", subscriber.id())
    }

    pub(super) async fn load(&self, within: &Transaction) -> Result<Vec<Subscriber>, AdcpError> {
        let sql = format!("SELECT body FROM adcp_kit_subscribers WHERE {KEY}");
        let key: [&dyn ToSql; _] = [&within.tenant(), &self.account_id, &self.caller];
        let row = within.query_optional(&sql, &key).await?;
        row.as_ref().map_or(Ok(Vec::new()), decode)
    }

    /// Tells whether that changes the set.
    pub(super) async fn replace(
        &self,
        within: &Transaction,
        set: &[Subscriber],
    ) -> Result<bool, AdcpError> {
        let tenant = within.tenant();
        within.lock(&format!("{tenant:?} {self:?}")).await?;
        let before = self.load(within).await?;
        if !differ(&before, set) {
            return Ok(false);
        }
        for old in &before {
            if old.is_active() && !set.iter().any(|it| it.id() == old.id() && it.is_active()) {
                Endpoint::cancel(within, &self.channel(old)).await?;
            }
        }
        let body = serde_json::to_string(set).map_err(AdcpError::internal)?;
        let values: [&dyn ToSql; _] = [&tenant, &self.account_id, &self.caller, &body];
        if set.is_empty() {
            let sql = format!("DELETE FROM adcp_kit_subscribers WHERE {KEY}");
            within.execute(&sql, &values[..3]).await?;
        } else {
            let sql = "INSERT INTO adcp_kit_subscribers (tenant, account_id, principal, body)
                       VALUES ($1, $2, $3, $4)
                       ON CONFLICT (tenant, account_id, principal) DO UPDATE SET body = excluded.body";
            within.execute(sql, &values).await?;
        }
        Ok(true)
    }

    /// The sets that follow this owner's: those for the agent, or else those for accounts.
    pub(super) async fn next_page(
        &self,
        within: &Transaction,
        for_the_agent: bool,
    ) -> Result<Vec<(Self, Vec<Subscriber>)>, AdcpError> {
        let kind = if for_the_agent { "=" } else { "<>" };
        let sql = format!(
            "SELECT body, principal, account_id FROM adcp_kit_subscribers
             WHERE tenant = $1 AND account_id {kind} '' AND (account_id, principal) > ($2, $3)
             ORDER BY account_id, principal LIMIT {ROWS_A_PAGE}"
        );
        let key: [&dyn ToSql; _] = [&within.tenant(), &self.account_id, &self.caller];
        let read = |row: &Row| {
            let (caller, account_id) = (row.get(1)?, row.get(2)?);
            Ok((Self { caller, account_id }, decode(row)?))
        };
        within.query(&sql, &key).await?.iter().map(read).collect()
    }
}

pub(super) fn differ(one: &[Subscriber], other: &[Subscriber]) -> bool {
    let is_same = |(one, other): (&Subscriber, &Subscriber)| {
        one.config == other.config && one.has_scope_of(other)
    };
    one.len() != other.len() || !one.iter().zip(other).all(is_same)
}

fn decode(row: &Row) -> Result<Vec<Subscriber>, AdcpError> {
    // serde's own message could quote a secret.
    serde_json::from_str(&row.get::<String>(0)?)
        .map_err(|_| AdcpError::internal("a stored set of subscribers is unreadable"))
}
