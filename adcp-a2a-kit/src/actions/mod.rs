//! What a buyer may do to a buy now, from its status and its products' `allowed_actions`.

mod requested;

use adcp_a2a_runtime::types::MediaBuyAvailableActionId::{self, *};
use adcp_a2a_runtime::types::{
    CanonicalMediaBuyAction, MediaBuyActionMode, MediaBuyAvailableAction, MediaBuyValidAction,
    Package, PackageId, Payload, ProductAllowedAction, UpdateMediaBuyRequest,
};
use adcp_a2a_runtime::{AdcpError, ErrorCode, Recovery};
use chrono::{DateTime, Utc};
use serde_json::json;

use crate::json::into_map;
use crate::lifecycle::Life;

/// The actions of AdCP 3.0, and the finer ones that each stands for.
const COARSE: [(MediaBuyAvailableActionId, &[MediaBuyAvailableActionId]); 8] = [
    (Pause, &[Pause]),
    (Resume, &[Resume]),
    (Cancel, &[Cancel]),
    (
        UpdateBudget,
        &[IncreaseBudget, DecreaseBudget, ReallocateBudget],
    ),
    (
        UpdateDates,
        &[ExtendFlight, ShortenFlight, UpdateFlightDates],
    ),
    (
        UpdatePackages,
        &[
            UpdateTargeting,
            UpdatePacing,
            UpdateBidding,
            UpdateFrequencyCaps,
            ReallocateBudget,
            RemovePackages,
        ],
    ),
    (AddPackages, &[AddPackages]),
    (
        SyncCreatives,
        &[ReplaceCreative, UpdateCreativeAssignments, RemoveCreative],
    ),
];
/// Every package must allow these.
const ON_WHOLE_BUY: [MediaBuyAvailableActionId; 5] =
    [Pause, Resume, Cancel, UpdateName, AddPackages];

/// Works out which actions a buyer may take on a media buy at one moment.
#[derive(Debug)]
pub struct Actions<'a> {
    life: &'a Life,
    now: DateTime<Utc>,
    supported: Vec<MediaBuyAvailableActionId>,
    packages: Vec<(&'a Package, Option<&'a [ProductAllowedAction]>)>,
    daily_budget_cap: Option<f64>,
}

impl<'a> Actions<'a> {
    /// `supported` is what the seller can do at all. Each package that isn't canceled comes with
    /// the `allowed_actions` that its product had at the sale; without them, it allows everything.
    pub fn new(
        life: &'a Life,
        supported: impl IntoIterator<Item = MediaBuyAvailableActionId>,
        packages: impl IntoIterator<Item = (&'a Package, Option<&'a [ProductAllowedAction]>)>,
        now: DateTime<Utc>,
    ) -> Self {
        Self {
            life,
            now,
            supported: supported.into_iter().collect(),
            packages: packages.into_iter().collect(),
            daily_budget_cap: None,
        }
    }

    /// The buy's own cap, by which [`check`](Self::check) tells a raise from a cut.
    #[must_use]
    pub fn with_daily_budget_cap(mut self, cap: Option<f64>) -> Self {
        self.daily_budget_cap = cap;
        self
    }

    /// The `available_actions` of a response.
    pub fn available(&self) -> Vec<MediaBuyAvailableAction> {
        let pointless = if self.life.is_paused() { Pause } else { Resume };
        let open = self
            .supported
            .iter()
            .filter(|it| **it != pointless && !self.life.has_ended(self.now));
        open.filter_map(|action| self.offer(*action)).collect()
    }

    /// The `valid_actions` of a response, in the words that every release knows.
    pub fn valid(&self) -> Vec<MediaBuyValidAction> {
        let available = self.available();
        let covered = COARSE
            .iter()
            .filter(|(_, fine)| available.iter().any(|it| fine.contains(&it.action)));
        covered
            .filter_map(|(coarse, _)| coarse.as_str().parse().ok())
            .collect()
    }

    /// The available actions that `control_media_buy` takes, as the compact tasks list them.
    pub fn controls(&self) -> Vec<CanonicalMediaBuyAction> {
        let control = |action: MediaBuyAvailableAction| {
            let mut action = action.to_json();
            action["task"] = "control_media_buy".into();
            CanonicalMediaBuyAction::from_json(&action).ok()
        };
        self.available().into_iter().filter_map(control).collect()
    }

