//! The handler that `adcp-a2a tasks TASK` offers. The test suite's build script compiles all of them.

use adcp_schemas::{Release, TaskInfo};
use serde_json::Value;

/// A handler that compiles in any agent, beside `use adcp_a2a_runtime::prelude::*`.
pub(crate) fn handler(task: &TaskInfo) -> String {
    let TaskInfo {
        name, type_name, ..
    } = task;
    let members = members(task.response_schema);
    let guard = if members.contains("unwritten") {
        ""
    } else {
        "    unwritten::<()>()?;\n"
    };
    format!(
        r#"/// Serves `{name}`. This comment is the skill's description on the card.
#[adcp_skill]
async fn {name}(
    _request: {type_name}Request,
) -> Result<{type_name}Response, AdcpError> {{
    // The task is refused until no call of this is left.
    fn unwritten<T>() -> Result<T, AdcpError> {{
        Err(AdcpError::new(
            ErrorCode::UnsupportedFeature,
            "{name} is not available yet",
        ))
    }}
{guard}    Ok(adcp!({type_name}Response {{
{members}    }}))
}}
"#
    )
}

/// A line of the literal for each member that a plain success needs.
fn members(file: &str) -> String {
    let mut parts = Vec::new();
    add_parts(&schema(file), file, &mut parts);
    let required = parts.iter().filter_map(|part| part["required"].as_array());
    let mut lines = String::new();
    for name in required.flatten().filter_map(Value::as_str) {
        let mut declarations = parts.iter().map(|part| &part["properties"][name]);
        let line = match declarations.find_map(|member| member.get("const")) {
            Some(constant) => format!("        {name}: {constant},\n"),
            // The macro fills these in.
            None if name == "adcp" || (name == "status" && !file.contains("task-status")) => {
                continue;
            }
            None => format!("        {name}: unwritten()?,\n"),
        };
        if !lines.contains(&line) {
            lines += &line;
        }
    }
    lines
}

/// Collects the schemas that apply to a plain success. That is a union's first arm, and AdCP's
/// conditions single out the other cases, such as a failure, so it takes each `else`.
fn add_parts(part: &Value, file: &str, parts: &mut Vec<Value>) {
    parts.push(part.clone());
    if let Some(reference) = part["$ref"].as_str() {
        let (path, pointer) = reference.split_once('#').unwrap_or((reference, ""));
        let path = if path.is_empty() { file } else { path };
        add_parts(
            schema(path).pointer(pointer).unwrap_or_default(),
            path,
            parts,
        );
    }
    let shared = part["allOf"].as_array().into_iter().flatten();
    let chosen = [&part["oneOf"][0], &part["anyOf"][0], &part["else"]];
    for inner in shared.chain(chosen).filter(|inner| inner.is_object()) {
        add_parts(inner, file, parts);
    }
}

fn schema(path: &str) -> Value {
    serde_json::from_str(Release::LATEST.file(path).unwrap_or_default()).unwrap_or_default()
}
