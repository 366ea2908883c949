//! The handler that `adcp-a2a tasks TASK` offers. The test suite's build script compiles all of them.

use adcp_schemas::TaskInfo;

/// A handler that compiles in any agent, beside `use adcp_a2a_runtime::prelude::*`.
pub(crate) fn handler(task: &TaskInfo) -> String {
    let TaskInfo {
        name, type_name, ..
    } = task;
    format!(
        r#"/// Serves `{name}`. This comment is the skill's description on the card.
#[adcp_skill]
async fn {name}(
    _request: {type_name}Request,
) -> Result<{type_name}Response, AdcpError> {{
    Err(AdcpError::new(
        ErrorCode::UnsupportedFeature,
        "{name} is not available yet",
    ))
}}
"#
    )
}
