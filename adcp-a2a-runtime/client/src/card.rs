//! What an agent says of itself.

use serde_json::Value;

/// An agent's card: who it is, and which skills it has. Over MCP it is made from the agent's
/// introduction and its tools.
#[derive(Clone, Debug)]
pub struct Card(pub(crate) Value);

impl Card {
    /// The agent's name.
    pub fn name(&self) -> &str {
        self.0["name"].as_str().unwrap_or_default()
    }

    /// What the agent says that it does.
    pub fn description(&self) -> &str {
        self.0["description"].as_str().unwrap_or_default()
    }

    /// The ids of its skills, which for AdCP's tasks are their names.
    pub fn skills(&self) -> impl Iterator<Item = &str> {
        let skills = self.0["skills"].as_array().into_iter().flatten();
        skills.filter_map(|skill| skill["id"].as_str())
    }

    /// Whether it lists this skill.
    pub fn has_skill(&self, id: &str) -> bool {
        self.skills().any(|skill| skill == id)
    }

    /// Whether it can stream a call's progress.
    pub fn streams(&self) -> bool {
        self.0["capabilities"]["streaming"] == true
    }

    /// The whole card, as served.
    pub fn as_json(&self) -> &Value {
        &self.0
    }
}
