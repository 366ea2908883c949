//! Runs typify on the normalised schemas. It decides the identifiers, the Rust type of every
//! member, and where a recursive type needs a `Box`.

use std::collections::BTreeMap;
use std::fmt;

use serde_json::{Map, Value, json};
use typify::{TypeDetails, TypeEnumVariant, TypeId, TypeSpace, TypeSpaceSettings};

use crate::model::{Body, Content, Id, Model, Shape};
use crate::names;

/// Types of `adcp-types` and serde_json that stand in for a definition of the same name.
const PROVIDED: [&str; 4] = ["Date", "Map", "Timestamp", "Value"];

/// The member under which typify sees a record's entries.
const ENTRIES: &str = "entries";

#[derive(Clone, PartialEq)]
pub(crate) enum RustType {
    /// A primitive, `String`, or one of [`PROVIDED`].
    Plain(String),
    Defined(Id, String),
    Option(Box<RustType>),
    Box(Box<RustType>),
    Vec(Box<RustType>),
    Map(Box<RustType>),
}

/// A field, or a variant with its content.
pub(crate) struct Slot {
    pub(crate) identifier: String,
    pub(crate) content: Option<RustType>,
}

/// The slots of each reachable definition, in the model's order. A record's entries come last.
pub(crate) type RustTypes = BTreeMap<Id, Vec<Slot>>;

pub(crate) fn convert(model: &Model) -> Result<RustTypes, String> {
    let mut settings = TypeSpaceSettings::default();
    let mut definitions = Map::new();
    for name in PROVIDED {
        settings.with_replacement(name, name, [].into_iter());
        definitions.insert(name.to_owned(), json!({}));
    }
    let reachable = model.reachable();
    // Keys that typify can't respell keep its names apart from the ones that are emitted.
    definitions.extend(
        reachable
            .iter()
            .map(|id| (key(*id), definition_schema(&model.definitions[*id].body))),
    );
    let failed = |cause: &dyn fmt::Display| format!("typify: {cause}");
    let root = serde_json::from_value(json!({"definitions": definitions}))
        .map_err(|cause| failed(&cause))?;
    let mut space = TypeSpace::new(&settings);
    space
        .add_root_schema(root)
        .map_err(|cause| failed(&cause))?;

    let reader = Reader {
        model,
        space: &space,
    };
    let named = space.iter_types().filter(|found| {
        matches!(
            found.details(),
            TypeDetails::Struct(_) | TypeDetails::Enum(_) | TypeDetails::Newtype(_)
        )
    });
    let defined = named.filter_map(|found| Some((id_of(&found.name())?, found)));
    defined
        .map(|(id, found)| {
            let slots = reader.slots(&model.definitions[id].body, &found.details());
            Ok((
                id,
                slots.ok_or_else(|| {
                    format!(
                        "{}: typify made an unexpected type",
                        model.definitions[id].location
                    )
                })?,
            ))
        })
        .collect()
}

fn key(id: Id) -> String {
    format!("Definition{id}")
}

fn id_of(name: &str) -> Option<Id> {
    name.strip_prefix("Definition")?.parse().ok()
}

/// Every member is given as required: typify would fold an absent list into an empty one.
fn definition_schema(body: &Body) -> Value {
    let object = |properties: Map<String, Value>| {
        let required: Vec<&String> = properties.keys().collect();
        json!({"type": "object", "required": required, "properties": properties, "additionalProperties": false})
    };
    match body {
        Body::Identifier => json!({"type": "string"}),
        Body::Enum { values, .. } => {
            let usual = values.iter().enumerate().map(|(index, value)| {
                names::unusual_value(values, index)
                    .map_or(value.clone(), |_| format!("unusual{index}"))
            });
            json!({"type": "string", "enum": usual.collect::<Vec<_>>()})
        }
        Body::Record(record) => {
            let entries = record
                .entries
                .iter()
                .map(|entries| (ENTRIES, Shape::Map(Box::new(entries.shape.clone()))));
            let members = record
                .members
                .iter()
                .map(|member| (member.name.as_str(), member.shape.clone()));
            let properties = members
                .chain(entries)
                .enumerate()
                .map(|(index, (name, shape))| {
                    // The description survives typify's sorting and renaming, and leads back to the member.
                    let mut schema = schema(&shape);
                    schema["description"] = index.to_string().into();
                    (name.to_owned(), schema)
                });
            object(properties.collect())
        }
        Body::Union(variants) => {
            let arms = variants.iter().map(|variant| match &variant.content {
                Content::Constant(_) => json!({"type": "string", "enum": [variant.name]}),
                Content::Shape(shape) => {
                    object(Map::from_iter([(variant.name.clone(), schema(shape))]))
                }
            });
            json!({"oneOf": arms.collect::<Vec<_>>()})
        }
    }
}

