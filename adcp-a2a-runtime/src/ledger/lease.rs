//! Keeps a claim from the reconciler for as long as its handler may act.
//!
//! A handler that blocks its thread can't be stopped, and may outlast the lease that its claim got.

use std::time::Duration;

use adcp_a2a_store::{NewClaim, Store};
use tokio::sync::oneshot;
use tokio::time::sleep;
use tokio_util::task::TaskTracker;

use super::state::{Ledger, STORAGE_TIME};

const RENEWAL: Duration = Duration::from_secs(5);

/// Renews a claim's lease until this is dropped and the handler's thread has ended.
pub(super) struct Lease(oneshot::Sender<()>);

impl Lease {
    pub(super) fn keep(
        ledger: &Ledger,
        store: &Store,
        claim: NewClaim,
        thread: &TaskTracker,
    ) -> Self {
        let (lease, is_unresolved) = oneshot::channel();
        let (store, thread, length) = (store.clone(), thread.clone(), ledger.claim_lease);
        ledger.background.spawn(async move {
            let renew = async {
                sleep(length - STORAGE_TIME).await;
                loop {
                    sleep(RENEWAL).await;
                    if let Err(cause) = store
                        .renew_claim_lease(&claim.id, claim.token, length)
                        .await
                    {
                        tracing::warn!(%cause, "could not renew the claim of a running handler");
                    }
                }
            };
            let over = async {
                let is_unresolved = is_unresolved.await.is_ok();
                thread.close();
                thread.wait().await;
                is_unresolved
            };
            tokio::select! {
                () = renew => {}
                is_unresolved = over => if is_unresolved {
                    end(&store, &claim).await;
                },
            }
        });
        Self(lease)
    }

    /// Has the claim listed as unresolved, once the handler's thread has ended.
    pub(super) fn end_with_the_thread(self) {
        let _ = self.0.send(());
    }
}

/// Has a claim listed as unresolved now. Should this fail, it is listed when its lease runs out.
pub(super) async fn end(store: &Store, claim: &NewClaim) {
    if let Err(cause) = store.end_claim_lease(&claim.id, claim.token).await {
        tracing::warn!(%cause, "could not mark the claim as unresolved");
    }
}
