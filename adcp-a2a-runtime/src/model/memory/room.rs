//! The part of the budget that one call holds.

use std::sync::Mutex;

use adcp_types::AdcpError;

use super::budget::Share;
use super::cost::{ANSWER_COPIES, Cost};
use super::pool::Hold;
use crate::model::limits::Limits;
use crate::model::refusal::Refusal;
use crate::model::sync::lock;

/// Given back when the call, and any handler that outlives it, has ended.
pub(crate) struct Room {
    pub(crate) share: Share,
    request: Cost,
    for_request: Hold,
    /// What the call has read from the store since, and its size.
    for_stored: Mutex<(Vec<Hold>, usize)>,
}

impl Room {
    /// Waits briefly for room for a request that is about to be parsed.
    pub(crate) async fn admit(
        share: Share,
        request: Cost,
        limits: &Limits,
    ) -> Result<Self, Refusal> {
        share.check_size(request.of_reading(), limits)?;
        let for_request = share.admit(request.of_call()).await?;
        Ok(Self {
            share,
            request,
            for_request,
            for_stored: Mutex::default(),
        })
    }

    /// Settles the cost of a parsed request, before a typed value is made of it.
    pub(crate) fn settle(&mut self, context: Option<&str>, limits: &Limits) -> Result<(), Refusal> {
        if let Some(context) = context {
            self.request = self.request.with_context(context);
            self.for_request.shrink_to(self.request.of_call());
        }
        self.share.check_size(self.request.of_call(), limits)
    }

    /// Counts a second tree of the request, which user code has asked for.
    pub(crate) fn for_another_tree(&self) -> Hold {
        self.share.owe(self.request.of_reading())
    }

    /// Makes room for stored JSON that is about to be parsed.
    pub(crate) fn add_stored(&self, cost: Cost) -> Result<(), AdcpError> {
        let hold = self.share.take_for_stored(cost)?;
        let (holds, bytes) = &mut *lock(&self.for_stored);
        holds.push(hold);
        *bytes += cost.of_stored();
        Ok(())
    }

    /// Room for the call's answer. One that can be asked for again is refused to a caller who has
    /// left too many unread.
    pub(crate) fn for_answer(
        &self,
        bytes: usize,
        can_be_repeated: bool,
    ) -> Result<Hold, AdcpError> {
        let bytes = bytes * ANSWER_COPIES;
        if can_be_repeated && bytes > self.request.of_call() + lock(&self.for_stored).1 {
            return self.share.take_for_answer(bytes);
        }
        Ok(self.share.owe(bytes))
    }
}