fn schema(shape: &Shape) -> Value {
    let reference = |name: &str| json!({"$ref": format!("#/definitions/{name}")});
    match shape {
        Shape::Any => reference("Value"),
        Shape::Object => reference("Map"),
        Shape::Timestamp => reference("Timestamp"),
        Shape::Date => reference("Date"),
        Shape::Defined(id) => reference(&key(*id)),
        Shape::Boolean => json!({"type": "boolean"}),
        Shape::Integer { signed } => {
            json!({"type": "integer", "format": if *signed { "int64" } else { "uint64" }})
        }
        Shape::Number => json!({"type": "number"}),
        Shape::String => json!({"type": "string"}),
        Shape::List(item) => json!({"type": "array", "items": schema(item)}),
        Shape::Map(entry) => json!({"type": "object", "additionalProperties": schema(entry)}),
        Shape::Nullable(inner) => json!({"oneOf": [schema(inner), {"type": "null"}]}),
    }
}

struct Reader<'a> {
    model: &'a Model,
    space: &'a TypeSpace,
}

impl Reader<'_> {
    fn slots(&self, body: &Body, details: &TypeDetails<'_>) -> Option<Vec<Slot>> {
        match (body, details) {
            (Body::Identifier, _) => Some(Vec::new()),
            (Body::Record(_), TypeDetails::Struct(found)) => {
                let slots = found.properties_info().map(|field| {
                    let slot = Slot {
                        identifier: field.name.to_owned(),
                        content: Some(self.rust_type(&field.type_id)?),
                    };
                    Some((field.description?.parse::<usize>().ok()?, slot))
                });
                Some(
                    slots
                        .collect::<Option<BTreeMap<_, _>>>()?
                        .into_values()
                        .collect(),
                )
            }
            (Body::Enum { .. } | Body::Union(_), TypeDetails::Enum(found)) => {
                let slots = found.variants().map(|(name, variant)| {
                    let content = match variant {
                        TypeEnumVariant::Simple => None,
                        TypeEnumVariant::Tuple(types) => Some(self.rust_type(types.first()?)?),
                        TypeEnumVariant::Struct(_) => return None,
                    };
                    Some(Slot {
                        identifier: name.to_owned(),
                        content,
                    })
                });
                slots.collect()
            }
            _ => None,
        }
    }

    fn rust_type(&self, id: &TypeId) -> Option<RustType> {
        let found = self.space.get_type(id).ok()?;
        let inner = |id: &TypeId| self.rust_type(id).map(Box::new);
        Some(match found.details() {
            TypeDetails::Option(id) => RustType::Option(inner(&id)?),
            TypeDetails::Box(id) => RustType::Box(inner(&id)?),
            TypeDetails::Vec(id) => RustType::Vec(inner(&id)?),
            TypeDetails::Map(_, id) => RustType::Map(inner(&id)?),
            TypeDetails::String => RustType::Plain("String".to_owned()),
            TypeDetails::Builtin(name) => RustType::Plain(name.to_owned()),
            _ => {
                let id = id_of(&found.name())?;
                RustType::Defined(id, self.model.definitions.get(id)?.name.clone())
            }
        })
    }
}

impl RustType {
    pub(crate) fn unboxed(&self) -> &Self {
        match self {
            Self::Box(inner) => inner,
            _ => self,
        }
    }

    pub(crate) fn is(&self, plain: &str) -> bool {
        matches!(self, Self::Plain(name) if name == plain)
    }
}

impl fmt::Display for RustType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Plain(name) | Self::Defined(_, name) => f.write_str(name),
            Self::Option(inner) => write!(f, "Option<{inner}>"),
            Self::Box(inner) => write!(f, "Box<{inner}>"),
            Self::Vec(inner) => write!(f, "Vec<{inner}>"),
            Self::Map(inner) => write!(f, "BTreeMap<String, {inner}>"),
        }
    }
}
