//! Signatures, JWTs and guarded outbound HTTP for adcp-a2a.
//!
//! This crate is internal: depend on `adcp-a2a-runtime`, which re-exports what users need.
//!
//! | feature | adds |
//! | --- | --- |
//! | (none) | making and checking RFC 9421 signatures; the address rules |
//! | `outbound` | the HTTP client that applies those rules |
//! | `discovery` | finding other agents' keys and publishers' `adagents.json`, and the verifier that uses them |
//! | `jwt` | tokens checked against a JWKS |

#[cfg(feature = "discovery")]
mod adagents;
mod error;
pub mod hmac;
#[cfg(feature = "jwt")]
mod jwt;
mod keys;
mod outbound;
mod signature;
mod strict_json;
#[cfg(feature = "discovery")]
mod verifier;

#[cfg(feature = "discovery")]
pub use adagents::{
    AdagentsError, AdagentsFile, fetch_adagents, fetch_adagents_with, is_same_site,
};
pub use error::{KeyError, Reason, SignatureError};
#[cfg(feature = "jwt")]
pub use jwt::{JwtError, JwtVerifier, scopes};
#[cfg(any(feature = "discovery", feature = "jwt"))]
pub use keys::cache::Refresh;
#[cfg(feature = "discovery")]
pub use keys::source::KeySource;
pub use keys::{Algorithm, Jwk, JwkSet, SigningKey};
#[cfg(feature = "outbound")]
pub use outbound::{FetchError, Guard, Reply, Resolver};
#[cfg(feature = "discovery")]
pub use outbound::{Fetched, registrable_domain};
pub use outbound::{Policy, UrlRefusal, is_public};
pub use signature::{CanonicalUrl, Message, Profile, Signature, sha256};
pub use strict_json::is_unambiguous_json;
#[cfg(feature = "discovery")]
pub use verifier::{Nonces, Verified, Verifier};

/// The current time, as signatures state it.
pub fn unix_seconds() -> i64 {
    chrono::Utc::now().timestamp()
}
