//! Puts the user's own text back into a request that the client has parsed and written again.
//! Parsing sorts the members, respells numbers, and rounds an integer above 64 bits.

use std::collections::HashMap;

use serde_json::Value;
use serde_json::value::RawValue;

/// Where a call has its input: with the profile on both bindings, without it on both, and in MCP.
const PLACES: [&str; 5] = [
    "params/message/parts/0/data/input",
    "message/parts/0/data/input",
    "params/message/parts/0/data/parameters",
    "message/parts/0/data/parameters",
    "params/arguments",
];

/// The body of a call with its input spelt as in `typed`, or nothing if it has no input.
pub(super) fn body(body: &str, typed: &str) -> Option<String> {
    let input = PLACES
        .iter()
        .find_map(|place| place.split('/').try_fold(body, child))?;
    let start = input.as_ptr().addr() - body.as_ptr().addr();
    let (before, after) = (&body[..start], &body[start + input.len()..]);
    Some([before, &respell(input, typed.trim()), after].concat())
}

/// An object's members with their text, in the order written.
pub(super) fn members(json: &str) -> Option<Vec<(String, &str)>> {
    let members: HashMap<String, &RawValue> = serde_json::from_str(json).ok()?;
    let mut members: Vec<_> = members
        .into_iter()
        .map(|(name, raw)| (name, raw.get()))
        .collect();
    members.sort_by_key(|(_, text)| text.as_ptr().addr());
    Some(members)
}

/// The text of a list's items.
pub(super) fn items(json: &str) -> Option<Vec<&str>> {
    let items: Vec<&RawValue> = serde_json::from_str(json).ok()?;
    Some(items.into_iter().map(RawValue::get).collect())
}

fn child<'a>(json: &'a str, step: &str) -> Option<&'a str> {
    match step.parse::<usize>() {
        Ok(index) => items(json)?.get(index).copied(),
        Err(_) => members(json)?
            .into_iter()
            .find_map(|(name, text)| (name == step).then_some(text)),
    }
}

fn is_same(one: &str, other: &str) -> bool {
    let parse = |text| serde_json::from_str::<Value>(text).ok();
    parse(one) == parse(other)
}

/// The value `sent`, with the text of `typed` wherever the two agree. They differ where the client
/// has added a member, or has left out one that an older agent lacks.
fn respell(sent: &str, typed: &str) -> String {
    if is_same(sent, typed) {
        return typed.to_owned();
    }
    if let (Some(sent), Some(typed)) = (items(sent), items(typed))
        && sent.len() == typed.len()
    {
        let each: Vec<_> = sent
            .iter()
            .zip(typed)
            .map(|(sent, typed)| respell(sent, typed))
            .collect();
        return format!("[{}]", each.join(","));
    }
    let (Some(sent_members), Some(typed_members)) = (members(sent), members(typed)) else {
        return sent.to_owned();
    };
    let own: HashMap<_, _> = typed_members.into_iter().collect();
    let (kept, added): (Vec<_>, Vec<_>) =
        (sent_members.into_iter()).partition(|(name, _)| own.contains_key(name));
    let member = |name: &str, text: &str| format!("{}:{text}", Value::from(name));
    let is_whole = !own.is_empty()
        && kept.len() == own.len()
        && kept.iter().all(|(name, text)| is_same(text, own[name]));
    let mut parts: Vec<_> = match is_whole {
        true => vec![typed[1..typed.len() - 1].to_owned()],
        false => (kept.iter())
            .map(|(name, text)| member(name, &respell(text, own[name])))
            .collect(),
    };
    parts.extend(added.iter().map(|(name, text)| member(name, text)));
    format!("{{{}}}", parts.join(","))
}
