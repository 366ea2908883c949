//! What the AdCP profile demands of a card, an invocation and a response.

mod card;
mod invocation;
mod response;

pub use card::{card_violations, check_card};
pub use invocation::{Invocation, invocation, not_activated};
pub use response::{check_response, check_task, response_task};

/// A broken rule of the profile.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Violation {
    /// The rule's name, which is that of the official test vectors where they have one.
    pub label: &'static str,
    pub message: String,
}

impl Violation {
    pub fn new(label: &'static str, message: impl Into<String>) -> Self {
        Self {
            label,
            message: message.into(),
        }
    }
}

impl std::fmt::Display for Violation {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} ({})", self.message, self.label)
    }
}

impl std::error::Error for Violation {}
