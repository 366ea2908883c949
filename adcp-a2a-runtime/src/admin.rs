//! Lists and settles what is stuck in an agent, using only its database. The command `adcp-a2a
//! admin` is built on this module.
//!
//! The lists cover all tenants, but a change acts for the tenant of the database handle, so pass it
//! `database.for_tenant(&entry.tenant)`. To settle a claim, use
//! [`UnresolvedClaim`](crate::UnresolvedClaim). To copy a SQLite database, use
//! [`Database::backup`].

use adcp_a2a_store::{Database, DatabaseError, Store, Tenants};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use chrono::{DateTime, Utc};

pub use crate::ledger::UntypedTask;

/// Which part of a list to give. Start from the default, and set its fields.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Listing {
    /// Only this tenant's entries. Default: all tenants'.
    pub tenant: Option<String>,
    /// The [`next`](Page::next) of the page before. Default: from the oldest entry.
    pub after: Option<String>,
    /// The most entries on the page, and at least 1. Default: 50.
    pub limit: usize,
}

impl Default for Listing {
    fn default() -> Self {
        Self {
            tenant: None,
            after: None,
            limit: 50,
        }
    }
}

/// Part of a list.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Page<T> {
    /// Oldest first.
    pub entries: Vec<T>,
    /// The cursor of the next page, if there is one.
    pub next: Option<String>,
}

/// An AdCP task that was submitted and is not finished.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TaskEntry {
    /// Its `task_id`, which [`UntypedTask::find`] takes.
    pub id: String,
    /// Empty for the default tenant.
    pub tenant: String,
    /// The caller.
    pub principal: String,
    /// The skill that was called.
    pub skill: String,
    /// One of AdCP's task statuses.
    pub status: String,
    /// The job that will finish it. Without one, it waits to be finished from outside.
    pub job: Option<String>,
    /// When it was submitted.
    pub created_at: DateTime<Utc>,
}

/// An idempotency key whose call ended with an unknown outcome.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ClaimEntry {
    /// For [`UnresolvedClaim::find`](crate::UnresolvedClaim::find).
    pub id: String,
    /// Empty for the default tenant.
    pub tenant: String,
    /// The caller.
    pub principal: String,
    /// The skill that was called.
    pub skill: String,
    /// When the call began.
    pub claimed_at: DateTime<Utc>,
}

/// A webhook or push notification that was given up.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct WebhookEntry {
    /// For [`resend_webhook`].
    pub id: i64,
    /// Empty for the default tenant.
    pub tenant: String,
    /// The caller who asked for it, where that is known.
    pub principal: String,
    /// The task that it is about.
    pub task_id: Option<String>,
    /// Who was to get it.
    pub receiver: String,
    /// How often it was tried.
    pub attempts: u32,
    /// The receiver's answer to the last attempt, or why there was none.
    pub last_answer: String,
    /// When it was given up.
    pub failed_at: DateTime<Utc>,
}

/// A page of the AdCP tasks that are not finished.
pub async fn open_tasks(
    database: &Database,
    listing: &Listing,
) -> Result<Page<TaskEntry>, DatabaseError> {
    let (store, tenants, after) = listing.scope(database);
    let page = store.open_task_page(tenants, after.as_deref(), listing.limit);
    Ok(convert(page.await?, |task| TaskEntry {
        id: task.key.task_id,
        tenant: task.tenant,
        principal: task.key.principal,
        skill: task.task_type,
        status: task.status,
        job: task.job_name,
        created_at: time(task.created_at),
    }))
}

/// A page of the idempotency keys whose calls ended with an unknown outcome.
pub async fn unresolved_claims(
    database: &Database,
    listing: &Listing,
) -> Result<Page<ClaimEntry>, DatabaseError> {
    let (store, tenants, after) = listing.scope(database);
    let page = store.unresolved_claim_page(tenants, after.as_deref(), listing.limit);
    Ok(convert(page.await?, |claim| ClaimEntry {
        id: claim.id.to_string(),
        tenant: claim.tenant,
        principal: claim.principal,
        skill: claim.task_type,
        claimed_at: time(claim.claimed_at),
    }))
}

/// A page of the webhooks that were given up.
pub async fn failed_webhooks(
    database: &Database,
    listing: &Listing,
) -> Result<Page<WebhookEntry>, DatabaseError> {
    let (store, tenants, after) = listing.scope(database);
    let page = store.failed_webhook_page(tenants, after.as_deref(), listing.limit);
    Ok(convert(page.await?, webhook_entry))
}

/// One of the webhooks that were given up.
#[doc(hidden)]
pub async fn failed_webhook(
    database: &Database,
    id: i64,
) -> Result<Option<WebhookEntry>, DatabaseError> {
    let found = Store::from(database.clone()).failed_webhook(id).await?;
    Ok(found.map(webhook_entry))
}

/// Queues a failed webhook again, for the agent to send. Returns whether there was one.
pub async fn resend_webhook(database: &Database, id: i64) -> Result<bool, DatabaseError> {
    Store::from(database.clone()).resend_webhook(id).await
}

impl Listing {
    /// A cursor that doesn't decode becomes an empty one, which the store refuses.
    fn scope(&self, database: &Database) -> (Store, Tenants, Option<String>) {
        let after = self.after.as_ref().map(|cursor| {
            let bytes = URL_SAFE_NO_PAD.decode(cursor.trim()).unwrap_or_default();
            String::from_utf8(bytes).unwrap_or_default()
        });
        match &self.tenant {
            Some(tenant) => (database.for_tenant(tenant).into(), Tenants::Own, after),
            None => (database.clone().into(), Tenants::All, after),
        }
    }
}

/// The cursor is encoded so that it can be pasted into a shell or a URL.
fn convert<S, T>(page: adcp_a2a_store::Page<S>, entry: fn(S) -> T) -> Page<T> {
    Page {
        entries: page.items.into_iter().map(entry).collect(),
        next: page.next.map(|cursor| URL_SAFE_NO_PAD.encode(cursor)),
    }
}

fn webhook_entry(webhook: adcp_a2a_store::FailedWebhook) -> WebhookEntry {
    WebhookEntry {
        id: webhook.id,
        tenant: webhook.tenant,
        principal: webhook.principal,
        task_id: webhook.task_id,
        receiver: webhook.receiver,
        attempts: webhook.attempts,
        last_answer: webhook.last_answer,
        failed_at: time(webhook.failed_at),
    }
}

fn time(milliseconds: i64) -> DateTime<Utc> {
    DateTime::from_timestamp_millis(milliseconds).unwrap_or_default()
}
