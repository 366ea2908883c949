//! Values to and from PostgreSQL's types.

use std::borrow::Cow;
use std::error::Error;

use bytes::BytesMut;
use tokio_postgres::types::{FromSql, IsNull, ToSql, Type, to_sql_checked};

use crate::DatabaseError;
use crate::sql::{Output, Row, SqlValue};

type Failure = Box<dyn Error + Send + Sync>;

/// A value, bound as whichever type the server has inferred for its place.
#[derive(Debug)]
pub(super) struct Parameter<'a>(pub(super) &'a SqlValue);

impl ToSql for Parameter<'_> {
    fn to_sql(&self, ty: &Type, out: &mut BytesMut) -> Result<IsNull, Failure> {
        match (self.0, ty) {
            (SqlValue::Null, _) => Ok(IsNull::Yes),
            (SqlValue::Integer(n), &Type::INT8) => n.to_sql(ty, out),
            (SqlValue::Integer(n), &Type::INT4) => i32::try_from(*n)?.to_sql(ty, out),
            (SqlValue::Integer(n), &Type::INT2) => i16::try_from(*n)?.to_sql(ty, out),
            (SqlValue::Integer(n), &Type::BOOL) => (*n != 0).to_sql(ty, out),
            (SqlValue::Integer(n), &Type::FLOAT8) => (*n as f64).to_sql(ty, out),
            (SqlValue::Real(real), &Type::FLOAT8) => real.to_sql(ty, out),
            (SqlValue::Real(real), &Type::FLOAT4) => (*real as f32).to_sql(ty, out),
            (SqlValue::Bytes(bytes), &Type::BYTEA) => bytes.to_sql(ty, out),
            (SqlValue::Text(text), _) if <&str as ToSql>::accepts(ty) => {
                escape(text).to_sql(ty, out)
            }
            (value, _) => Err(format!(
                "{} can't be bound as `{ty}`: CAST the parameter from one of BIGINT, \
                 DOUBLE PRECISION, BOOLEAN, TEXT and BYTEA",
                value.description()
            )
            .into()),
        }
    }

    fn accepts(_: &Type) -> bool {
        true
    }

    to_sql_checked!();
}

pub(super) struct Column(pub(super) SqlValue);

impl FromSql<'_> for Column {
    fn from_sql(ty: &Type, raw: &[u8]) -> Result<Self, Failure> {
        Ok(Self(match *ty {
            Type::INT8 => SqlValue::Integer(i64::from_sql(ty, raw)?),
            Type::INT4 => SqlValue::Integer(i32::from_sql(ty, raw)?.into()),
            Type::INT2 => SqlValue::Integer(i16::from_sql(ty, raw)?.into()),
            Type::BOOL => SqlValue::Integer(bool::from_sql(ty, raw)?.into()),
            Type::FLOAT8 => SqlValue::Real(f64::from_sql(ty, raw)?),
            Type::FLOAT4 => SqlValue::Real(f32::from_sql(ty, raw)?.into()),
            Type::BYTEA => SqlValue::Bytes(raw.to_vec()),
            Type::VOID => SqlValue::Null,
            Type::NUMERIC => numeric(raw).ok_or("the NUMERIC is not a finite number")?,
            _ if <&str as FromSql>::accepts(ty) => {
                SqlValue::Text(unescape(<&str>::from_sql(ty, raw)?))
            }
            _ => return Err(format!("a `{ty}` can't be read: CAST it to TEXT").into()),
        }))
    }

    fn from_sql_null(_: &Type) -> Result<Self, Failure> {
        Ok(Self(SqlValue::Null))
    }

    fn accepts(_: &Type) -> bool {
        true
    }
}

pub(super) fn to_row(row: &tokio_postgres::Row) -> Result<Row, tokio_postgres::Error> {
    let values = (0..row.len()).map(|column| row.try_get(column).map(|Column(value)| value));
    values.collect::<Result<_, _>>().map(Row)
}

pub(super) fn changed(changed: u64) -> Output {
    let rows = Vec::new();
    Output { rows, changed }
}

pub(super) fn returned(rows: Vec<Row>) -> Output {
    let changed = rows.len() as u64;
    Output { rows, changed }
}

pub(super) fn check_count(expected: usize, given: usize) -> Result<(), DatabaseError> {
    if expected == given {
        return Ok(());
    }
    Err(DatabaseError::other(format_args!(
        "expected {expected} parameters but got {given}"
    )))
}

/// `SUM` and `AVG` of integers are `NUMERIC` here, and plain numbers on SQLite.
///
/// The wire form is 16-bit words: the count of digits, the power of the first, the sign, the
/// scale, then digits to the base 10,000.
fn numeric(raw: &[u8]) -> Option<SqlValue> {
    let words = raw
        .as_chunks()
        .0
        .iter()
        .map(|word| i16::from_be_bytes(*word));
    let words: Vec<i16> = words.collect();
    let [count, power, sign, scale, digits @ ..] = words.as_slice() else {
        return None;
    };
    let sign = match sign {
        0 => "",
        0x4000 => "-",
        _ => return None,
    };
    let digits: String = digits.iter().map(|digit| format!("{digit:04}")).collect();
    let exponent = 4 * (i32::from(*power) + 1 - i32::from(*count));
    if let (0, Ok(zeros)) = (scale, usize::try_from(exponent))
        && let Ok(integer) = format!("{sign}0{digits}{}", "0".repeat(zeros)).parse()
    {
        return Some(SqlValue::Integer(integer));
    }
    let real = format!("{sign}0{digits}e{exponent}").parse();
    real.ok().map(SqlValue::Real)
}

/// PostgreSQL's text can't hold NUL, which a caller's JSON string may. It is stored behind this
/// noncharacter, which Unicode sets aside for such use.
const ESCAPE: char = '\u{ffff}';

fn escape(text: &str) -> Cow<'_, str> {
    if !text.contains('\0') && !text.contains(ESCAPE) {
        return Cow::Borrowed(text);
    }
    let text = text.replace(ESCAPE, "\u{ffff}1");
    Cow::Owned(text.replace('\0', "\u{ffff}0"))
}

fn unescape(text: &str) -> String {
    if !text.contains(ESCAPE) {
        return text.to_owned();
    }
    let text = text.replace("\u{ffff}0", "\0");
    text.replace("\u{ffff}1", "\u{ffff}")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::{escape, unescape};

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn any_text_survives(text in "[\u{0}\u{ffff}01a]{0,8}") {
            let stored = escape(&text);
            prop_assert!(!stored.contains('\0'));
            prop_assert_eq!(unescape(&stored), text);
        }
    }
}
