//! An enum with one variant for each arm, its accessors, and its codec.

use std::collections::BTreeMap;

use heck::ToSnakeCase;

use super::fields::{Field, Wrapper};
use super::{Emitter, constant, doc, static_name};
use crate::model::{Body, Content, Definition, Variant};
use crate::rust_types::{RustType, Slot};

/// One arm's way to a member: the accessor's return type, and the `match` arm that yields it.
struct Access {
    returns: String,
    arm: String,
}

impl<'a> Emitter<'a> {
    pub(super) fn union(
        &self,
        union: &Definition,
        variants: &[Variant],
        slots: &'a [Slot],
    ) -> String {
        let Definition { name, schemas, .. } = union;
        let mut source = format!("#[derive(Clone)]\n#[non_exhaustive]\npub enum {name} {{\n");
        for (
            variant,
            Slot {
                identifier,
                content,
            },
        ) in variants.iter().zip(slots)
        {
            source += &match &variant.content {
                Content::Constant(value) => doc("    ", &format!("`{value}`")),
                Content::Shape(_) => doc("    ", &format!("The form `{}`.", variant.selector)),
            };
            let content = content
                .as_ref()
                .map(|content| format!("({content})"))
                .unwrap_or_default();
            source += &format!("    {identifier}{content},\n");
        }
        source += &format!("}}\n\nimpl {name} {{");
        let holding = || {
            slots
                .iter()
                .filter_map(|slot| Some((&slot.identifier, slot.content.as_ref()?)))
        };
        for (variant, content) in holding() {
            let access = [format!("Self::{variant}(arm) => Some(arm)")];
            let summary = format!("The content, if this is [`Self::{variant}`].");
            source += &accessor(
                &summary,
                &format!("as_{}", variant.to_snake_case()),
                &format!("&{}", content.unboxed()),
                &access,
            );
        }
        source += &self.shared_members(slots);
        source += "}\n";
        // Of two variants with the same content, the first keeps the conversion, in every release.
        for (index, (variant, content)) in holding().enumerate() {
            if holding().take(index).all(|(_, earlier)| earlier != content) {
                source += &conversion(name, variant, content);
            }
        }
        source + &codec(name, variants, slots) + &format!("\nunion!({name}, {schemas:?});\n")
    }

    /// Accessors for the members that several arms have. Each gives an `Option`, so that an arm
    /// without the member, which a later release may add, changes no signature.
    fn shared_members(&self, slots: &'a [Slot]) -> String {
        let mut members: BTreeMap<String, Vec<Access>> = BTreeMap::new();
        for Slot {
            identifier: variant,
            content,
        } in slots
        {
            let Some(content @ RustType::Defined(id, _)) = content.as_ref().map(RustType::unboxed)
            else {
                continue;
            };
            let Some(Body::Record(record)) = self.body(content) else {
                continue;
            };
            for field in self.fields(&record.members, &self.types[id]) {
                if let Some((returns, value)) = self.borrowed(&field) {
                    let arm = format!("Self::{variant}(arm) => {value}");
                    members
                        .entry(field.identifier.to_owned())
                        .or_default()
                        .push(Access { returns, arm });
                }
            }
            for (member, value) in record
                .constants
                .iter()
                .filter_map(|(member, value)| Some((member, value.as_str()?)))
            {
                let access = Access {
                    returns: "&str".to_owned(),
                    arm: format!("Self::{variant}(_) => Some({value:?})"),
                };
                let identifier = if member == "type" {
                    "type_".to_owned()
                } else {
                    member.to_snake_case()
                };
                members.entry(identifier).or_default().push(access);
            }
        }
        let shared = members.into_iter().filter_map(|(member, accesses)| {
            // An accessor that answered `None` for an arm that has the member would mislead.
            let returns = &accesses[0].returns;
            let alike = accesses.iter().all(|access| access.returns == *returns);
            let arms: Vec<String> = accesses.iter().map(|access| access.arm.clone()).collect();
            let summary = format!("The `{member}` of whichever form this is, if it has one.");
            (alike && arms.len() > 1).then(|| accessor(&summary, &member, returns, &arms))
        });
        shared.collect()
    }

