//! What members mean, from `meanings.txt`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use crate::Release;

const TEXT: &str = include_str!("../../meanings.txt");

/// The section whose meanings hold at the root of every request and response.
const ANY_PAYLOAD: &str = "*";

/// By section and member.
static MEANINGS: LazyLock<BTreeMap<(&str, &str), &str>> = LazyLock::new(|| {
    let each = entries(TEXT).flat_map(|(header, member, meaning)| {
        (header.split(' ')).map(move |section| ((section, member), meaning))
    });
    each.collect()
});

/// One sentence on what `member` means in the object whose schema is at `location`, such as
/// `core/product.json` or a task's `request_schema`.
pub fn meaning(location: &str, member: &str) -> Option<&'static str> {
    let find = |section: &str| MEANINGS.get(&(section, member)).copied();
    let mut owners = std::iter::successors(Some(location), |location| owner_of_arm(location));
    owners.find_map(|owner| find(owner).or_else(|| find(ANY_PAYLOAD).filter(|_| is_payload(owner))))
}

/// Each line's header, member and meaning. A test refuses a line of any other form.
fn entries(text: &str) -> impl Iterator<Item = (&str, &str, &str)> {
    let mut section = "";
    let lines = text.lines().filter(|line| !line.starts_with('#'));
    lines.filter_map(move |line| {
        if let Some(header) = line.strip_prefix('[') {
            section = header.trim_end().trim_end_matches(']');
            return None;
        }
        let (member, meaning) = line.split_once(": ")?;
        Some((section, member, meaning.trim()))
    })
}

/// From `x.json#/oneOf/0` to `x.json`.
fn owner_of_arm(location: &str) -> Option<&str> {
    let (list, _index) = location.rsplit_once('/')?;
    let (owner, keyword) = list.rsplit_once('/')?;
    matches!(keyword, "allOf" | "anyOf" | "oneOf").then(|| owner.trim_end_matches('#'))
}

fn is_payload(path: &str) -> bool {
    let mut tasks = Release::ALL.iter().flat_map(|release| release.tasks());
    tasks.any(|task| task.request_schema == path || task.response_schema == path)
}

#[cfg(test)]
mod tests;
