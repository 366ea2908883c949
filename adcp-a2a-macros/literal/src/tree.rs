//! A literal as it was written, in tokens or in a file.

use adcp_types_validate::{Data, Document, Key};
use proc_macro2::{Span, TokenStream};
use serde_json::Value;

use crate::table::{Record, Type};

#[derive(Clone, Copy)]
pub(crate) enum Place {
    Token(Span),
    /// An offset into the included file.
    Byte(usize),
}

pub(crate) struct Fault {
    pub(crate) at: Place,
    pub(crate) message: String,
}

pub(crate) struct Literal {
    pub(crate) at: Place,
    pub(crate) form: Form,
    pub(crate) named: Option<Named>,
    /// The struct that `build` found this to be.
    pub(crate) record: Option<&'static Record>,
}

/// A type that the literal names, as the root always does.
pub(crate) struct Named {
    pub(crate) found: &'static Type,
    /// A nested value's path as written, which the expansion holds against `found`.
    pub(crate) path: Option<syn::Path>,
}

pub(crate) enum Form {
    /// `null`, a boolean, a number or a string.
    Scalar(Value),
    List(Vec<Literal>),
    Object(Vec<Member>),
    Expression(TokenStream),
}

pub(crate) struct Member {
    pub(crate) key: String,
    pub(crate) at: Place,
    pub(crate) spelling: Spelling,
    /// Written `key?: option`.
    pub(crate) optional: bool,
    pub(crate) value: Literal,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Spelling {
    Bare,
    Quoted,
    /// Not written at all: the macro added it.
    Filled,
}

impl Literal {
    pub(crate) fn new(at: Place, form: Form) -> Self {
        Self {
            at,
            form,
            named: None,
            record: None,
        }
    }

    pub(crate) fn members(&self) -> &[Member] {
        match &self.form {
            Form::Object(members) => members,
            _ => &[],
        }
    }

    pub(crate) fn member(&self, key: &str) -> Option<&Member> {
        self.members().iter().find(|member| member.key == key)
    }

    /// The first required field of `record` that this doesn't set.
    pub(crate) fn missing<'a>(&self, record: &'a Record) -> Option<&'a str> {
        let required = record.fields.iter().filter(|field| field.is_required());
        let mut names = required.map(|field| field.member.as_str());
        names.find(|name| self.member(name).is_none())
    }

    pub(crate) fn text(&self) -> Option<&str> {
        match &self.form {
            Form::Scalar(value) => value.as_str(),
            _ => None,
        }
    }

    pub(crate) fn is_expression(&self) -> bool {
        matches!(self.form, Form::Expression(_))
    }

    /// The value as the validator sees it, with each expression unknown.
    pub(crate) fn document(&self) -> Document<'_> {
        let mut document = Document::new();
        self.push(Key::NONE, false, &mut document);
        document
    }

    fn push<'a>(&'a self, key: Key<'a>, optional: bool, out: &mut Document<'a>) {
        let start = out.mark();
        match &self.form {
            Form::Scalar(value) => out.push_value(key, value),
            Form::Expression(_) => out.push(key, Data::Unknown { optional }),
            Form::List(items) => {
                out.push(key, Data::Array);
                for item in items {
                    item.push(Key::NONE, false, out);
                }
                out.close(start);
            }
            Form::Object(members) => {
                out.push(key, Data::Object { keys: 0 });
                for member in members {
                    let key = Key::new(&member.key);
                    member.value.push(key, member.optional, out);
                }
                out.close(start);
            }
        }
    }
}

/// One compile error for each fault.
pub(crate) fn to_error(faults: Vec<Fault>) -> syn::Error {
    let errors = faults.into_iter().map(|fault| match fault.at {
        Place::Token(span) => syn::Error::new(span, fault.message),
        Place::Byte(_) => syn::Error::new(Span::call_site(), fault.message),
    });
    let all = errors.reduce(|mut all, next| {
        all.combine(next);
        all
    });
    all.unwrap_or_else(|| syn::Error::new(Span::call_site(), "the literal is invalid"))
}
