//! The lives of media buys, accounts and creatives, with the error that AdCP names for each wrong
//! step. Nothing here reads the clock: each function is told the time.

use std::fmt::Display;

use adcp_a2a_runtime::media_buy::StateMachine;
use adcp_a2a_runtime::types::{
    AccountStatus, CanceledBy, CreativeStatus, GetMediaBuysResponseMediaBuyCancellation,
    GetMediaBuysResponseMediaBuyHistoryItem, MediaBuyStatus, StartTiming, Timestamp,
    UpdateMediaBuyRequest,
};
use adcp_a2a_runtime::{AdcpError, ErrorCode, Recovery};
use chrono::{DateTime, TimeDelta, Utc};
use serde::{Deserialize, Serialize};

use crate::refusals::{invalid, refusal};

/// How far in the past a start may lie: the buyer's clock, or its approval, may have been slow.
const LATE_START: TimeDelta = TimeDelta::hours(1);
const HISTORY_KEPT: usize = 100;
/// How many packages a media buy can have.
pub(crate) const MOST_PACKAGES: usize = 1000;

/// The facts that decide a media buy's status, with its revision and history. Store it with the
/// buy.
///
/// The status is worked out when it is read, so a flight starts and ends with no job to run.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Life {
    /// When the flight starts.
    pub start: Timestamp,
    /// When the flight ends.
    pub end: Timestamp,
    /// Whether every package has had an approved creative. The seller sets it.
    pub has_creatives: bool,
    is_paused: bool,
    /// Whether the pause dates from the order. It then shows only once the buy could run.
    #[serde(default)]
    is_held: bool,
    /// How it ended, unless by reaching the end of its flight.
    ending: Option<MediaBuyStatus>,
    cancellation: Option<GetMediaBuysResponseMediaBuyCancellation>,
    revision: u64,
    history: Vec<GetMediaBuysResponseMediaBuyHistoryItem>,
}

impl Life {
    /// The life of a buy that has been ordered, and may be `paused` from the start. Its first
    /// revision comes with [`record`](Self::record).
    ///
    /// # Errors
    ///
    /// `INVALID_REQUEST`, for a flight that is over, empty, or began more than an hour ago.
    pub fn order(
        start: &StartTiming,
        end: &Timestamp,
        paused: bool,
        now: DateTime<Utc>,
    ) -> Result<Self, AdcpError> {
        let mut life = Self::unchecked(start_of(start, now)?, end.clone());
        (life.is_paused, life.is_held) = (paused, paused);
        life.check_flight(now).map(|()| life)
    }

    /// The life of a buy with any dates, such as one from the seller's ad server.
    pub fn unchecked(start: Timestamp, end: Timestamp) -> Self {
        Self {
            start,
            end,
            has_creatives: false,
            is_paused: false,
            is_held: false,
            ending: None,
            cancellation: None,
            revision: 0,
            history: Vec::new(),
        }
    }

    /// The buy's status at that time.
    pub fn status(&self, now: DateTime<Utc>) -> MediaBuyStatus {
        match self.ending {
            Some(ending) => ending,
            None if self.end.to_utc() <= now => MediaBuyStatus::Completed,
            None if self.is_paused && !self.is_held => MediaBuyStatus::Paused,
            None if !self.has_creatives => MediaBuyStatus::PendingCreatives,
            None if now < self.start.to_utc() => MediaBuyStatus::PendingStart,
            None if self.is_paused => MediaBuyStatus::Paused,
            None => MediaBuyStatus::Active,
        }
    }

    /// Whether it is completed, canceled or rejected, after which nothing about it changes.
    pub fn has_ended(&self, now: DateTime<Utc>) -> bool {
        self.ending.is_some() || self.end.to_utc() <= now
    }

    /// Whether the buyer has paused it, even if a pending status still hides that.
    pub fn is_paused(&self) -> bool {
        self.is_paused
    }

    /// The number of recorded changes.
    pub fn revision(&self) -> u64 {
        self.revision
    }

    /// The last 100 changes, oldest first.
    pub fn history(&self) -> &[GetMediaBuysResponseMediaBuyHistoryItem] {
        &self.history
    }

    /// Who canceled it, and when.
    pub fn cancellation(&self) -> Option<&GetMediaBuysResponseMediaBuyCancellation> {
        self.cancellation.as_ref()
    }

    /// Makes the next revision. `action` is a word for the history, such as `created` or `paused`.
    pub fn record(&mut self, action: &str, now: DateTime<Utc>) {
        self.revision += 1;
        let change = GetMediaBuysResponseMediaBuyHistoryItem::new(
            self.revision,
            Timestamp::from(now),
            action,
        );
        self.history.push(change);
        self.history
            .drain(..self.history.len().saturating_sub(HISTORY_KEPT));
    }

