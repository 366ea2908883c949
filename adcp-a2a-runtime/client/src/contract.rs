//! A task under a release, and the check of its payloads against their schemas.

use adcp_types::validation::{Issue, Kind, Schema};
use adcp_types::{Release, TaskInfo};
use serde_json::{Value, json};

use crate::error::ClientError;

pub(crate) const POLL: &str = "get_task_status";
pub(crate) const CAPABILITIES: &str = "get_adcp_capabilities";

/// A task, or a custom skill, under one release.
#[derive(Clone, Debug)]
pub(crate) struct Contract {
    pub(crate) task: String,
    pub(crate) release: Release,
    /// The agent has named no release, so an answer may be in any.
    pub(crate) is_guessed: bool,
    /// An answer that breaks its schema is passed on with its issues.
    pub(crate) keeps_flaws: bool,
}

/// A payload that has been checked against its schema.
#[derive(Clone, Debug)]
pub struct Checked {
    pub(crate) contract: Contract,
    pub(crate) json: Value,
    /// Empty, unless the contract keeps flaws.
    pub(crate) issues: Vec<Issue>,
    /// The flaws of the poll that brought the payload.
    pub(crate) poll_issues: Vec<Issue>,
}

impl Checked {
    pub(crate) fn new(contract: Contract, json: Value) -> Self {
        Self {
            contract,
            json,
            issues: Vec::new(),
            poll_issues: Vec::new(),
        }
    }

    /// Refuses a payload that has flaws.
    pub(crate) fn flawless(self) -> Result<Self, ClientError> {
        if self.issues.is_empty() {
            return Ok(self);
        }
        Err(ClientError::InvalidResponse {
            task: self.contract.task,
            issues: self.issues.into_iter().collect(),
            response: Box::new(self.json),
        })
    }
}

impl Contract {
    /// Nothing for a custom skill.
    pub(crate) fn info(&self) -> Option<&'static TaskInfo> {
        Release::LATEST.task(&self.task)
    }

    /// The schema in this release, or, for a task that it lacks, in the next one that has the task.
    pub(crate) fn schema(&self, kind: Kind) -> Option<Schema> {
        let mut releases = Release::ALL
            .iter()
            .filter(|release| **release >= self.release);
        let release = releases.find(|release| release.task(&self.task).is_some())?;
        Schema::of(*release, &self.task, kind)
    }

    pub(crate) fn under(&self, release: Release) -> Self {
        Self {
            release,
            ..self.clone()
        }
    }

    /// Validates a payload against the release that it says it is in.
    pub(crate) fn check(&self, kind: Kind, mut json: Value) -> Result<Checked, ClientError> {
        let releases = match json["adcp_version"].as_str().and_then(release_named) {
            Some(served) => vec![served],
            // The latest comes first, since 3.0 would take its `status` for that of a buy.
            None if self.is_guessed => {
                let earlier = Release::ALL.iter().filter(|it| **it != Release::LATEST);
                [Release::LATEST].iter().chain(earlier).copied().collect()
            }
            None => vec![self.release],
        };
        let mut verdicts = Vec::new();
        for release in releases {
            let issues = self.under(release).issues(kind, &mut json);
            let is_valid = issues.is_empty();
            verdicts.push((release, issues));
            if is_valid {
                break;
            }
        }
        let nearest = verdicts
            .into_iter()
            .min_by_key(|(release, issues)| (issues.len(), *release != self.release));
        let (release, issues) = nearest.unwrap_or((self.release, Vec::new()));
        let checked = Checked {
            issues,
            ..Checked::new(self.under(release), json)
        };
        match self.keeps_flaws {
            true => Ok(checked),
            false => checked.flawless(),
        }
    }

    /// A missing `status` means completed. Some schemas demand the member and some refuse it, so
    /// it is added only if that makes the payload valid.
    pub(crate) fn issues(&self, kind: Kind, json: &mut Value) -> Vec<Issue> {
        let Some(schema) = self.schema(kind) else {
            return Vec::new();
        };
        let Err(issues) = schema.validate(json) else {
            return Vec::new();
        };
        if kind != Kind::Response || !json.is_object() || json.get("status").is_some() {
            return issues.to_vec();
        }
        json["status"] = json!("completed");
        let Err(with_status) = schema.validate(json) else {
            return Vec::new();
        };
        json.as_object_mut().and_then(|it| it.remove("status"));
        std::cmp::min_by_key(issues, with_status, |issues| issues.len()).to_vec()
    }
}

/// The release that an `adcp_version` names. A prerelease or a patch counts as its release.
pub(crate) fn release_named(version: &str) -> Option<Release> {
    let number = version
        .split_once('-')
        .map_or(version, |(number, _)| number);
    Release::ALL
        .iter()
        .copied()
        .find(|release| adcp_a2a_wire::is_version(number, release.as_str()))
}

/// AdCP 3.0, if its feature is on.
pub(crate) fn first_release() -> Option<Release> {
    release_named("3.0")
}
