//! An object whose type is a struct.

use adcp_types_validate::Document;
use proc_macro2::TokenStream;
use serde_json::Value;

use super::Builder;
use crate::code;
use crate::table::{Field, Kind, Record, Type, Wrapper};
use crate::tree::{Fault, Form, Literal, Member, Spelling};
use crate::words::{self, Step};

impl Builder {
    pub(super) fn record(
        &mut self,
        found: &'static Type,
        record: &'static Record,
        literal: &mut Literal,
    ) -> Option<TokenStream> {
        if !matches!(literal.form, Form::Object(_)) {
            return None;
        }
        literal.record = Some(record);
        let owner = self.owner(literal);
        self.check_keys(&owner, &[record], literal);
        let is_named = literal.named.as_ref();
        let is_named = is_named.is_some_and(|named| named.found.name == found.name);
        let statements = self.members(literal, |this, member| {
            if let Some(field) = record.field(&member.key) {
                this.field(field, member)
            } else if let Some(constant) = record.constant(&member.key) {
                this.constant(found, is_named, constant, member)
            } else {
                let (field, kind) = match record.entry(&member.key) {
                    Some(kind) => (Some("entries"), kind),
                    None => (record.extra.as_deref(), &Kind::Value),
                };
                code::insert(field, &member.key, this.value(kind, &mut member.value))
            }
        });
        // A field that nothing sets would keep its blank, so this can't be left to the validator.
        if let Some(missing) = literal.missing(record) {
            let (at, message) = (literal.at, format!("{owner} needs `{missing}`"));
            self.misfits.push(Fault { at, message });
        }
        Some(code::filled_in(code::blank(found), &statements))
    }

    /// What to call an object whose members are at fault.
    pub(super) fn owner(&self, object: &Literal) -> String {
        let named = object.named.as_ref();
        named.map_or_else(|| self.subject(), |named| words::a(named.found.name))
    }

    /// Reports the keys that none of `records` takes, and corrects those that are slips.
    pub(super) fn check_keys(
        &mut self,
        owner: &str,
        records: &[&'static Record],
        object: &mut Literal,
    ) {
        let Form::Object(members) = &mut object.form else {
            return;
        };
        for index in 0..members.len() {
            if records.iter().any(|it| takes(it, &members[index])) {
                continue;
            }
            let mut unused: Vec<&str> = records.iter().flat_map(|it| it.members()).collect();
            unused.retain(|name| {
                let mut written = members.iter().filter(|it| it.spelling != Spelling::Filled);
                written.all(|member| member.key != *name)
            });
            unused.sort_unstable();
            unused.dedup();
            let member = &mut members[index];
            let mut message = format!("{owner} has no member `{}`", member.key.escape_debug());
            if let Some(meant) = words::meant(&member.key, unused.iter().copied()) {
                message += &format!("; did you mean `{meant}`?");
                meant.clone_into(&mut member.key);
            } else {
                message += &alternatives(&member.key, &unused);
                if records.iter().any(|it| takes_undeclared(it, &member.key)) {
                    let quoted = format!("{:?}", member.key);
                    message +=
                        &format!("\nTo send a member of your own, quote its name: {quoted}.");
                }
            }
            self.inside(Step::Member(member.key.clone()), |this| {
                this.fault(member.at, message)
            });
        }
        // A corrected key may be one that was filled in for being absent.
        let written = |it: &&Member| it.spelling != Spelling::Filled;
        if !self.faults.is_empty() {
            let keys: Vec<_> = members
                .iter()
                .filter(written)
                .map(|it| it.key.clone())
                .collect();
            members.retain(|it| written(&it) || !keys.contains(&it.key));
        }
    }

    fn field(&mut self, field: &Field, member: &mut Member) -> TokenStream {
        if member.optional && field.is_required() {
            let advice = match field.wrapper {
                Wrapper::OrNull => "without it, `None` is sent as null",
                _ => "give it a value that is always there",
            };
            let message = format!(
                "`{}` is required, so it can't take `?`; {advice}",
                member.key
            );
            self.fault(member.at, message);
        }
        let content = match field.wrapper {
            Wrapper::Bare | Wrapper::Optional => self.value(&field.kind, &mut member.value),
            Wrapper::OrNull | Wrapper::Nullable => self.or_null(&field.kind, &mut member.value),
        };
        code::assign(field, content)
    }

    /// A constant has no field of its own. An expression for one is kept aside, for the validator
    /// to judge when the value is sent; an arm has no such place, as its constants are its tags.
    fn constant(
        &mut self,
        found: &Type,
        is_named: bool,
        constant: &Value,
        member: &mut Member,
    ) -> TokenStream {
        let (key, owner) = (&member.key, words::a(found.name));
        let message = match &member.value.form {
            Form::Scalar(written)
                if Document::from_value(written).root()
                    == Document::from_value(constant).root() =>
            {
                return TokenStream::new();
            }
            Form::Expression(expression) if !found.is_arm && !member.optional => {
                let kind = match constant {
                    Value::Bool(_) => Kind::Bool,
                    Value::String(_) => Kind::String,
                    _ => Kind::Value,
                };
                let value = code::value(code::converted(&kind, expression));
                return code::insert(Some("__written"), key, value);
            }
            Form::Expression(_) if found.is_arm && !is_named => format!(
                "`{key}` says which form this is, so it can't be an expression\n\
                 Write {constant}, or name the type before the braces: `{}`.",
                found.name
            ),
            Form::Expression(_) => format!("`{key}` is always {constant} in {owner}; write that"),
            _ if is_named => format!("`{key}` must be {constant} in {owner}"),
            _ => format!("`{key}` must be {constant}"),
        };
        self.fault(member.value.at, message);
        member.value.form = Form::Scalar(constant.clone());
        TokenStream::new()
    }
}

/// A bare key must be declared, unless nothing is: then it can't be a slip.
pub(super) fn takes(record: &'static Record, member: &Member) -> bool {
    let key = member.key.as_str();
    let is_free = || member.spelling != Spelling::Bare || record.members().next().is_none();
    record.members().any(|name| name == key) || (takes_undeclared(record, key) && is_free())
}

fn takes_undeclared(record: &'static Record, key: &str) -> bool {
    record.extra.is_some() || record.entry(key).is_some()
}

/// Offers the members that have `key` as a word of their name, or else all that are left.
fn alternatives(key: &str, unused: &[&str]) -> String {
    let mut alike = unused.to_vec();
    alike.retain(|name| name.split('_').any(|word| word == key));
    match (alike.is_empty(), unused.len()) {
        (false, _) => format!("; did you mean {}?", words::names(alike, "or")),
        (true, 1..=12) => format!("; it can have {}", words::names(unused.to_vec(), "and")),
        (true, _) => String::new(),
    }
}