    /// Checks that there is still time to run the buy, such as when a late approval comes.
    ///
    /// # Errors
    ///
    /// `INVALID_REQUEST`, about `end_time`.
    pub fn check_flight(&self, now: DateTime<Utc>) -> Result<(), AdcpError> {
        match self.end.to_utc() {
            end if end <= now => Err(invalid("end_time", "end_time is in the past")),
            end if end <= self.start.to_utc() => Err(invalid(
                "end_time",
                "end_time must be later than start_time",
            )),
            _ => Ok(()),
        }
    }

    /// Checks a package's own dates, if it has any. `place` is the package's path in the request
    /// with a final dot, such as `packages[0].`.
    ///
    /// # Errors
    ///
    /// `INVALID_REQUEST`, unless they lie within the buy's flight.
    pub fn check_package(
        &self,
        start: Option<&Timestamp>,
        end: Option<&Timestamp>,
        place: &str,
        now: DateTime<Utc>,
    ) -> Result<(), AdcpError> {
        let (start, end) = (
            start.unwrap_or(&self.start).to_utc(),
            end.unwrap_or(&self.end).to_utc(),
        );
        // A buyer can't know which instant "asap" will be.
        let leeway = if self.start.to_utc() <= now {
            LATE_START
        } else {
            TimeDelta::zero()
        };
        if self.start.to_utc() - start > leeway {
            return Err(invalid(
                format!("{place}start_time"),
                "a package can't start before its media buy",
            ));
        }
        if end > self.end.to_utc() || end <= start {
            let message = "a package must end after it starts, and no later than its media buy";
            return Err(invalid(format!("{place}end_time"), message));
        }
        Ok(())
    }

    /// Applies an update's `canceled`, `paused` and dates, and gives the word for
    /// [`record`](Self::record). A cancellation overrides all else in the request.
    ///
    /// Read the buy under a lock, so that the `revision` is still current when it is stored.
    ///
    /// # Errors
    ///
    /// `CONFLICT`, `NOT_CANCELLABLE`, `INVALID_STATE` or `INVALID_REQUEST`. Nothing is changed.
    pub fn update(
        &mut self,
        request: &UpdateMediaBuyRequest,
        now: DateTime<Utc>,
    ) -> Result<&'static str, AdcpError> {
        if request.revision.is_some_and(|held| held != self.revision) {
            let message = format!(
                "the media buy is at revision {}; read it again",
                self.revision
            );
            // The same request would never succeed.
            return Err(refusal(ErrorCode::Conflict, "revision", message)
                .with_recovery(Recovery::Correctable));
        }
        if request.canceled == Some(true) {
            let reason = request.cancellation_reason.clone();
            return self
                .cancel(CanceledBy::Buyer, reason, now)
                .map(|()| "canceled");
        }
        self.check_open(now)?;
        let mut flight = Self::unchecked(
            self.start.clone(),
            request.end_time.as_ref().unwrap_or(&self.end).clone(),
        );
        if let Some(start) = &request.start_time {
            if self.has_creatives && self.start.to_utc() <= now {
                return Err(refusal(
                    ErrorCode::InvalidState,
                    "start_time",
                    "the media buy has already started",
                ));
            }
            flight.start = start_of(start, now)?;
        }
        flight.check_flight(now)?;
        (self.start, self.end) = (flight.start, flight.end);
        let Some(paused) = request.paused.filter(|paused| *paused != self.is_paused) else {
            return Ok("updated");
        };
        (self.is_paused, self.is_held) = (paused, false);
        Ok(if paused { "paused" } else { "resumed" })
    }

    /// Cancels the buy, for good.
    ///
    /// # Errors
    ///
    /// `NOT_CANCELLABLE` if it is canceled already, and `INVALID_STATE` if it has ended otherwise.
    pub fn cancel(
        &mut self,
        by: CanceledBy,
        reason: Option<String>,
        now: DateTime<Utc>,
    ) -> Result<(), AdcpError> {
        if self.ending == Some(MediaBuyStatus::Canceled) {
            return Err(AdcpError::new(
                ErrorCode::NotCancellable,
                "the media buy is canceled",
            ));
        }
        self.check_open(now)?;
        self.set_status(MediaBuyStatus::Canceled, now);
        let mut cancellation =
            GetMediaBuysResponseMediaBuyCancellation::new(Timestamp::from(now), by);
        cancellation.reason = reason;
        self.cancellation = Some(cancellation);
        Ok(())
    }

    /// Checks that the buy can still be changed.
    ///
    /// # Errors
    ///
    /// `INVALID_STATE`, if it has ended.
    pub fn check_open(&self, now: DateTime<Utc>) -> Result<(), AdcpError> {
        if !self.has_ended(now) {
            return Ok(());
        }
        Err(AdcpError::new(
            ErrorCode::InvalidState,
            format!("the media buy is {}", self.status(now)),
        ))
    }

    /// Forces a status, by changing the facts that decide it, even the start of the flight. It
    /// doesn't check that AdCP allows the step; [`check_step`] does.
    pub fn set_status(&mut self, status: MediaBuyStatus, now: DateTime<Utc>) {
        (self.is_paused, self.is_held, self.ending) = (false, false, None);
        let start = self.start.to_utc();
        match status {
            MediaBuyStatus::Paused => self.is_paused = true,
            MediaBuyStatus::PendingCreatives => self.has_creatives = false,
            MediaBuyStatus::PendingStart => {
                (self.has_creatives, self.start) =
                    (true, start.max(now + (self.end.to_utc() - now) / 2).into())
            }
            MediaBuyStatus::Active => {
                (self.has_creatives, self.start) = (true, start.min(now).into())
            }
            ending => self.ending = Some(ending),
        }
        if status == MediaBuyStatus::Canceled {
            self.cancellation.get_or_insert_with(|| {
                GetMediaBuysResponseMediaBuyCancellation::new(
                    Timestamp::from(now),
                    CanceledBy::Seller,
                )
            });
        }
    }
}

