//! String enums, identifiers and the error codes.

use heck::ToUpperCamelCase;

use super::doc;
use crate::names;
use crate::rust_types::Slot;

pub(super) fn string_enum(name: &str, values: &[String], open: bool, slots: &[Slot]) -> String {
    let variants = (identifiers(values, open, slots).into_iter().zip(values))
        .map(|(identifier, value)| (identifier, value.as_str(), format!("`{value}`")));
    enumeration(name, &variants.collect::<Vec<_>>(), open)
}

/// The variant of each value.
pub(super) fn identifiers(values: &[String], open: bool, slots: &[Slot]) -> Vec<String> {
    let identifier = |(index, slot): (usize, &Slot)| match names::unusual_value(values, index) {
        Some(identifier) => identifier,
        None if open && slot.identifier == "Other" => "ListedOther".to_owned(),
        None => slot.identifier.clone(),
    };
    slots.iter().enumerate().map(identifier).collect()
}

pub(super) fn identifier(name: &str) -> String {
    format!(
        "#[derive(Clone, PartialEq, PartialOrd, Ord, Hash)]\npub struct {name}(String);\n\nidentifier!({name});\n"
    )
}

pub(super) fn error_codes() -> String {
    let codes = adcp_schemas::ERROR_CODES.iter();
    let variants = codes.map(|(code, class)| {
        (
            code.to_upper_camel_case(),
            *code,
            format!("`{code}`, which is {class}."),
        )
    });
    let classes = adcp_schemas::ERROR_CODES.iter().map(|(code, class)| {
        format!(
            "            Self::{} => Recovery::{},\n",
            code.to_upper_camel_case(),
            class.to_upper_camel_case()
        )
    });
    format!(
        "
/// An AdCP error code. The vocabulary is open: a vendor's codes read `X_<VENDOR>_<CODE>`.
{}
impl ErrorCode {{
    /// The code's recovery class in AdCP's manifest. An unregistered code is transient.
    pub fn recovery(&self) -> Recovery {{
        match self {{
{}            Self::Other(_) => Recovery::Transient,
        }}
    }}
}}
",
        enumeration("ErrorCode", &variants.collect::<Vec<_>>(), true),
        classes.collect::<String>(),
    )
}

/// Each variant is its identifier, its spelling on the wire, and its documentation.
fn enumeration(name: &str, variants: &[(String, &str, String)], open: bool) -> String {
    let (derives, implementation) = if open {
        ("Clone, Debug", "open_enum")
    } else {
        ("Clone, Copy, Debug, PartialEq, Hash", "closed_enum")
    };
    let mut source = format!("#[derive({derives})]\n#[non_exhaustive]\npub enum {name} {{\n");
    for (identifier, _, documentation) in variants {
        source += &format!("{}    {identifier},\n", doc("    ", documentation));
    }
    if open {
        source += "    /// A value that this release doesn't list.\n    Other(String),\n";
    }
    let spellings = variants
        .iter()
        .map(|(identifier, value, _)| format!("{identifier} = {value:?}"));
    source
        + &format!(
            "}}\n\n{implementation}!({name} {{ {} }});\n",
            spellings.collect::<Vec<_>>().join(", ")
        )
}
