//! Parameters and rows.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::DatabaseError;

/// A value as both databases can hold it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum SqlValue {
    /// `NULL`.
    Null,
    /// A `BIGINT`, or a `BOOLEAN` as 0 or 1.
    Integer(i64),
    /// A `DOUBLE PRECISION`.
    Real(f64),
    /// A `TEXT`.
    Text(String),
    /// A `BYTEA`.
    Bytes(Vec<u8>),
}

impl SqlValue {
    pub(crate) fn description(&self) -> &'static str {
        match self {
            Self::Null => "NULL",
            Self::Integer(_) => "an integer",
            Self::Real(_) => "a floating-point number",
            Self::Text(_) => "text",
            Self::Bytes(_) => "bytes",
        }
    }
}

/// A parameter of a statement.
#[diagnostic::on_unimplemented(
    message = "`{Self}` can't be a parameter of an SQL statement",
    note = "pass text (an id's `as_str()`), a number, a bool, bytes or an `Option` of one; \
            `Json(&value)` stores anything else as JSON text"
)]
pub trait ToSql: Sync {
    /// The value to bind.
    fn to_sql(&self) -> Result<SqlValue, DatabaseError>;
}

/// A type that a column can be read as.
#[diagnostic::on_unimplemented(
    message = "a column can't be read as `{Self}`",
    note = "read a `String`, a number, a bool, a `Vec<u8>` or an `Option` of one; \
            `row.json(column)` decodes JSON text"
)]
pub trait FromSql: Sized {
    /// `None` if the value doesn't fit this type.
    fn from_sql(value: &SqlValue) -> Option<Self>;
}

/// Binds any serialisable value as JSON text. [`Row::json`] reads it back.
#[derive(Clone, Copy, Debug)]
pub struct Json<T>(pub T);

impl<T: Serialize + Sync> ToSql for Json<T> {
    fn to_sql(&self) -> Result<SqlValue, DatabaseError> {
        serde_json::to_string(&self.0)
            .map(SqlValue::Text)
            .map_err(|error| DatabaseError::other(error).during("a parameter isn't JSON"))
    }
}

macro_rules! integers {
    ($($integer:ty),*) => {$(
        impl ToSql for $integer {
            fn to_sql(&self) -> Result<SqlValue, DatabaseError> {
                i64::try_from(*self as i128).map(SqlValue::Integer).map_err(|_| {
                    DatabaseError::other("a parameter is too large for a BIGINT")
                })
            }
        }

        impl FromSql for $integer {
            fn from_sql(value: &SqlValue) -> Option<Self> {
                match value {
                    SqlValue::Integer(integer) => i128::from(*integer).try_into().ok(),
                    _ => None,
                }
            }
        }
    )*};
}
integers!(i32, i64, u32, u64, usize);

macro_rules! parameters {
    ($($type:ty => |$value:ident| $sql:expr;)*) => {$(
        impl ToSql for $type {
            fn to_sql(&self) -> Result<SqlValue, DatabaseError> {
                let $value = self;
                Ok($sql)
            }
        }
    )*};
}
parameters! {
    bool => |flag| SqlValue::Integer(i64::from(*flag));
    str => |text| SqlValue::Text(text.to_owned());
    String => |text| SqlValue::Text(text.clone());
    [u8] => |bytes| SqlValue::Bytes(bytes.to_vec());
    Vec<u8> => |bytes| SqlValue::Bytes(bytes.clone());
    SqlValue => |value| value.clone();
}

impl ToSql for f64 {
    fn to_sql(&self) -> Result<SqlValue, DatabaseError> {
        // SQLite would store it as NULL.
        if self.is_nan() {
            return Err(DatabaseError::other("a parameter is NaN"));
        }
        Ok(SqlValue::Real(*self))
    }
}

impl<T: ToSql> ToSql for Option<T> {
    fn to_sql(&self) -> Result<SqlValue, DatabaseError> {
        self.as_ref().map_or(Ok(SqlValue::Null), T::to_sql)
    }
}

impl<T: ToSql + ?Sized> ToSql for &T {
    fn to_sql(&self) -> Result<SqlValue, DatabaseError> {
        T::to_sql(self)
    }
}

impl FromSql for bool {
    fn from_sql(value: &SqlValue) -> Option<Self> {
        i64::from_sql(value).map(|integer| integer != 0)
    }
}

impl FromSql for f64 {
    fn from_sql(value: &SqlValue) -> Option<Self> {
        match value {
            SqlValue::Real(real) => Some(*real),
            SqlValue::Integer(integer) => Some(*integer as f64),
            _ => None,
        }
    }
}

impl FromSql for String {
    fn from_sql(value: &SqlValue) -> Option<Self> {
        match value {
            SqlValue::Text(text) => Some(text.clone()),
            _ => None,
        }
    }
}

impl FromSql for Vec<u8> {
    fn from_sql(value: &SqlValue) -> Option<Self> {
        match value {
            SqlValue::Bytes(bytes) => Some(bytes.clone()),
            _ => None,
        }
    }
}

impl FromSql for SqlValue {
    fn from_sql(value: &SqlValue) -> Option<Self> {
        Some(value.clone())
    }
}

impl<T: FromSql> FromSql for Option<T> {
    fn from_sql(value: &SqlValue) -> Option<Self> {
        match value {
            SqlValue::Null => Some(None),
            value => T::from_sql(value).map(Some),
        }
    }
}

/// One row of a query's result. Columns count from 0.
#[derive(Clone, Debug, PartialEq)]
pub struct Row(pub(crate) Vec<SqlValue>);

impl Row {
    /// The value of a column. Read one that may be `NULL` as an `Option`.
    pub fn get<T: FromSql>(&self, column: usize) -> Result<T, DatabaseError> {
        let value = self.0.get(column).ok_or_else(|| {
            let count = self.0.len();
            DatabaseError::other(format_args!(
                "there is no column {column}: the row has {count}, counted from 0"
            ))
        })?;
        T::from_sql(value).ok_or_else(|| {
            let (found, wanted) = (value.description(), std::any::type_name::<T>());
            DatabaseError::other(format_args!(
                "column {column} holds {found}, which doesn't fit `{wanted}`"
            ))
        })
    }

    /// Decodes a column of JSON text. `NULL` decodes as JSON's `null`.
    pub fn json<T: DeserializeOwned>(&self, column: usize) -> Result<T, DatabaseError> {
        let text: Option<String> = self.get(column)?;
        serde_json::from_str(text.as_deref().unwrap_or("null")).map_err(|error| {
            let wanted = std::any::type_name::<T>();
            DatabaseError::other(format_args!(
                "column {column} isn't the JSON of a `{wanted}`: {error}"
            ))
        })
    }
}
