//! Gauges of what waits in the database, for all of its tenants.

use std::collections::HashMap;
use std::time::Duration;

use adcp_a2a_store::{DatabaseError, Store, Total, now};

use crate::model::TenantId;

const FIRST_ROUND: Duration = Duration::from_secs(1);
/// About as often as Prometheus is usually set to read.
const ROUND: Duration = Duration::from_secs(15);

/// Sets the gauges again and again. It never returns.
pub(super) async fn report(store: &Store) {
    let mut tasks = Backlog::new("adcp_open_tasks", "adcp_oldest_open_task_age_seconds");
    let mut events = Backlog::new("adcp_outbox_events", "adcp_oldest_outbox_event_age_seconds");
    let mut failed = Backlog::new(
        "adcp_failed_webhooks",
        "adcp_oldest_failed_webhook_age_seconds",
    );
    tokio::time::sleep(FIRST_ROUND).await;
    loop {
        tasks.set(store.open_task_totals().await);
        events.set(store.outbox_totals().await);
        failed.set(store.failed_webhook_totals().await);
        tokio::time::sleep(ROUND).await;
    }
}

/// The number of records of one kind, and the age of the oldest.
struct Backlog {
    count: &'static str,
    age: &'static str,
    /// Those that last had any. The totals leave out a tenant that has none, whose gauges must fall to 0.
    tenants: Vec<String>,
}

impl Backlog {
    fn new(count: &'static str, age: &'static str) -> Self {
        let tenants = vec![String::new()];
        Self {
            count,
            age,
            tenants,
        }
    }

    fn set(&mut self, totals: Result<Vec<Total>, DatabaseError>) {
        let totals = match totals {
            Ok(totals) => totals,
            Err(cause) => {
                return tracing::warn!(%cause, gauge = self.count, "could not read a gauge");
            }
        };
        let mut values: HashMap<_, _> = self.tenants.drain(..).map(|id| (id, (0, 0))).collect();
        for total in totals {
            self.tenants.push(total.tenant.clone());
            values.insert(total.tenant, (total.count, (now() - total.oldest).max(0)));
        }
        for (tenant, (count, age)) in values {
            let labels = TenantId(tenant.into()).labels(&[]);
            metrics::gauge!(self.count, labels.clone()).set(count as f64);
            metrics::gauge!(self.age, labels).set(age as f64 / 1000.0);
        }
    }
}
