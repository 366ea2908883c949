//! From a [`Clause`] to English.

use serde_json::Value;

use super::clause::{Clause, Fact, Quality};

/// The subject of a fact about the value at hand.
pub(super) const THE_VALUE: &str = "the value";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Mood {
    /// "`a` is set"
    Fact,
    /// "`a` is required"
    Demand,
}

pub(super) fn of(clause: &Clause, mood: Mood) -> String {
    match clause {
        Clause::Is(fact) => statement(&subject(fact), false, fact, mood),
        Clause::All(parts) if parts.is_empty() => "anything goes".to_owned(),
        Clause::Any(parts) if parts.is_empty() => format!("{THE_VALUE} is invalid"),
        Clause::All(parts) => joined(parts, "and", mood),
        Clause::Any(parts) => alternatives(parts, mood),
        Clause::One { of: parts, holds } => {
            let count = if *holds {
                "exactly one"
            } else {
                "none or several"
            };
            match alike(parts) {
                Some((fact, subjects)) => {
                    let subject = format!("{count} of {}", list(subjects, "and"));
                    statement(&subject, false, fact, mood)
                }
                None => {
                    let verb = if mood == Mood::Fact {
                        "holds"
                    } else {
                        "must hold"
                    };
                    format!("{count} of {} {verb}", list(bracketed(parts), "and"))
                }
            }
        }
    }
}

fn alternatives(parts: &[Clause], mood: Mood) -> String {
    match alike(parts) {
        Some((fact, subjects)) if fact.is_absence() && mood == Mood::Demand => {
            let all = if parts.len() == 2 { "both" } else { "all" };
            format!("{} must not {all} be set", list(subjects, "and"))
        }
        None if mood == Mood::Demand => {
            format!(
                "at least one of {} must hold",
                list(bracketed(parts), "and")
            )
        }
        _ => joined(parts, "or", mood),
    }
}

fn bracketed(parts: &[Clause]) -> Vec<String> {
    let each = parts.iter().map(|part| of(part, Mood::Fact));
    each.map(|words| format!("({words})")).collect()
}

fn joined(parts: &[Clause], conjunction: &str, mood: Mood) -> String {
    let groups = parts
        .chunk_by(Clause::is_like)
        .map(|group| match alike(group) {
            Some((fact, subjects)) => {
                let plural = subjects.len() > 1 && conjunction == "and";
                statement(&list(subjects, conjunction), plural, fact, mood)
            }
            None => format!("({})", of(&group[0], mood)),
        });
    groups.collect::<Vec<_>>().join(&format!(" {conjunction} "))
}

/// The one fact that all parts state, and of whom.
fn alike(parts: &[Clause]) -> Option<(&Fact, Vec<String>)> {
    let facts = parts.iter().map(|part| match part {
        Clause::Is(fact) if part.is_like(&parts[0]) => Some(fact),
        _ => None,
    });
    let facts: Vec<&Fact> = facts.collect::<Option<_>>()?;
    Some((facts.first()?, facts.iter().copied().map(subject).collect()))
}

fn subject(fact: &Fact) -> String {
    match fact.path.as_str() {
        "" => THE_VALUE.to_owned(),
        path => format!("`{path}`"),
    }
}

fn statement(subject: &str, plural: bool, fact: &Fact, mood: Mood) -> String {
    let is = if plural { "are" } else { "is" };
    let predicate = match (&fact.quality, mood, fact.holds) {
        (Quality::Set, Mood::Fact, true) => format!("{is} set"),
        (Quality::Set, Mood::Fact, false) => format!("{is} absent"),
        (Quality::Set, Mood::Demand, true) => format!("{is} required"),
        (Quality::Set, Mood::Demand, false) => "must be absent".to_owned(),
        (Quality::Words(words), Mood::Fact, true) => format!("{is} {words}"),
        (Quality::Words(words), Mood::Fact, false) => format!("{is} not {words}"),
        (Quality::Words(words), Mood::Demand, true) => format!("must be {words}"),
        (Quality::Words(words), Mood::Demand, false) => format!("must not be {words}"),
        (Quality::AbsentOr(words), Mood::Fact, true) => format!("{is} absent or {words}"),
        (Quality::AbsentOr(words), Mood::Fact, false) => format!("{is} set and not {words}"),
        (Quality::AbsentOr(words), Mood::Demand, true) => format!("can only be {words}"),
        (Quality::AbsentOr(words), Mood::Demand, false) => format!("must be set and not {words}"),
    };
    format!("{subject} {predicate}")
}

/// Joins words as a sentence does: "a, b or c".
pub fn list(mut words: Vec<String>, conjunction: &str) -> String {
    let last = words.pop().unwrap_or_default();
    if words.is_empty() {
        return last;
    }
    format!("{} {conjunction} {last}", words.join(", "))
}

/// A value as Markdown's code.
pub(super) fn code(value: &Value) -> String {
    match value.as_str() {
        Some(text) if text.contains('`') => format!("`` {text} ``"),
        Some(text) if !text.is_empty() => format!("`{text}`"),
        _ => format!("`{value}`"),
    }
}
