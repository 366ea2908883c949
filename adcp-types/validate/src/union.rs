//! `oneOf` and `anyOf`. A tag member, where the arms have one, rules out most arms at once.

use std::sync::OnceLock;

use serde_json::Value;

use crate::Json;
use crate::node::{Name, Node};

pub(crate) struct Union {
    /// `oneOf` rather than `anyOf`.
    pub(crate) exclusive: bool,
    pub(crate) arms: Vec<Node>,
    tag: OnceLock<Option<Tag>>,
}

/// The member whose listed values best tell the arms apart.
pub(crate) struct Tag {
    pub(crate) name: Name,
    /// For each arm, the values that it allows, if it lists them.
    pub(crate) values: Vec<Option<Vec<Value>>>,
}

impl Union {
    pub(crate) fn new(exclusive: bool, arms: Vec<Node>) -> Self {
        Self {
            exclusive,
            arms,
            tag: OnceLock::new(),
        }
    }

    pub(crate) fn keyword(&self) -> &'static str {
        if self.exclusive { "oneOf" } else { "anyOf" }
    }

    pub(crate) fn accepts(&self, json: Json<'_>) -> bool {
        let mut matching = self.candidates(json).filter(|(_, arm)| arm.accepts(json));
        matching.next().is_some() && (!self.exclusive || matching.next().is_none())
    }

    /// The arms that the value's tag doesn't rule out, with their indices.
    pub(crate) fn candidates(&self, json: Json<'_>) -> impl Iterator<Item = (usize, &Node)> {
        let tag = if json.is_object() { self.tag() } else { None };
        let tagged = tag.and_then(|tag| Some((tag, json.member(tag.name.key())?)));
        self.arms.iter().enumerate().filter(move |(index, _)| {
            tagged.is_none_or(|(tag, given)| {
                let allowed = tag.values[*index].as_ref();
                allowed.is_none_or(|values| given.is_among(values) || given.is_unknown())
            })
        })
    }

    pub(crate) fn tag(&self) -> Option<&Tag> {
        self.tag.get_or_init(|| find_tag(&self.arms)).as_ref()
    }
}

fn find_tag(arms: &[Node]) -> Option<Tag> {
    let mut tags: Vec<Tag> = Vec::new();
    for (index, arm) in arms.iter().enumerate() {
        for (name, node) in arm.members().flat_map(|members| &members.declared) {
            // Following every member's reference would compile most of the release.
            let Some(values) = node.own_values() else {
                continue;
            };
            let position = tags.iter().position(|tag| tag.name.key() == name.key());
            let position = position.unwrap_or_else(|| {
                tags.push(Tag {
                    name: name.clone(),
                    values: vec![None; arms.len()],
                });
                tags.len() - 1
            });
            tags[position].values[index] = Some(values.to_vec());
        }
    }
    let distinct_constants = |tag: &Tag| {
        let lists = tag.values.iter().enumerate();
        lists
            .filter(|(index, values)| values.is_some() && !tag.values[..*index].contains(values))
            .map(|(_, values)| {
                if values.as_ref().is_some_and(|list| list.len() == 1) {
                    3
                } else {
                    1
                }
            })
            .sum::<usize>()
    };
    tags.into_iter()
        .rev()
        .max_by_key(distinct_constants)
        .filter(|tag| distinct_constants(tag) >= 3)
}
