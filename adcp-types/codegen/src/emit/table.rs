//! The table from which `adcp!` learns the generated types, as a macro can't ask the compiler.
//!
//! Each line is a name, a tab, and either the type as JSON or the name that it is short for. The
//! lines are sorted, so that a macro parses only those that it needs.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::fields::{Field, Wrapper};
use super::{Emitter, enums, records};
use crate::model::{Body, Id, Model, Preset, Record, Variant};
use crate::rust_types::{RustType, RustTypes, Slot};

pub(crate) fn table(mut model: Model, types: &RustTypes) -> String {
    let reached = reached_by_feature(&mut model);
    let emitter = Emitter {
        model: &model,
        types,
        arms: model.arms(),
    };
    let mut lines = BTreeMap::new();
    for (id, slots) in types {
        let definition = &model.definitions[*id];
        let features = reached.iter().filter(|(_, ids)| ids.contains(id));
        let features: Option<Vec<&str>> = features.map(|(feature, _)| *feature).collect();
        let mut entry = json!({
            "name": definition.name,
            "features": features,
            "in_documents": definition.in_documents,
            "is_arm": emitter.arms.contains(definition.name.as_str()),
            "schemas": definition.schemas,
        });
        entry["body"] = match &definition.body {
            Body::Record(record) => json!({"Record": emitter.record_entry(record, slots)}),
            Body::Union(variants) => json!({"Union": union_entry(variants, slots)}),
            Body::Enum { values, open } => {
                let identifiers = enums::identifiers(values, *open, slots);
                let values: Vec<_> = values.iter().zip(identifiers).collect();
                json!({"Enum": {"values": values, "open": open}})
            }
            Body::Identifier => json!("Identifier"),
        };
        lines.insert(definition.name.clone(), entry.to_string());
    }
    for task in &model.tasks {
        for (short, id) in &task.short_names {
            let name = model.definitions[*id].name.clone();
            lines.insert(format!("{}::{short}", task.info.name), name);
        }
    }
    let lines = lines.iter();
    lines.map(|(name, it)| format!("{name}\t{it}\n")).collect()
}

/// The definitions that each cargo feature compiles. Under `None` are those that need none.
fn reached_by_feature(model: &mut Model) -> BTreeMap<Option<&'static str>, BTreeSet<Id>> {
    let tasks = std::mem::take(&mut model.tasks);
    let mut reached = BTreeMap::from([(Some("documents"), model.reachable())]);
    model.documents.clear();
    let mut by_feature: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for task in tasks {
        by_feature.entry(task.info.feature).or_default().push(task);
    }
    let mut all = Vec::new();
    for (feature, tasks) in by_feature {
        model.tasks = tasks;
        reached.insert(feature, model.reachable());
        all.append(&mut model.tasks);
    }
    model.tasks = all;
    reached
}

impl<'a> Emitter<'a> {
    fn record_entry(&self, record: &'a Record, slots: &'a [Slot]) -> Value {
        let fields = self.fields(&record.members, slots);
        let entries = match slots.get(fields.len()).and_then(|it| it.content.as_ref()) {
            Some(RustType::Map(entry)) => Some(kind(entry)),
            _ => None,
        };
        json!({
            "fields": fields.iter().map(field_entry).collect::<Value>(),
            "constants": record.constants,
            "entries": entries,
            "entry_pattern": record.entries.as_ref().and_then(|it| it.pattern.as_ref()),
            "extra": records::extra_field(record, &fields),
        })
    }
}

/// Leaves out what is usual, as there are many thousands.
fn field_entry(field: &Field<'_>) -> Value {
    let mut entry = json!({"member": field.member.name});
    entry["kind"] = kind(field.content);
    if field.identifier != field.member.name {
        entry["identifier"] = field.identifier.into();
    }
    if field.boxed {
        entry["boxed"] = true.into();
    }
    match field.wrapper {
        Wrapper::Optional => {}
        Wrapper::Bare => entry["wrapper"] = "Bare".into(),
        Wrapper::OrNull => entry["wrapper"] = "OrNull".into(),
        Wrapper::Nullable => entry["wrapper"] = "Nullable".into(),
    }
    match field.member.preset {
        Some(Preset::Status(status)) => entry["preset"] = json!({"Status": status}),
        Some(Preset::FreshKey) => entry["preset"] = "FreshKey".into(),
        None => {}
    }
    entry
}

fn union_entry(variants: &[Variant], slots: &[Slot]) -> Value {
    let arms = variants.iter().zip(slots).map(|(variant, slot)| {
        json!({
            "identifier": slot.identifier,
            "selector": variant.selector,
            "content": slot.content.as_ref().map(kind),
        })
    });
    json!({"arms": arms.collect::<Value>()})
}

fn kind(content: &RustType) -> Value {
    match content {
        RustType::Plain(name) => json!(name),
        RustType::Defined(_, name) => json!({"Defined": name}),
        RustType::Option(inner) => json!({"Option": kind(inner)}),
        RustType::Box(inner) => json!({"Box": kind(inner)}),
        RustType::Vec(inner) => json!({"Vec": kind(inner)}),
        RustType::Map(inner) => json!({"BTreeMap": kind(inner)}),
    }
}
