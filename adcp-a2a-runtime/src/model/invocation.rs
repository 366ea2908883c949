//! A skill's name and input, as a transport hands them over.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde_json::Value;
use serde_json::value::RawValue;

use super::refusal::Refusal;

pub(crate) struct Invocation {
    pub(crate) skill: String,
    pub(crate) input: Value,
    pub(crate) context: Option<Echo>,
}

impl Invocation {
    /// `input` is the request's text, which must be an object.
    pub(crate) fn parse(skill: String, input: &RawValue) -> Result<Self, Refusal> {
        let unreadable =
            |cause| Refusal::invalid_params("input", format!("the input can't be read: {cause}"));
        let mut value = Value::Object(serde_json::from_str(input.get()).map_err(unreadable)?);
        adcp_a2a_wire::restore_integers(&mut value);
        let context = match value.get("context").filter(|context| context.is_object()) {
            Some(context) => {
                let members: BTreeMap<Cow<'_, str>, &RawValue> =
                    serde_json::from_str(input.get()).map_err(unreadable)?;
                members
                    .get("context")
                    .map(|raw| Echo::new(raw, context.clone()))
            }
            None => None,
        };
        Ok(Self {
            skill,
            input: value,
            context,
        })
    }
}

/// JSON that is sent on, such as a request's `context`, kept as it was written: a `Value` would sort its members and round
/// its long integers.
#[derive(Clone)]
pub(crate) struct Echo {
    pub(crate) raw: Box<RawValue>,
    pub(crate) value: Value,
}

impl Echo {
    fn new(raw: &RawValue, value: Value) -> Self {
        // A line break can only lie between tokens, and would end an event in a stream.
        const BREAKS: [char; 2] = ['\n', '\r'];
        let flattened = raw
            .get()
            .contains(BREAKS)
            .then(|| raw.get().replace(BREAKS, ""));
        let flattened = flattened.and_then(|text| RawValue::from_string(text).ok());
        Self {
            raw: flattened.unwrap_or_else(|| raw.to_owned()),
            value,
        }
    }

    /// Reads back the text of [`as_str`](Self::as_str).
    pub(crate) fn parse(text: &str) -> Option<Self> {
        Some(Self::new(
            serde_json::from_str(text).ok()?,
            serde_json::from_str(text).ok()?,
        ))
    }

    pub(crate) fn as_str(&self) -> &str {
        self.raw.get()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(input: &str) -> Invocation {
        Invocation::parse("skill".into(), serde_json::from_str(input).unwrap()).unwrap()
    }

    #[test]
    fn whole_floats_become_integers_while_they_are_exact() {
        let input = parse(r#"{"a":[10.0,-2e3,5.5,9007199254740992.0,1e17]}"#).input;
        assert_eq!(
            input.to_string(),
            r#"{"a":[10,-2000,5.5,9007199254740992,1e+17]}"#
        );
    }

    #[test]
    fn the_context_keeps_its_text_on_one_line() {
        let echo = parse("{\"cont\\u0065xt\":{\"z\":7.0,\r\n\"a\":\"x\\ny\"}}")
            .context
            .unwrap();
        assert_eq!(echo.as_str(), r#"{"z":7.0,"a":"x\ny"}"#);
    }
}
