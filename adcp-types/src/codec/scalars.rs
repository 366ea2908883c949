use adcp_types_validate::{Data, Document, Issue, Json, Key, Number};
use serde_json::Value;

use super::{Blank, Decode, Decoded, Encode};

/// The one value that a schema allows, which needs no field.
#[derive(Clone, Copy)]
#[allow(dead_code, reason = "which kinds occur depends on the features")]
pub(crate) enum Constant {
    Null,
    Boolean(bool),
    Number(f64),
    Text(&'static str),
}

impl Encode for Constant {
    fn encode<'a>(&'a self, key: Key<'a>, out: &mut Document<'a>) {
        match self {
            Self::Null => out.push(key, Data::Null),
            Self::Boolean(value) => value.encode(key, out),
            Self::Number(value) => value.encode(key, out),
            Self::Text(text) => out.push(key, Data::String(text)),
        }
    }
}

pub(super) fn wrong_type(expected: &str) -> Issue {
    Issue::new("type", format!("must be {expected}"))
}

pub(crate) fn string(json: Json<'_>) -> Result<&str, Issue> {
    json.as_str().ok_or_else(|| wrong_type("a string"))
}

fn number(json: Json<'_>) -> Option<Number> {
    match json.data() {
        Data::Number(number) => Some(number),
        _ => None,
    }
}

fn integer<T: TryFrom<i128>>(json: Json<'_>, range: &str) -> Result<T, Issue> {
    let whole = number(json)
        .and_then(Number::to_integer)
        .ok_or_else(|| wrong_type("an integer"))?;
    let keyword = if whole < 0 { "minimum" } else { "maximum" };
    T::try_from(whole).map_err(|_| Issue::new(keyword, format!("must be within {range}")))
}

macro_rules! scalar {
    ($type:ty, |$this:ident, $key:ident, $out:ident| $encode:expr, |$json:ident| $decode:expr) => {
        impl Blank for $type {
            fn blank() -> Self {
                Self::default()
            }
        }

        impl Encode for $type {
            fn encode<'a>(&'a $this, $key: Key<'a>, $out: &mut Document<'a>) {
                $encode;
            }
        }

        impl Decode for $type {
            fn decode(&mut self, $json: Json<'_>) -> Decoded {
                *self = $decode;
                Ok(())
            }
        }
    };
}

scalar!(
    String,
    |self, key, out| out.push(key, Data::String(self)),
    |json| string(json)?.to_owned()
);
scalar!(Value, |self, key, out| out.push_value(key, self), |json| {
    json.to_value()
});
scalar!(
    u64,
    |self, key, out| out.push(key, Data::Number(Number::Unsigned(*self))),
    |json| integer(json, "0 to 2^64 - 1")?
);
scalar!(
    i64,
    |self, key, out| out.push(key, Data::Number(Number::from_signed(*self))),
    |json| integer(json, "-2^63 to 2^63 - 1")?
);
scalar!(f64, |self, key, out| out.push_float(key, *self), |json| {
    number(json).ok_or_else(|| wrong_type("a number"))?.to_f64()
});
scalar!(
    bool,
    |self, key, out| out.push(key, Data::Bool(*self)),
    |json| match json.data() {
        Data::Bool(value) => value,
        _ => return Err(wrong_type("a boolean")),
    }
);
