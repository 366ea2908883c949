//! A struct, its constructor and setters, and a table that the shared codec reads.

use heck::ToUpperCamelCase;

use super::fields::{Field, Wrapper};
use super::{Emitter, constant, doc, static_name};
use crate::model::{Definition, Member, Preset, Record};
use crate::rust_types::{RustType, Slot};

/// The fields that hold undeclared members.
struct Rest<'a> {
    entries: Option<&'a RustType>,
    extra: Option<&'static str>,
    /// Whether `adcp!` may write an expression for a constant, which then needs a place. An arm's
    /// constants are its tags, and those it must write out.
    written: bool,
}

impl<'a> Emitter<'a> {
    pub(super) fn record(
        &self,
        owner: &Definition,
        record: &'a Record,
        slots: &'a [Slot],
    ) -> String {
        let Definition { name, schemas, .. } = owner;
        let fields = self.fields(&record.members, slots);
        let rest = Rest {
            entries: slots
                .get(record.members.len())
                .and_then(|slot| slot.content.as_ref()),
            extra: extra_field(record, &fields),
            written: !record.constants.is_empty() && !self.arms.contains(name.as_str()),
        };
        let mut source = definition(name, record, &fields, &rest);
        source += &format!("\nimpl {name} {{\n{}", self.constructor(record, &fields));
        for field in fields
            .iter()
            .filter(|field| field.wrapper != Wrapper::Bare || field.member.preset.is_some())
        {
            source += &self.setter(field);
        }
        source += "}\n";
        if fields
            .iter()
            .all(|field| !field.member.required || field.member.preset.is_some())
        {
            source += &format!(
                "\nimpl Default for {name} {{\n    #[inline]\n    fn default() -> Self {{\n        Self::new()\n    }}\n}}\n"
            );
        }
        if let Some(RustType::Map(entry)) = rest.entries {
            source += &format!("\nentries!({name}, {entry});\n");
        }
        source
            + &codec(name, record, &fields, &rest)
            + &format!("\nrecord!({name}, {schemas:?});\n")
    }

