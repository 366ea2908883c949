//! From a request's credentials to its caller, for every transport.

mod authenticator;
mod gate;
#[cfg(feature = "jwt")]
mod jwt;
pub(crate) mod oauth;
#[cfg(feature = "signing")]
mod request_signing;

pub(crate) use authenticator::Authenticators;
pub use authenticator::{Authenticator, Credentials, SecurityScheme};
pub(crate) use gate::{Gate, Purpose};
#[cfg(feature = "jwt")]
pub use jwt::{Jwt, JwtClaims};
#[cfg(feature = "signing")]
pub use request_signing::{RequestSigning, SignedBy, SigningProfile};
