use std::cmp::Ordering;
use std::fmt;

/// Doubles hold every integer up to here.
const EXACT: f64 = (1_u64 << 53) as f64;

/// A JSON number. Each value has one form, except for whole floats past 2^53.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub enum Number {
    Unsigned(u64),
    Negative(i64),
    Float(f64),
}

impl Number {
    /// Peers built on protobuf send 10 as `10.0`, which JSON Schema counts as an integer.
    pub fn from_float(value: f64) -> Self {
        if value.abs() <= EXACT && (value as i64) as f64 == value {
            Self::from_signed(value as i64)
        } else {
            Self::Float(value)
        }
    }

    /// The form of a signed integer.
    pub fn from_signed(value: i64) -> Self {
        u64::try_from(value).map_or(Self::Negative(value), Self::Unsigned)
    }

    /// The nearest double.
    pub fn to_f64(self) -> f64 {
        match self {
            Self::Unsigned(value) => value as f64,
            Self::Negative(value) => value as f64,
            Self::Float(value) => value,
        }
    }

    /// The exact value of a whole number, saturating far outside 64 bits.
    pub fn to_integer(self) -> Option<i128> {
        match self {
            Self::Unsigned(value) => Some(value.into()),
            Self::Negative(value) => Some(value.into()),
            Self::Float(value) => {
                (value.abs() > EXACT && value.is_finite()).then_some(value as i128)
            }
        }
    }

    pub(crate) fn to_json(self) -> serde_json::Value {
        match self {
            Self::Unsigned(value) => value.into(),
            Self::Negative(value) => value.into(),
            Self::Float(value) => value.into(),
        }
    }
}

impl From<&serde_json::Number> for Number {
    fn from(number: &serde_json::Number) -> Self {
        match (number.as_u64(), number.as_i64()) {
            (Some(value), _) => Self::Unsigned(value),
            (_, Some(value)) => Self::Negative(value),
            _ => Self::from_float(number.as_f64().unwrap_or(f64::NAN)),
        }
    }
}

impl PartialEq for Number {
    fn eq(&self, other: &Self) -> bool {
        self.partial_cmp(other) == Some(Ordering::Equal)
    }
}

impl PartialOrd for Number {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        match self.to_f64().partial_cmp(&other.to_f64())? {
            // Large integers that differ can round to one double.
            Ordering::Equal => Some(self.to_integer().cmp(&other.to_integer())),
            unequal => Some(unequal),
        }
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.to_json().fmt(f)
    }
}
