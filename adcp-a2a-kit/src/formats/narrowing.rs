//! Whether a format option says no more than its named format allows.

use serde_json::{Map, Value};

use crate::json::one_or_many;

/// What a named format allows for one parameter.
#[doc(hidden)]
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Allowed {
    /// This value.
    Exactly(Value),
    /// A number, or a range of numbers, within these two.
    Between(f64, f64),
    /// One of these values, or a list of some of them.
    AnyOf(Vec<Value>),
}

impl Allowed {
    fn admits(&self, value: &Value) -> bool {
        let same = |a: &Value, b: &Value| a == b || (a.is_number() && a.as_f64() == b.as_f64());
        let mut parts = one_or_many(value).iter();
        match self {
            Self::Exactly(allowed) => same(allowed, value),
            Self::Between(least, most) => parts.all(|part| {
                part.as_f64()
                    .is_some_and(|it| (*least..=*most).contains(&it))
            }),
            Self::AnyOf(allowed) => parts.all(|part| allowed.iter().any(|it| same(it, part))),
        }
    }
}

/// The first of an option's `params` that its named format doesn't allow. With none, the option
/// *narrows* the format. A parameter that only one of the two has is no conflict.
#[doc(hidden)]
pub fn conflict<'a>(
    format: &'a [(String, Allowed)],
    params: &Map<String, Value>,
) -> Option<&'a str> {
    let mut conflicts = format
        .iter()
        .filter(|(name, allowed)| params.get(name).is_some_and(|value| !allowed.admits(value)));
    conflicts.next().map(|(name, _)| name.as_str())
}
