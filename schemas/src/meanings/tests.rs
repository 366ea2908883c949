use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::path::Path;

use serde_json::Value;

use super::{ANY_PAYLOAD, MEANINGS, TEXT, entries, meaning};
use crate::{Release, TASKS};

/// The members that the object at `location` declares, in any of its forms.
fn members(location: &str) -> BTreeSet<String> {
    let (file, pointer) = location.split_once('#').unwrap_or((location, ""));
    let root: Value = serde_json::from_str(Release::LATEST.file(file).unwrap_or("{}")).unwrap();
    let mut pending = Vec::from_iter(root.pointer(pointer));
    let mut names = BTreeSet::new();
    while let Some(schema) = pending.pop() {
        let declared = schema["properties"].as_object().into_iter().flatten();
        names.extend(declared.map(|(name, _)| name.clone()));
        match schema["$ref"].as_str() {
            Some(local) if local.starts_with('#') => names.extend(members(&[file, local].concat())),
            Some(reference) => names.extend(members(reference)),
            None => {}
        }
        for keyword in ["allOf", "anyOf", "oneOf"] {
            pending.extend(schema[keyword].as_array().into_iter().flatten());
        }
    }
    names
}

fn root_members() -> Vec<(&'static str, String)> {
    let paths = TASKS
        .iter()
        .flat_map(|task| [task.request_schema, task.response_schema]);
    paths
        .flat_map(|path| members(path).into_iter().map(move |name| (path, name)))
        .collect()
}

#[test]
fn every_root_member_has_a_meaning() {
    let mut members = root_members();
    assert!(members.len() > 2000, "{}", members.len());
    members.retain(|(path, name)| meaning(path, name).is_none());
    assert_eq!(members, []);
}

#[test]
fn every_meaning_is_of_a_member_that_exists() {
    let roots: BTreeSet<_> = root_members().into_iter().map(|(_, name)| name).collect();
    let exists = |section, name: &str| match section {
        ANY_PAYLOAD => roots.contains(name),
        _ => members(section).contains(name),
    };
    let strays =
        entries(TEXT).filter(|(header, name, _)| !header.split(' ').any(|at| exists(at, name)));
    assert_eq!(strays.collect::<Vec<_>>(), []);
    for (section, _) in MEANINGS.keys().filter(|(at, _)| *at != ANY_PAYLOAD) {
        assert!(!members(section).is_empty(), "no object is at {section}");
    }
}

#[test]
fn every_line_is_a_sentence_and_none_is_hidden_by_another() {
    let is_entry = |line: &&str| !line.is_empty() && !line.starts_with(['#', '[']);
    for line in TEXT.lines().filter(is_entry) {
        assert!(line.contains(": ") && line.ends_with('.'), "{line}");
    }
    let mut seen = HashSet::new();
    let each =
        entries(TEXT).flat_map(|(header, name, _)| header.split(' ').map(move |at| (at, name)));
    let repeated: Vec<_> = each.filter(|key| !seen.insert(*key)).collect();
    assert_eq!(repeated, []);
}

#[test]
fn a_files_section_comes_first_and_covers_its_arms() {
    for (&(section, member), &text) in MEANINGS.iter().filter(|((at, _), _)| *at != ANY_PAYLOAD) {
        let arm = if section.contains('#') { "" } else { "#" };
        assert_eq!(meaning(section, member), Some(text));
        assert_eq!(
            meaning(&format!("{section}{arm}/anyOf/99"), member),
            Some(text)
        );
    }
    let request = "media-buy/get-products-request.json";
    assert!(meaning(request, "context").is_some());
    assert_eq!(
        meaning(&format!("{request}#/properties/refine/items"), "context"),
        None
    );
}

/// Each run of eight words, whatever their case and punctuation.
fn runs(text: &str) -> Vec<String> {
    let text = text.to_lowercase();
    let words = text.split(|c: char| !c.is_alphanumeric());
    let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
    words.windows(8).map(|run| run.join(" ")).collect()
}

fn add_descriptions(json: &Value, known: &mut HashSet<String>) {
    known.extend(runs(json["description"].as_str().unwrap_or_default()));
    let members = json.as_object().into_iter().flat_map(|all| all.values());
    for inner in members.chain(json.as_array().into_iter().flatten()) {
        add_descriptions(inner, known);
    }
}

#[test]
#[ignore = "reads the upstream releases"]
fn no_meaning_shares_eight_words_in_a_row_with_upstream() {
    let data = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared/data");
    let mut pending: Vec<_> = (Release::ALL.iter())
        .map(|release| data.join(format!("adcp-{}", release.full_version())))
        .collect();
    let mut upstream = HashSet::new();
    while let Some(path) = pending.pop() {
        if path.extension().is_some_and(|ending| ending == "json") {
            let json = serde_json::from_slice(&fs::read(path).unwrap()).unwrap();
            add_descriptions(&json, &mut upstream);
        } else if !path.is_file() {
            let entries = fs::read_dir(path).unwrap();
            pending.extend(entries.map(|entry| entry.unwrap().path()));
        }
    }
    assert!(upstream.len() > 100_000, "{}", upstream.len());
    let mut shared: Vec<_> = MEANINGS.values().flat_map(|text| runs(text)).collect();
    shared.retain(|run| upstream.contains(run));
    assert_eq!(shared, [""; 0]);
}
