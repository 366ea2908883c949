//! Locking that outlives a panic.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// The guarded values are whole between statements, so a poisoned lock is still good.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