    fn constructor(&self, record: &Record, fields: &[Field<'_>]) -> String {
        let (mut parameters, mut values, mut notes) = (Vec::new(), String::new(), String::new());
        for field in fields.iter().filter(|field| field.member.required) {
            let Field {
                identifier,
                content,
                ..
            } = field;
            let value = match (field.member.preset, field.wrapper) {
                (Some(Preset::FreshKey), _) => {
                    notes +=
                        " `idempotency_key` is a fresh UUID: send the same value again to retry.";
                    "fresh_key()".to_owned()
                }
                (Some(Preset::Status(status)), _) => {
                    notes += &format!(" `status` is `{status}`.");
                    format!("{content}::{}", status.to_upper_camel_case())
                }
                (None, Wrapper::OrNull) => {
                    parameters.push(format!("{identifier}: Option<{content}>"));
                    format!(
                        "{identifier}{}",
                        if field.boxed { ".map(Box::new)" } else { "" }
                    )
                }
                (None, _) => {
                    let parameter = self.parameter(identifier, content);
                    parameters.push(format!("{identifier}: {}", parameter.declared));
                    field.holding(&parameter.converted)
                }
            };
            values += &format!("        __new.{identifier} = {value};\n");
        }
        if let Some(lacks) = &record.lacks {
            let warning = format!("never valid alone: it also needs {lacks}");
            notes += &format!(
                "\n    ///\n{}    #[cfg_attr(feature = \"strict\", deprecated(note = {warning:?}))]",
                doc("    ", &format!("The result is {warning}."))
            );
        }
        // `..Self::blank()` would have the compiler move and check every field.
        let body = if values.is_empty() {
            "Blank::blank()".to_owned()
        } else {
            format!("let mut __new: Self = Blank::blank();\n{values}        __new")
        };
        format!(
            "    /// Takes the required members.{notes}\n    #[inline]\n    pub fn new({}) -> Self {{\n        \
             {body}\n    }}\n",
            parameters.join(", ")
        )
    }

    fn setter(&self, field: &Field<'_>) -> String {
        let identifier = field.identifier;
        let parameter = self.parameter("value", field.content);
        format!(
            "\n    /// Sets `{identifier}`.\n    #[inline]\n    #[must_use]\n    pub fn with_{}(mut self, value: {}) -> Self {{\n        \
             self.{identifier} = {};\n        self\n    }}\n",
            identifier.trim_end_matches('_'),
            parameter.declared,
            field.holding(&parameter.converted),
        )
    }
}

/// The name of the field for unknown members, which gives way to a member called `extra`.
pub(super) fn extra_field(record: &Record, fields: &[Field<'_>]) -> Option<&'static str> {
    let taken = fields.iter().any(|field| field.identifier == "extra");
    let name = if taken { "other_members" } else { "extra" };
    record.open.then_some(name)
}

fn definition(name: &str, record: &Record, fields: &[Field<'_>], rest: &Rest<'_>) -> String {
    let mut source = String::new();
    for (member, value) in &record.constants {
        source += &doc("", &format!("\nIts `{member}` is always `{value}`."));
    }
    if !record.rules.is_empty() {
        let rules = record.rules.iter().map(|rule| format!("\n- {}", rule.text));
        source += &doc("", &format!("\n# Rules\n{}", rules.collect::<String>()));
    }
    source += &format!("#[derive(Clone)]\n#[non_exhaustive]\npub struct {name} {{\n");
    for field in fields {
        source += &doc("    ", &member_documentation(field.member, record));
        source += &format!("    pub {}: {},\n", field.identifier, field.declared_type());
    }
    if let Some(entries) = rest.entries {
        source += &format!(
            "    /// The members whose names the sender chooses.\n    pub entries: {entries},\n"
        );
    }
    if let Some(extra) = rest.extra {
        source += &format!(
            "    /// The members that the schema allows without declaring them.\n    pub {extra}: Map,\n"
        );
    }
    if rest.written {
        source += "    #[doc(hidden)]\n    pub __written: Map,\n";
    }
    source + "}\n"
}

/// What the member means, when it must be there, and what it may hold.
fn member_documentation(member: &Member, record: &Record) -> String {
    let rules = (record.rules.iter()).filter(|rule| rule.members.contains(&member.name));
    let rules: String = rules.map(|rule| format!(" {}", rule.text)).collect();
    let presence = match (member.required, rules.is_empty()) {
        (true, _) => " Required.",
        (false, true) => " Optional.",
        (false, false) => "",
    };
    let meaning = member.description.as_deref().or(member.meaning);
    format!(
        "{}{presence}{}{rules}",
        meaning.unwrap_or_default(),
        member.facts
    )
}

fn codec(name: &str, record: &Record, fields: &[Field<'_>], rest: &Rest<'_>) -> String {
    let layout = static_name(name);
    let each = |describe: &dyn Fn(&Field<'_>) -> String| {
        fields.iter().map(describe).collect::<Vec<_>>().join(", ")
    };
    let members = each(&|field| format!("({:?}, {})", field.member.name, field.presence()));
    let constants = record
        .constants
        .iter()
        .map(|(member, value)| format!("({member:?}, {})", constant(value)));
    let constants = constants.collect::<Vec<_>>().join(", ");
    let pattern = record
        .entries
        .as_ref()
        .and_then(|entries| entries.pattern.as_ref());
    let rest_fields = [rest.entries.map(|_| "entries"), rest.extra];
    let arguments = |borrow: &str| {
        let members = each(&|field| format!("{borrow}self.{}", field.identifier));
        let rest = rest_fields.map(|field| {
            field.map_or("None".to_owned(), |field| {
                format!("Some({borrow}self.{field})")
            })
        });
        format!("{borrow}[{members}], {}", rest.join(", "))
    };
    // Calls come first, as each needs code that drops the fields before it if it panics.
    let (called, absent): (Vec<_>, Vec<_>) =
        (fields.iter()).partition(|field| field.wrapper == Wrapper::Bare);
    let blank = |field: &Field<'_>| format!("{}: {}", field.identifier, field.blank());
    let maps = (rest_fields.into_iter().flatten())
        .chain(rest.written.then_some("__written"))
        .map(|field| format!("{field}: Blank::blank()"));
    let blanks = (called.into_iter().map(blank))
        .chain(maps)
        .chain(absent.into_iter().map(blank));
    let written = if rest.written {
        "Some(&self.__written)"
    } else {
        "None"
    };
    format!(
        "
static {layout}: Layout = Layout::new(&[{members}], &[{constants}], {pattern:?});

impl Blank for {name} {{
    fn blank() -> Self {{
        Self {{ {} }}
    }}
}}

impl Encode for {name} {{
    fn encode<'a>(&'a self, key: Key<'a>, out: &mut Document<'a>) {{
        {layout}.encode({}, {written}, key, out);
    }}
}}

impl Decode for {name} {{
    fn decode(&mut self, json: Json<'_>) -> Decoded {{
        {layout}.decode({}, json)
    }}
}}
",
        blanks.collect::<Vec<_>>().join(", "),
        arguments("&"),
        arguments("&mut "),
    )
}
