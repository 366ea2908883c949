//! One call at a time for each idempotency key, within this process.

use std::collections::hash_map::{Entry, HashMap};
use std::sync::Mutex;

use adcp_a2a_store::{ClaimId, Fingerprint, NewClaim};

use crate::model::lock;

/// The keys that calls in this process hold.
#[derive(Default)]
pub(super) struct HeldKeys(Mutex<HashMap<ClaimId, Fingerprint>>);

pub(super) struct Turn<'a>(&'a HeldKeys, ClaimId);

impl HeldKeys {
    /// Fails with the fingerprint of the other call, if one holds the key.
    pub(super) fn enter(&self, claim: &NewClaim) -> Result<Turn<'_>, Fingerprint> {
        match lock(&self.0).entry(claim.id) {
            Entry::Occupied(other) => Err(*other.get()),
            Entry::Vacant(free) => {
                free.insert(claim.fingerprint);
                Ok(Turn(self, claim.id))
            }
        }
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        lock(&self.0.0).remove(&self.1);
    }
}
