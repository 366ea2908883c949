//! What every AdCP sales agent would otherwise write for itself. Take the modules that you need.
//! You still decide prices and approval, and talk to your ad server.

#[cfg(feature = "records")]
pub mod accounts;
pub mod actions;
#[cfg(feature = "records")]
pub mod buys;
pub mod catalog;
#[cfg(feature = "records")]
pub mod creatives;
#[cfg(feature = "records")]
pub mod delivery;
pub mod formats;
mod json;
pub mod lifecycle;
mod lock;
pub mod money;
#[cfg(feature = "notifications")]
pub mod notifications;
pub mod paging;
pub mod proposals;
#[cfg(feature = "records")]
pub mod records;
pub mod refusals;
#[cfg(feature = "reports")]
pub mod reports;
#[cfg(feature = "records")]
pub mod sync;
pub mod targeting;
