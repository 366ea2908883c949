use adcp_types_validate::{Document, Issue, Issues, Schema, Written};

use crate::{Payload, Release};

/// Public only to seal [`Validate`]; users can't name it.
#[allow(unreachable_pub)]
pub trait Described {
    /// The locations of the schemas that a value must all satisfy, most specific first.
    const SCHEMAS: &'static [&'static str];
}

/// Checks a generated struct or union against its own schema.
///
/// ```
/// use adcp_types::GetTaskStatusRequest;
/// use adcp_types::validation::Validate;
///
/// let request = GetTaskStatusRequest::new("task-7");
/// assert_eq!(request.validate(), Ok(()));
///
/// let issues = request.with_adcp_version("three").validate().unwrap_err();
/// assert_eq!(issues[0].pointer(), "/adcp_version");
/// ```
pub trait Validate: Payload + Described {
    /// Checks every rule of the type's schema. A rule that its owner adds is checked with the owner.
    fn validate(&self) -> Result<(), Issues> {
        check(Self::SCHEMAS, &self.to_document())
    }

    /// Like [`validate`](Self::validate), and keeps the value as text that remembers the verdict.
    #[doc(hidden)]
    fn to_written(&self) -> Result<Written, Issues> {
        write(Self::SCHEMAS, &self.to_document())
    }
}

impl<T: Payload + Described> Validate for T {}

/// Stops at the first schema that refuses, since an arm's union would repeat the arm's issues.
fn check(locations: &[&str], document: &Document<'_>) -> Result<(), Issues> {
    locations
        .iter()
        .try_for_each(|location| schema(location)?.check(document))
}

fn write(locations: &[&str], document: &Document<'_>) -> Result<Written, Issues> {
    let Some(written) = Written::new(document) else {
        check(locations, document)?;
        let message = "can't be read back from its JSON; it may be nested more than 128 deep";
        return Err(Issue::new("type", message).into());
    };
    for location in locations {
        schema(location)?.vouch_for(&written, document)?;
    }
    Ok(written)
}

fn schema(location: &str) -> Result<Schema, Issue> {
    Schema::file(Release::V3_2, location)
        .ok_or_else(|| Issue::new("$ref", format!("has no usable schema at {location}")))
}
