//! Merges `$ref` and `allOf`: a value's schema is a flat list of parts that all apply.

use serde_json::Value;

use crate::load::Place;

/// Sets of JSON types.
pub(crate) mod json_type {
    pub(crate) const NULL: u8 = 1;
    pub(crate) const BOOLEAN: u8 = 2;
    pub(crate) const INTEGER: u8 = 4;
    pub(crate) const NUMBER: u8 = 12;
    pub(crate) const STRING: u8 = 16;
    pub(crate) const ARRAY: u8 = 32;
    pub(crate) const OBJECT: u8 = 64;
    pub(crate) const ANY: u8 = 127;

    /// Each type's bits, its name in a schema, and its name as a variant. `number` includes `integer`.
    pub(crate) const NAMED: [(u8, &str, &str); 7] = [
        (STRING, "string", "Text"),
        (NUMBER, "number", "Number"),
        (INTEGER, "integer", "Integer"),
        (BOOLEAN, "boolean", "Boolean"),
        (ARRAY, "array", "List"),
        (OBJECT, "object", "Object"),
        (NULL, "null", "Null"),
    ];
}

use json_type::{ANY, ARRAY, BOOLEAN, INTEGER, NULL, NUMBER, OBJECT, STRING};

#[derive(Clone)]
pub(crate) struct Part<'s> {
    pub(crate) place: Place<'s>,
    /// Whether a `$ref` led here.
    pub(crate) referenced: bool,
}

/// A `oneOf` or an `anyOf`.
#[derive(Clone)]
pub(crate) struct Union<'s> {
    pub(crate) owner: Place<'s>,
    pub(crate) keyword: &'static str,
}

impl<'s> Union<'s> {
    pub(crate) fn arms(&self) -> Vec<Place<'s>> {
        self.owner.list(self.keyword)
    }
}

#[derive(Clone)]
pub(crate) struct Conjunction<'s> {
    /// Outermost first.
    pub(crate) parts: Vec<Part<'s>>,
    /// The unions whose arm is chosen, and is among the parts.
    pub(crate) decided: Vec<(usize, &'static str)>,
    /// The types still in question.
    pub(crate) only: u8,
}

impl<'s> Conjunction<'s> {
    pub(crate) fn of(places: impl IntoIterator<Item = Place<'s>>) -> Self {
        let mut all = Self {
            parts: Vec::new(),
            decided: Vec::new(),
            only: ANY,
        };
        places.into_iter().for_each(|place| all.add(place, false));
        all
    }

    fn add(&mut self, place: Place<'s>, referenced: bool) {
        if self.has(&place) {
            return;
        }
        let (target, members) = (place.target(), place.list("allOf"));
        self.parts.push(Part { place, referenced });
        target.into_iter().for_each(|target| self.add(target, true));
        members
            .into_iter()
            .for_each(|member| self.add(member, false));
    }

    pub(crate) fn has(&self, place: &Place<'_>) -> bool {
        self.places().any(|part| part.id() == place.id())
    }

