//! The seller's tables, and how a call reaches its caller's part of them.

use adcp_a2a_kit::proposals::Desk;
use adcp_a2a_kit::records::Records;
use adcp_a2a_runtime::prelude::*;

use crate::Seller;

/// Only ever add to these. They also make the tables of the kit's `records::MIGRATIONS`, which a
/// new seller would use in their place.
pub(crate) const MIGRATIONS: &[&str] = &[
    include_str!("1-records.sql"),
    include_str!("2-columns-and-members.sql"),
    include_str!("3-feedback.sql"),
];

/// The records that a call may name.
///
/// In a sandbox, an id reaches into all of the caller's accounts: AdCP's compliance runner
/// makes a record under one account and names it under another.
pub(crate) fn books(cx: &Context<Seller>) -> Records<'_> {
    match cx.sandbox {
        Some(_) => Records::of(cx).across_accounts(),
        None => Records::of(cx),
    }
}

/// The caller's proposals. In a sandbox they too are found under any of its accounts.
pub(crate) fn desk(cx: &Context<Seller>) -> Desk<'_> {
    match cx.sandbox {
        Some(_) => Desk::of(cx).across_accounts(),
        None => Desk::of(cx),
    }
}
