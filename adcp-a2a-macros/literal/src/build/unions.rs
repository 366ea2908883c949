//! A value whose type is a union. Its arm is chosen here, at compile time.

use proc_macro2::TokenStream;
use serde_json::Value;

use super::{Builder, records};
use crate::table::{Arm, Body, Kind, Record, Type, Union};
use crate::tree::{Form, Literal, Member};
use crate::words::{self, Step};
use crate::{arms, code};

impl Builder {
    pub(super) fn union(
        &mut self,
        found: &'static Type,
        union: &'static Union,
        literal: &mut Literal,
    ) -> Option<TokenStream> {
        let mut shortlist = arms::shortlist(union, literal);
        if shortlist.is_empty() {
            self.correct_slips(union, literal);
            shortlist = arms::shortlist(union, literal);
        }
        if let Some(member) = deciding_expression(&shortlist, literal) {
            self.inside(Step::Member(member.key.clone()), |this| {
                this.hidden_arm(union, &shortlist, member)
            });
            return Some(TokenStream::new());
        }
        let arm = shortlist.first()?;
        self.remove_strays(union, arm, literal);
        Some(self.arm(found, arm, literal))
    }

    /// Reports the keys that belong to other arms, which calling them unknown would hide.
    fn remove_strays(&mut self, union: &'static Union, arm: &Arm, literal: &mut Literal) {
        let chosen = arm.content.as_ref().and_then(Kind::defined);
        let (Some(chosen), Some(record), Form::Object(members)) =
            (chosen, arms::record(arm), &mut literal.form)
        else {
            return;
        };
        members.retain(|member| {
            if records::takes(record, member) {
                return true;
            }
            let mut others = arms::records(union).into_iter();
            let declares = |record: &Record| record.members().any(|name| name == member.key);
            let Some((other, _)) = others.find(|(_, record)| declares(record)) else {
                return true;
            };
            let (key, other, chosen) = (&member.key, words::a(other.name), words::a(chosen.name));
            let message = format!("`{key}` belongs to {other}, but the rest makes this {chosen}");
            self.inside(Step::Member(key.clone()), |this| {
                this.fault(member.at, message)
            });
            false
        });
    }

    pub(super) fn arm(&mut self, union: &Type, arm: &Arm, literal: &mut Literal) -> TokenStream {
        // A name that stands for the union has done its work, and says nothing of the arm.
        let path = (literal.named.as_mut())
            .filter(|named| named.found.name == union.name)
            .and_then(|named| named.path.take());
        let content = arm.content.as_ref().map(|kind| self.value(kind, literal));
        if let Some((named, path)) = literal.named.as_mut().zip(path) {
            named.path = Some(path);
        }
        code::variant(union, &arm.identifier, content)
    }

    /// Looks for the misspelt key or tag that keeps every arm from fitting.
    fn correct_slips(&mut self, union: &'static Union, literal: &mut Literal) {
        let records: Vec<_> = arms::records(union).into_iter().map(|it| it.1).collect();
        if !records.is_empty() {
            self.check_keys(&self.owner(literal), &records, literal);
        }
        if let Form::Object(members) = &mut literal.form {
            for member in members {
                let tags = arms::tags(union, &member.key);
                self.inside(Step::Member(member.key.clone()), |this| {
                    let texts = tags.iter().copied().filter_map(Value::as_str);
                    this.correct_value(&mut member.value, texts);
                });
            }
        }
        let types = (union.arms.iter()).filter_map(|arm| arm.content.as_ref()?.defined());
        let values = types.flat_map(|found| match &found.body {
            Body::Enum { values, .. } => values.as_slice(),
            _ => &[],
        });
        self.correct_value(literal, values.map(|(value, _)| value.as_str()));
    }

    fn hidden_arm(&mut self, union: &'static Union, shortlist: &[&Arm], member: &Member) {
        let tags = arms::tags(union, &member.key);
        let value = match &tags[..] {
            [] => "its value".to_owned(),
            tags => words::list(tags.iter().map(|tag| tag.to_string()), "or"),
        };
        let types = (shortlist.iter()).filter_map(|arm| arm.content.as_ref()?.defined());
        let message = format!(
            "`{}` says which form this is, so it can't be an expression\n\
             Write {value}, or name the type before the braces: {}.",
            member.key,
            words::names(types.map(|found| found.name), "or"),
        );
        self.fault(member.value.at, message);
    }
}

/// The expression that the arms which fit equally well don't hold alike. Without one, each of
/// them gives the same JSON, and the first will do.
fn deciding_expression<'a>(shortlist: &[&Arm], literal: &'a Literal) -> Option<&'a Member> {
    let [first, others @ ..] = shortlist else {
        return None;
    };
    let mut expressions = (literal.members().iter()).filter(|it| it.value.is_expression());
    expressions.find(|member| {
        let held = holding(first, &member.key);
        others.iter().any(|arm| holding(arm, &member.key) != held)
    })
}

/// The type that an arm has for a member, or the constant that it fixes it to.
fn holding(arm: &Arm, key: &str) -> Option<(Option<&'static Kind>, Option<&'static Value>)> {
    let record = arms::record(arm)?;
    Some((record.field(key).map(|it| &it.kind), record.constant(key)))
}