    pub(crate) fn places(&self) -> impl Iterator<Item = &Place<'s>> {
        self.parts.iter().map(|part| &part.place)
    }

    /// The parts that no earlier one brings along, and that so stand for the whole.
    pub(crate) fn outermost(&self) -> impl Iterator<Item = &Place<'s>> {
        let mut covered = Self::of([]);
        self.places().filter(move |place| {
            let is_new = !covered.has(place);
            covered.add((*place).clone(), false);
            is_new
        })
    }

    /// The first value that a part gives `keyword`.
    pub(crate) fn get(&self, keyword: &str) -> Option<&'s Value> {
        self.places().find_map(|place| place.get(keyword))
    }

    pub(crate) fn text(&self, keyword: &str) -> Option<&'s str> {
        self.get(keyword)?.as_str()
    }

    /// What the parts say under `keyword`, such as `items`.
    pub(crate) fn child(&self, keyword: &str) -> Self {
        Self::of(self.places().filter_map(|place| place.child(keyword)))
    }

    pub(crate) fn member(&self, name: &str) -> Self {
        let declaring = self
            .places()
            .filter(|place| place.schema["properties"].get(name).is_some());
        Self::of(declaring.filter_map(|place| place.child("properties")?.child(name)))
    }

    pub(crate) fn member_names(&self) -> Vec<&'s str> {
        let mut names: Vec<_> = self
            .places()
            .flat_map(|place| place.names("properties"))
            .collect();
        names.sort_unstable();
        names.dedup();
        names
    }

    /// In the schemas' order, which is the order of `new`'s parameters.
    pub(crate) fn required(&self) -> Vec<&'s str> {
        let mut required = Vec::new();
        for name in self
            .places()
            .filter_map(|place| place.get("required")?.as_array())
            .flatten()
        {
            required.extend(name.as_str().filter(|name| !required.contains(name)));
        }
        required
    }

    /// Whether a closed part leaves no room for the member `name`.
    pub(crate) fn refuses(&self, name: &str) -> bool {
        self.places().any(|place| {
            place.schema["additionalProperties"] == false
                && place.get("patternProperties").is_none()
                && place.schema["properties"].get(name).is_none()
        })
    }

    /// The values that every `const` and `enum` allows, if there is one.
    pub(crate) fn values(&self) -> Option<Vec<&'s Value>> {
        self.places()
            .filter_map(own_values)
            .reduce(|mut common, values| {
                common.retain(|value| values.contains(value));
                common
            })
    }

    pub(crate) fn constant(&self) -> Option<&'s Value> {
        self.get("const")
    }

    pub(crate) fn open_unions(&self) -> impl Iterator<Item = Union<'s>> {
        let all = self
            .places()
            .flat_map(|owner| ["oneOf", "anyOf"].map(|keyword| (owner, keyword)));
        all.filter(|(owner, keyword)| {
            owner.get(keyword).is_some() && !self.decided.contains(&(owner.id(), keyword))
        })
        .map(|(owner, keyword)| Union {
            owner: owner.clone(),
            keyword,
        })
    }

    /// The same parts, with nothing more to ask of `union`.
    pub(crate) fn apart_from(&self, union: &Union<'s>) -> Self {
        let mut rest = self.clone();
        rest.decided.push((union.owner.id(), union.keyword));
        rest
    }

    /// What holds once `arm` of `union` is chosen: the shared parts are spread into the arm.
    pub(crate) fn with_arm(&self, union: &Union<'s>, arm: Place<'s>) -> Self {
        let Self {
            parts: shared,
            decided,
            only,
        } = self.apart_from(union);
        let mut all = Self {
            decided,
            only,
            ..Self::of([arm])
        };
        for part in shared {
            if !all.has(&part.place) {
                all.parts.push(part);
            }
        }
        all
    }

    /// The JSON types that a valid value can have.
    pub(crate) fn types(&self) -> u8 {
        let own = self
            .places()
            .fold(self.only, |types, place| types & own_types(place));
        self.open_unions().fold(own, |types, union| {
            types
                & union
                    .arms()
                    .into_iter()
                    .fold(0, |any, arm| any | Self::of([arm]).types())
        })
    }
}

fn own_values<'s>(place: &Place<'s>) -> Option<Vec<&'s Value>> {
    match (place.get("const"), place.get("enum")) {
        (Some(value), _) => Some(vec![value]),
        (None, values) => Some(values?.as_array()?.iter().collect()),
    }
}

fn own_types(place: &Place<'_>) -> u8 {
    let forbids_all = place
        .get("not")
        .is_some_and(|not| not.as_object().is_some_and(|not| not.is_empty()));
    if *place.schema == false || forbids_all {
        return 0;
    }
    let named = |name: &Value| {
        json_type::NAMED
            .iter()
            .find(|(_, known, _)| name == known)
            .map_or(0, |named| named.0)
    };
    let declared = match place.get("type") {
        Some(Value::Array(names)) => names.iter().fold(0, |types, name| types | named(name)),
        Some(name) => named(name),
        None => ANY,
    };
    let type_of = |value: &Value| match value {
        Value::Null => NULL,
        Value::Bool(_) => BOOLEAN,
        Value::Number(number)
            if number.is_f64() || declared & NUMBER == NUMBER && declared != ANY =>
        {
            NUMBER
        }
        Value::Number(_) => INTEGER,
        Value::String(_) => STRING,
        Value::Array(_) => ARRAY,
        Value::Object(_) => OBJECT,
    };
    declared
        & own_values(place).map_or(ANY, |values| {
            values
                .into_iter()
                .fold(0, |types, value| types | type_of(value))
        })
}
