//! Objects: records, maps, and open objects.

use heck::ToUpperCamelCase;

use super::conjunction::Conjunction;
use super::conjunction::json_type::ANY;
use super::{Normaliser, documentation, lacks};
use crate::model::{Body, Entries, Member, Naming, Preset, Rank, Record, Shape};
use crate::{names, settings};

impl Normaliser {
    pub(super) fn object(&mut self, all: &Conjunction<'_>, naming: &Naming) -> Shape {
        let name = &naming.candidates[0];
        let others = all.child("additionalProperties");
        let closed = others.types() == 0;
        let patterns: Vec<_> = (all.places())
            .flat_map(|place| {
                place
                    .names("patternProperties")
                    .map(move |pattern| (pattern, place))
            })
            .filter_map(|(pattern, place)| {
                Some((pattern, place.child("patternProperties")?.child(pattern)?))
            })
            .collect();
        // With several patterns, or a pattern beside typed others, the entries have no one type.
        let entries = match (patterns.as_slice(), others.types()) {
            ([], 0 | ANY) => None,
            ([], _) => Some((None, others)),
            ([(pattern, place)], 0 | ANY) => {
                Some((Some(pattern.to_string()), Conjunction::of([place.clone()])))
            }
            _ => None,
        };
        let open = match &entries {
            Some((pattern, _)) => pattern.is_some() && !closed,
            None => !closed || !patterns.is_empty(),
        };
        let is_map =
            all.member_names().is_empty() && naming.rank != Rank::Task && entries.is_some() != open;
        let entries = |this: &mut Self| {
            entries.map(|(pattern, schema)| Entries {
                pattern,
                shape: this.shape(&schema, &names::item_of(name)),
            })
        };
        if is_map {
            return match entries(self) {
                Some(entries) if entries.shape != Shape::Any => Shape::Map(Box::new(entries.shape)),
                _ => Shape::Object,
            };
        }
        self.define(all, naming, |this| {
            let record = Record {
                entries: entries(this),
                open,
                ..Record::default()
            };
            Body::Record(this.with_members(record, all, name))
        })
    }

    fn with_members(&mut self, mut record: Record, all: &Conjunction<'_>, owner: &str) -> Record {
        let required = all.required();
        let mut names = all.member_names();
        names.sort_by_key(|name| {
            required
                .iter()
                .position(|other| other == name)
                .unwrap_or(usize::MAX)
        });
        for name in names {
            let schema = all.member(name);
            let required = required.contains(&name);
            if schema.types() == 0 || all.refuses(name) {
                continue;
            }
            if let Some(value) = schema
                .constant()
                .filter(|value| required && !value.is_array() && !value.is_object())
            {
                record.constants.push((name.to_owned(), value.clone()));
                continue;
            }
            let shape = self.shape(&schema, &format!("{owner}{}", name.to_upper_camel_case()));
            record.members.push(Member {
                name: name.to_owned(),
                preset: preset(all, name, &schema, &shape).filter(|_| required),
                shape,
                required,
                meaning: documentation::meaning(all, name),
                description: schema.text("description").map(str::to_owned),
                facts: documentation::facts(&schema),
            });
        }
        record.rules = documentation::rules(all);
        record.lacks = lacks::in_words(all, &record);
        record
    }
}

fn preset(
    owner: &Conjunction<'_>,
    name: &str,
    schema: &Conjunction<'_>,
    shape: &Shape,
) -> Option<Preset> {
    let includes = |file: &str| owner.places().any(|place| place.location() == file);
    match name {
        "idempotency_key" if *shape == Shape::String => adcp_schemas::TASKS
            .iter()
            .any(|task| includes(task.request_schema))
            .then_some(Preset::FreshKey),
        "status" if includes(settings::ENVELOPE) && !includes(settings::POLLING_RESPONSE) => {
            let status = if owner.required().contains(&"errors") {
                "failed"
            } else {
                "completed"
            };
            schema
                .values()?
                .iter()
                .any(|value| *value == status)
                .then_some(Preset::Status(status))
        }
        _ => None,
    }
}
