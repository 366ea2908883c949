//! What a rule is, and what can come of testing it.

use futures_util::future::LocalBoxFuture;

use super::probe::Probe;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Weight {
    /// The profile demands it.
    Fails,
    /// The profile advises it, or A2A or AdCP demands it outside the profile.
    Warns,
}

#[derive(Clone)]
pub(super) enum Miss {
    Broken(String),
    /// It can't be tested on this agent.
    Skipped(String),
}

pub(super) type Verdict = Result<(), Miss>;

pub(super) fn broken<T>(why: impl Into<String>) -> Result<T, Miss> {
    Err(Miss::Broken(why.into()))
}

pub(super) fn skipped<T>(why: impl Into<String>) -> Result<T, Miss> {
    Err(Miss::Skipped(why.into()))
}

pub(super) fn ensure(holds: bool, why: impl Into<String>) -> Verdict {
    if holds { Ok(()) } else { broken(why) }
}

pub(super) struct Finding {
    pub(super) id: &'static str,
    pub(super) weight: Weight,
    pub(super) demand: &'static str,
    pub(super) verdict: Verdict,
}

/// A rule that is tested on each interface.
pub(super) struct Rule {
    pub(super) id: &'static str,
    pub(super) weight: Weight,
    pub(super) demand: &'static str,
    pub(super) test: for<'a> fn(&'a Probe<'a>) -> LocalBoxFuture<'a, Verdict>,
}

impl Rule {
    pub(super) async fn apply(&self, probe: &Probe<'_>) -> Finding {
        Finding {
            id: self.id,
            weight: self.weight,
            demand: self.demand,
            verdict: (self.test)(probe).await,
        }
    }
}

/// A table of rules: the id, the weight, the demand, and the async function that tests it.
macro_rules! rules {
    ($($id:literal $weight:ident $demand:literal => $test:ident,)*) => {
        pub(super) const RULES: &[super::rule::Rule] = &[$(super::rule::Rule {
            id: $id,
            weight: super::rule::Weight::$weight,
            demand: $demand,
            test: |probe| Box::pin($test(probe)),
        },)*];
    };
}
pub(super) use rules;