    fn borrowed(&self, field: &Field<'_>) -> Option<(String, String)> {
        let Field {
            identifier,
            content,
            ..
        } = field;
        let is_copy = ["bool", "f64", "i64", "u64"]
            .iter()
            .any(|plain| content.is(plain))
            || matches!(self.body(content), Some(Body::Enum { open: false, .. }));
        let (returns, derefs) = match content {
            _ if is_copy => (content.to_string(), false),
            RustType::Vec(item) => (format!("&[{item}]"), true),
            _ if content.is("String") => ("&str".to_owned(), true),
            _ => (format!("&{content}"), field.boxed),
        };
        let value = match field.wrapper {
            Wrapper::Nullable => return None,
            Wrapper::Bare => format!("Some({}arm.{identifier})", if is_copy { "" } else { "&" }),
            _ if is_copy => format!("arm.{identifier}"),
            _ => format!(
                "arm.{identifier}.{}()",
                if derefs { "as_deref" } else { "as_ref" }
            ),
        };
        Some((returns, value))
    }
}

fn accessor(summary: &str, name: &str, returns: &str, arms: &[String]) -> String {
    let arms: String = arms
        .iter()
        .map(|arm| format!("            {arm},\n"))
        .collect();
    format!(
        "\n    /// {summary}\n    #[inline]\n    pub fn {name}(&self) -> Option<{returns}> {{\n        \
         match self {{\n{arms}            _ => None,\n        }}\n    }}\n"
    )
}

fn conversion(name: &str, variant: &str, content: &RustType) -> String {
    let from = |source: &str, value: &str| {
        format!(
            "\nimpl From<{source}> for {name} {{\n    #[inline]\n    fn from(arm: {source}) -> Self {{\n        \
             Self::{variant}({value})\n    }}\n}}\n"
        )
    };
    match content {
        RustType::Box(inner) => from(&inner.to_string(), "Box::new(arm)"),
        _ if content.is("String") => from("String", "arm") + &from("&str", "arm.to_owned()"),
        _ => from(&content.to_string(), "arm"),
    }
}

fn codec(name: &str, variants: &[Variant], slots: &[Slot]) -> String {
    let choice = static_name(name);
    let selectors: Vec<&String> = variants.iter().map(|variant| &variant.selector).collect();
    let (mut blanks, mut arms, mut decoders) = (String::new(), String::new(), String::new());
    for (index, (variant, Slot { identifier, .. })) in variants.iter().zip(slots).enumerate() {
        let pattern = if index + 1 == slots.len() {
            "_".to_owned()
        } else {
            index.to_string()
        };
        let (blank, binding, content, decode) = match &variant.content {
            Content::Constant(value) => ("", "", format!("&{}", constant(value)), "Ok(())"),
            Content::Shape(_) => (
                "(Blank::blank())",
                "(arm)",
                "arm".to_owned(),
                "arm.decode(json)",
            ),
        };
        blanks += &format!("            {pattern} => Self::{identifier}{blank},\n");
        arms +=
            &format!("            Self::{identifier}{binding} => ({identifier:?}, {content}),\n");
        decoders += &format!("            Self::{identifier}{binding} => {decode},\n");
    }
    format!(
        "
static {choice}: Choice = Choice::new(&{selectors:?});

impl Arms for {name} {{
    fn blank_arm(index: usize) -> Self {{
        match index {{
{blanks}        }}
    }}

    fn arm(&self) -> (&'static str, &dyn Encode) {{
        match self {{
{arms}        }}
    }}
}}

impl Decode for {name} {{
    fn decode(&mut self, json: Json<'_>) -> Decoded {{
        *self = Self::blank_arm({choice}.select(json)?);
        match self {{
{decoders}        }}
    }}
}}
"
    )
}
