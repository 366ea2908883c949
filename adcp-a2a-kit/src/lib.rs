//! What every AdCP sales agent would otherwise write for itself. Each module works alone, on the
//! runtime's public API. Prices, approval and the ad server stay the seller's.

pub mod actions;
pub mod catalog;
pub mod formats;
mod json;
pub mod lifecycle;
pub mod money;
#[cfg(feature = "notifications")]
pub mod notifications;
pub mod paging;
pub mod proposals;
pub mod refusals;
#[cfg(feature = "reports")]
pub mod reports;
pub mod targeting;
