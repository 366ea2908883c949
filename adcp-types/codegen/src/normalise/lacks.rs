//! Finds the constructors whose result is invalid whatever their arguments are.
//!
//! The schema is tried on an object that has only the required members. Their values are unknown,
//! so a verdict may be "maybe", and only a certain "no" counts.

use adcp_schemas::rules::list;
use serde_json::Value;

use super::conjunction::Conjunction;
use crate::load::Place;
use crate::model::{Preset, Record};

#[derive(Clone, PartialEq)]
enum Verdict {
    Yes,
    Maybe,
    /// Invalid. Each inner list is one set of members that would help; none is known if it's empty.
    No(Vec<Vec<String>>),
}

use Verdict::{Maybe, No, Yes};

/// The members that `new` sets, each with its value if that is known.
#[derive(Clone)]
struct Fresh<'a>(Vec<(&'a str, Option<Value>)>);

/// What must be added to the result of `new`, if it is never valid: "`a` and `b`; or else `c`".
pub(super) fn in_words(all: &Conjunction<'_>, record: &Record) -> Option<String> {
    let required = record.members.iter().filter(|member| member.required);
    let members = required.map(|member| match member.preset {
        Some(Preset::Status(status)) => (member.name.as_str(), Some(status.into())),
        _ => (member.name.as_str(), None),
    });
    let constants =
        (record.constants.iter()).map(|(name, value)| (name.as_str(), Some(value.clone())));
    let fresh = Fresh(members.chain(constants).collect());
    let verdict = match fresh.whole(all) {
        Maybe => fresh.by_cases(all),
        certain => certain,
    };
    let No(ways) = verdict else { return None };
    let is_one_each = ways.iter().all(|way| way.len() == 1);
    let ways: Vec<String> = ways.into_iter().map(|way| list(way, "and")).collect();
    Some(match (ways.is_empty(), is_one_each) {
        (true, _) => "what the type's rules demand".to_owned(),
        (false, true) => list(ways, "or"),
        (false, false) => ways.join("; or else "),
    })
}

impl Fresh<'_> {
    fn whole(&self, all: &Conjunction<'_>) -> Verdict {
        let unions = all
            .open_unions()
            .map(|union| self.union(&union.owner, union.keyword));
        every(all.places().map(|place| self.own(place)).chain(unions))
    }

    /// Tries each value of a member that has few, since each may bring a demand of its own.
    fn by_cases(&self, all: &Conjunction<'_>) -> Verdict {
        let unknown = (0..self.0.len()).filter(|index| self.0[*index].1.is_none());
        let mut verdicts = unknown.filter_map(|index| {
            let member = all.member(self.0[index].0);
            let values = match member.text("type") {
                Some("boolean") => vec![&Value::Bool(true), &Value::Bool(false)],
                _ => member.values()?,
            };
            Some(some(values.into_iter().map(|value| {
                let mut case = self.clone();
                case.0[index].1 = Some(value.clone());
                case.whole(all)
            })))
        });
        verdicts
            .find(|verdict| matches!(verdict, No(_)))
            .unwrap_or(Maybe)
    }

    fn at(&self, place: Option<Place<'_>>) -> Verdict {
        place.map_or(Yes, |place| self.whole(&Conjunction::of([place])))
    }

    fn union(&self, owner: &Place<'_>, keyword: &str) -> Verdict {
        let arms = owner.list(keyword).into_iter();
        match some(arms.map(|arm| self.at(Some(arm)))) {
            Yes if keyword == "oneOf" => Maybe,
            verdict => verdict,
        }
    }

    /// The verdict of one part, without its references and its unions.
    fn own(&self, place: &Place<'_>) -> Verdict {
        let Some(keywords) = place.schema.as_object() else {
            return certain(*place.schema == true);
        };
        every(keywords.iter().map(|(keyword, value)| {
            match keyword.as_str() {
                "required" => self.has_all(value),
                "dependencies" => every(self.0.iter().map(|(name, _)| self.has_all(&value[name]))),
                "properties" => every(
                    self.0
                        .iter()
                        .map(|(name, known)| accepts(&value[name], known.as_ref())),
                ),
                "minProperties" if value.as_u64() > Some(self.0.len() as u64) => {
                    let more = value.as_u64().unwrap_or_default() - self.0.len() as u64;
                    No(vec![vec![format!(
                        "at least {more} of its optional members"
                    )]])
                }
                "not" => negation(&self.at(place.child("not"))),
                "if" => {
                    let branch = |keyword| self.at(place.child(keyword));
                    match branch("if") {
                        Yes => branch("then"),
                        No(_) => branch("else"),
                        Maybe => match (branch("then"), branch("else")) {
                            (Yes, Yes) => Yes,
                            both @ (No(_), No(_)) => some([both.1, both.0]),
                            _ => Maybe,
                        },
                    }
                }
                "additionalProperties" if *value != true => Maybe,
                "const" | "enum" | "maxProperties" | "patternProperties" | "propertyNames" => Maybe,
                "type" if value != "object" => Maybe,
                _ => Yes,
            }
        }))
    }

    fn has_all(&self, names: &Value) -> Verdict {
        if names.is_object() {
            return Maybe;
        }
        let names = names
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(Value::as_str);
        let absent = names.filter(|name| self.0.iter().all(|(set, _)| set != name));
        every(absent.map(|name| No(vec![vec![format!("`{name}`")]])))
    }
}

