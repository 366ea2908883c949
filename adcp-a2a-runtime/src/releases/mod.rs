//! Serving earlier AdCP releases to handlers that know only the latest.

mod answers;
mod place;
mod polling;
mod requests;
mod rules;

use std::collections::BTreeSet;

use adcp_types::Release;

pub(crate) use answers::{downgrade, takes_task_status, unrepresentable};
pub(crate) use polling::{listed_task_types, polled_result};
pub(crate) use requests::upgrade;

use crate::{Agent, Server, StartError};

pub(crate) struct Settings {
    served: Vec<Release>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            served: vec![Release::LATEST],
        }
    }
}

impl<A: Agent> Server<A> {
    /// The AdCP releases that callers may pin; by default, only the latest. The highest of them
    /// serves a request without a pin. Earlier ones need the features `adcp-3-0` and `adcp-3-1`.
    ///
    /// A pinned request and its response are checked against that release's schemas. Handlers keep
    /// the latest types, and find the release in [`Context::release`](crate::Context::release).
    pub fn releases(mut self, releases: impl IntoIterator<Item = Release>) -> Self {
        let served = Vec::from_iter(BTreeSet::from_iter(releases));
        if served.is_empty() {
            self.settings.accept::<()>(Err(StartError::new(
                "an agent must serve at least one AdCP release",
            )));
        } else {
            self.settings.releases.served = served;
        }
        self
    }
}

/// The releases served, in ascending order. The last is the default.
pub(crate) fn served(settings: &Settings) -> &[Release] {
    &settings.served
}

/// The variant exists only with its feature.
fn is_3_0(release: Release) -> bool {
    release.as_str() == "3.0"
}
