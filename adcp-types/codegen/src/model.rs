//! The normalised schemas: only what a Rust type can say.

use std::collections::{BTreeMap, BTreeSet};

use adcp_schemas::TaskInfo;
use adcp_schemas::rules::Rule;
use serde_json::Value;

/// An index into [`Model::definitions`].
pub(crate) type Id = usize;

pub(crate) struct Model {
    pub(crate) definitions: Vec<Definition>,
    pub(crate) tasks: Vec<Task>,
    /// Definitions that are generated whatever the tasks.
    pub(crate) always: Vec<Id>,
    /// `adagents.json`, `brand.json` and the webhooks' bodies.
    pub(crate) documents: Vec<Id>,
}

pub(crate) struct Task {
    pub(crate) info: &'static TaskInfo,
    pub(crate) request: Id,
    pub(crate) response: Id,
    pub(crate) working: Option<Id>,
    pub(crate) input_required: Option<Id>,
    /// What the task's module holds.
    pub(crate) short_names: BTreeMap<String, Id>,
}

#[derive(Clone, PartialEq)]
pub(crate) enum Shape {
    /// Any JSON value.
    Any,
    /// An object with any members.
    Object,
    Boolean,
    Integer {
        signed: bool,
    },
    Number,
    String,
    Timestamp,
    Date,
    List(Box<Shape>),
    Map(Box<Shape>),
    Nullable(Box<Shape>),
    Defined(Id),
}

pub(crate) struct Definition {
    pub(crate) name: String,
    pub(crate) naming: Naming,
    pub(crate) location: String,
    /// The locations of the schemas that a value must all satisfy. The first is `location`.
    pub(crate) schemas: Vec<String>,
    /// Whether only a document reaches it, so that it lives in the module `documents`.
    pub(crate) in_documents: bool,
    pub(crate) description: Option<String>,
    pub(crate) body: Body,
}

/// A definition's claim to a name.
#[derive(Clone)]
pub(crate) struct Naming {
    pub(crate) rank: Rank,
    /// Best first.
    pub(crate) candidates: Vec<String>,
}

/// Who gets a name that several want.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Rank {
    Task,
    File,
    Entity,
    Inline,
    /// Made of several schemas, none of which has it all.
    Merged,
}

pub(crate) enum Body {
    Record(Record),
    /// Strings from a list; an open one takes other strings too.
    Enum {
        values: Vec<String>,
        open: bool,
    },
    Union(Vec<Variant>),
    /// A string that must not be mixed up with others.
    Identifier,
}

#[derive(Default)]
pub(crate) struct Record {
    /// Required ones first, in the schema's order.
    pub(crate) members: Vec<Member>,
    /// Required members with one allowed value, which need no field.
    pub(crate) constants: Vec<(String, Value)>,
    pub(crate) entries: Option<Entries>,
    /// Whether members of any other name and type are allowed.
    pub(crate) open: bool,
    pub(crate) rules: Vec<Rule>,
    /// What a value with only the required members lacks, if no such value is valid.
    pub(crate) lacks: Option<String>,
}

/// Members that share a type, under names of the sender's choice.
pub(crate) struct Entries {
    pub(crate) pattern: Option<String>,
    pub(crate) shape: Shape,
}

pub(crate) struct Member {
    pub(crate) name: String,
    pub(crate) shape: Shape,
    pub(crate) required: bool,
    /// What `new` puts in a required member instead of asking for it.
    pub(crate) preset: Option<Preset>,
    pub(crate) meaning: Option<&'static str>,
    /// Upstream's words, in a build from an upstream release.
    pub(crate) description: Option<String>,
    /// Sentences on its bounds, its pattern and the like.
    pub(crate) facts: String,
}

#[derive(Clone, Copy)]
pub(crate) enum Preset {
    Status(&'static str),
    FreshKey,
}

pub(crate) struct Variant {
    pub(crate) name: String,
    /// The arm's location, or the name of a JSON type.
    pub(crate) selector: String,
    pub(crate) content: Content,
}

pub(crate) enum Content {
    Constant(Value),
    Shape(Shape),
}

impl Shape {
    pub(crate) fn nullable(self) -> Self {
        match self {
            Self::Any | Self::Nullable(_) => self,
            _ => Self::Nullable(Box::new(self)),
        }
    }

    pub(crate) fn not_null(self) -> Self {
        match self {
            Self::Nullable(inner) => *inner,
            _ => self,
        }
    }

    fn definition(&self) -> Option<Id> {
        match self {
            Self::List(inner) | Self::Map(inner) | Self::Nullable(inner) => inner.definition(),
            Self::Defined(id) => Some(*id),
            _ => None,
        }
    }
}

impl Task {
    /// Each payload that the task has, with its name as a `Kind`.
    pub(crate) fn payloads(&self) -> impl Iterator<Item = (&'static str, Id)> + use<> {
        let payloads = [
            ("Request", Some(self.request)),
            ("Response", Some(self.response)),
            ("Working", self.working),
            ("InputRequired", self.input_required),
        ];
        payloads
            .into_iter()
            .filter_map(|(kind, id)| Some((kind, id?)))
    }
}

impl Variant {
    pub(crate) fn definition(&self) -> Option<Id> {
        match &self.content {
            Content::Shape(shape) => shape.definition(),
            Content::Constant(_) => None,
        }
    }
}

impl Body {
    /// The definitions that its members or its arms hold.
    pub(crate) fn children(&self) -> Vec<Id> {
        match self {
            Self::Record(record) => {
                let shapes = record.members.iter().map(|member| &member.shape);
                let entries = record.entries.iter().map(|entries| &entries.shape);
                shapes
                    .chain(entries)
                    .filter_map(Shape::definition)
                    .collect()
            }
            Self::Union(variants) => variants.iter().filter_map(Variant::definition).collect(),
            Self::Enum { .. } | Self::Identifier => Vec::new(),
        }
    }
}

impl Model {
    /// The names of the definitions that are an arm of some union.
    pub(crate) fn arms(&self) -> BTreeSet<&str> {
        let variants = self.definitions.iter().flat_map(|it| match &it.body {
            Body::Union(variants) => variants.as_slice(),
            _ => &[],
        });
        let arms = variants.filter_map(|variant| match variant.content {
            Content::Shape(Shape::Defined(id)) => Some(self.definitions[id].name.as_str()),
            _ => None,
        });
        arms.collect()
    }

    /// The definitions that the tasks and the documents need.
    pub(crate) fn reachable(&self) -> BTreeSet<Id> {
        let payloads = self.tasks.iter().flat_map(Task::payloads);
        let mut pending: Vec<Id> = payloads.map(|(_, id)| id).collect();
        pending.extend(self.always.iter().chain(&self.documents));
        let mut reached = BTreeSet::new();
        while let Some(id) = pending.pop() {
            if reached.insert(id) {
                pending.extend(self.definitions[id].body.children());
            }
        }
        reached
    }
}
