//! The Agent Card.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::lenient::{non_empty, or_default};
use crate::{A2A_VERSION, Object, PROFILE_URI};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct AgentCard {
    #[serde(deserialize_with = "or_default")]
    pub name: String,
    #[serde(deserialize_with = "or_default")]
    pub description: String,
    #[serde(deserialize_with = "or_default")]
    pub version: String,
    #[serde(alias = "supported_interfaces", deserialize_with = "or_default")]
    pub supported_interfaces: Vec<AgentInterface>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub provider: Option<AgentProvider>,
    #[serde(alias = "documentation_url", skip_serializing_if = "Option::is_none")]
    pub documentation_url: Option<String>,
    #[serde(alias = "icon_url", skip_serializing_if = "Option::is_none")]
    pub icon_url: Option<String>,
    #[serde(deserialize_with = "or_default")]
    pub capabilities: AgentCapabilities,
    #[serde(alias = "security_schemes", deserialize_with = "or_default")]
    #[serde(skip_serializing_if = "Object::is_empty")]
    pub security_schemes: Object,
    #[serde(alias = "security_requirements", deserialize_with = "or_default")]
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub security_requirements: Vec<Value>,
    #[serde(alias = "default_input_modes", deserialize_with = "or_default")]
    pub default_input_modes: Vec<String>,
    #[serde(alias = "default_output_modes", deserialize_with = "or_default")]
    pub default_output_modes: Vec<String>,
    #[serde(deserialize_with = "or_default")]
    pub skills: Vec<AgentSkill>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct AgentInterface {
    #[serde(deserialize_with = "or_default")]
    pub url: String,
    #[serde(alias = "protocol_binding", deserialize_with = "or_default")]
    pub protocol_binding: String,
    #[serde(alias = "protocol_version", deserialize_with = "or_default")]
    pub protocol_version: String,
    #[serde(
        deserialize_with = "non_empty",
        skip_serializing_if = "Option::is_none"
    )]
    pub tenant: Option<String>,
}

impl AgentInterface {
    /// An A2A 1.0 interface.
    pub fn new(url: impl Into<String>, binding: &str) -> Self {
        Self {
            url: url.into(),
            protocol_binding: binding.to_owned(),
            protocol_version: A2A_VERSION.to_owned(),
            tenant: None,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct AgentProvider {
    #[serde(deserialize_with = "or_default")]
    pub organization: String,
    #[serde(deserialize_with = "or_default")]
    pub url: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct AgentCapabilities {
    #[serde(deserialize_with = "or_default")]
    pub streaming: bool,
    #[serde(alias = "push_notifications", deserialize_with = "or_default")]
    pub push_notifications: bool,
    #[serde(alias = "extended_agent_card", deserialize_with = "or_default")]
    pub extended_agent_card: bool,
    #[serde(deserialize_with = "or_default")]
    pub extensions: Vec<AgentExtension>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct AgentExtension {
    #[serde(deserialize_with = "or_default")]
    pub uri: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    #[serde(deserialize_with = "or_default")]
    pub required: bool,
    #[serde(
        deserialize_with = "or_default",
        skip_serializing_if = "Object::is_empty"
    )]
    pub params: Object,
}

impl AgentExtension {
    /// The declaration of the AdCP profile.
    pub fn profile() -> Self {
        Self {
            uri: PROFILE_URI.to_owned(),
            description: Some("AdCP structured task invocation profile".to_owned()),
            required: true,
            params: Object::new(),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct AgentSkill {
    #[serde(deserialize_with = "or_default")]
    pub id: String,
    #[serde(deserialize_with = "or_default")]
    pub name: String,
    #[serde(deserialize_with = "or_default")]
    pub description: String,
    #[serde(deserialize_with = "or_default")]
    pub tags: Vec<String>,
    #[serde(deserialize_with = "or_default", skip_serializing_if = "Vec::is_empty")]
    pub examples: Vec<String>,
    #[serde(alias = "security_requirements", deserialize_with = "or_default")]
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub security_requirements: Vec<Value>,
}
