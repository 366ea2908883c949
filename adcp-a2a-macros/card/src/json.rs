//! The Agent Card's JSON.

use serde_json::{Value, json};

use crate::{AgentInfo, SkillInfo};

const PROFILE: &str = "https://adcontextprotocol.org/extensions/adcp/v3";

impl SkillInfo {
    /// The skill's entry in the card's `skills`.
    pub fn card_entry(&self) -> Value {
        let mut entry = json!({
            "id": self.id,
            "name": self.name,
            "description": self.description,
            "tags": self.tags,
        });
        if !self.examples.is_empty() {
            entry["examples"] = self.examples.into();
        }
        entry
    }
}

impl AgentInfo {
    /// The A2A 1.0 card of the agent at `base_url`, claiming only what every server of it can do.
    ///
    /// A running server adds what depends on its settings, such as security schemes and push.
    pub fn card(&self, base_url: &str, sandbox: bool) -> Value {
        let interface = |path: &str, binding: &str| {
            json!({
                "url": format!("{}{path}", base_url.trim_end_matches('/')),
                "protocolBinding": binding,
                "protocolVersion": "1.0",
            })
        };
        let skills = self.served_skills(sandbox).map(SkillInfo::card_entry);
        let mut card = json!({
            "name": self.name,
            "description": self.description,
            "version": self.version,
            "supportedInterfaces": [
                interface("/a2a/jsonrpc", "JSONRPC"),
                interface("/a2a/rest", "HTTP+JSON"),
            ],
            "capabilities": {
                "streaming": true,
                "extensions": [{
                    "uri": PROFILE,
                    "description": "AdCP tasks, invoked with typed requests",
                    "required": true,
                }],
            },
            "defaultInputModes": ["application/json"],
            "defaultOutputModes": ["application/json"],
            "skills": skills.collect::<Value>(),
        });
        if let Some(provider) = self.provider {
            card["provider"] = json!({"organization": provider.organization, "url": provider.url});
        }
        if let Some(url) = self.documentation_url {
            card["documentationUrl"] = url.into();
        }
        if let Some(url) = self.icon_url {
            card["iconUrl"] = url.into();
        }
        card
    }
}
