//! Names a union's arms by what sets each apart.

use std::collections::HashMap;

use heck::{ToSnakeCase, ToUpperCamelCase};
use serde_json::Value;

use crate::load::Place;
use crate::model::Rank;
use crate::normalise::conjunction::json_type::{self, NULL, OBJECT};
use crate::normalise::conjunction::{Conjunction, Union};
use crate::settings;

/// The variant names of the unions seen so far. Every type inside a union asks for them again.
#[derive(Default)]
pub(crate) struct Variants(HashMap<(usize, &'static str), Vec<String>>);

impl Variants {
    /// Each arm's variant name. An arm that merely stands beside `null` has an empty one.
    pub(crate) fn of(&mut self, union: &Union<'_>) -> Vec<String> {
        let key = (union.owner.id(), union.keyword);
        if let Some(names) = self.0.get(&key) {
            return names.clone();
        }
        let names = choose(union, self);
        self.0.insert(key, names.clone());
        names
    }
}

fn choose(union: &Union<'_>, variants: &mut Variants) -> Vec<String> {
    let arms: Vec<Conjunction> = union
        .arms()
        .into_iter()
        .map(|arm| Conjunction::of([arm]))
        .collect();
    if arms.iter().filter(|arm| arm.types() != NULL).count() == 1 {
        return vec![String::new(); arms.len()];
    }
    let owner = super::at(&union.owner, variants);
    let is_response = owner.rank == Rank::Task
        || union.owner.pointer.is_empty() && union.owner.file.ends_with("-response.json");
    let tag = tag_member(&arms);
    let owner_names = [
        owner.candidates[0].as_str(),
        union.owner.text("title").unwrap_or_default(),
    ]
    .join(" ");
    let one_or_list = matches!(arms.as_slice(), [_, list] if list.types() == json_type::ARRAY);
    let candidates = |arm: &Conjunction| {
        let title = if one_or_list && arm.types() == OBJECT {
            Some("One".to_owned())
        } else {
            title(arm, &owner_names, variants)
        };
        let tagged = tag.and_then(|tag| word(arm.member(tag).constant()?));
        let (first, second) = if is_response && !union.owner.file.ends_with("-request.json") {
            (title.or_else(|| Some(outcome(arm).to_owned())), tagged)
        } else {
            (tagged, title)
        };
        [
            super::setting(settings::VARIANTS, &arm.parts[0].place.location()),
            arm.constant().and_then(word),
            first,
            second,
            Some(all_constants(arm)),
            scalar(arm),
            (arm.types() == OBJECT
                && arms.iter().filter(|arm| arm.types() & OBJECT != 0).count() == 1)
                .then(|| "Details".to_owned()),
            arm.required()
                .first()
                .map(|name| name.to_upper_camel_case()),
            Some(arm.required().join(" and ").to_upper_camel_case()),
            Some(arm.member_names().join(" and ").to_upper_camel_case()),
        ]
    };
    let candidates: Vec<_> = arms.iter().map(candidates).collect();
    let mut names: Vec<String> = Vec::new();
    for own in &candidates {
        let distinct = own.iter().enumerate().find_map(|(rank, name)| {
            let name = name
                .as_ref()
                .filter(|name| name.starts_with(char::is_alphabetic))?;
            let rivals = candidates
                .iter()
                .filter(|other| other[rank].as_ref() == Some(name))
                .count();
            (rivals == 1 && !names.contains(name)).then(|| name.clone())
        });
        let others = std::iter::successors(Some("Other".to_owned()), |name| {
            Some(format!("Another{name}"))
        });
        names.extend(
            distinct
                .into_iter()
                .chain(others)
                .find(|name| !names.contains(name)),
        );
    }
    names
}

/// The member whose constant takes the most different values.
fn tag_member<'s>(arms: &[Conjunction<'s>]) -> Option<&'s str> {
    let mut names: Vec<&str> = arms.iter().flat_map(Conjunction::member_names).collect();
    names.sort_unstable();
    names.dedup();
    let spread = |name: &&str| {
        let mut values: Vec<&str> = arms
            .iter()
            .filter_map(|arm| arm.member(name).constant()?.as_str())
            .collect();
        values.sort_unstable();
        values.dedup();
        values.len()
    };
    names
        .into_iter()
        .rev()
        .max_by_key(spread)
        .filter(|name| spread(name) > 1)
}

