//! What all that sign or verify share: the guard on outbound requests, and the record of nonces.

mod lookups;

use std::sync::Arc;

use adcp_a2a_security::{Guard, Nonces, Policy};
use adcp_a2a_store::{DatabaseError, Store};
use futures_util::future::BoxFuture;

pub(crate) fn guard(allows_loopback: bool) -> Guard {
    let policy = if allows_loopback {
        Policy::PublicOrLoopback
    } else {
        Policy::Public
    };
    Guard::with_resolver(policy, Arc::new(lookups::Lookups))
}

/// Nonces kept in the store, so that a signature used on one replica is spent on all.
pub(crate) struct StoredNonces(pub(crate) Store);

impl Nonces for StoredNonces {
    fn count<'a>(&'a self, scope: &'a str) -> BoxFuture<'a, Option<u64>> {
        Box::pin(async move { self.0.count_nonces(scope).await.inspect_err(log).ok() })
    }

    fn record<'a>(
        &'a self,
        scope: &'a str,
        nonce: &'a str,
        until: i64,
    ) -> BoxFuture<'a, Option<bool>> {
        Box::pin(async move {
            self.0
                .record_nonce(scope, nonce, until * 1000)
                .await
                .inspect_err(log)
                .ok()
        })
    }
}

fn log(error: &DatabaseError) {
    tracing::error!(%error, "could not check a signature's nonce");
}
