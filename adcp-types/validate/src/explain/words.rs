//! The phrases that messages are made of.

use serde_json::Value;

use crate::node::{Check, Members, Node, Types};
use crate::{Issue, Json};

/// Longer lists would push an error past the 4096 bytes that clients read.
const LIST_BYTES: usize = 1200;

pub(super) fn wrong_type(allowed: Types, json: Json<'_>) -> String {
    let mut left = allowed.0;
    let mut names = Vec::new();
    for (_, bits, description) in Types::NAMED {
        if left & bits == bits {
            left &= !bits;
            names.push(description.to_owned());
        }
    }
    let given = Types::NAMED
        .iter()
        .find(|(_, bits, _)| Types(*bits).admits(json));
    let given = match given.map_or("this", |(.., description)| description) {
        "a number" if allowed.0 & 4 != 0 => "a fraction",
        other => other,
    };
    format!("must be {}, not {given}", list(names, "or"))
}

pub(super) fn values<'v>(values: impl Iterator<Item = &'v Value>) -> String {
    let mut texts: Vec<String> = Vec::new();
    for text in values.map(Value::to_string) {
        if !texts.contains(&text) {
            texts.push(text);
        }
    }
    let prefix = if texts.len() > 2 { "one of " } else { "" };
    format!("{prefix}{}", list(texts, "or"))
}

pub(super) fn names<'n>(names: impl Iterator<Item = &'n str>, conjunction: &str) -> String {
    list(names.map(|name| format!("`{name}`")).collect(), conjunction)
}

pub(super) fn required_names(node: &Node) -> Option<String> {
    Some(names(node.required().map(|name| name.as_str()), "and")).filter(|text| !text.is_empty())
}

/// "needs `a` or `b`", from what each arm misses under the first `depth` bytes of a pointer.
pub(super) fn needs_either(attempts: &[Vec<&Issue>], depth: usize) -> String {
    let missing = |issue: &&Issue| {
        let member = issue
            .pointer
            .get(depth + 1..)
            .map(|it| it.replace('/', "."));
        match (member, issue.message.strip_prefix("needs ")) {
            (Some(member), None) => format!("`{member}`"),
            (Some(member), Some(choice)) => format!("`{member}` with {choice}"),
            (None, choice) => format!("({})", choice.unwrap_or(&issue.message)),
        }
    };
    let mut options: Vec<String> = Vec::new();
    // AdCP lists a deprecated form before the one that replaces it.
    for issues in attempts.iter().rev() {
        let option = list(issues.iter().map(missing).collect(), "and");
        if !options.contains(&option) {
            options.push(option);
        }
    }
    if attempts.iter().all(|issues| issues.len() == 1) {
        format!("needs {}", list(options, "or"))
    } else {
        format!("needs either {}", options.join("; or "))
    }
}

pub(super) fn unknown_member(members: &Members) -> String {
    let declared = members
        .declared
        .iter()
        .map(|(name, _)| format!("`{}`", name.as_str()));
    let patterns = members
        .patterns
        .iter()
        .map(|(pattern, _)| format!("names that match {}", pattern.source()));
    match list(declared.chain(patterns).collect(), "and") {
        allowed if allowed.is_empty() => "is not allowed here".to_owned(),
        allowed => format!("is not a known member; allowed are {allowed}"),
    }
}

/// Says when `node` holds, if it is made of the simple tests that conditions use.
pub(super) fn condition(node: &Node) -> Option<String> {
    condition_of(node, "", 0)
}

fn condition_of(node: &Node, path: &str, depth: usize) -> Option<String> {
    if depth > 4 {
        return None;
    }
    let subject = if path.is_empty() {
        "it".to_owned()
    } else {
        format!("`{path}`")
    };
    let child = |name: &str| {
        if path.is_empty() {
            name.to_owned()
        } else {
            format!("{path}.{name}")
        }
    };
    let mut parts = Vec::new();
    if node.types.0 == 1 {
        parts.push(format!("{subject} is null"));
    }
    for check in node.checks() {
        match check {
            Check::Ref(_) => {}
            Check::Values(_, listed) => {
                parts.push(format!("{subject} is {}", values(listed.iter())))
            }
            Check::Required(required) => {
                let tested = |name| {
                    node.members()
                        .any(|members| members.declared(name).is_some())
                };
                let untested = required.iter().filter(|name| !tested(name.key()));
                parts.extend(untested.map(|name| format!("`{}` is present", child(name.as_str()))));
            }
            Check::Members(members) => {
                for (name, member) in &members.declared {
                    parts.push(condition_of(member, &child(name.as_str()), depth + 1)?);
                }
            }
            Check::Contains(item) => {
                parts.push(condition_of(item, &format!("{path}[]"), depth + 1)?)
            }
            Check::Union(union) => {
                let arms = union
                    .arms
                    .iter()
                    .map(|arm| condition_of(arm, path, depth + 1));
                parts.push(list(arms.collect::<Option<_>>()?, "or"));
            }
            Check::Not(inner) => {
                let inner = condition_of(inner, path, depth + 1)?;
                (inner.matches(" is ").count() == 1).then_some(())?;
                parts.push(inner.replace(" is ", " is not "));
            }
            _ => return None,
        }
    }
    Some(parts.join(" and ")).filter(|text| !text.is_empty())
}

fn list(mut items: Vec<String>, conjunction: &str) -> String {
    let mut bytes = 0;
    let fitting = items.iter().take_while(|item| {
        bytes += item.len() + 2;
        bytes <= LIST_BYTES
    });
    let fitting = fitting.count();
    if fitting < items.len() {
        let more = items.drain(fitting..).count();
        items.push(format!("{more} more"));
    }
    match items.split_last() {
        Some((last, [])) => last.clone(),
        Some((last, others)) => format!("{} {conjunction} {last}", others.join(", ")),
        None => String::new(),
    }
}
