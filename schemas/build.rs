//! Embeds each enabled release: its schemas as one text, and its tables as statics.

#[path = "src/import/mod.rs"]
mod import;

use std::path::{Path, PathBuf};
use std::{env, fs};

use heck::ToUpperCamelCase;
use import::Files;
use serde_json::Value;

fn main() {
    if let Err(cause) = run() {
        println!("cargo::error={cause}");
    }
}

fn run() -> Result<(), String> {
    println!("cargo::rerun-if-env-changed=ADCP_SCHEMA_DIR");
    let latest = match env::var_os("ADCP_SCHEMA_DIR").map(PathBuf::from) {
        Some(folder) if folder.is_relative() => {
            return Err(format!(
                "ADCP_SCHEMA_DIR must be absolute, not {}",
                folder.display()
            ));
        }
        Some(folder) => {
            println!("cargo::rerun-if-changed={}", folder.display());
            import::import(&folder, true).map_err(|cause| format!("ADCP_SCHEMA_DIR: {cause}"))?
        }
        None => read_imported("3.2")?,
    };
    write_output("tables.rs", &latest_tables(&latest))?;
    embed("3.2", &latest)?;
    for (release, feature) in [("3.1", "ADCP_3_1"), ("3.0", "ADCP_3_0")] {
        if env::var_os(format!("CARGO_FEATURE_{feature}")).is_some() {
            embed(release, &read_imported(release)?)?;
        }
    }
    Ok(())
}

fn read_imported(release: &str) -> Result<Files, String> {
    println!("cargo::rerun-if-changed={release}");
    let mut files = Files::new();
    let mut folders = vec![String::new()];
    while let Some(folder) = folders.pop() {
        let entries = fs::read_dir(Path::new(release).join(&folder)).and_then(Iterator::collect);
        let entries: Vec<fs::DirEntry> = entries.map_err(|cause| format!("{release}: {cause}"))?;
        for entry in entries {
            let path = format!("{folder}{}", entry.file_name().to_string_lossy());
            if entry.path().is_dir() {
                folders.push(path + "/");
            } else if path.ends_with(".json") {
                files.insert(path, import::read_json(&entry.path())?);
            }
        }
    }
    Ok(files)
}

fn embed(release: &str, files: &Files) -> Result<(), String> {
    let (mut text, mut index) = (String::new(), String::new());
    for (path, schema) in files.iter().filter(|(path, _)| *path != import::TABLE) {
        let start = text.len();
        text += &schema.to_string();
        index += &format!("        ({path:?}, {start}..{}),\n", text.len());
    }
    let table = &files[import::TABLE];
    let tasks: String = members(&table["tasks"]).map(task_info).collect();
    let version = table["version"].as_str().unwrap_or_default();
    write_output(&format!("{release}.txt"), &text)?;
    let code = format!(
        "Embedded {{\n    version: {version:?},\n    text: include_str!(\"{release}.txt\"),\n    \
         index: &[\n{index}    ],\n    tasks: &[\n{tasks}    ],\n}}\n"
    );
    write_output(&format!("{release}.rs"), &code)
}

fn task_info((name, task): (&String, &Value)) -> String {
    let text = |member: &str| task[member].as_str().unwrap_or_default();
    format!(
        "        TaskInfo {{ name: {name:?}, type_name: {:?}, protocol: {:?}, feature: {:?}, \
         mutating: {}, idempotency: Idempotency::{}, can_submit: {}, request_schema: {:?}, \
         response_schema: {:?}, submitted_schema: {:?}, working_schema: {:?}, \
         input_required_schema: {:?} }},\n",
        name.to_upper_camel_case(),
        text("protocol"),
        Some(text("protocol")).filter(|protocol| *protocol != "protocol"),
        task["mutating"],
        text("idempotency").to_upper_camel_case(),
        task["can_submit"],
        text("request_schema"),
        text("response_schema"),
        task["submitted_schema"].as_str(),
        task["working_schema"].as_str(),
        task["input_required_schema"].as_str(),
    )
}

fn latest_tables(files: &Files) -> String {
    let table = &files[import::TABLE];
    let mut documents = import::DOCUMENTS.to_vec();
    documents.retain(|path| files.contains_key(*path));
    let strings =
        |list: &Value| -> Vec<String> { serde_json::from_value(list.clone()).unwrap_or_default() };
    let specialisms: String = members(&table["specialisms"])
        .map(|(id, entry)| {
            format!(
                "    SpecialismInfo {{ id: {id:?}, protocol: {:?}, entry_point_tools: &{:?}, \
                 exercised_tools: &{:?} }},\n",
                entry["protocol"].as_str(),
                strings(&entry["entry_point_tools"]),
                strings(&entry["exercised_tools"]),
            )
        })
        .collect();
    let codes: String = members(&table["error_codes"])
        .map(|(code, class)| {
            format!(
                "    ({code:?}, {:?}),\n",
                class.as_str().unwrap_or_default()
            )
        })
        .collect();
    format!(
        "/// The specialisms of the latest release, sorted by id.\n\
         pub static SPECIALISMS: &[SpecialismInfo] = &[\n{specialisms}];\n\
         /// The registered error codes of the latest release with their recovery classes, sorted.\n\
         pub static ERROR_CODES: &[(&str, &str)] = &[\n{codes}];\n\
         /// The schemas of `adagents.json`, `brand.json` and the webhooks' bodies, in the latest release.\n\
         pub static DOCUMENTS: &[&str] = &{documents:?};\n"
    )
}

fn members(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

fn write_output(name: &str, content: &str) -> Result<(), String> {
    let path = Path::new(&env::var_os("OUT_DIR").ok_or("OUT_DIR is not set")?).join(name);
    fs::write(&path, content).map_err(|cause| format!("{}: {cause}", path.display()))
}
