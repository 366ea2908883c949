//! Purging what has expired, and counting what waits for an operator, for all tenants at once.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use adcp_a2a_store::{DatabaseError, Store, now};
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use super::state::Ledger;
use crate::model::Roster;

const FIRST_ROUND: Duration = Duration::from_secs(1);
const ROUND: Duration = Duration::from_secs(60);

/// Small enough that a call which waits behind one doesn't notice.
const BATCH: usize = 500;
const BATCH_PAUSE: Duration = Duration::from_millis(10);

/// A round asks the same few queries however many tenants are idle.
pub(crate) struct Upkeep {
    store: Store,
    ledgers: Roster<Arc<Ledger>>,
}

impl Upkeep {
    pub(crate) fn new(store: Store) -> Arc<Self> {
        let ledgers = Roster::default();
        Arc::new(Self { store, ledgers })
    }

    /// Looks after the ledger until its background work stops.
    pub(crate) fn serve(&self, ledger: &Arc<Ledger>) {
        self.ledgers
            .add(&ledger.tenant.0, Arc::clone(ledger), &ledger.background);
    }

    pub(crate) async fn run(self: Arc<Self>, stop: CancellationToken) {
        let rounds = async {
            sleep(FIRST_ROUND).await;
            loop {
                if let Err(cause) = self.round().await {
                    tracing::warn!(%cause, "could not purge expired records");
                }
                sleep(ROUND).await;
            }
        };
        let both = futures_util::future::join(rounds, super::gauges::report(&self.store));
        stop.run_until_cancelled(both).await;
    }

    async fn round(&self) -> Result<(), DatabaseError> {
        let totals = self.store.unresolved_claim_totals().await?;
        let counts: HashMap<_, _> = totals.iter().map(|it| (&*it.tenant, it.count)).collect();
        for ledger in self.ledgers.all() {
            ledger.new_keys.forget_idle_scopes();
            let tenant = &ledger.tenant;
            let unresolved = counts.get(&*tenant.0).copied().unwrap_or(0);
            metrics::gauge!("adcp_unresolved_claims", tenant.labels(&[])).set(unresolved as f64);
            if unresolved > 0 {
                tracing::warn!(
                    tenant = tenant.named(),
                    unresolved,
                    "idempotency claims are waiting to be reconciled"
                );
            }
        }

        let began = now();
        for id in self.store.tenants_to_purge(began).await? {
            // A tenant that is not served here keeps all that it has.
            let Some((_, stage)) = self.ledgers.get(&id) else {
                continue;
            };
            let store = self.store.for_tenant(&id);
            while !stage.stop.is_cancelled() && store.purge(began, BATCH).await? > 0 {
                sleep(BATCH_PAUSE).await;
            }
        }
        Ok(())
    }
}
