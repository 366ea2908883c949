//! The skills that a server dispatches to.

use std::sync::{Arc, OnceLock};

use adcp_a2a_card::{AgentInfo, SkillInfo};
use adcp_types::validation::{Kind, Schema};
use adcp_types::{AdcpError, Idempotency, Release, TaskInfo};
use serde_json::{Map, Value};

use crate::model::{Invocation, StartError, TaskRules};

const KINDS: [Kind; 5] = [
    Kind::Request,
    Kind::Response,
    Kind::Submitted,
    Kind::Working,
    Kind::InputRequired,
];

type ByKind = [OnceLock<Option<Schema>>; KINDS.len()];

pub(crate) struct Skill {
    pub(crate) id: &'static str,
    pub(crate) info: &'static SkillInfo,
    /// A custom skill has none.
    pub(crate) task: Option<&'static TaskInfo>,
    pub(crate) mutating: bool,
    pub(crate) idempotency: Idempotency,
    pub(crate) transactional: bool,
    pub(crate) may_defer: bool,
    pub(crate) public: bool,
    pub(crate) rules: TaskRules,
    /// What the skill's failures say beside the envelope.
    pub(crate) failure_members: fn(&AdcpError) -> Map<String, Value>,
    /// By release and kind, each compiled at its first use. An idle tenant pays for none.
    schemas: [OnceLock<Box<ByKind>>; Release::ALL.len()],
}

impl Skill {
    pub(crate) fn new(info: &'static SkillInfo) -> Self {
        let rules = TaskRules::of(info.id);
        let task = info.task();
        let (mutating, idempotency) = match (task, info.custom) {
            (Some(task), _) => (task.mutating, task.idempotency),
            (None, Some(custom)) if custom.mutating => (true, Idempotency::Required),
            (None, _) => (false, Idempotency::None),
        };
        Self {
            id: info.id,
            info,
            task,
            mutating,
            idempotency,
            transactional: info.transactional,
            may_defer: info.may_defer,
            public: rules.is_capabilities,
            rules,
            failure_members: |_| Map::new(),
            schemas: Default::default(),
        }
    }

    /// Whether a call changes nothing, as far as can be told before its answer.
    pub(crate) fn is_read(&self, input: &Value, is_keyed: bool) -> bool {
        let only_reads = |changes: fn(&Value) -> bool| !is_keyed && !changes(input);
        !self.mutating || self.rules.changes_only_if.is_some_and(only_reads)
    }

    pub(crate) fn always_mutates(&self) -> bool {
        self.mutating && self.rules.changes_only_if.is_none()
    }

    /// There is none when the release lacks the task, or the task that kind of payload.
    pub(crate) fn schema(&self, release: Release, kind: Kind) -> Option<&Schema> {
        let by_kind = &self.schemas[Release::ALL.iter().position(|known| *known == release)?];
        let slot =
            &by_kind.get_or_init(Box::default)[KINDS.iter().position(|known| *known == kind)?];
        slot.get_or_init(|| self.find_schema(release, kind))
            .as_ref()
    }

    fn find_schema(&self, release: Release, kind: Kind) -> Option<Schema> {
        if self.info.custom.is_some() {
            return self.custom_schema(kind)?.ok();
        }
        // Work that was submitted under an old release must still be polled under it.
        let serves = |other: &&Release| {
            **other == release || (**other > release && self.rules.poll.is_some())
        };
        Release::ALL
            .iter()
            .filter(serves)
            .find_map(|release| Schema::of(*release, self.id, kind))
    }

    fn custom_schema(&self, kind: Kind) -> Option<Result<Schema, StartError>> {
        let custom = self.info.custom?;
        let schema = match kind {
            Kind::Request => custom.request_schema,
            Kind::Response => custom.response_schema,
            _ => return None,
        };
        let unusable = |cause| {
            StartError::caused(
                format!("a schema of the skill {} is unusable", self.id),
                cause,
            )
        };
        Some(Schema::compile(schema()).map_err(unusable))
    }
}

/// In the order of the card.
pub(crate) struct Skills(Vec<Arc<Skill>>);

impl Skills {
    /// `extra` is the framework's own, and yields to a skill of the user's with the same id.
    pub(crate) fn new(
        agent: &AgentInfo,
        sandbox: bool,
        extra: Option<Skill>,
        public: &[String],
    ) -> Result<Self, StartError> {
        let mut skills: Vec<_> = agent.served_skills(sandbox).map(Skill::new).collect();
        let extra = extra.filter(|extra| skills.iter().all(|skill| skill.id != extra.id));
        skills.extend(extra);
        for skill in &skills {
            KINDS
                .iter()
                .filter_map(|kind| skill.custom_schema(*kind))
                .try_for_each(|schema| schema.map(drop))?;
        }
        for id in public {
            let Some(skill) = skills.iter_mut().find(|skill| skill.id == id) else {
                return Err(StartError::new(format!(
                    "{id:?} can't be public: the agent has no such skill"
                )));
            };
            if skill.always_mutates() || skill.rules.poll.is_some() {
                return Err(StartError::new(format!(
                    "{id} can't be public: it changes or reads a caller's own data"
                )));
            }
            skill.public = true;
        }
        Ok(Self(skills.into_iter().map(Arc::new).collect()))
    }

    pub(crate) fn get(&self, id: &str) -> Option<&Arc<Skill>> {
        self.0.iter().find(|skill| skill.id == id)
    }

    /// Whether the call may be made without credentials.
    pub(crate) fn is_public(&self, invocation: &Invocation) -> bool {
        let skill = self.get(&invocation.skill);
        skill.is_some_and(|skill| skill.public && skill.is_read(&invocation.input, false))
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &Arc<Skill>> {
        self.0.iter()
    }
}
