//! The phrases that errors are made of.

use adcp_a2a_syntax::nearest;

/// A longer list would bury the message.
const LISTED: usize = 16;

pub(crate) fn list(items: impl IntoIterator<Item = String>, conjunction: &str) -> String {
    let mut items: Vec<String> = items.into_iter().collect();
    if items.len() > LISTED {
        let more = items.drain(LISTED - 1..).count();
        items.push(format!("{more} more"));
    }
    match items.split_last() {
        Some((last, [])) => last.clone(),
        Some((last, others)) => format!("{} {conjunction} {last}", others.join(", ")),
        None => String::new(),
    }
}

pub(crate) fn names<'a>(names: impl IntoIterator<Item = &'a str>, conjunction: &str) -> String {
    list(names.into_iter().map(|it| format!("`{it}`")), conjunction)
}

/// "a Product", "an Account".
pub(crate) fn a(name: &str) -> String {
    let is_vowel = name.starts_with(['A', 'E', 'I', 'O']) || name.starts_with("Up");
    format!("{} {name}", if is_vowel { "an" } else { "a" })
}

/// The candidate of which `word` is a slip of the hand.
pub(crate) fn meant<'a>(
    word: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    let (candidate, is_near) = nearest(word, candidates)?;
    is_near.then_some(candidate)
}

/// Joins the conditions that the validator adds to a message one by one.
pub(crate) fn conditions(message: &str) -> String {
    let (mut joined, mut last) = (String::new(), None);
    for word in message.split(' ') {
        let is_condition = matches!(word, "when" | "unless");
        let plain = format!(" {word}");
        joined += match (last, word) {
            (Some("when"), "when") => " and",
            (Some("unless"), "unless") => ", or",
            (Some(_), "when") => ", when",
            (Some(_), "unless") => ", unless",
            _ => &plain,
        };
        if is_condition {
            last = Some(word);
        }
    }
    joined.trim_start().to_owned()
}

/// One step from a value to a part of it.
#[derive(Clone, PartialEq)]
pub(crate) enum Step {
    Member(String),
    Item(usize),
}

/// What to call the value at the end of `path`: `` `name` ``, or `` `packages[0]` ``.
pub(crate) fn subject(path: &[Step]) -> String {
    let mut indices = String::new();
    for step in path.iter().rev() {
        match step {
            Step::Item(index) => indices.insert_str(0, &format!("[{index}]")),
            Step::Member(key) => return format!("`{}{indices}`", key.escape_debug()),
        }
    }
    if indices.is_empty() {
        "the value".to_owned()
    } else {
        format!("item {indices}")
    }
}
