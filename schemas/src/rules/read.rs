//! From a schema's keywords to a [`Clause`].

use serde_json::Value;

use super::clause::{Clause, Quality};
use super::words::{self, Mood};

/// Keywords whose value stands between two phrases.
const BOUNDS: &[(&str, &str, &str)] = &[
    ("minimum", "at least", ""),
    ("maximum", "at most", ""),
    ("exclusiveMinimum", "greater than", ""),
    ("exclusiveMaximum", "less than", ""),
    ("multipleOf", "a multiple of", ""),
    ("minLength", "a text of", " or more characters"),
    ("maxLength", "a text of", " or fewer characters"),
    ("minItems", "a list of", " or more items"),
    ("maxItems", "a list of", " or fewer items"),
    ("minProperties", "an object with", " or more members"),
    ("maxProperties", "an object with", " or fewer members"),
];

#[derive(Clone, Copy)]
pub(super) struct Reader<'a> {
    /// The way from the root to the value that is described.
    path: &'a str,
    /// The members that this value is known to have.
    required: &'a [&'a str],
}

impl<'a> Reader<'a> {
    pub(super) fn root(required: &'a [&'a str]) -> Self {
        Self { path: "", required }
    }

    pub(super) fn clause(self, schema: &Value) -> Clause {
        let mut parts = vec![self.unconditional(schema)];
        parts.extend(items(&schema["allOf"]).map(|part| self.clause(part)));
        if let Some(condition) = schema.get("if").map(|condition| self.clause(condition)) {
            let (then, otherwise) = (self.clause(&schema["then"]), self.clause(&schema["else"]));
            parts.push(Clause::any([condition.clone().negated(), then]));
            parts.push(Clause::any([condition, otherwise]));
        }
        Clause::all(parts)
    }

    /// All that the schema says outside its `if` and its `allOf`.
    pub(super) fn unconditional(self, schema: &Value) -> Clause {
        if *schema == false {
            return Clause::NEVER;
        }
        let keywords = schema.as_object().into_iter().flat_map(|all| all.keys());
        Clause::all(keywords.map(|keyword| self.keyword(schema, keyword)))
    }

    pub(super) fn keyword(self, schema: &Value, keyword: &str) -> Clause {
        let Some(value) = schema.get(keyword) else {
            return Clause::ALWAYS;
        };
        let arms = || items(value).map(|arm| self.clause(arm));
        let words = match keyword {
            "required" => {
                let names = items(value).filter_map(Value::as_str);
                let bare = names.filter(|name| self.member(schema, name) == Clause::ALWAYS);
                return Clause::all(bare.map(|name| self.is_set(name)));
            }
            "properties" => return self.members(schema),
            "dependencies" => {
                let each = self.dependencies(schema).into_iter();
                return Clause::all(each.map(|(set, then)| Clause::any([set.negated(), then])));
            }
            "not" => return self.clause(value).negated(),
            "anyOf" => return Clause::any(arms()),
            "oneOf" => return Clause::one(arms()),
            "const" => words::code(value),
            "enum" => words::list(items(value).map(words::code).collect(), "or"),
            "$ref" => format!("valid against {}", words::code(value)),
            "format" => format!("in the format {}", words::code(value)),
            "pattern" => format!("a text that matches {}", words::code(value)),
            "uniqueItems" if *value == true => "a list without repeats".to_owned(),
            // Beside other keywords, a type repeats what the member's declaration says.
            "type" if schema.as_object().is_some_and(|all| all.len() == 1) => {
                format!("of type {}", words::code(value))
            }
            "contains" => format!("a list with an item{}", described(value)),
            "items" | "additionalProperties" | "propertyNames" if *value == true => {
                return Clause::ALWAYS;
            }
            "items" => format!(
                "a list of only items{}",
                described(value).replace(" that is ", " that are ")
            ),
            "additionalProperties" | "patternProperties" | "propertyNames" => {
                format!("as the schema's `{keyword}` demands")
            }
            _ => match BOUNDS.iter().find(|(bound, ..)| *bound == keyword) {
                Some((_, before, after)) => format!("{before} {value}{after}"),
                None => return Clause::ALWAYS,
            },
        };
        Clause::is(self.path, Quality::Words(words))
    }

    /// For each member that brings a demand with it: that it is set, and the demand.
    pub(super) fn dependencies(self, schema: &Value) -> Vec<(Clause, Clause)> {
        let demand = |demand: &Value| match demand {
            Value::Array(names) => {
                let names = names.iter().filter_map(Value::as_str);
                Clause::all(names.map(|name| self.is_set(name)))
            }
            _ => self.clause(demand),
        };
        let each = schema["dependencies"].as_object().into_iter().flatten();
        each.map(|(name, then)| (self.is_set(name), demand(then)))
            .collect()
    }

    /// A fact about a member implies that it is set, so an optional one gets "or absent".
    fn members(self, schema: &Value) -> Clause {
        let names = schema["properties"].as_object().into_iter().flatten();
        Clause::all(names.map(|(name, _)| {
            let (clause, set) = (self.member(schema, name), self.is_set(name));
            let is_demanded = items(&schema["required"]).any(|required| required == name);
            if !is_demanded && set != Clause::ALWAYS {
                clause.or_absent(&self.path_of(name))
            } else if clause == Clause::ALWAYS || clause.needs_member() {
                clause
            } else {
                Clause::all([set, clause])
            }
        }))
    }

    fn member(self, schema: &Value, name: &str) -> Clause {
        let path = self.path_of(name);
        let inner = Reader {
            path: &path,
            required: &[],
        };
        inner.clause(&schema["properties"][name])
    }

    fn is_set(self, name: &str) -> Clause {
        if self.required.contains(&name) {
            Clause::ALWAYS
        } else {
            Clause::is(&self.path_of(name), Quality::Set)
        }
    }

    fn path_of(self, name: &str) -> String {
        match self.path {
            "" => name.to_owned(),
            path => format!("{path}.{name}"),
        }
    }
}

/// The words that follow "an item".
fn described(schema: &Value) -> String {
    let clause = Reader::root(&[]).clause(schema);
    let words = words::of(&clause, Mood::Fact);
    match (&clause, words.strip_prefix(words::THE_VALUE)) {
        _ if clause == Clause::ALWAYS => String::new(),
        (Clause::Is(_), Some(predicate)) => format!(" that{predicate}"),
        (Clause::Is(_), None) => format!(" whose {words}"),
        _ => format!(" where ({words})"),
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}
