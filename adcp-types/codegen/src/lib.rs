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

/// Generates the types of the tasks and documents whose cargo feature is `enabled`, as source by
/// file name. `mod.rs` ties the others together.
pub fn generate(
    files: &Files,
    enabled: impl Fn(&str) -> bool,
) -> Result<BTreeMap<String, String>, String> {
    let mut model = model(files, enabled("documents"))?;
    model
        .tasks
        .retain(|task| task.info.feature.is_none_or(&enabled));
    let types = rust_types::convert(&model)?;
    Ok(emit::sources(&model, &types))
}

/// Normalises and names every task, so that no name depends on the features. The documents choose
/// their names last, so they can be left out.
fn model(files: &Files, with_documents: bool) -> Result<model::Model, String> {
    files.check_references()?;
    let mut model = normalise::model(files, with_documents)?;
    names::assign(&mut model.definitions)?;
    for task in &mut model.tasks {
        task.short_names = names::short_names(task, &model.definitions);
    }
    Ok(model)
}

/// Describes the types of every feature, for `adcp!`.
pub fn type_table(files: &Files) -> Result<String, String> {
    let model = model(files, true)?;
    let types = rust_types::convert(&model)?;
    Ok(emit::table(model, &types))
}
