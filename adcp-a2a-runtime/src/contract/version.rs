//! Choosing the AdCP release that serves a request.

use std::sync::Arc;

use adcp_types::{AdcpError, ErrorCode, Release};
use serde_json::{Map, Value, json};

use crate::model::quoted;

pub(crate) const MAJOR: u64 = 3;

/// The releases that callers may pin, in ascending order. The last is the default.
pub(crate) type Served = Arc<[Release]>;

/// The release that is stored or sent as `name`, if this build has it.
pub(crate) fn release_named(name: &str) -> Option<Release> {
    Release::ALL
        .iter()
        .copied()
        .find(|known| known.as_str() == name)
}

/// What an error tells a caller to choose from.
pub(super) fn supported(served: &[Release]) -> Map<String, Value> {
    Map::from_iter([
        ("supported_versions".into(), release_names(served)),
        ("supported_majors".into(), json!([MAJOR])),
    ])
}

/// A malformed pin counts as none here, and the schema refuses it.
pub(super) fn negotiate(input: &Value, served: &[Release]) -> Result<Release, AdcpError> {
    let text = input.get("adcp_version").and_then(Value::as_str);
    let pin = text.and_then(major_and_minor);
    let major = input
        .get("adcp_major_version")
        .and_then(Value::as_u64)
        .filter(|major| *major > 0);
    let refuse = |field: &str, message: String| {
        AdcpError::new(ErrorCode::VersionUnsupported, message)
            .with_field(field)
            .with_suggestion("pin adcp_version to one of details.supported_versions")
            .with_details(supported(served))
    };
    match (pin, major) {
        (Some((pinned, _)), Some(major)) if pinned != major => Err(refuse(
            "adcp_major_version",
            "adcp_version and adcp_major_version name different major versions".into(),
        )),
        (Some(pin), _) => {
            let text = text.unwrap_or_default();
            // The official clients pin a prerelease, such as `3.2-beta.5`. Only its own release
            // serves it, while a plain pin falls back to the highest release below it.
            let is_prerelease = text.contains('-');
            let fits = |release: &&Release| {
                let number = major_and_minor(release.as_str());
                number == Some(pin) || (!is_prerelease && pin.0 == MAJOR && number < Some(pin))
            };
            let unserved = || {
                refuse(
                    "adcp_version",
                    format!("AdCP {} is not served", quoted(text)),
                )
            };
            served.iter().rfind(fits).copied().ok_or_else(unserved)
        }
        (None, Some(major)) if major != MAJOR => Err(refuse(
            "adcp_major_version",
            format!("AdCP {major} is not served"),
        )),
        (None, _) => Ok(default_release(served)),
    }
}

pub(super) fn default_release(served: &[Release]) -> Release {
    served.last().copied().unwrap_or(Release::LATEST)
}

pub(crate) fn release_names(served: &[Release]) -> Value {
    served.iter().map(|release| release.as_str()).collect()
}

fn major_and_minor(version: &str) -> Option<(u64, u64)> {
    let number = |text: &str| {
        let is_digits = !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
        (is_digits && (text == "0" || !text.starts_with('0')))
            .then(|| text.parse().unwrap_or(u64::MAX))
    };
    let (major, minor) = version.split('-').next()?.split_once('.')?;
    Some((number(major)?, number(minor)?))
}
