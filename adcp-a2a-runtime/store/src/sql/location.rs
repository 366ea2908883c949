//! The kinds of database, and the URLs that name them.

use std::fmt;

use crate::DatabaseError;

/// The kind of a [`Database`](super::Database), for the rare statement that differs between them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Dialect {
    /// SQLite.
    Sqlite,
    /// PostgreSQL.
    Postgres,
}

impl Dialect {
    /// The collation that compares text by its bytes.
    pub(crate) fn bytewise(self) -> &'static str {
        match self {
            Self::Sqlite => "BINARY",
            Self::Postgres => "\"C\"",
        }
    }
}

/// What a URL names.
pub(super) enum Location<'a> {
    Sqlite { path: &'a str },
    Postgres { url: &'a str },
}

impl<'a> Location<'a> {
    pub(super) fn of(url: &'a str) -> Result<Self, DatabaseError> {
        // A URL that was read from a file of secrets usually ends with a line break.
        let url = url.trim_start_matches('\u{feff}').trim();
        match url.split_once(':') {
            Some(("sqlite", path)) => {
                let path = path.strip_prefix("//").unwrap_or(path);
                Ok(Self::Sqlite { path })
            }
            Some(("postgres" | "postgresql", _)) => Ok(Self::Postgres { url }),
            _ => Err(DatabaseError::other(
                "a database URL is `sqlite:PATH` or `postgres://USER:PASSWORD@HOST/NAME`",
            )),
        }
    }
}

/// A PostgreSQL URL may hold a password, so no message repeats it.
impl fmt::Display for Location<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Sqlite { path } => write!(formatter, "the SQLite database `{path}`"),
            Self::Postgres { .. } => formatter.write_str("the PostgreSQL database"),
        }
    }
}
