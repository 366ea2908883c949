//! One call of one skill, as data.

use std::fmt;
use std::sync::{Arc, OnceLock};

use adcp_a2a_wire::envelope::IDEMPOTENCY_KEY;
use adcp_types::validation::Document;
use adcp_types::{AdcpError, Idempotency, Recovery, Release, Request, validation::Issue};
use serde_json::Value;
use serde_json::value::RawValue;

use super::credentials::is_credential;
use super::entries::SetAside;
use super::registry::Skill;
use super::version::{Served, default_release, negotiate};
use crate::model::{Caller, Echo, Hold, Origin, ResolvedAccount, Room, Word};

/// What a caller asks of a skill.
#[doc(hidden)]
pub struct SkillCall {
    pub(crate) skill: Arc<Skill>,
    pub(crate) origin: Origin,
    pub(crate) release: Release,
    /// Empty in a process that has no agent.
    pub(crate) served: Served,
    /// Once it has been checked, in the shape of the latest release. Its `context` is empty,
    /// unless a schema or a check needs the members.
    pub(crate) input: Value,
    pub(crate) context: Option<Echo>,
    /// Made only for user code that asks for it.
    pub(super) input_with_context: OnceLock<(Value, Option<Hold>)>,
    /// The entries that were taken out of `input`, as they have failed already.
    pub(crate) set_aside: Option<SetAside>,
    pub(crate) account: OnceLock<ResolvedAccount>,
    /// The account as the request spelt it, which scopes the call when the user resolves none.
    pub(crate) named_account: Option<String>,
    /// The `result` of a poll's response: its outline, and its text, which is written as it was stored.
    pub(crate) polled_result: OnceLock<(Value, Box<RawValue>)>,
}

impl SkillCall {
    pub(crate) fn new(
        skill: Arc<Skill>,
        origin: Origin,
        served: Served,
        mut input: Value,
        mut context: Option<Echo>,
    ) -> Self {
        if let Some(echo) = &context {
            let mut has_secret = false;
            drop(echo.each_word(|word| {
                has_secret |= matches!(word, Word::Name(name) if is_credential(name))
            }));
            // A custom skill's own types may have rules for the members.
            if has_secret || skill.task.is_none() {
                input["context"] = echo.to_value();
            }
            // Echoing such a context would send the secret back.
            context.take_if(|_| has_secret);
        }
        Self {
            skill,
            origin,
            // A refusal of the pin itself is written in the default release.
            release: negotiate(&input, &served).unwrap_or_else(|_| default_release(&served)),
            served,
            input,
            context,
            input_with_context: OnceLock::new(),
            set_aside: None,
            account: OnceLock::new(),
            named_account: None,
            polled_result: OnceLock::new(),
        }
    }

    /// A call that came with no request.
    pub(crate) fn detached(skill: Arc<Skill>, caller: Caller) -> Self {
        let input = Value::Object(Default::default());
        Self::new(
            skill,
            Origin::internal(caller),
            Served::default(),
            input,
            None,
        )
    }

    /// The `context`, where `input` lacks its members.
    fn context_left_out(&self) -> Option<&Echo> {
        self.context.as_ref().filter(|_| self.skill.task.is_some())
    }

    /// The request as its caller sent it.
    pub(crate) fn whole_input(&self) -> &Value {
        let Some(context) = self.context_left_out() else {
            return &self.input;
        };
        let make = || {
            let mut input = self.input.clone();
            input["context"] = context.to_value();
            (input, self.origin.room.as_ref().map(Room::for_another_tree))
        };
        &self.input_with_context.get_or_init(make).0
    }

    /// The request as its type, which has the only tree of the `context`.
    pub(crate) fn typed_input<R: Request>(&self) -> Result<R, Issue> {
        let mut request = R::from_json(&self.input)?;
        if let Some(context) = self.context_left_out() {
            match (request.context_mut(), context.to_value()) {
                (Some(place), Value::Object(members)) => *place = members,
                // A few requests take a `context` only among their undeclared members.
                (_, tree) => {
                    drop((request, tree));
                    return R::from_json(self.whole_input());
                }
            }
        }
        Ok(request)
    }

    /// The request as it is stored.
    pub(crate) fn input_text(&self) -> String {
        let mut document = Document::from_value(&self.input);
        if let Some((outline, text)) = self.echo() {
            document.set_raw("context", outline, text);
        }
        let mut json = Vec::new();
        document.write(&mut json);
        String::from_utf8(json).unwrap_or_default()
    }

    /// The `context` of a response: what is checked of it, and what is written.
    pub(crate) fn echo(&self) -> Option<(&Value, &RawValue)> {
        self.input
            .get("context")
            .zip(self.context.as_ref().map(Echo::raw))
    }

    pub(crate) fn principal(&self) -> &str {
        self.origin.caller.principal()
    }

    /// For an agent without an account resolver.
    pub(crate) fn take_account_as_named(&mut self) {
        self.named_account = named_account(&self.input);
    }

    /// What scopes the call's key and task, together with the principal.
    pub(crate) fn account_scope(&self) -> Option<&str> {
        let resolved = self.account.get().map(ResolvedAccount::id);
        resolved.or(self.named_account.as_deref())
    }

    pub(crate) fn idempotency_key(&self) -> Option<&str> {
        let counts =
            self.skill.idempotency != Idempotency::None && !self.origin.caller.is_anonymous();
        self.input[IDEMPOTENCY_KEY].as_str().filter(|_| counts)
    }

    /// Whether the call changes nothing, as far as can be told before its answer.
    pub(crate) fn is_read(&self) -> bool {
        self.skill
            .is_read(&self.input, self.idempotency_key().is_some())
    }

    /// The error for an answer that the handler should not have given. A buyer is told nothing of
    /// `cause`. A test in this process is, and is not asked to try again.
    pub(crate) fn mistake(&self, cause: String) -> AdcpError {
        let error = AdcpError::internal(cause.as_str());
        if !self.origin.is_in_process {
            return error;
        }
        let shown = AdcpError::new(error.code().clone(), cause.as_str());
        shown.with_recovery(Recovery::Terminal).with_cause(cause)
    }
}

/// The scope of an account that no resolver vouches for. It is only ever used under a principal.
fn named_account(input: &Value) -> Option<String> {
    let account = input.get("account")?;
    if let Some(id) = account.get("account_id") {
        return id.as_str().map(str::to_owned);
    }
    let brand = account.get("brand")?;
    let key = serde_json::json!([
        brand["domain"],
        brand["brand_id"],
        account["operator"],
        account["operator_unit"]["id"],
        account["currency"],
        account["timezone"],
        account["sandbox"] == true,
    ]);
    Some(key.to_string())
}

impl fmt::Debug for SkillCall {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Call")
            .field("skill", &self.skill.id)
            .field("caller", &self.origin.caller)
            .finish_non_exhaustive()
    }
}
