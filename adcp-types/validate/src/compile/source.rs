//! Where references lead. Each target is compiled once, when a value first reaches it.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex, OnceLock, PoisonError};

use adcp_schemas::Release;
use serde_json::Value;

use super::SchemaError;
use super::keywords::Compiler;
use crate::node::{Check, Node, Rule};

/// A set of schema files that refer to each other.
#[derive(Clone)]
pub(crate) struct Source(Arc<Library>);

struct Library {
    files: Files,
    compiled: Mutex<HashMap<String, Arc<Node>>>,
}

enum Files {
    Release(Release),
    /// One schema, whose path is empty.
    Custom(Value),
}

pub(crate) struct Reference {
    source: Source,
    /// `file#pointer`
    pub(crate) location: String,
    target: OnceLock<Arc<Node>>,
}

impl Reference {
    #[inline]
    pub(crate) fn target(&self) -> &Node {
        // Tests compile every release whole, and `Source::custom` every other schema, so this
        // finds its target. If it ever didn't, refusing is the safe side.
        self.target.get_or_init(|| {
            self.source
                .node(&self.location)
                .unwrap_or_else(|_| Arc::new(Node::NOTHING))
        })
    }
}

impl Source {
    fn new(files: Files) -> Self {
        Self(Arc::new(Library {
            files,
            compiled: Mutex::default(),
        }))
    }

    pub(crate) fn release(release: Release) -> &'static Self {
        static SOURCES: LazyLock<Vec<Source>> = LazyLock::new(|| {
            Release::ALL
                .iter()
                .map(|release| Source::new(Files::Release(*release)))
                .collect()
        });
        &SOURCES[Release::ALL.partition_point(|older| *older < release)]
    }

    /// Compiles a self-contained schema whole.
    pub(crate) fn custom(schema: Value) -> Result<Arc<Node>, SchemaError> {
        Self::new(Files::Custom(schema)).verified("#")
    }

    /// Compiles all that `location` reaches, so that no fault in it is left to be found later.
    pub(crate) fn verified(&self, location: &str) -> Result<Arc<Node>, SchemaError> {
        let mut reached = vec![location.to_owned()];
        let mut index = 0;
        while let Some(next) = reached.get(index) {
            let (_, compiler) = self.compile(next)?;
            if let Some(pattern) = compiler
                .patterns
                .iter()
                .find(|pattern| !pattern.is_well_formed())
            {
                return Err(SchemaError(format!(
                    "the pattern {:?} is malformed",
                    pattern.source()
                )));
            }
            for reference in compiler.references {
                if !reached.contains(&reference) {
                    reached.push(reference);
                }
            }
            index += 1;
        }
        for location in &reached {
            check_progress(&*self.node(location)?, &mut vec![location.clone()])?;
        }
        self.node(location)
    }

    pub(crate) fn node(&self, location: &str) -> Result<Arc<Node>, SchemaError> {
        let compiled = || {
            self.0
                .compiled
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
        };
        if let Some(node) = compiled().get(location) {
            return Ok(node.clone());
        }
        let (node, _) = self.compile(location)?;
        Ok(compiled()
            .entry(location.to_owned())
            .or_insert(Arc::new(node))
            .clone())
    }

    pub(super) fn reference(&self, location: String) -> Check {
        Check::Ref(Box::new(Reference {
            source: self.clone(),
            location,
            target: OnceLock::new(),
        }))
    }

    /// The schema of a [`Choice`](crate::Choice)'s arm.
    pub(crate) fn arm(&self, arm: &str) -> Node {
        match super::keywords::named_type(arm) {
            Some(types) => Node { types, ..Node::ANY },
            None => {
                let check = self.reference(arm.to_owned());
                Node {
                    rules: vec![Rule { guard: 0, check }],
                    ..Node::ANY
                }
            }
        }
    }

    fn compile(&self, location: &str) -> Result<(Node, Compiler<'_>), SchemaError> {
        let (path, pointer) = location.split_once('#').unwrap_or((location, ""));
        let parsed: Option<Value>;
        let file = match &self.0.files {
            Files::Custom(schema) => Some(schema).filter(|_| path.is_empty()),
            Files::Release(release) => {
                parsed = release
                    .file(path)
                    .and_then(|text| serde_json::from_str(text).ok());
                parsed.as_ref()
            }
        };
        let pointer = percent_encoding::percent_decode_str(pointer).decode_utf8_lossy();
        let schema = file.and_then(|file| file.pointer(&pointer));
        let schema = schema.ok_or_else(|| SchemaError(format!("nothing is at {location}")))?;
        let mut compiler = Compiler::new(self, path);
        let node = compiler
            .node(schema)
            .map_err(|cause| SchemaError(format!("{cause} in {location}")))?;
        Ok((node, compiler))
    }
}

/// Refuses a schema that comes back to itself on the same value, whose check would never end.
fn check_progress(node: &Node, trail: &mut Vec<String>) -> Result<(), SchemaError> {
    for rule in &node.rules {
        match &rule.check {
            Check::Ref(reference) if trail.contains(&reference.location) => {
                return Err(SchemaError(format!(
                    "{} is defined as itself",
                    reference.location
                )));
            }
            Check::Ref(reference) => {
                trail.push(reference.location.clone());
                check_progress(reference.target(), trail)?;
                trail.pop();
            }
            Check::Union(union) => union
                .arms
                .iter()
                .try_for_each(|arm| check_progress(arm, trail))?,
            Check::Not(node) | Check::Dependency(_, node) => check_progress(node, trail)?,
            Check::If(rule) => [&rule.condition, &rule.then, &rule.otherwise]
                .into_iter()
                .try_for_each(|node| check_progress(node, trail))?,
            _ => {}
        }
    }
    Ok(())
}
