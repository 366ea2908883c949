//! The generator behind `adcp-types`. Internal to adcp-a2a.
//!
//! `load` parses the schemas; `normalise` reduces them to plain records, enums and unions, leaving
//! every constraint to the validator; `names` names those; `rust_types` has typify turn them into
//! Rust identifiers and types; `emit` writes the source.

mod emit;
mod load;
mod model;
mod names;
mod normalise;
mod rust_types;
mod settings;

use std::collections::BTreeMap;

pub use load::Files;

/// Generates the types of the tasks whose cargo feature is `enabled`, as source by file name.
/// `mod.rs` ties the others together.
pub fn generate(
    files: &Files,
    enabled: impl Fn(&str) -> bool,
) -> Result<BTreeMap<String, String>, String> {
    files.check_references()?;
    // Every task is normalised and named, so that no name depends on the features.
    let mut model = normalise::model(files)?;
    names::assign(&mut model.definitions)?;
    model
        .tasks
        .retain(|task| task.info.feature.is_none_or(&enabled));
    let types = rust_types::convert(&model)?;
    Ok(emit::sources(&model, &types))
}
