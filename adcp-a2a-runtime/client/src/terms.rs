//! What client and agent have agreed on: the release, and whether keys are honoured.

use std::time::Duration;

use adcp_types::Release;
use serde_json::Value;

use crate::contract::{Contract, first_release, release_named};
use crate::error::{ClientError, excerpt};

pub(crate) const MAJOR_VERSION: u32 = 3;

#[derive(Debug)]
pub(crate) struct Terms {
    pub(crate) release: Release,
    /// The latest release that the agent may know. It gets nothing of a later one.
    pub(crate) newest: Release,
    pub(crate) stamp: Stamp,
    /// Neither side has named a release.
    is_guessed: bool,
    is_profile: bool,
    /// How long the agent remembers a key, if it does.
    pub(crate) replay_ttl: Option<Duration>,
    pub(crate) allow_unprotected_writes: bool,
}

/// How a request names its release.
#[derive(Debug)]
pub(crate) enum Stamp {
    /// Not at all, since the agent is unknown and may refuse a member that is new to it.
    None,
    /// By `adcp_major_version` alone, as in 3.0.
    Major,
    /// By this `adcp_version` too, where the schema takes it.
    Release(String),
    /// By this `adcp_version` in every request, spelled as the agent lists it.
    Listed(String),
}

impl Terms {
    /// The terms under which the capabilities are asked for.
    pub(crate) fn proposed(pin: Option<Release>, is_profile: bool) -> Self {
        let release = pin.unwrap_or(Release::LATEST);
        Self {
            release,
            newest: Release::LATEST,
            stamp: match is_profile {
                true => Stamp::Release(release.as_str().to_owned()),
                false => Stamp::None,
            },
            is_guessed: false,
            is_profile,
            replay_ttl: None,
            allow_unprotected_writes: false,
        }
    }

    /// On the profile's interface no flaw is kept, whatever the caller has asked for.
    pub(crate) fn contract(&self, task: &str, salvages: bool) -> Contract {
        Contract {
            task: task.to_owned(),
            release: self.release,
            is_guessed: self.is_guessed,
            keeps_flaws: salvages && !self.is_profile,
        }
    }

    /// Takes the latest of the agent's versions that the client has, or the pinned one.
    pub(crate) fn choose(
        &mut self,
        offered: &[Value],
        pin: Option<Release>,
        stamp: fn(String) -> Stamp,
    ) -> Result<(), ClientError> {
        let versions = || offered.iter().filter_map(Value::as_str);
        let known = || versions().filter_map(|version| Some((release_named(version)?, version)));
        let (release, version) = known()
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
        self.newest = known().map(|(known, _)| known).fold(release, Ord::max);
        // A request can name a prerelease, but no patch.
        let is_prerelease = version.starts_with(&format!("{release}-"));
        self.stamp = stamp(
            if is_prerelease {
                version
            } else {
                release.as_str()
            }
            .to_owned(),
        );
        Ok(())
    }

    /// Reads the agent's capabilities, which may have flaws.
    pub(crate) fn settle(
        &mut self,
        capabilities: &Value,
        pin: Option<Release>,
    ) -> Result<(), ClientError> {
        let adcp = &capabilities["adcp"];
        let is_ours = |major: &Value| major.as_f64() == Some(MAJOR_VERSION.into());
        match (
            &adcp["supported_versions"],
            &capabilities["adcp_version"],
            &adcp["major_versions"],
        ) {
            (Value::Array(offered), ..) if !offered.is_empty() => {
                self.choose(offered, pin, Stamp::Listed)?;
            }
            (_, served @ Value::String(_), _) => {
                self.choose(std::slice::from_ref(served), pin, Stamp::Release)?;
            }
            (.., listed @ Value::Array(majors)) if !majors.iter().any(is_ours) => {
                let message = format!("the agent serves the major versions {}", excerpt(listed));
                return Err(ClientError::Version(message));
            }
            _ => self.guess(pin),
        }
        let idempotency = &adcp["idempotency"];
        self.replay_ttl = idempotency["replay_ttl_seconds"]
            .as_f64()
            .filter(|_| idempotency["supported"] == true)
            .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
        Ok(())
    }

    /// Only 3.0 can't name its release. The profile is younger than that.
    fn guess(&mut self, pin: Option<Release>) {
        if !self.is_profile && matches!(self.stamp, Stamp::None) {
            self.release = pin.or(first_release()).unwrap_or(Release::LATEST);
            self.newest = self.release;
            self.stamp = match pin.filter(|pin| Some(*pin) != first_release()) {
                Some(pin) => Stamp::Release(pin.as_str().to_owned()),
                None => Stamp::Major,
            };
        }
        self.is_guessed = pin.is_none();
    }
}
