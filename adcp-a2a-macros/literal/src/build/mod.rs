//! Walks a literal beside its type, to write the code and to find what only the types can show.
//!
//! A slip such as a misspelt key is reported and then corrected in the tree, so that the
//! validator finds only the mistakes that are left.

mod records;
mod unions;

use std::collections::HashSet;

use adcp_types_validate::Number;
use proc_macro2::TokenStream;
use serde_json::Value;

use crate::table::{Body, Kind, Type};
use crate::tree::{Fault, Form, Literal, Member, Place};
use crate::words::{self, Step};
use crate::{arms, code};

pub(crate) struct Built {
    /// Sound only if there are neither faults nor misfits.
    pub(crate) code: TokenStream,
    /// Each with the path of the value that it accounts for.
    pub(crate) faults: Vec<(Vec<Step>, Fault)>,
    /// Values that their types can't hold. The validator nearly always says why, and better.
    pub(crate) misfits: Vec<Fault>,
}

pub(crate) fn build(kind: &Kind, literal: &mut Literal) -> Built {
    let mut builder = Builder::default();
    Built {
        code: builder.value(kind, literal),
        faults: builder.faults,
        misfits: builder.misfits,
    }
}

#[derive(Default)]
struct Builder {
    path: Vec<Step>,
    faults: Vec<(Vec<Step>, Fault)>,
    misfits: Vec<Fault>,
}

impl Builder {
    fn value(&mut self, kind: &Kind, literal: &mut Literal) -> TokenStream {
        let at = literal.at;
        let code = match (kind, &mut literal.form) {
            (Kind::Box(inner), _) => Some(code::boxed(self.value(inner, literal))),
            (Kind::Option(inner), _) => Some(self.or_null(inner, literal)),
            (_, Form::Expression(expression)) => Some(code::converted(kind, expression)),
            (Kind::Defined(_), _) => kind.defined().and_then(|it| self.defined(it, literal)),
            (_, Form::Scalar(value)) => scalar(kind, value),
            (Kind::Vec(item), Form::List(items)) => Some(self.list(item, items)),
            (Kind::Value, Form::List(items)) => Some(code::array(self.list(kind, items))),
            (_, Form::List(_)) => None,
            (_, Form::Object(_)) => self.map(kind, literal),
        };
        code.unwrap_or_else(|| {
            let message = format!("{} {}", self.subject(), demand(kind));
            self.misfits.push(Fault { at, message });
            TokenStream::new()
        })
    }

    /// An `Option` that is `None` for `null`.
    fn or_null(&mut self, kind: &Kind, literal: &mut Literal) -> TokenStream {
        match &literal.form {
            Form::Scalar(Value::Null) => code::none(),
            Form::Expression(expression) if *kind != Kind::Value => code::or_null(kind, expression),
            _ => code::some(self.value(kind, literal)),
        }
    }

    fn list(&mut self, kind: &Kind, items: &mut [Literal]) -> TokenStream {
        let items = (items.iter_mut().enumerate())
            .map(|(index, item)| self.inside(Step::Item(index), |this| this.value(kind, item)));
        code::list(&items.collect::<Vec<_>>())
    }

    /// An object that declares no member, so that any key will do.
    fn map(&mut self, kind: &Kind, literal: &mut Literal) -> Option<TokenStream> {
        if let Some(named) = literal.named.as_ref().filter(|it| it.path.is_some()) {
            let (subject, name) = (self.subject(), named.found.name);
            let message = format!("{subject} is plain JSON, which has no type; remove `{name}`");
            self.fault(literal.at, message);
        }
        let (map, entry) = match kind {
            Kind::Value | Kind::Map => (&Kind::Map, &Kind::Value),
            Kind::BTreeMap(entry) => (kind, &**entry),
            _ => return None,
        };
        let statements = self.members(literal, |this, member| {
            code::insert(None, &member.key, this.value(entry, &mut member.value))
        });
        let map = code::filled_in(code::empty_map(map), &statements);
        Some(if *kind == Kind::Value {
            code::json_object(map)
        } else {
            map
        })
    }

    fn defined(&mut self, found: &'static Type, literal: &mut Literal) -> Option<TokenStream> {
        let named = literal.named.as_ref();
        let path = match (named, &found.body) {
            (Some(named), _) if named.found.name == found.name => named.path.clone(),
            (Some(named), Body::Union(union))
                if let Some(index) = arms::leading_to(union, named.found) =>
            {
                return Some(self.arm(found, &union.arms[index], literal));
            }
            (Some(named), _) if named.path.is_some() => {
                self.wrong_type(found, named.found, literal.at);
                return Some(TokenStream::new());
            }
            _ => None,
        };
        let code = match &found.body {
            Body::Record(record) => self.record(found, record, literal)?,
            Body::Union(union) => self.union(found, union, literal)?,
            Body::Identifier => code::from_text(found, literal.text()?),
            Body::Enum { values, open } => {
                if !open {
                    self.correct_value(literal, values.iter().map(|(it, _)| it.as_str()));
                }
                let text = literal.text()?;
                match values.iter().find(|(value, _)| value == text) {
                    Some((_, variant)) => code::variant(found, variant, None),
                    None => open.then(|| code::from_text(found, text))?,
                }
            }
        };
        Some(match path {
            Some(path) => code::named(&path, &code),
            None => code,
        })
    }

