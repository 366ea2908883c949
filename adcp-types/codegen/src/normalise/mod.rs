//! Reduces the schemas to the [`Model`], hoisting each inline type to a definition of its own.
//! Conditionals, bounds, patterns and defaults are left to the validator.

pub(crate) mod conjunction;
mod constraints;
mod documentation;
mod lacks;
mod records;
mod scalars;
mod unions;

use std::collections::{BTreeMap, HashMap};

use conjunction::Conjunction;
use conjunction::json_type::{ANY, ARRAY, BOOLEAN, INTEGER, NULL, NUMBER, OBJECT, STRING};

use crate::load::{Files, Place};
use crate::model::{Body, Definition, Id, Model, Naming, Shape, Task};
use crate::{names, settings};

pub(crate) fn model(files: &Files, with_documents: bool) -> Result<Model, String> {
    let mut normaliser = Normaliser::default();
    let always = normaliser.roots(files, settings::ALWAYS)?;
    let mut root = |path: &str| normaliser.root(files, path);
    let tasks = adcp_schemas::TASKS.iter().map(|info| {
        Ok(Task {
            info,
            request: root(info.request_schema)?,
            response: root(info.response_schema)?,
            working: info.working_schema.map(&mut root).transpose()?,
            input_required: info.input_required_schema.map(&mut root).transpose()?,
            short_names: BTreeMap::new(),
        })
    });
    let tasks: Vec<Task> = tasks.collect::<Result<_, String>>()?;

    let of_tasks = normaliser.definitions.len();
    if let Some(result) = files.place(settings::ANY_TASKS_RESULT) {
        normaliser.shapes.insert(result.id(), Shape::Object);
    }
    let paths = if with_documents {
        adcp_schemas::DOCUMENTS
    } else {
        &[]
    };
    let documents = normaliser.roots(files, paths)?;
    let mut definitions = normaliser.definitions;
    for definition in &mut definitions[of_tasks..] {
        definition.in_documents = true;
    }
    for task in &tasks {
        documentation::explain_root(&mut definitions, task.request, task.info.request_schema);
        documentation::explain_root(&mut definitions, task.response, task.info.response_schema);
    }
    Ok(Model {
        definitions,
        tasks,
        always,
        documents,
    })
}

#[derive(Default)]
struct Normaliser {
    definitions: Vec<Definition>,
    /// A definition is known by the places that it is made of, never by its structure: two places
    /// that happen to look alike keep their own types and names.
    defined: HashMap<(Vec<usize>, u8), Id>,
    entities: HashMap<String, Id>,
    shapes: HashMap<usize, Shape>,
    variants: names::Variants,
}

impl Normaliser {
    fn roots(&mut self, files: &Files, paths: &[&str]) -> Result<Vec<Id>, String> {
        paths.iter().map(|path| self.root(files, path)).collect()
    }

    fn root(&mut self, files: &Files, path: &str) -> Result<Id, String> {
        let place = files
            .place(path)
            .ok_or_else(|| format!("{path} is missing"))?;
        match self.shape_at(&place) {
            Shape::Defined(id) => Ok(id),
            _ => Err(format!("{path} describes no object")),
        }
    }

    /// The shape of a value that `all` describes. `context` names it if no one part does.
    fn shape(&mut self, all: &Conjunction<'_>, context: &str) -> Shape {
        match (constraints::covering_part(all, 0), all.places().next()) {
            (Some(place), _) => self.shape_at(&place),
            (None, Some(first)) => {
                let naming = names::merged(first, context, &mut self.variants);
                self.build(all, &naming)
            }
            (None, None) => Shape::Any,
        }
    }

    fn shape_at(&mut self, place: &Place<'_>) -> Shape {
        if let Some(shape) = self.shapes.get(&place.id()) {
            return shape.clone();
        }
        let all = Conjunction::of([place.clone()]);
        // An object that AdCP names keeps its own type, so that it can gain members of its own.
        let keeps_name = place.is_named() && all.types() & OBJECT != 0;
        let alias = if keeps_name {
            None
        } else {
            constraints::covering_part(&all, 1)
        };
        let shape = match alias {
            Some(part) => self.shape_at(&part),
            None => {
                let naming = names::at(place, &mut self.variants);
                self.build(&all, &naming)
            }
        };
        self.shapes.insert(place.id(), shape.clone());
        shape
    }

    fn build(&mut self, all: &Conjunction<'_>, naming: &Naming) -> Shape {
        let types = match all.types() {
            ANY => implied_types(all),
            types => types,
        };
        let shape = match (constraints::shaping_union(all), types & !NULL) {
            (Some(union), _) => self.union(all, &union, naming),
            (None, 0) => Shape::Any,
            (None, _) if types == ANY => Shape::Any,
            (None, BOOLEAN) => Shape::Boolean,
            (None, INTEGER) => scalars::integer(all),
            (None, NUMBER) => Shape::Number,
            (None, STRING) => self.string(all, naming),
            (None, ARRAY) => {
                let context = names::item_of(&naming.candidates[0]);
                Shape::List(Box::new(self.shape(&all.child("items"), &context)))
            }
            (None, OBJECT) => self.object(all, naming),
            (None, several) => self.union_of_types(all, several, naming),
        };
        if types & NULL != 0 && types != ANY {
            shape.nullable()
        } else {
            shape
        }
    }

    /// Registers the definition before `body` runs, so that a recursive schema finds it.
    fn define(
        &mut self,
        all: &Conjunction<'_>,
        naming: &Naming,
        body: impl FnOnce(&mut Self) -> Body,
    ) -> Shape {
        let key = (all.places().map(Place::id).collect(), all.only);
        if let Some(id) = self.defined.get(&key) {
            return Shape::Defined(*id);
        }
        let id = self.add_definition(all, naming.clone());
        self.defined.insert(key, id);
        self.definitions[id].body = body(self);
        Shape::Defined(id)
    }

    fn add_definition(&mut self, all: &Conjunction<'_>, naming: Naming) -> Id {
        let first = all.places().next();
        self.definitions.push(Definition {
            name: String::new(),
            naming,
            location: first.map(Place::location).unwrap_or_default(),
            schemas: all.outermost().map(Place::location).collect(),
            in_documents: false,
            description: first
                .and_then(|place| place.text("description"))
                .map(str::to_owned),
            body: Body::Identifier,
        });
        self.definitions.len() - 1
    }
}

/// A schema that has members or items but no `type` is meant for objects or arrays.
fn implied_types(all: &Conjunction<'_>) -> u8 {
    match (all.get("properties"), all.get("items")) {
        (Some(_), _) => OBJECT,
        (_, Some(_)) => ARRAY,
        _ => ANY,
    }
}
