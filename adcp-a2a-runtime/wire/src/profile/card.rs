//! What a card must say.

use serde::Deserialize;
use serde_json::Value;

use super::Violation;
use crate::extract::items;
use crate::{A2A_VERSION, AgentCard, PROFILE_URI, is_version};

/// Reads a card, unless it breaks the profile.
pub fn check_card(card: &Value) -> Result<AgentCard, Violation> {
    match card_violations(card).into_iter().next() {
        Some(violation) => Err(violation),
        None => read(card),
    }
}

/// Every rule that a card breaks, the profile's own before A2A's.
pub fn card_violations(json: &Value) -> Vec<Violation> {
    let card = match read(json) {
        Ok(card) => card,
        Err(violation) => return vec![violation],
    };
    [
        declaration(&card, json),
        skills(&card),
        members(&card),
        interfaces(&card),
    ]
    .into_iter()
    .flatten()
    .collect()
}

fn read(card: &Value) -> Result<AgentCard, Violation> {
    let invalid = |why| {
        Violation::new(
            "invalid_agent_card",
            format!("the card is malformed: {why}"),
        )
    };
    if !card.is_object() {
        return Err(invalid("it is not a JSON object".to_owned()));
    }
    AgentCard::deserialize(card).map_err(|error| invalid(error.to_string()))
}

fn declaration(card: &AgentCard, json: &Value) -> Vec<Violation> {
    let extensions = &card.capabilities.extensions;
    let Some(profile) = extensions
        .iter()
        .find(|extension| extension.uri == PROFILE_URI)
    else {
        let misplaced = items(&json["extensions"]).any(|extension| extension["uri"] == PROFILE_URI);
        return vec![if misplaced {
            Violation::new(
                "extension_not_under_capabilities",
                "the profile belongs in capabilities.extensions, not in a top-level extensions",
            )
        } else {
            Violation::new(
                "extension_not_advertised",
                format!("capabilities.extensions does not list {PROFILE_URI}"),
            )
        }];
    };
    let mut found = Vec::new();
    if !profile.params.is_empty() {
        found.push(Violation::new(
            "extension_params_not_empty",
            "the profile's params must be absent or empty; get_adcp_capabilities holds versions and features",
        ));
    }
    if !profile.required {
        found.push(Violation::new(
            "extension_not_required",
            "the profile must be declared with required: true",
        ));
    }
    found
}

fn skills(card: &AgentCard) -> Vec<Violation> {
    let mut found = Vec::new();
    if !card
        .skills
        .iter()
        .any(|skill| skill.id == "get_adcp_capabilities")
    {
        found.push(Violation::new(
            "missing_get_adcp_capabilities_skill_id",
            "no skill has the id get_adcp_capabilities",
        ));
    }
    let mut ids = std::collections::HashSet::new();
    for (index, skill) in card.skills.iter().enumerate() {
        let missing = missing([
            ("id", skill.id.is_empty()),
            ("name", skill.name.is_empty()),
            ("description", skill.description.is_empty()),
            ("tags", skill.tags.is_empty()),
        ]);
        if let Some(missing) = missing {
            found.push(Violation::new(
                "invalid_skill",
                format!("skills[{index}] lacks {missing}"),
            ));
        } else if !ids.insert(&skill.id) {
            let message = format!("skills[{index}] repeats the id {:?}", skill.id);
            found.push(Violation::new("invalid_skill", message));
        }
    }
    found
}

fn members(card: &AgentCard) -> Vec<Violation> {
    missing([
        ("name", card.name.is_empty()),
        ("description", card.description.is_empty()),
        ("version", card.version.is_empty()),
        ("defaultInputModes", card.default_input_modes.is_empty()),
        ("defaultOutputModes", card.default_output_modes.is_empty()),
    ])
    .map(|missing| Violation::new("invalid_agent_card", format!("the card lacks {missing}")))
    .into_iter()
    .collect()
}

fn interfaces(card: &AgentCard) -> Vec<Violation> {
    let invalid = |message| Violation::new("invalid_interface", message);
    let mut found = Vec::new();
    let interfaces = &card.supported_interfaces;
    if !interfaces
        .iter()
        .any(|interface| is_version(&interface.protocol_version, A2A_VERSION))
    {
        found.push(invalid(
            "supportedInterfaces has no A2A 1.0 interface".to_owned(),
        ));
    }
    for (index, interface) in interfaces.iter().enumerate() {
        // A gRPC address has no scheme.
        let is_absolute = interface.url.contains("://") || interface.protocol_binding == "GRPC";
        let missing = missing([
            ("an absolute url", !is_absolute),
            ("protocolBinding", interface.protocol_binding.is_empty()),
            ("protocolVersion", interface.protocol_version.is_empty()),
        ]);
        found.extend(missing.map(|it| invalid(format!("supportedInterfaces[{index}] lacks {it}"))));
    }
    found
}

fn missing<const N: usize>(members: [(&str, bool); N]) -> Option<String> {
    let names: Vec<_> = members
        .iter()
        .filter(|(_, absent)| *absent)
        .map(|(name, _)| *name)
        .collect();
    (!names.is_empty()).then(|| names.join(", "))
}
