//! Checks a request before anything acts on it.

use adcp_a2a_wire::envelope;
use adcp_types::validation::{Kind, Schema};
use adcp_types::{AdcpError, ErrorCode, Release};
use serde_json::Value;

use super::call::SkillCall;
use super::credentials;
use super::entries::SetAside;
use super::releases::upgrade;
use super::version::negotiate;

/// Checks for credentials, then the release, then the schema. An earlier release's request is
/// brought into the shape of the latest.
pub(crate) fn check_request(call: &mut SkillCall) -> Result<(), AdcpError> {
    let SkillCall { skill, input, .. } = call;
    let negotiated = negotiate(input, &call.served);
    let pinned = negotiated
        .as_ref()
        .ok()
        .and_then(|release| skill.schema(*release, Kind::Request));
    if let Some(schema) = pinned.or_else(|| skill.schema(Release::LATEST, Kind::Request)) {
        credentials::check(schema, input)?;
    }
    let release = negotiated?;
    let Some(schema) = pinned else {
        let message = format!(
            "{} does not exist in AdCP {release}; pin a later release",
            skill.id
        );
        return Err(AdcpError::new(ErrorCode::UnsupportedFeature, message));
    };
    if call.origin.transport.is_lenient() {
        drop_undeclared_envelope(schema, input);
        let is_pinned = input
            .get("adcp_version")
            .or(input.get("adcp_major_version"))
            .is_some();
        if let (Some((name, value)), Some(members), false) =
            (skill.rules.older_default, input.as_object_mut(), is_pinned)
        {
            members.entry(name).or_insert(value.into());
        }
        call.set_aside = SetAside::find(skill.id, release, input);
    }
    if release != Release::LATEST {
        upgrade(release, skill, input)?;
    } else if let Err(issues) = schema.validate(input) {
        return Err(AdcpError::invalid(&issues));
    }
    if let Some(set_aside) = &call.set_aside {
        set_aside.remove_from(input);
    }
    Ok(())
}

/// Every task tolerates the envelope's members, though a few closed schemas forget to declare them.
fn drop_undeclared_envelope(schema: &Schema, input: &mut Value) {
    if let Some(members) = input.as_object_mut().filter(|_| schema.is_closed()) {
        let is_envelope = |name: &str| envelope::REQUEST.iter().any(|(known, _)| *known == name);
        members.retain(|name, _| !is_envelope(name) || schema.declares(name));
    }
}
