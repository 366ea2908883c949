//! A2A: 1.0 with and without the profile, and 0.3.

pub(crate) mod channel;
pub(crate) mod exchange;
pub(crate) mod find;
pub(crate) mod legacy;
pub(crate) mod reading;
pub(crate) mod task;
