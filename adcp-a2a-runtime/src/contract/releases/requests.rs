//! From a request that is valid in the pinned release to one that the handler's types can hold.

use std::collections::BTreeMap;

use adcp_a2a_wire::envelope::ALWAYS_READ;
use adcp_types::validation::{Document, Issues, Kind, Schema};
use adcp_types::{AdcpError, ErrorCode, Release};
use serde_json::Value;

use super::place::{EACH, Place, visit};
use crate::contract::registry::Skill;

/// Checks a request against an earlier `release`, and brings it into the shape of the latest.
pub(crate) fn upgrade(release: Release, skill: &Skill, input: &mut Value) -> Result<(), AdcpError> {
    if let Some(pinned) = skill.schema(release, Kind::Request) {
        let mut document = Document::from_value(input);
        // 3.0 is older than the member that pins it, and its closed schemas would refuse that.
        if !pinned.declares("adcp_version") {
            document.remove("adcp_version");
        }
        pinned
            .check(&document)
            .map_err(|issues| AdcpError::invalid(&issues))?;
    }
    let (Some(task), Some(latest)) = (skill.task, skill.schema(Release::LATEST, Kind::Request))
    else {
        return Ok(());
    };
    if latest.validate(input).is_ok() {
        return Ok(());
    }
    respell(skill.id, input);
    // Polling has a later release's schema where the pinned one has none.
    let mut releases = Release::ALL.iter().filter(|other| **other >= release);
    let pinned =
        releases.find_map(|other| Some(Place::root(*other, other.task(task.name)?.request_schema)));
    if let Some(pinned) = pinned {
        let places = Places {
            pinned,
            latest: Place::root(Release::LATEST, task.request_schema),
        };
        places.drop_unchecked_members(latest, input);
    }
    check_type(release, skill.id, input)
}

fn respell(task: &str, input: &mut Value) {
    visit(
        input,
        "reporting_webhook/requested_metrics",
        &mut rename_completions,
    );
    // Since 3.1 one agent governs every category.
    if task == "sync_governance" {
        visit(input, "accounts/*/governance_agents/*", &mut |agent| {
            agent
                .as_object_mut()
                .and_then(|agent| agent.remove("categories"));
        });
    }
}

/// 3.0 had two names for this metric.
fn rename_completions(metrics: &mut Value) {
    let Some(metrics) = metrics.as_array_mut() else {
        return;
    };
    if let Some(first) = metrics
        .iter()
        .position(|metric| metric == "video_completions")
    {
        if !metrics.iter().any(|metric| metric == "completed_views") {
            metrics[first] = "completed_views".into();
        }
        metrics.retain(|metric| metric != "video_completions");
    }
}

/// A program that serves only the latest release never gets here, and need not link every codec.
fn check_type(release: Release, task: &str, input: &Value) -> Result<(), AdcpError> {
    if cfg!(any(feature = "adcp-3-0", feature = "adcp-3-1"))
        && let Some(Err(issue)) = adcp_types::round_trip(task, Kind::Request, input)
    {
        let (field, latest) = (issue.field(), Release::LATEST);
        let message = format!(
            "the request is valid in AdCP {release}, but this agent reads it as {latest} does, where {field} {}",
            issue.message()
        );
        return Err(AdcpError::new(ErrorCode::UnsupportedFeature, message).with_field(field));
    }
    Ok(())
}

/// One place in a request, as both releases see it.
#[derive(Clone)]
struct Places {
    pinned: Place,
    latest: Place,
}

enum Below {
    Both(Places),
    /// The pinned release takes anything there, so nothing has checked it.
    OnlyLatest,
    Unknown,
}

impl Places {
    fn step(&self, segment: &str) -> Below {
        match (self.latest.step(segment), self.pinned.step(segment)) {
            (Some(latest), Some(pinned)) => Below::Both(Self { pinned, latest }),
            (Some(_), None) if segment != EACH => Below::OnlyLatest,
            _ => Below::Unknown,
        }
    }

    /// A member that the pinned release doesn't know reaches a typed field only if the latest
    /// release accepts it. Otherwise it is ignored, as any unknown member may be.
    fn drop_unchecked_members(&self, latest: &Schema, input: &mut Value) {
        let Err(issues) = latest.validate(input) else {
            return;
        };
        for issue in issues.iter() {
            self.drop_on_the_way(issue.pointer(), input);
        }
        // A rule between members is reported at one of them, which may not be the later one.
        let count = |input: &Value| {
            latest
                .validate(input)
                .map_or_else(|issues| issues.iter().count(), |()| 0)
        };
        let remaining = count(input);
        if remaining > 0 {
            let mut bare = input.clone();
            self.drop_all(vec![&mut bare], &ALWAYS_READ);
            if count(&bare) < remaining || remaining >= Issues::LIMIT {
                *input = bare;
            }
        }
    }

    fn drop_on_the_way(&self, pointer: &str, value: &mut Value) -> Option<()> {
        let pointer = pointer.strip_prefix('/')?;
        let (segment, rest) = pointer.split_at(pointer.find('/').unwrap_or(pointer.len()));
        match (
            self.step(if value.is_array() { EACH } else { segment }),
            value,
        ) {
            (Below::Both(below), Value::Array(items)) => {
                below.drop_on_the_way(rest, items.get_mut(segment.parse::<usize>().ok()?)?)
            }
            (Below::Both(below), value) => below.drop_on_the_way(rest, value.get_mut(segment)?),
            (Below::OnlyLatest, value) => value.as_object_mut()?.remove(segment).map(drop),
            (Below::Unknown, _) => None,
        }
    }

    /// Takes all the values of one place together, so that its schemas are looked up once.
    fn drop_all(&self, mut values: Vec<&mut Value>, kept: &[&str]) {
        let mut steps = BTreeMap::new();
        for members in values.iter_mut().filter_map(|value| value.as_object_mut()) {
            members.retain(|name, _| {
                let below = steps.entry(name.clone()).or_insert_with(|| self.step(name));
                !matches!(below, Below::OnlyLatest) || kept.contains(&name.as_str())
            });
        }
        steps.insert(EACH.to_owned(), self.step(EACH));
        let mut children: BTreeMap<&str, Vec<&mut Value>> = BTreeMap::new();
        for value in values {
            match value {
                Value::Array(items) => children.entry(EACH).or_default().extend(items),
                Value::Object(members) => members
                    .iter_mut()
                    .for_each(|(name, member)| children.entry(name).or_default().push(member)),
                _ => {}
            }
        }
        for (name, values) in children {
            if let Some(Below::Both(below)) = steps.get(name) {
                below.drop_all(values, &[]);
            }
        }
    }
}