/// Whether a member's schema accepts its value. Conditions mostly use these keywords alone.
fn accepts(schema: &Value, value: Option<&Value>) -> Verdict {
    let Some(keywords) = schema.as_object() else {
        return certain(*schema != false);
    };
    every(
        keywords
            .iter()
            .map(|(keyword, wanted)| match (keyword.as_str(), value) {
                ("const", Some(value)) => certain(value == wanted),
                ("enum", Some(value)) => {
                    certain(wanted.as_array().is_some_and(|all| all.contains(value)))
                }
                ("not", _) => negation(&accepts(wanted, value)),
                _ => Maybe,
            }),
    )
}

fn certain(holds: bool) -> Verdict {
    if holds { Yes } else { No(Vec::new()) }
}

fn negation(verdict: &Verdict) -> Verdict {
    match verdict {
        Maybe => Maybe,
        other => certain(*other != Yes),
    }
}

fn every(verdicts: impl IntoIterator<Item = Verdict>) -> Verdict {
    verdicts.into_iter().fold(Yes, |a, b| match (a, b) {
        (No(a), No(b)) if !a.is_empty() && !b.is_empty() => {
            let pairs = a.iter().flat_map(|a| b.iter().map(move |b| (a, b)));
            No(shortest(pairs.map(|(a, b)| {
                let more = b.iter().filter(|name| !a.contains(name));
                a.iter().chain(more).cloned().collect()
            })))
        }
        // What no added member would cure stays so.
        (No(_), No(_)) => No(Vec::new()),
        (no @ No(_), _) | (_, no @ No(_)) => no,
        (Yes, Yes) => Yes,
        _ => Maybe,
    })
}

fn some(verdicts: impl IntoIterator<Item = Verdict>) -> Verdict {
    verdicts
        .into_iter()
        .fold(No(Vec::new()), |a, b| match (a, b) {
            (No(a), No(b)) => No(shortest(a.into_iter().chain(b))),
            (Yes, _) | (_, Yes) => Yes,
            _ => Maybe,
        })
}

/// Drops each way that needs all that another needs.
fn shortest(ways: impl Iterator<Item = Vec<String>>) -> Vec<Vec<String>> {
    let covers = |long: &[String], short: &[String]| short.iter().all(|name| long.contains(name));
    let mut kept: Vec<Vec<String>> = Vec::new();
    for way in ways {
        if !kept.iter().any(|known| covers(&way, known)) {
            kept.retain(|known| !covers(known, &way));
            kept.push(way);
        }
    }
    kept
}
