//! The tools that `tools/list` gives.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use adcp_types::Release;
use bytes::Bytes;
use serde_json::{Value, json};

use super::input_schema::{CUSTOM, input_schema, request_file};
use super::shape::Files;
use super::summary::{shortened, summaries};
use crate::contract::{Skill, Skills};
use crate::model::StartError;

/// What the operator has asked of the list.
#[derive(Default)]
pub(crate) struct Listing {
    /// The only tools to list.
    pub(crate) only: Option<Vec<String>>,
    pub(crate) has_full_schemas: bool,
}

impl Listing {
    pub(crate) fn check(&self, skills: &Skills) -> Result<(), StartError> {
        match self
            .only
            .iter()
            .flatten()
            .find(|name| skills.get(name).is_none())
        {
            Some(name) => Err(StartError::new(format!(
                "the MCP tool {name:?} is not a skill of the agent"
            ))),
            None => Ok(()),
        }
    }

    /// The JSON array of the tools. None has an `outputSchema`, which would bind its failures too.
    pub(super) fn tools(&self, skills: &Skills, served: &[Release]) -> Bytes {
        let is_listed = |id: &str| {
            self.only
                .as_ref()
                .is_none_or(|only| only.iter().any(|it| it == id))
        };
        let mut skills: Vec<&Skill> = skills
            .iter()
            .map(|it| &**it)
            .filter(|it| is_listed(it.id))
            .collect();
        skills.sort_by_key(|skill| skill.id);
        // A thousand tenants of one agent share one list, which any stranger may ask for.
        type Key = (Vec<usize>, Vec<Release>, bool);
        static LISTS: Mutex<BTreeMap<Key, Bytes>> = Mutex::new(BTreeMap::new());
        let places = skills
            .iter()
            .map(|skill| std::ptr::from_ref(skill.info).addr());
        let key = (places.collect(), served.to_vec(), self.has_full_schemas);
        let mut lists = LISTS.lock().unwrap_or_else(PoisonError::into_inner);
        lists
            .entry(key)
            .or_insert_with(|| self.write(&skills, served))
            .clone()
    }

    fn write(&self, skills: &[&Skill], served: &[Release]) -> Bytes {
        let tools: Vec<_> = if self.has_full_schemas {
            // One at a time, since a full schema is far larger as a value than as text.
            skills
                .iter()
                .map(|skill| tool(skill, input_schema(skill, served)))
                .collect()
        } else {
            let schemas = summarise(skills, served);
            skills
                .iter()
                .zip(schemas)
                .map(|(skill, schema)| tool(skill, schema))
                .collect()
        };
        Bytes::from(format!("[{}]", tools.join(",")))
    }
}

fn summarise(skills: &[&Skill], served: &[Release]) -> Vec<Value> {
    let releases: BTreeMap<_, _> = Release::ALL
        .iter()
        .map(|it| (*it, Files::of_release(*it)))
        .collect();
    let custom = |skill: &&Skill| {
        Files::of_custom(
            skill
                .info
                .custom
                .map(|it| (it.request_schema)())
                .unwrap_or_default(),
        )
    };
    let customs: Vec<_> = skills.iter().map(custom).collect();
    let requests =
        skills
            .iter()
            .zip(&customs)
            .map(|(skill, custom)| match request_file(skill, served) {
                Some((release, file)) => releases[&release].root(file),
                None => custom.root(CUSTOM),
            });
    summaries(requests.collect())
}

fn tool(skill: &Skill, schema: Value) -> String {
    let mut tool = json!({
        "name": skill.id,
        "title": skill.info.name,
        "description": shortened(skill.info.description),
        "annotations": {"readOnlyHint": !skill.mutating},
    });
    tool["inputSchema"] = schema;
    tool.to_string()
}
