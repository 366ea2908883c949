//! Forced changes of status, held to AdCP's state machines.

use std::fmt::Display;
use std::str::FromStr;

use adcp_types::{AccountStatus, AdcpError, CreativeStatus, ErrorCode, MediaBuyStatus};
use serde_json::{Value, json};

use super::answer::invalid_transition;
use super::params::{invalid_param, param, text_param};
use crate::engine::Call;
use crate::model::StateMachine;

/// A request to give an account, a creative or a media buy another status.
#[derive(Debug)]
pub struct StatusChange<S> {
    id: String,
    status: S,
    reason: Option<String>,
    is_allowed: fn(S, S) -> bool,
}

/// A change of status that AdCP allows, from [`StatusChange::apply`].
#[derive(Debug)]
pub struct Transition {
    previous: String,
    current: String,
}

impl<S: Copy + PartialEq + Display> StatusChange<S> {
    /// The id of what is to change.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// The `rejection_reason` to report with the new status.
    pub fn reason(&self) -> Option<&str> {
        self.reason.as_deref()
    }

    /// Sets `status` to the one asked for. Asking for the one that it has changes nothing.
    ///
    /// # Errors
    ///
    /// `INVALID_TRANSITION`, if AdCP's state machine has no such step.
    pub fn apply(&self, status: &mut S) -> Result<Transition, AdcpError> {
        let (previous, current) = (status.to_string(), self.status.to_string());
        if *status != self.status && !(self.is_allowed)(*status, self.status) {
            return Err(invalid_transition(&previous, &current));
        }
        *status = self.status;
        Ok(Transition { previous, current })
    }

    /// The error for an id that names nothing of the caller's.
    pub fn not_found(&self) -> AdcpError {
        AdcpError::new(
            ErrorCode::ReferenceNotFound,
            "the caller has nothing with this id",
        )
    }
}

impl Transition {
    pub(super) fn answer(self, _: &Call) -> Value {
        json!({"previous_state": self.previous, "current_state": self.current})
    }
}

pub(super) trait Lifecycle: StateMachine + FromStr {
    /// The parameter that names what has the status.
    const ID: &str;

    fn read_change(call: &Call) -> Result<StatusChange<Self>, AdcpError> {
        let status = text_param(call, "status")?.parse();
        Ok(StatusChange {
            id: text_param(call, Self::ID)?,
            status: status.map_err(|_| invalid_param("status", "is not a status"))?,
            reason: param(call, "rejection_reason").as_str().map(str::to_owned),
            is_allowed: Self::can_become,
        })
    }
}

impl Lifecycle for AccountStatus {
    const ID: &str = "account_id";
}

impl Lifecycle for CreativeStatus {
    const ID: &str = "creative_id";
}

impl Lifecycle for MediaBuyStatus {
    const ID: &str = "media_buy_id";
}
