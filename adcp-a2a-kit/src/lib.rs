//! What every AdCP sales agent would otherwise write for itself. Take the modules that you need.
//! You still decide prices and approval, and talk to your ad server.
//!
//! # Features
//!
//! | feature | adds the modules |
//! | --- | --- |
//! | `notifications` | `notifications` |
//! | `reports` | `reports` |
//! | `records` | those two, and `records`, `accounts`, `buys`, `creatives`, `delivery` and `sync` |
//!
//! # Paths in errors
//!
//! An error names the member of the request that is at fault. A parameter `field` is that member's
//! path, such as `packages[0].budget`. A parameter `place` is the path of its object with a final
//! dot, such as `packages[0].`.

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
mod hash;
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