fn start_of(timing: &StartTiming, now: DateTime<Utc>) -> Result<Timestamp, AdcpError> {
    match timing {
        StartTiming::DateTime(start) if now - start.to_utc() > LATE_START => {
            Err(invalid("start_time", "start_time is in the past")
                .with_suggestion("\"asap\" starts at once"))
        }
        StartTiming::DateTime(start) => Ok(start.clone()),
        _ => Ok(Timestamp::from(now)),
    }
}

/// Checks that an account with this status may buy, raise a budget or resume a buy.
///
/// # Errors
///
/// `ACCOUNT_SETUP_REQUIRED`, `ACCOUNT_PAYMENT_REQUIRED` or `ACCOUNT_SUSPENDED`.
pub fn check_may_spend(status: AccountStatus) -> Result<(), AdcpError> {
    check_account(status, &[], "spend")
}

/// Checks that an account with this status may find products, change a buy, or sync creatives,
/// audiences or event sources. One that owes a payment may.
///
/// # Errors
///
/// `ACCOUNT_SETUP_REQUIRED` or `ACCOUNT_SUSPENDED`.
pub fn check_may_manage(status: AccountStatus) -> Result<(), AdcpError> {
    check_account(status, &[AccountStatus::PaymentRequired], "do this")
}

/// Checks that an account with this status may read its buys. A suspended one may.
///
/// # Errors
///
/// `ACCOUNT_SETUP_REQUIRED`, or `ACCOUNT_SUSPENDED` if it is closed or rejected.
pub fn check_may_read(status: AccountStatus) -> Result<(), AdcpError> {
    let also = [AccountStatus::PaymentRequired, AccountStatus::Suspended];
    check_account(status, &also, "be read")
}

/// An active account may do anything, and one with a status in `also` may do this.
fn check_account(
    status: AccountStatus,
    also: &[AccountStatus],
    act: &str,
) -> Result<(), AdcpError> {
    let code = match status {
        AccountStatus::Active => return Ok(()),
        _ if also.contains(&status) => return Ok(()),
        AccountStatus::PendingApproval => ErrorCode::AccountSetupRequired,
        AccountStatus::PaymentRequired => ErrorCode::AccountPaymentRequired,
        _ => ErrorCode::AccountSuspended,
    };
    let message = format!("the account's status is {status}, so it can't {act}");
    Err(refusal(code, "account", message))
}

/// Checks that a creative with this status, named at `field`, may be assigned to a package.
///
/// # Errors
///
/// `CREATIVE_REJECTED`.
pub fn check_may_assign(status: CreativeStatus, field: &str) -> Result<(), AdcpError> {
    if status != CreativeStatus::Rejected {
        return Ok(());
    }
    let error = refusal(
        ErrorCode::CreativeRejected,
        field,
        "the creative is rejected",
    );
    Err(error.with_suggestion("correct it with sync_creatives, or assign another"))
}

/// Checks a change of an `AccountStatus`, a `CreativeStatus` or a `MediaBuyStatus`. Keeping the
/// same status is always allowed.
///
/// # Errors
///
/// `INVALID_STATE`, if AdCP's state machine has no such step.
pub fn check_step<S: StateMachine + PartialEq + Display>(from: S, to: S) -> Result<(), AdcpError> {
    if from == to || from.can_become(to) {
        return Ok(());
    }
    let message = format!("what is {from} can't become {to}");
    Err(AdcpError::new(ErrorCode::InvalidState, message))
}
