//! The controller as a skill, and as a hook around every other skill's handler.

use std::sync::Arc;

use adcp_a2a_card::SkillInfo;
use adcp_a2a_store::Store;
use adcp_types::{AdcpError, ErrorCode};
use serde_json::{Value, json};

use super::answer::explain;
use super::controller::Scenarios;
use super::directives::Directives;
use crate::contract::{Skill, Skills};
use crate::engine::{Call, Dispatch};
use crate::ledger::Answer;
use crate::model::{Body, quoted};

static INFO: SkillInfo = SkillInfo {
    id: "comply_test_controller",
    name: "Compliance test controller",
    description: "Seeds the caller's test data and forces its states, for AdCP's compliance runner.",
    tags: &["compliance"],
    ..SkillInfo::BLANK
};

pub(crate) fn controller_skill() -> Skill {
    let mut skill = Skill::new(&INFO);
    skill.failure_members = explain;
    skill
}

pub(crate) struct Controller {
    users: Scenarios,
    directives: Directives,
}

impl Controller {
    /// There is none unless `skills` has the runtime's own controller: a skill of the user's with
    /// the same id is theirs to answer for.
    pub(crate) fn new(
        users: Option<Scenarios>,
        skills: &Skills,
        store: Option<Store>,
    ) -> Option<Self> {
        let (users, directives) = (users?, Directives::new(skills, store));
        skills
            .iter()
            .any(|skill| is_controller(skill))
            .then_some(Self { users, directives })
    }

    pub(crate) fn scenario_names(&self) -> Vec<&'static str> {
        let users = self.users.hooks.iter().map(|(name, _)| name);
        let mut names: Vec<_> = users.chain(&self.directives.names).copied().collect();
        names.sort_unstable();
        names.dedup();
        names
    }

    /// Answers its own calls and those whose answer was forced, and passes on the rest.
    pub(crate) fn around(self, inner: Dispatch) -> Dispatch {
        let controller = Arc::new(self);
        Box::new(move |call| {
            if is_controller(&call.skill) {
                return Box::pin(Arc::clone(&controller).handle(call));
            }
            match controller.directives.forced_answer(&call) {
                Some(answer) => Box::pin(async { Ok(answer) }),
                None => inner(call),
            }
        })
    }

    async fn handle(self: Arc<Self>, call: Arc<Call>) -> Result<Answer, AdcpError> {
        let name = call.input["scenario"].as_str().unwrap_or_default();
        let allowances = self.users.allowances;
        let mut answer = match self.users.hooks.iter().rfind(|(known, _)| *known == name) {
            Some((_, scenario)) => scenario(Arc::clone(&call), allowances).await?,
            None if name == "list_scenarios" => json!({"scenarios": self.scenario_names()}),
            None if self.directives.names.contains(&name) => {
                self.directives.run(&call, name, allowances).await?
            }
            None => {
                let message = format!(
                    "there is no scenario {}; list_scenarios names them",
                    quoted(name)
                );
                return Err(
                    AdcpError::new(ErrorCode::UnsupportedFeature, message).with_field("scenario")
                );
            }
        };
        if let Value::Object(members) = &mut answer {
            members.entry("success").or_insert(true.into());
        }
        Ok(Answer::Done(Body::Json(answer)))
    }
}

fn is_controller(skill: &Skill) -> bool {
    std::ptr::eq(skill.info, &INFO)
}
