//! The normalised schemas: only what a Rust type can say.

use std::collections::BTreeSet;

use adcp_schemas::TaskInfo;
use serde_json::Value;

/// An index into [`Model::definitions`].
pub(crate) type Id = usize;

pub(crate) struct Model {
    pub(crate) definitions: Vec<Definition>,
    pub(crate) tasks: Vec<Task>,
    /// Definitions that are generated whatever the tasks.
    pub(crate) always: Vec<Id>,
}

pub(crate) struct Task {
    pub(crate) info: &'static TaskInfo,
    pub(crate) request: Id,
    pub(crate) response: Id,
    pub(crate) working: Option<Id>,
    pub(crate) input_required: Option<Id>,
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
    pub(crate) documentation: String,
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

impl Model {
    /// The definitions that the tasks need.
    pub(crate) fn reachable(&self) -> BTreeSet<Id> {
        let roots = self.tasks.iter().flat_map(|task| {
            [
                Some(task.request),
                Some(task.response),
                task.working,
                task.input_required,
            ]
        });
        let mut pending: Vec<Id> = roots.flatten().chain(self.always.iter().copied()).collect();
        let mut reached = BTreeSet::new();
        while let Some(id) = pending.pop() {
            if !reached.insert(id) {
                continue;
            }
            match &self.definitions[id].body {
                Body::Record(record) => {
                    let shapes = record.members.iter().map(|member| &member.shape);
                    let entries = record.entries.iter().map(|entries| &entries.shape);
                    pending.extend(shapes.chain(entries).filter_map(Shape::definition));
                }
                Body::Union(variants) => {
                    pending.extend(
                        variants
                            .iter()
                            .filter_map(|variant| match &variant.content {
                                Content::Shape(shape) => shape.definition(),
                                Content::Constant(_) => None,
                            }),
                    )
                }
                Body::Enum { .. } | Body::Identifier => {}
            }
        }
        reached
    }
}
