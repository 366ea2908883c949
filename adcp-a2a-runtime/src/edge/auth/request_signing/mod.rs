//! Verifying the signatures of incoming requests, and demanding them.

mod checker;
mod demands;
mod settings;

pub(crate) use checker::Checker;
pub use checker::SignedBy;
pub use settings::{RequestSigning, SigningProfile};
