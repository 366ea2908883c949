//! How a member appears in Rust: its field, and the parameter that sets it.

use super::Emitter;
use crate::model::{Body, Member};
use crate::rust_types::{RustType, Slot};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Wrapper {
    Bare,
    /// Required, and may be `null`.
    OrNull,
    Optional,
    /// Optional, and may be `null`.
    Nullable,
}

pub(super) struct Field<'a> {
    pub(super) member: &'a Member,
    pub(super) identifier: &'a str,
    pub(super) wrapper: Wrapper,
    /// The member's value, without its wrapper or box.
    pub(super) content: &'a RustType,
    pub(super) boxed: bool,
}

/// A parameter's type, and the expression that makes the content from it.
pub(super) struct Parameter {
    pub(super) declared: String,
    pub(super) converted: String,
}

impl<'a> Emitter<'a> {
    pub(super) fn fields(&self, members: &'a [Member], slots: &'a [Slot]) -> Vec<Field<'a>> {
        let field = |(member, slot): (&'a Member, &'a Slot)| {
            let (inner, nullable) = match slot.content.as_ref()?.unboxed() {
                RustType::Option(inner) => (&**inner, true),
                _ => (slot.content.as_ref()?, false),
            };
            let content = inner.unboxed();
            let wrapper = match (member.required, nullable) {
                (true, false) => Wrapper::Bare,
                (true, true) => Wrapper::OrNull,
                (false, false) if !content.is("Value") => Wrapper::Optional,
                (false, _) => Wrapper::Nullable,
            };
            // Most optional members are absent, and boxing them keeps a `Product` small. Boxing by
            // kind, not by size, keeps a field's type the same in every release.
            let large = matches!(self.body(content), Some(Body::Record(_) | Body::Union(_)));
            let boxed = inner != content || (large && wrapper != Wrapper::Bare);
            Some(Field {
                member,
                identifier: &slot.identifier,
                wrapper,
                content,
                boxed,
            })
        };
        members.iter().zip(slots).filter_map(field).collect()
    }

    pub(super) fn body(&self, content: &RustType) -> Option<&'a Body> {
        match content {
            RustType::Defined(id, _) => Some(&self.model.definitions[*id].body),
            _ => None,
        }
    }

    /// Takes `"text"` for strings, an arm for a union, and any iterable for a list.
    pub(super) fn parameter(&self, name: &str, content: &RustType) -> Parameter {
        let textual = |content: &RustType| {
            content.is("String")
                || matches!(
                    self.body(content),
                    Some(Body::Identifier | Body::Enum { open: true, .. })
                )
        };
        let convertible = ["Timestamp", "Date", "Value"]
            .iter()
            .any(|plain| content.is(plain))
            || matches!(self.body(content), Some(Body::Union(_)));
        let (declared, converted) = match content {
            RustType::Vec(item) if textual(item) => (
                format!("impl IntoIterator<Item = impl Into<{item}>>"),
                format!("convert_all({name})"),
            ),
            RustType::Vec(item) => (
                format!("impl IntoIterator<Item = {item}>"),
                format!("Vec::from_iter({name})"),
            ),
            _ if textual(content) || convertible => {
                (format!("impl Into<{content}>"), format!("{name}.into()"))
            }
            _ => (content.to_string(), name.to_owned()),
        };
        Parameter {
            declared,
            converted,
        }
    }
}

impl Field<'_> {
    pub(super) fn declared_type(&self) -> String {
        let content = if self.boxed {
            format!("Box<{}>", self.content)
        } else {
            self.content.to_string()
        };
        match self.wrapper {
            Wrapper::Bare => content,
            Wrapper::OrNull | Wrapper::Optional => format!("Option<{content}>"),
            Wrapper::Nullable => format!("Nullable<{content}>"),
        }
    }

    /// The field's value when its content is `expression`.
    pub(super) fn holding(&self, expression: &str) -> String {
        let content = if self.boxed {
            format!("Box::new({expression})")
        } else {
            expression.to_owned()
        };
        match self.wrapper {
            Wrapper::Bare => content,
            Wrapper::OrNull | Wrapper::Optional => format!("Some({content})"),
            Wrapper::Nullable => format!("Nullable::Value({content})"),
        }
    }

    pub(super) fn blank(&self) -> &'static str {
        match self.wrapper {
            Wrapper::Bare => "Blank::blank()",
            Wrapper::OrNull | Wrapper::Optional => "None",
            Wrapper::Nullable => "Nullable::Absent",
        }
    }

    pub(super) fn presence(&self) -> &'static str {
        match self.wrapper {
            Wrapper::Bare | Wrapper::OrNull => "Required",
            Wrapper::Optional => "Optional",
            Wrapper::Nullable => "OptionalOrNull",
        }
    }
}
