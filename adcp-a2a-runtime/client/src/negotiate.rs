//! Settles the AdCP release, and learns whether the agent honours idempotency keys.

use std::time::Duration;

use adcp_types::Release;
use serde_json::{Value, json};

use crate::answer::Answer;
use crate::client::Connection;
use crate::exchange::Thread;
use crate::{ClientError, request};

/// What client and agent have agreed on.
#[derive(Debug)]
pub(crate) struct Terms {
    pub(crate) release: Release,
    /// The release as the agent lists it, which may be with a prerelease.
    pub(crate) version: String,
    /// How long the agent remembers a key, if it does.
    pub(crate) replay_ttl: Option<Duration>,
    pub(crate) capabilities: Value,
}

impl Terms {
    pub(crate) fn proposed(release: Release) -> Self {
        Self {
            release,
            version: release.as_str().to_owned(),
            replay_ttl: None,
            capabilities: Value::Null,
        }
    }

    /// Takes the latest of the agent's versions that the client has, or the pinned one.
    fn choose(&mut self, offered: &[Value], pin: Option<Release>) -> Result<(), ClientError> {
        let versions = || offered.iter().filter_map(Value::as_str);
        let (release, version) = versions()
            .filter_map(|version| Some((release_named(version)?, version)))
            .filter(|(release, _)| pin.is_none_or(|pin| pin == *release))
            .max_by_key(|(release, version)| (*release, *version == release.as_str()))
            .ok_or_else(|| {
                let theirs = versions().collect::<Vec<_>>().join(", ");
                let ours = Release::ALL.iter().map(|release| release.as_str());
                ClientError::Version(match pin {
                    Some(pin) => format!("the agent serves {theirs}, and the client is pinned to {pin}"),
                    None => format!(
                        "the agent serves {theirs}, and the client has {} (the features adcp-3-0 and adcp-3-1 add older ones)",
                        ours.collect::<Vec<_>>().join(", "),
                    ),
                })
            })?;
        self.release = release;
        self.version = version.to_owned();
        Ok(())
    }
}

/// The release that an `adcp_version` names. A prerelease counts as its release.
pub(crate) fn release_named(version: &str) -> Option<Release> {
    let number = version
        .split_once('-')
        .map_or(version, |(number, _)| number);
    Release::ALL
        .iter()
        .copied()
        .find(|release| release.as_str() == number)
}

pub(crate) async fn negotiate(
    connection: &mut Connection,
    pin: Option<Release>,
) -> Result<(), ClientError> {
    let capabilities = match ask(connection).await {
        Err(ClientError::Adcp(error)) if error.code().as_str() == "VERSION_UNSUPPORTED" => {
            let details = error
                .details()
                .and_then(|details| details.get("supported_versions"));
            let Some(Value::Array(offered)) = details else {
                return Err(ClientError::Adcp(error));
            };
            connection.terms.choose(offered, pin)?;
            ask(connection).await?
        }
        answer => answer?,
    };

    let terms = &mut connection.terms;
    let adcp = &capabilities["adcp"];
    let mut majors = adcp["major_versions"].as_array().into_iter().flatten();
    match (&adcp["supported_versions"], &capabilities["adcp_version"]) {
        (Value::Array(offered), _) => terms.choose(offered, pin)?,
        (_, served @ Value::String(_)) => terms.choose(std::slice::from_ref(served), pin)?,
        _ if majors.any(|major| major.as_f64() == Some(request::MAJOR_VERSION.into())) => {}
        _ => {
            let message = format!(
                "the agent serves the major versions {}",
                adcp["major_versions"]
            );
            return Err(ClientError::Version(message));
        }
    }
    let idempotency = &adcp["idempotency"];
    terms.replay_ttl = idempotency["replay_ttl_seconds"]
        .as_f64()
        .filter(|_| idempotency["supported"] == true)
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    terms.capabilities = capabilities;
    Ok(())
}

async fn ask(connection: &Connection) -> Result<Value, ClientError> {
    let request = request::prepare(connection, "get_adcp_capabilities", json!({}))?;
    match connection.invoke(&request, Thread::default(), None).await? {
        (_, Answer::Done(response)) => Ok(response.json),
        (task, _) => Err(ClientError::Protocol(format!(
            "get_adcp_capabilities left its Task in {}",
            task.status.state.as_str()
        ))),
    }
}
