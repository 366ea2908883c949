//! Work between calls: purging what has expired, and repeating writes that must not be lost.

use std::sync::Arc;
use std::time::Duration;

use adcp_a2a_store::{Store, now};
use tokio::time::sleep;

use super::DatabaseError;
use crate::service::Core;

const FIRST_ROUND: Duration = Duration::from_secs(1);
const ROUND: Duration = Duration::from_secs(60);

/// Small enough that a call which waits behind one doesn't notice.
const BATCH: usize = 500;
const BATCH_PAUSE: Duration = Duration::from_millis(10);

const FIRST_REPAIR: Duration = Duration::from_millis(250);
const SLOWEST_REPAIR: Duration = Duration::from_secs(4);

pub(super) async fn run(core: Arc<Core>, store: Store) {
    let rounds = async {
        sleep(FIRST_ROUND).await;
        loop {
            core.durable.new_keys.forget_idle_scopes();
            if let Err(cause) = round(&store).await {
                tracing::warn!(%cause, "could not purge expired records");
            }
            sleep(ROUND).await;
        }
    };
    core.shutdown.run_until_cancelled(rounds).await;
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

/// Repeats a write about a claim until the database takes it.
///
/// If the process ends first, or too many wait already, the claim is left as a crash would leave it.
pub(super) fn repair<Write>(
    core: &Core,
    store: &Store,
    write: impl Fn(Store) -> Write + Send + 'static,
) where
    Write: Future<Output = Result<(), DatabaseError>> + Send,
{
    let Ok(place) = Arc::clone(&core.durable.repairs).try_acquire_owned() else {
        return;
    };
    let (store, shutdown) = (store.clone(), core.shutdown.clone());
    core.background.spawn(async move {
        let _place = place;
        let mut pause = FIRST_REPAIR;
        loop {
            let is_last = shutdown.run_until_cancelled(sleep(pause)).await.is_none();
            match write(store.clone()).await {
                Ok(()) => return,
                Err(cause) if is_last || !cause.is_unavailable() => {
                    return tracing::error!(%cause, "gave up writing the outcome of a claim");
                }
                Err(_) => pause = SLOWEST_REPAIR.min(pause * 2),
            }
        }
    });
}
