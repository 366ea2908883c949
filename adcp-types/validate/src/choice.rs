use std::fmt;
use std::sync::OnceLock;

use adcp_schemas::Release;

use crate::compile::Source;
use crate::node::Node;
use crate::union::Union;
use crate::verdict::Verdict;
use crate::{Issue, Json, explain};

/// Picks the variant of a generated enum for a value, by the schemas that validate it.
pub struct Choice {
    arms: &'static [&'static str],
    union: OnceLock<Union>,
}

impl Choice {
    /// Each arm is a reference into the latest release, or the name of a JSON type.
    pub const fn new(arms: &'static [&'static str]) -> Self {
        Self {
            arms,
            union: OnceLock::new(),
        }
    }

    /// The index of the arm that holds `json`. For an invalid value it is the arm that was
    /// evidently meant, so that decoding leaves constraints to validation, as it does elsewhere.
    pub fn select(&self, json: Json<'_>) -> Result<usize, Issue> {
        let candidates = self.candidates(json);
        if let [(only, arm)] = candidates[..]
            && arm.listed_values().is_none()
        {
            return Ok(only);
        }
        let valid = candidates
            .iter()
            .copied()
            .filter(|(_, arm)| arm.accepts(json));
        let best = valid
            .rev()
            .max_by_key(|(_, arm)| explain::affinity(arm, json));
        match best.or_else(|| explain::evident_arm(&candidates, json)) {
            Some((index, _)) => Ok(index),
            None => Err(explain::first_union_issue(self.union(), json)),
        }
    }

    /// Like [`Self::select`], for a value with unknown parts. It gives several arms when those
    /// parts decide between them, and none when no arm is evident. Of those that are possible, the
    /// ones that are `preferred` come before a closer likeness.
    pub fn shortlist(&self, json: Json<'_>, preferred: impl Fn(usize) -> bool) -> Vec<usize> {
        if json.is_known() {
            return self.select(json).into_iter().collect();
        }
        let candidates = self.candidates(json);
        if let [(only, _)] = candidates[..] {
            return vec![only];
        }
        let mut possible = candidates.clone();
        possible.retain(|(_, arm)| arm.judge(json) != Verdict::Invalid);
        if possible.iter().any(|(index, _)| preferred(*index)) {
            possible.retain(|(index, _)| preferred(*index));
        } else if possible.is_empty() {
            possible.extend(explain::evident_arm(&candidates, json));
        }
        let closest = explain::closest(&possible, json);
        closest.into_iter().map(|(index, _)| index).collect()
    }

    fn candidates(&self, json: Json<'_>) -> Vec<(usize, &Node)> {
        (self.union().candidates(json))
            .filter(|(_, arm)| arm.possible_types().admits(json))
            .collect()
    }

    fn union(&self) -> &Union {
        self.union.get_or_init(|| {
            let source = Source::release(Release::LATEST);
            Union::new(false, self.arms.iter().map(|arm| source.arm(arm)).collect())
        })
    }
}

impl fmt::Debug for Choice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Choice").field(&self.arms).finish()
    }
}
