//! Strings and integers.

use heck::ToUpperCamelCase;
use serde_json::Value;

use super::Normaliser;
use super::conjunction::Conjunction;
use crate::model::{Body, Naming, Rank, Shape};

pub(super) fn integer(all: &Conjunction<'_>) -> Shape {
    let lower_bounds = all
        .places()
        .flat_map(|place| [place.get("minimum"), place.get("exclusiveMinimum")]);
    let never_negative = lower_bounds
        .flatten()
        .filter_map(Value::as_f64)
        .any(|bound| bound >= 0.0);
    Shape::Integer {
        signed: !never_negative,
    }
}

pub(super) fn time(all: &Conjunction<'_>) -> Option<Shape> {
    match all.text("format")? {
        "date-time" => Some(Shape::Timestamp),
        "date" => Some(Shape::Date),
        _ => None,
    }
}

impl Normaliser {
    pub(super) fn string(&mut self, all: &Conjunction<'_>, naming: &Naming) -> Shape {
        if let Some(values) = all.values() {
            let values = values
                .into_iter()
                .filter_map(Value::as_str)
                .map(str::to_owned)
                .collect();
            return self.define(all, naming, |_| Body::Enum {
                values,
                open: false,
            });
        }
        if let Some(time) = time(all) {
            return time;
        }
        match all.text("x-entity") {
            Some(entity) => Shape::Defined(self.entity(all, entity)),
            None if naming.rank == Rank::File => self.define(all, naming, |_| Body::Identifier),
            None => Shape::String,
        }
    }

    /// One identifier type serves every member that names the same entity.
    fn entity(&mut self, all: &Conjunction<'_>, entity: &str) -> usize {
        if let Some(id) = self.entities.get(entity) {
            return *id;
        }
        let stem = entity.trim_end_matches("_id").to_upper_camel_case();
        let candidates = vec![format!("{stem}Id"), format!("{stem}Identifier")];
        let id = self.add_definition(
            all,
            Naming {
                rank: Rank::Entity,
                candidates,
            },
        );
        self.definitions[id].description = Some(format!("Identifies one `{entity}`."));
        self.entities.insert(entity.to_owned(), id);
        id
    }
}
