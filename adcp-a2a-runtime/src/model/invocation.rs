//! A skill's name and input, as a transport hands them over.

use serde_json::Value;
use serde_json::value::RawValue;

use super::context_text::{Echo, Outline};
use super::refusal::Refusal;

pub(crate) struct Invocation {
    pub(crate) skill: String,
    /// Its `context` is empty: see [`Outline`].
    pub(crate) input: Value,
    pub(crate) context: Option<Echo>,
}

impl Invocation {
    /// `input` is the request's text, which must be an object.
    pub(crate) fn parse(skill: String, input: &RawValue) -> Result<Self, Refusal> {
        let unreadable =
            |cause| Refusal::invalid_params("input", format!("the input can't be read: {cause}"));
        let Outline { mut value, context } =
            serde_json::from_str(input.get()).map_err(unreadable)?;
        adcp_a2a_wire::restore_integers(&mut value);
        let context = context.map(Echo::new);
        if let Some(context) = &context {
            context.each_word(|_| {}).map_err(unreadable)?;
        }
        Ok(Self {
            skill,
            input: value,
            context,
        })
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
        assert_eq!(echo.raw().get(), r#"{"z":7.0,"a":"x\ny"}"#);
    }
}
