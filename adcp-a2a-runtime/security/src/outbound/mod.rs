//! The one guard on requests to URLs that somebody else chose.

mod address;
#[cfg(feature = "discovery")]
mod document;
#[cfg(feature = "outbound")]
mod guard;
#[cfg(feature = "outbound")]
mod resolver;

pub use address::{Policy, UrlRefusal, is_public};
#[cfg(feature = "discovery")]
pub use document::{Fetched, registrable_domain};
#[cfg(feature = "outbound")]
pub use guard::{FetchError, Guard, Reply};
#[cfg(feature = "outbound")]
pub use resolver::Resolver;
