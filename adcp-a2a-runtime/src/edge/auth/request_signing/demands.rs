//! Which requests must be signed.

use std::collections::BTreeSet;

use adcp_a2a_wire::envelope::WEBHOOK;
use serde_json::{Value, json};

use crate::model::StartError;

/// Ordered by strength, so that the greatest of several counts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Demand {
    None,
    Warning,
    Signature,
}

/// The names, of tasks or of methods, for which a signature is wanted.
#[derive(Clone, Debug, Default)]
pub(super) struct Demands {
    pub(super) required: BTreeSet<String>,
    pub(super) warned: BTreeSet<String>,
}

impl Demands {
    pub(super) fn is_empty(&self) -> bool {
        self.required.is_empty() && self.warned.is_empty()
    }

    fn names(&self) -> impl Iterator<Item = &str> {
        self.required.union(&self.warned).map(String::as_str)
    }

    pub(super) fn check(&self, kind: &str, is_known: fn(&str) -> bool) -> Result<(), StartError> {
        self.names()
            .find(|name| !is_known(name))
            .map_or(Ok(()), |name| {
                Err(StartError::new(format!(
                    "signatures are asked for {name:?}, which is no {kind}"
                )))
            })
    }

    pub(super) fn on(&self, name: Option<&str>) -> Demand {
        match name {
            Some(name) if self.required.contains(name) => Demand::Signature,
            Some(name) if self.warned.contains(name) => Demand::Warning,
            _ => Demand::None,
        }
    }

    /// Adds the three lists of the capabilities, whose names start with `prefix`.
    pub(super) fn declare<'a>(
        &'a self,
        prefix: &str,
        served: impl Iterator<Item = &'a str>,
        block: &mut Value,
    ) {
        let supported: BTreeSet<_> = served.chain(self.names()).collect();
        block[format!("{prefix}supported_for")] = json!(supported);
        block[format!("{prefix}warn_for")] = json!(&self.warned - &self.required);
        block[format!("{prefix}required_for")] = json!(self.required);
    }
}

/// Whether `input` chooses a deprecated mode for a webhook, in one of the three places that AdCP
/// names. Unsigned, that choice could have been slipped in on the way.
pub(super) fn registers_shared_secret(input: &Value) -> bool {
    fn items(list: &Value) -> impl Iterator<Item = &Value> {
        list.as_array().into_iter().flatten()
    }
    let owners = items(&input["accounts"]).chain([input]);
    let configs = owners.flat_map(|owner| items(&owner["notification_configs"]));
    configs
        .chain([&input[WEBHOOK]])
        .any(|config| config["authentication"].is_object())
}