    /// Checks an update against the products' `allowed_actions`. Call it before the buy is changed.
    ///
    /// # Errors
    ///
    /// `ACTION_NOT_ALLOWED`, with the action, the reason and what is available.
    pub fn check(&self, request: &UpdateMediaBuyRequest) -> Result<(), AdcpError> {
        let limited: Vec<_> = self
            .packages
            .iter()
            .filter_map(|(it, allowed)| Some((&it.package_id, (*allowed)?)))
            .collect();
        if limited.is_empty() {
            return Ok(());
        }
        for (action, package_id) in requested::of(request, self) {
            for (_, allowed) in limited
                .iter()
                .filter(|(id, _)| package_id.is_none_or(|it| it == *id))
            {
                match self.rule(action, allowed) {
                    Ok(rule) if is_direct(rule) => {}
                    Ok(_) => {
                        return Err(self.refusal(action, "mode_mismatch", Recovery::Correctable));
                    }
                    Err((reason, recovery)) => return Err(self.refusal(action, reason, recovery)),
                }
            }
        }
        Ok(())
    }

    fn rule<'r>(
        &self,
        action: MediaBuyAvailableActionId,
        allowed: &'r [ProductAllowedAction],
    ) -> Result<&'r ProductAllowedAction, (&'static str, Recovery)> {
        let stands_for = |it: &&ProductAllowedAction| {
            COARSE
                .iter()
                .any(|(coarse, fine)| *coarse == it.action && fine.contains(&action))
        };
        let rule = allowed
            .iter()
            .find(|it| it.action == action)
            .or_else(|| allowed.iter().find(stands_for));
        let rule = rule.ok_or(("not_supported_on_product", Recovery::Terminal))?;
        let is_due = rule
            .allowed_statuses
            .as_ref()
            .is_none_or(|all| all.contains(&self.life.status(self.now)));
        is_due
            .then_some(rule)
            .ok_or(("wrong_status", Recovery::Correctable))
    }

    fn offer(&self, action: MediaBuyAvailableActionId) -> Option<MediaBuyAvailableAction> {
        let (mut ids, mut rules): (Vec<&PackageId>, Vec<&ProductAllowedAction>) =
            (Vec::new(), Vec::new());
        for (package, allowed) in &self.packages {
            if let Ok(rule) = allowed
                .map(|allowed| self.rule(action, allowed))
                .transpose()
            {
                ids.push(&package.package_id);
                rules.extend(rule);
            }
        }
        let is_partial = ids.len() < self.packages.len();
        if is_partial && (ids.is_empty() || ON_WHOLE_BUY.contains(&action)) {
            return None;
        }
        let mut offer = MediaBuyAvailableAction::new(action, MediaBuyActionMode::SelfServe);
        // An action has one mode in a buy, so the strictest package sets it.
        if let Some(rule) = rules.into_iter().min_by_key(|rule| is_direct(rule)) {
            if !rule.modes.contains(&MediaBuyActionMode::SelfServe) {
                offer.mode = *rule.modes.first()?;
            }
            offer.sla.clone_from(&rule.sla);
            offer.terms_ref = rule.terms_ref.as_deref().map(Into::into);
        }
        offer.applicable_package_ids = is_partial.then(|| ids.into_iter().cloned().collect());
        Some(offer)
    }

    fn refusal(
        &self,
        action: MediaBuyAvailableActionId,
        reason: &str,
        recovery: Recovery,
    ) -> AdcpError {
        let details = json!({"attempted_action": action, "reason": reason, "currently_available_actions": self.available()});
        let message = format!("{action} can't be done directly to this media buy: {reason}");
        AdcpError::new(ErrorCode::ActionNotAllowed, message)
            .with_recovery(recovery)
            .with_details(into_map(details))
    }
}

/// Whether the action needs nobody's approval. Tolerances are the seller's to judge, so a
/// conditional action that states some counts as needing it.
fn is_direct(rule: &ProductAllowedAction) -> bool {
    rule.modes.contains(&MediaBuyActionMode::SelfServe)
        || (rule
            .modes
            .contains(&MediaBuyActionMode::ConditionalSelfServe)
            && rule.constraints.is_none())
}
