//! The checks on an agent as a whole.
//!
//! A macro sees a listed skill's path, but not the task behind it, so these run in constants.
//! Each check passes when a mistake that it rests on has been reported elsewhere.

use adcp_schemas::{SPECIALISMS, SpecialismInfo};

use crate::fingerprint::Fingerprint;
use crate::info::{TEST_CONTROLLER, position};
use crate::message::{Message, same};
use crate::{AgentInfo, BUILT_IN, SkillInfo};

const CAPABILITIES: &str = "get_adcp_capabilities";

const WHAT_THE_BUILD_READS: &str = "`adcp_a2a_build::agent_card()` reads this package's modules as \
    they are written, so it cannot see what comes from a macro, from a function's body or from \
    another package. Write it out in a module of this package, or remove that call from build.rs: \
    the agent still serves its card";

/// The outcome of a check.
#[derive(Debug)]
#[must_use]
pub struct Verdict(Option<Message>);

impl Verdict {
    const PASS: Self = Self(None);

    /// What is wrong and what to write instead, if the check failed.
    pub const fn mistake(&self) -> Option<&str> {
        match &self.0 {
            Some(message) => Some(message.as_str()),
            None => None,
        }
    }

    /// Turns a failed check into a compile error at the caller, which must be a constant.
    #[track_caller]
    pub const fn enforce(&self) {
        if let Some(mistake) = self.mistake() {
            panic!("{}", mistake);
        }
    }

    const fn fail(parts: &[&str]) -> Self {
        Self(Some(Message::of(parts)))
    }
}

impl AgentInfo {
    /// Checks the entry of `skills(..)` at `index`, which is written as `path`.
    pub const fn check_entry(&self, index: usize, path: &str) -> Verdict {
        let skill = &self.skills[index];
        if same(skill.id, SkillInfo::NOT_A_SKILL.id) {
            return Verdict::fail(&[
                "`",
                path,
                "` is listed as a skill, but is not one: put `#[adcp_skill]` on the function",
            ]);
        }
        let earlier = self.skills.split_at(index).0;
        if !skill.is_placeholder() && position(earlier, skill.id).is_some() {
            return Verdict::fail(&[
                "the task `",
                skill.id,
                "` is listed twice: an agent has one skill for each task, so remove one",
            ]);
        }
        Verdict::PASS
    }

    /// Checks that the agent can be asked for its capabilities.
    pub const fn check_capabilities(&self) -> Verdict {
        if self.has_placeholder() || position(self.skills, CAPABILITIES).is_some() {
            return Verdict::PASS;
        }
        Verdict::fail(&[
            "every AdCP agent serves `get_adcp_capabilities`: write `#[adcp_skill] async fn \
             get_adcp_capabilities(request: GetAdcpCapabilitiesRequest) -> \
             Result<GetAdcpCapabilitiesResponse, AdcpError>`, and list it in `skills(..)`",
        ])
    }

    /// Checks that the agent serves the tasks that a specialism starts from.
    pub const fn check_specialism(&self, id: &str) -> Verdict {
        let (Some(specialism), false) = (specialism(id), self.has_placeholder()) else {
            return Verdict::PASS;
        };
        let mut message = Message::of(&["the specialism `", id, "` needs skills that are missing"]);
        let mut is_complete = true;
        let mut tasks = specialism.entry_point_tools;
        while let [task, rest @ ..] = tasks {
            if self.lacks(task) {
                message = message.and(&[if is_complete { ": `" } else { ", `" }, task, "`"]);
                is_complete = false;
            }
            tasks = rest;
        }
        if is_complete {
            return Verdict::PASS;
        }
        Verdict(Some(message.and(&[
            ". Write each with `#[adcp_skill]`, and list it in `skills(..)`",
        ])))
    }

    /// Checks that the build script, if it read the crate of `module_path`, wrote this agent's card.
    pub const fn check_built_card(&self, module_path: &str, built: Option<&str>) -> Verdict {
        let Some(built) = built else {
            return Verdict::PASS;
        };
        if !Fingerprint::of_crate(module_path).is_in(built)
            || !self.is_sound()
            || Fingerprint::of_agent(self).is_in(built)
        {
            return Verdict::PASS;
        }
        let mut skills = self.skills;
        while let [skill, rest @ ..] = skills {
            if !Fingerprint::NEW.skill(skill).is_in(built) {
                return Verdict::fail(&[
                    "the Agent Card from build.rs lacks the skill `",
                    skill.id,
                    "`. ",
                    WHAT_THE_BUILD_READS,
                ]);
            }
            skills = rest;
        }
        Verdict::fail(&[
            "build.rs wrote no Agent Card that matches this agent. ",
            WHAT_THE_BUILD_READS,
        ])
    }

    /// Whether the agent passes every check but that of its card.
    pub const fn is_sound(&self) -> bool {
        let mut is_sound = !self.has_placeholder() && self.check_capabilities().0.is_none();
        let mut index = 0;
        while index < self.skills.len() {
            is_sound &= self.check_entry(index, "").0.is_none();
            index += 1;
        }
        let mut specialisms = self.specialisms;
        while let [id, rest @ ..] = specialisms {
            is_sound &= self.check_specialism(id).0.is_none();
            specialisms = rest;
        }
        is_sound
    }

    const fn lacks(&self, task: &str) -> bool {
        !same(task, TEST_CONTROLLER)
            && position(BUILT_IN, task).is_none()
            && position(self.skills, task).is_none()
    }

    const fn has_placeholder(&self) -> bool {
        position(self.skills, SkillInfo::MISTAKEN.id).is_some()
            || position(self.skills, SkillInfo::NOT_A_SKILL.id).is_some()
    }
}

const fn specialism(id: &str) -> Option<&'static SpecialismInfo> {
    let mut specialisms = SPECIALISMS;
    while let [specialism, rest @ ..] = specialisms {
        if same(specialism.id, id) {
            return Some(specialism);
        }
        specialisms = rest;
    }
    None
}
