use std::fmt;
use std::sync::Arc;

use adcp_schemas::Release;
use serde_json::Value;

use crate::compile::Source;
use crate::node::Node;
use crate::verdict::Verdict;
use crate::{Document, Issue, Issues, Json, Key, SchemaError, Written, explain, inspect};

/// Which of a task's payloads is meant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Kind {
    /// What the buyer sends.
    Request,
    /// The task's result.
    Response,
    /// The answer that work goes on under a `task_id`.
    Submitted,
    /// A progress report.
    Working,
    /// A request for more input.
    InputRequired,
}

/// A JSON Schema, ready to check values. Clones share it.
#[derive(Clone)]
pub struct Schema(Arc<Node>);

impl Schema {
    /// The schema of a task's payload, unless the release has no such task or the task no such payload.
    pub fn of(release: Release, task: &str, kind: Kind) -> Option<Self> {
        let task = release.task(task)?;
        let path = match kind {
            Kind::Request => task.request_schema,
            Kind::Response => task.response_schema,
            Kind::Submitted => task
                .submitted_schema
                .or(task.can_submit.then_some(task.response_schema))?,
            Kind::Working => task.working_schema?,
            Kind::InputRequired => task.input_required_schema?,
        };
        Self::file(release, path)
    }

    /// A schema by its path in the release, such as `core/product.json`.
    pub fn file(release: Release, path: &str) -> Option<Self> {
        Source::release(release).node(path).ok().map(Self)
    }

    /// Checks `value` against every keyword, formats included.
    pub fn validate(&self, value: &Value) -> Result<(), Issues> {
        self.check(&Document::from_value(value))
    }

    /// Compiles a self-contained draft 7 schema. Do it once: a recursive one is never freed.
    #[doc(hidden)]
    pub fn compile(schema: Value) -> Result<Self, SchemaError> {
        Source::custom(schema).map(Self)
    }

    /// Like [`Self::file`], but compiles all that the file reaches at once, and reports its faults.
    #[doc(hidden)]
    pub fn verified(release: Release, path: &str) -> Result<Self, SchemaError> {
        Source::release(release).verified(path).map(Self)
    }

    /// Like [`Self::validate`], for a value that is a document already.
    #[doc(hidden)]
    pub fn check(&self, document: &Document<'_>) -> Result<(), Issues> {
        let json = document.root();
        if let Some(issue) = document
            .has_non_finite
            .then(|| explain::non_finite(json))
            .flatten()
        {
            Err(issue.into())
        } else if document.has_inserts() {
            let message = "was given a checked value for a field that is not one of its own";
            Err(Issue::new("properties", message).into())
        } else if self.0.accepts(json) {
            Ok(())
        } else if document.has_written {
            let plain = document.to_value();
            Err(explain::issues(
                &self.0,
                Document::from_value(&plain).root(),
            ))
        } else {
            Err(explain::issues(&self.0, json))
        }
    }

    /// Like [`Self::check`], and `written`, which was made from `document`, remembers that it passed.
    #[doc(hidden)]
    pub fn vouch_for(&self, written: &Written, document: &Document<'_>) -> Result<(), Issues> {
        self.check(document)?;
        written.remember(&self.0, true);
        Ok(())
    }

    /// The issues that a literal has whatever its [unknown](crate::Data::Unknown) parts hold.
    #[doc(hidden)]
    pub fn certain_issues(&self, json: Json<'_>) -> Issues {
        match self.0.judge(json) {
            Verdict::Invalid => explain::certain_issues(&self.0, json),
            _ => Issues(Vec::new()),
        }
    }

    /// Whether the root, in any of its forms, declares `member`.
    #[doc(hidden)]
    pub fn declares(&self, member: &str) -> bool {
        self.0.declares(Key::new(member))
    }

    /// Whether the root, in all of its forms, refuses members that it doesn't declare.
    #[doc(hidden)]
    pub fn is_closed(&self) -> bool {
        self.0.is_closed()
    }

    /// Whether the root, in any of its forms, may have `value` as its `member`.
    #[doc(hidden)]
    pub fn admits(&self, member: &str, value: &Value) -> bool {
        self.0
            .admits(Key::new(member), Document::from_value(value).root())
    }

    /// The pointer of the first member, at any depth, whose name is `wanted` and not declared there.
    #[doc(hidden)]
    pub fn find_undeclared(&self, value: &Value, wanted: impl Fn(&str) -> bool) -> Option<String> {
        inspect::has_name(value, &wanted)
            .then(|| inspect::find_undeclared(&[&self.0], value, &wanted))?
    }
}

impl fmt::Debug for Schema {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Schema").finish_non_exhaustive()
    }
}
