//! Which task a skill serves.

use adcp_schemas::{TASKS, TaskInfo};
use syn::{LitStr, Signature};

use crate::suggest::nearest;
use crate::{Report, source_text};

/// The name under which older buyers poll over MCP.
const POLLING_ALIAS: &str = "tasks_get";

/// MCP clients refuse a longer tool name.
const LONGEST_CUSTOM_NAME: usize = 64;

/// The task of a skill.
pub enum Task {
    /// One of AdCP's.
    Adcp(&'static TaskInfo),
    /// The user's own.
    Custom {
        /// Whether a call changes the agent's data.
        mutating: bool,
    },
}

impl Task {
    pub(crate) fn adcp(id: &LitStr, signature: &Signature, report: &mut Report) -> Option<Self> {
        let name = id.value();
        if let Some(task) = adcp_schemas::task(&name) {
            return Some(Self::Adcp(task));
        }
        let parameters = source_text(&signature.inputs);
        let mut words = parameters.split(|c: char| !c.is_alphanumeric());
        let requested = words.find_map(|word| {
            let type_name = word.strip_suffix("Request")?;
            TASKS.iter().find(|task| task.type_name == type_name)
        });
        let advice = match nearest(&name, TASKS.iter().map(|task| task.name))? {
            (near, true) => format!("did you mean `{near}`?"),
            _ if let Some(TaskInfo { name: meant, .. }) = requested => format!(
                "did you mean `{meant}`? Give the function that name, or write \
                 `#[adcp_skill(task = \"{meant}\")]`"
            ),
            (near, false) => format!(
                "the nearest is `{near}`. Name the function after its task, or give the task as \
                 `task = \"..\"`; for a task of your own write `#[adcp_skill(custom)]`"
            ),
        };
        report.error(id, format!("`{name}` is not an AdCP task: {advice}"));
        None
    }

    pub(crate) fn custom(id: &LitStr, mutating: bool, report: &mut Report) -> Option<Self> {
        let name = id.value();
        let is_allowed = |c: char| c.is_ascii_alphanumeric() || "_-.".contains(c);
        let message = if adcp_schemas::task(&name).is_some() {
            format!(
                "`{name}` is an AdCP task, so a custom skill cannot take its name: remove `custom` \
                 to serve that task, or choose another name, such as `acme_{name}`"
            )
        } else if name == POLLING_ALIAS {
            format!("`{name}` is an older name of `get_task_status`: choose another name")
        } else if name.len() > LONGEST_CUSTOM_NAME || !name.chars().all(is_allowed) {
            format!(
                "a custom task's name has at most {LONGEST_CUSTOM_NAME} ASCII letters, digits, \
                 `_`, `-` and `.`: write one such as `task = \"acme_forecast\"`"
            )
        } else {
            return Some(Self::Custom { mutating });
        };
        report.error(id, message);
        None
    }

    /// The tag of a skill that names none.
    pub(crate) fn default_tag(&self) -> &'static str {
        match self {
            Self::Adcp(task) => task.protocol,
            Self::Custom { .. } => "custom",
        }
    }
}

/// A skill's name for people when it gives none: `get_adcp_capabilities` is "Get AdCP capabilities".
pub(crate) fn label(id: &str) -> String {
    let words = id.split(['_', '-', '.']).filter(|word| !word.is_empty());
    let words = words.map(|word| match word {
        "adcp" => "AdCP",
        "si" => "SI",
        _ => word,
    });
    let label = words.collect::<Vec<_>>().join(" ");
    let mut letters = label.chars();
    match letters.next() {
        Some(first) => first.to_uppercase().chain(letters).collect(),
        None => id.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::label;

    #[test]
    fn labels_read_as_words_and_are_never_empty() {
        assert_eq!(label("get_adcp_capabilities"), "Get AdCP capabilities");
        assert_eq!(label("si_send_message"), "SI send message");
        assert_eq!(label("__"), "__");
    }
}
