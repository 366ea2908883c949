//! Writes about a claim that are repeated until the database takes them.

use std::sync::Arc;
use std::time::Duration;

use adcp_a2a_store::{DatabaseError, Store};
use adcp_a2a_wire::Backoff;
use tokio::sync::Semaphore;
use tokio::time::sleep;

use crate::model::Stage;

/// How many failed writes may wait in memory for the database to come back.
const PLACES: usize = 10_000;
const BACKOFF: Backoff = Backoff::up_to(Duration::from_millis(250), Duration::from_secs(4));

pub(super) struct Repairs {
    places: Arc<Semaphore>,
    background: Stage,
}

impl Repairs {
    pub(super) fn new(background: Stage) -> Self {
        let places = Arc::new(Semaphore::new(PLACES));
        Self { places, background }
    }

    /// If the process ends first, or too many wait already, the claim is left as a crash would leave it.
    pub(super) fn start<Write>(
        &self,
        store: &Store,
        write: impl Fn(Store) -> Write + Send + 'static,
    ) where
        Write: Future<Output = Result<(), DatabaseError>> + Send,
    {
        let Ok(place) = Arc::clone(&self.places).try_acquire_owned() else {
            return;
        };
        let (store, stop) = (store.clone(), self.background.stop.clone());
        self.background.spawn(async move {
            let _place = place;
            for failures in 1.. {
                let pause = sleep(BACKOFF.pause(failures, rand::random()));
                let is_last = stop.run_until_cancelled(pause).await.is_none();
                match write(store.clone()).await {
                    Ok(()) => return,
                    Err(cause) if is_last || !cause.is_unavailable() => {
                        return tracing::error!(%cause, "gave up writing the outcome of a claim");
                    }
                    Err(_) => {}
                }
            }
        });
    }
}
