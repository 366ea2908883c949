//! The names in a task's module: for each inline type, the shortest end of its path that is clear.

use std::collections::BTreeMap;

use crate::model::{Body, Definition, Id, Rank, Task};
use crate::settings;

/// An inline type, and the words that each step from the payload's root adds to its name.
struct Inline {
    id: Id,
    steps: Vec<String>,
    /// How many steps its name needs. An arm keeps its union's: `RefineItemProduct` is no `Product`.
    least: usize,
}

impl Inline {
    fn ending(&self, length: usize) -> String {
        self.steps[self.steps.len().saturating_sub(length)..].concat()
    }
}

/// Of two types that want a name, the one nearer the root gets it. At the same depth neither does.
pub(crate) fn short_names(task: &Task, definitions: &[Definition]) -> BTreeMap<String, Id> {
    let inlines = inlines(task, definitions);
    let mut names = BTreeMap::new();
    for inline in &inlines {
        let is_clear = |length: &usize| {
            let name = inline.ending(*length);
            let mut rivals = inlines
                .iter()
                .filter(|other| other.id != inline.id && other.steps.len() == inline.steps.len());
            // `Result` or `Value` would hide std's or serde_json's under a glob import.
            let is_reserved = inline.steps.len() > 1 && settings::RESERVED.contains(&name.as_str());
            !is_reserved
                && !names.contains_key(&name)
                && !rivals.any(|other| other.least <= *length && other.ending(*length) == name)
        };
        let name = match (inline.least..=inline.steps.len()).find(is_clear) {
            Some(length) => inline.ending(length),
            None => definitions[inline.id].name.clone(),
        };
        names.insert(name, inline.id);
    }
    names
}

/// The task's payloads and the types that are written inside them, nearest the root first.
fn inlines(task: &Task, definitions: &[Definition]) -> Vec<Inline> {
    let root = |id: Id, step: &str| Inline {
        id,
        steps: vec![step.to_owned()],
        least: 1,
    };
    let mut found: Vec<Inline> = task.payloads().map(|(kind, id)| root(id, kind)).collect();
    // A response's arms are roots too, and may stand in a file that several tasks share.
    if let Body::Union(variants) = &definitions[task.response].body {
        found.extend(
            variants
                .iter()
                .filter_map(|arm| Some(root(arm.definition()?, &arm.name))),
        );
    }
    let files: Vec<&str> = found
        .iter()
        .map(|root| file(&definitions[root.id]))
        .collect();

    let mut next = 0;
    while let Some(Inline { id, steps, least }) = found.get(next) {
        let (owner, steps, least) = (&definitions[*id], steps.clone(), *least);
        for id in owner.body.children() {
            let child = &definitions[id];
            let step = step(task, owner, child);
            let is_inline = matches!(child.naming.rank, Rank::Inline | Rank::Merged)
                && (files.contains(&file(child)) || child.name.starts_with(&owner.name));
            if is_inline && found.iter().all(|known| known.id != id) {
                let is_arm =
                    matches!(owner.body, Body::Union(_)) && child.name.starts_with(&owner.name);
                found.push(Inline {
                    id,
                    steps: [steps.as_slice(), &[step.to_owned()]].concat(),
                    least: if is_arm { least + 1 } else { 1 },
                });
            }
        }
        next += 1;
    }
    found
}

/// What the child's name adds to its owner's, or else to the name of its file or its task.
fn step<'a>(task: &Task, owner: &Definition, child: &'a Definition) -> &'a str {
    let task = task.info.type_name;
    let payloads = ["Request", "Response"].map(|kind| format!("{task}{kind}"));
    let stems = settings::STEMS
        .iter()
        .filter(|(path, _)| *path == file(child));
    let starts = [owner.name.as_str(), &payloads[0], &payloads[1], task];
    let mut rests = (starts.into_iter().chain(stems.map(|(_, stem)| *stem)))
        .filter_map(|start| child.name.strip_prefix(start));
    rests
        .find(|rest| rest.starts_with(char::is_uppercase))
        .unwrap_or(&child.name)
}

fn file(definition: &Definition) -> &str {
    let location = &definition.location;
    location.split('#').next().unwrap_or(location)
}