/// The arm's title, or its target's name, without the words at either end that the union has too.
fn title(arm: &Conjunction<'_>, owner_names: &str, variants: &mut Variants) -> Option<String> {
    let place: &Place = arm.places().next()?;
    let target_name = || {
        let target = arm
            .parts
            .iter()
            .find(|part| part.referenced)
            .map(|part| &part.place)?;
        let definition = target
            .pointer
            .rsplit('/')
            .next()
            .filter(|_| target.is_named() && !target.pointer.is_empty());
        Some(definition.map_or_else(
            || super::at(target, variants).candidates.swap_remove(0),
            str::to_owned,
        ))
    };
    let title = place
        .text("title")
        .map(str::to_owned)
        .or_else(target_name)?
        .to_snake_case();
    let owner_names = owner_names.to_snake_case();
    let shared = |word: &&str| {
        owner_names
            .split('_')
            .any(|other| other.trim_end_matches('s') == word.trim_end_matches('s'))
    };
    let mut words: Vec<&str> = title.split('_').skip_while(shared).collect();
    while words.pop_if(|word| shared(word)).is_some() {}
    let name = if words.is_empty() {
        title.clone()
    } else {
        words.join("_")
    };
    Some(name.to_upper_camel_case())
}

/// What an untitled arm of a response stands for.
fn outcome(arm: &Conjunction<'_>) -> &'static str {
    match arm.member("status").constant().and_then(Value::as_str) {
        Some("submitted") => "Submitted",
        _ if arm.required().contains(&"errors") => "Error",
        _ => "Success",
    }
}

fn all_constants(arm: &Conjunction<'_>) -> String {
    let constants =
        arm.member_names()
            .into_iter()
            .filter_map(|name| match arm.member(name).constant()? {
                Value::Bool(true) => Some(name.to_upper_camel_case()),
                Value::Bool(false) => Some(format!("Not{}", name.to_upper_camel_case())),
                value => word(value),
            });
    constants.collect()
}

fn scalar(arm: &Conjunction<'_>) -> Option<String> {
    let name = match (arm.constant(), arm.text("format")) {
        (Some(Value::Bool(value)), _) => {
            if *value {
                "True"
            } else {
                "False"
            }
        }
        (_, Some("date-time")) => "DateTime",
        (_, Some("date")) => "Date",
        _ => {
            json_type::NAMED
                .iter()
                .find(|named| named.0 == arm.types() && named.0 != OBJECT)?
                .2
        }
    };
    Some(name.to_owned())
}

fn word(value: &Value) -> Option<String> {
    value.as_str().map(str::to_upper_camel_case)
}

/// The variant for a listed string that typify would name badly or refuse: it spells both `1.11`
/// and `11.1` as `X111`, and can't tell `clickTAG` from `clickTag`.
pub(crate) fn unusual_value(values: &[String], index: usize) -> Option<String> {
    let value = &values[index];
    let mut verbatim = value.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    if !value.starts_with(|c: char| c.is_ascii_alphabetic()) {
        return Some(format!("V{verbatim}"));
    }
    verbatim[..1].make_ascii_uppercase();
    let usual = value.to_upper_camel_case();
    let mut rivals = values[..index]
        .iter()
        .filter(|earlier| earlier.len().abs_diff(value.len()) < 3);
    rivals
        .any(|earlier| earlier.to_upper_camel_case() == usual)
        .then_some(verbatim)
}
