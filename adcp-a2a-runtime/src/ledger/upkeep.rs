//! Purging what has expired, and counting what waits for an operator.

use std::sync::Arc;
use std::time::Duration;

use adcp_a2a_store::{DatabaseError, Store, now};
use tokio::time::sleep;

use super::state::Ledger;

const FIRST_ROUND: Duration = Duration::from_secs(1);
const ROUND: Duration = Duration::from_secs(60);

/// Small enough that a call which waits behind one doesn't notice.
const BATCH: usize = 500;
const BATCH_PAUSE: Duration = Duration::from_millis(10);

pub(crate) async fn keep_up(ledger: Arc<Ledger>, store: Store) {
    let rounds = async {
        sleep(FIRST_ROUND).await;
        loop {
            ledger.new_keys.forget_idle_scopes();
            if let Err(cause) = round(&store).await {
                tracing::warn!(%cause, "could not purge expired records");
            }
            sleep(ROUND).await;
        }
    };
    ledger.background.stop.run_until_cancelled(rounds).await;
}

async fn round(store: &Store) -> Result<(), DatabaseError> {
    let unresolved = store.count_unresolved_claims().await?;
    metrics::gauge!("adcp_unresolved_claims").set(unresolved as f64);
    if unresolved > 0 {
        tracing::warn!(
            unresolved,
            "idempotency claims are waiting to be reconciled"
        );
    }
    let began = now();
    while store.purge(began, BATCH).await? > 0 {
        sleep(BATCH_PAUSE).await;
    }
    Ok(())
}