    fn wrong_type(&mut self, expected: &'static Type, named: &Type, at: Place) {
        let advice = match &expected.body {
            Body::Union(union) if let records @ [_, ..] = &arms::records(union)[..] => {
                let names = records.iter().map(|(found, _)| found.name);
                format!("; its forms are {}", words::names(names, "and"))
            }
            _ => String::new(),
        };
        let (expected, named) = (words::a(expected.name), words::a(named.name));
        let message = format!("{} is {expected}, not {named}{advice}", self.subject());
        self.fault(at, message);
    }

    /// Reports and corrects a string that is a slip for one of `allowed`.
    fn correct_value<'a>(
        &mut self,
        literal: &mut Literal,
        allowed: impl Iterator<Item = &'a str> + Clone,
    ) {
        let wrong = literal.text();
        let wrong = wrong.filter(|text| allowed.clone().all(|value| value != *text));
        if let Some(text) = wrong
            && let Some(meant) = words::meant(text, allowed)
        {
            let subject = self.subject();
            let message = format!("{subject} can't be {text:?}; did you mean {meant:?}?");
            self.fault(literal.at, message);
            literal.form = Form::Scalar(meant.into());
        }
    }

    /// A statement for each member, in the order written, so that expressions run in that order.
    fn members(
        &mut self,
        object: &mut Literal,
        mut set: impl FnMut(&mut Self, &mut Member) -> TokenStream,
    ) -> Vec<TokenStream> {
        let Form::Object(members) = &mut object.form else {
            return Vec::new();
        };
        let mut seen = HashSet::new();
        let statements = members.iter_mut().map(|member| {
            self.inside(Step::Member(member.key.clone()), |this| {
                if !seen.insert(member.key.clone()) {
                    this.fault(member.at, format!("{} is given twice", this.subject()));
                }
                match &mut member.value.form {
                    Form::Expression(expression) if member.optional => {
                        let content = code::present(expression);
                        let option = std::mem::replace(expression, content);
                        let statement = code::if_present(&option, &set(this, member));
                        member.value.form = Form::Expression(option);
                        statement
                    }
                    _ => set(this, member),
                }
            })
        });
        statements.collect()
    }

    fn inside<T>(&mut self, step: Step, build: impl FnOnce(&mut Self) -> T) -> T {
        self.path.push(step);
        let built = build(self);
        self.path.pop();
        built
    }

    fn subject(&self) -> String {
        words::subject(&self.path)
    }

    fn fault(&mut self, at: Place, message: String) {
        self.faults.push((self.path.clone(), Fault { at, message }));
    }
}

fn scalar(kind: &Kind, value: &Value) -> Option<TokenStream> {
    let number = value.as_number().map(Number::from);
    Some(match kind {
        Kind::Bool => code::boolean(value.as_bool()?),
        Kind::Unsigned => code::integer(u64::try_from(number?.to_integer()?).ok()?.into()),
        Kind::Signed => code::integer(i64::try_from(number?.to_integer()?).ok()?.into()),
        Kind::Float => code::float(number?.to_f64()),
        Kind::String => code::string(value.as_str()?),
        Kind::Timestamp | Kind::Date => code::time(kind, value.as_str()?)?,
        Kind::Value => code::scalar_value(value),
        _ => return None,
    })
}

fn demand(kind: &Kind) -> String {
    let expected = match (kind, kind.defined().map(|found| (found, &found.body))) {
        (_, Some((_, Body::Enum { values, .. }))) => {
            words::list(values.iter().map(|(value, _)| format!("{value:?}")), "or")
        }
        (_, Some((found, _))) => words::a(found.name),
        (Kind::Unsigned | Kind::Signed, _) => "a whole number that fits in 64 bits".to_owned(),
        (Kind::Bool, _) => "a boolean".to_owned(),
        (Kind::Float, _) => "a number".to_owned(),
        (Kind::String, _) => "a string".to_owned(),
        (Kind::Timestamp, _) => "a date-time such as 2031-06-30T18:00:00Z".to_owned(),
        (Kind::Date, _) => "a date such as 2031-06-30".to_owned(),
        (Kind::Vec(_), _) => "an array".to_owned(),
        _ => "an object".to_owned(),
    };
    format!("must be {expected}")
}
