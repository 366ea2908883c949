use adcp_schemas::TaskInfo;
use serde_json::Value;

use crate::message::same;

/// The one skill that exists in sandbox mode alone.
pub(crate) const TEST_CONTROLLER: &str = "comply_test_controller";

/// The skills that every agent has, unless it lists its own of the same id.
pub const BUILT_IN: &[SkillInfo] = &[
    SkillInfo {
        id: "get_task_status",
        name: "Get task status",
        description: "Reports the state of submitted work, and its result once it has ended.",
        tags: &["protocol"],
        ..SkillInfo::BLANK
    },
    SkillInfo {
        id: "list_tasks",
        name: "List tasks",
        description: "Lists the caller's submitted work, filtered, sorted and in pages.",
        tags: &["protocol"],
        ..SkillInfo::BLANK
    },
];

/// What `#[adcp_agent]` declares.
#[derive(Clone, Copy, Debug)]
pub struct AgentInfo {
    /// The agent's name, for people.
    pub name: &'static str,
    /// What the agent does.
    pub description: &'static str,
    /// The agent's own version, not AdCP's.
    pub version: &'static str,
    /// The base URL in the card that the build writes, without a final `/`.
    pub url: &'static str,
    /// Who runs the agent.
    pub provider: Option<Provider>,
    /// Where the agent's documentation is.
    pub documentation_url: Option<&'static str>,
    /// Where the agent's icon is.
    pub icon_url: Option<&'static str>,
    /// The ids of the specialisms claimed.
    pub specialisms: &'static [&'static str],
    /// The user's skills, in the order listed, without the built-in ones.
    pub skills: &'static [SkillInfo],
}

/// Who runs an agent.
#[derive(Clone, Copy, Debug)]
pub struct Provider {
    /// The organisation's name.
    pub organization: &'static str,
    /// Its website.
    pub url: &'static str,
}

/// What `#[adcp_skill]` declares.
#[derive(Clone, Copy, Debug)]
pub struct SkillInfo {
    /// The task's name, and the only key of dispatch.
    pub id: &'static str,
    /// The skill's name, for people.
    pub name: &'static str,
    /// What the skill does.
    pub description: &'static str,
    /// Keywords for the card; never empty.
    pub tags: &'static [&'static str],
    /// Example requests for the card.
    pub examples: &'static [&'static str],
    /// Whether all of the handler's effects lie in the store's transaction.
    pub transactional: bool,
    /// Whether the handler's type lets it answer Submitted or ask for input.
    pub may_defer: bool,
    /// What stands in for the manifest when the task is outside AdCP.
    pub custom: Option<CustomInfo>,
}

/// The facts of a task outside AdCP.
#[derive(Clone, Copy, Debug)]
pub struct CustomInfo {
    /// Whether a call changes the agent's data, and so must carry an `idempotency_key`.
    pub mutating: bool,
    /// Makes the request's JSON Schema (draft 7), envelope members included.
    pub request_schema: fn() -> Value,
    /// Makes the response's JSON Schema (draft 7).
    pub response_schema: fn() -> Value,
}

impl SkillInfo {
    /// A skill with nothing filled in.
    pub const BLANK: Self = Self::named("");

    /// Stands for a skill whose mistake has been reported, so that no further error follows.
    pub const MISTAKEN: Self = Self::named("<mistaken>");

    /// Stands for a listed function that lacks the attribute.
    pub const NOT_A_SKILL: Self = Self::named("<not a skill>");

    /// What AdCP's manifest says about the task; nothing for a custom skill.
    pub const fn task(&self) -> Option<&'static TaskInfo> {
        adcp_schemas::task(self.id)
    }

    /// Whether the skill is neither listed nor callable outside sandbox mode.
    pub const fn is_sandbox_only(&self) -> bool {
        same(self.id, TEST_CONTROLLER)
    }

    pub(crate) const fn is_placeholder(&self) -> bool {
        same(self.id, Self::MISTAKEN.id) || same(self.id, Self::NOT_A_SKILL.id)
    }

    const fn named(id: &'static str) -> Self {
        Self {
            id,
            name: "",
            description: "",
            tags: &[],
            examples: &[],
            transactional: false,
            may_defer: false,
            custom: None,
        }
    }
}

impl AgentInfo {
    /// The skills that can be called: the user's, then the built-in ones that they don't replace.
    pub fn served_skills(&self, sandbox: bool) -> impl Iterator<Item = &'static SkillInfo> {
        let listed = self.skills;
        let built_in = BUILT_IN
            .iter()
            .filter(move |skill| position(listed, skill.id).is_none());
        listed
            .iter()
            .chain(built_in)
            .filter(move |skill| sandbox || !skill.is_sandbox_only())
    }
}

pub(crate) const fn position(skills: &[SkillInfo], id: &str) -> Option<usize> {
    let mut index = 0;
    while index < skills.len() {
        if same(skills[index].id, id) {
            return Some(index);
        }
        index += 1;
    }
    None
}
