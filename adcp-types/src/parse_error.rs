use std::fmt;

/// A string that is not a value of the enum, [`Date`](crate::Date) or
/// [`Timestamp`](crate::Timestamp) that it was parsed as. It says what would be.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ParseError {
    pub(crate) expected: String,
}

impl fmt::Display for ParseError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "must be {}", self.expected)
    }
}

impl std::error::Error for ParseError {}
