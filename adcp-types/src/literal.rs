//! What the expansion of `adcp!` needs from this crate. It is no part of the API.

use crate::codec::{Blank, prelude};

/// A value with nothing set. The macro has checked that the literal sets each required member.
#[inline]
#[allow(private_bounds, reason = "only generated types have a blank")]
pub fn blank<T: Blank>() -> T {
    T::blank()
}

/// An `idempotency_key`, as `new` makes it.
pub fn fresh_key() -> String {
    prelude::fresh_key()
}
