use adcp_a2a_kit::lifecycle::{self, Life};
use adcp_a2a_runtime::types::MediaBuyStatus::*;
use adcp_a2a_runtime::types::{
    AccountStatus, CanceledBy, CreativeStatus, StartTiming, UpdateMediaBuyRequest,
};
use chrono::{DateTime, TimeDelta, Utc};
use serde_json::{Value, json};

use super::typed;
use crate::shop::{keyed, with};

pub(super) fn day(number: i64) -> DateTime<Utc> {
    DateTime::UNIX_EPOCH + TimeDelta::days(number)
}

/// Ordered on day 0, to run from day 10 to day 20.
pub(super) fn ordered(paused: bool) -> Life {
    let start = StartTiming::DateTime(day(10).into());
    Life::order(&start, &day(20).into(), paused, day(0)).unwrap()
}

pub(super) fn update(members: Value) -> UpdateMediaBuyRequest {
    typed(keyed(with(json!({"media_buy_id": "mb"}), members)))
}

#[test]
fn the_status_follows_the_clock_and_a_pause_at_the_order_waits_its_turn() {
    for (paused, running) in [(false, Active), (true, Paused)] {
        let mut life = ordered(paused);
        assert_eq!(life.status(day(15)), PendingCreatives);
        life.has_creatives = true;
        assert_eq!(
            [9, 10, 19, 20].map(|it| life.status(day(it))),
            [PendingStart, running, running, Completed]
        );
        life.update(&update(json!({"paused": false})), day(5))
            .unwrap();
        assert_eq!(
            [9, 10].map(|it| life.status(day(it))),
            [PendingStart, Active]
        );
    }
}

#[test]
fn each_wrong_step_has_its_error_and_changes_nothing() {
    let mut running = ordered(false);
    running.has_creatives = true;
    let mut canceled = running.clone();
    canceled.cancel(CanceledBy::Seller, None, day(1)).unwrap();
    for (life, today, change, code) in [
        (
            &running,
            15,
            json!({"revision": 7, "canceled": true}),
            "CONFLICT",
        ),
        (&running, 15, json!({"start_time": "asap"}), "INVALID_STATE"),
        (
            &running,
            15,
            json!({"end_time": "1970-01-14T00:00:00Z", "paused": true}),
            "INVALID_REQUEST",
        ),
        (
            &running,
            5,
            json!({"start_time": "1970-02-01T00:00:00Z"}),
            "INVALID_REQUEST",
        ),
        (&running, 20, json!({"canceled": true}), "INVALID_STATE"),
        (&canceled, 15, json!({"canceled": true}), "NOT_CANCELLABLE"),
        (&canceled, 15, json!({"paused": true}), "INVALID_STATE"),
    ] {
        let mut changed = life.clone();
        let error = changed
            .update(&update(change.clone()), day(today))
            .unwrap_err();
        assert_eq!(error.code().as_str(), code, "{change}");
        assert_eq!(json!(changed), json!(life));
    }
}

#[test]
fn the_history_keeps_the_last_hundred_revisions() {
    let mut life = ordered(false);
    (0..150).for_each(|_| life.record("updated", day(1)));
    assert_eq!(
        (
            life.revision(),
            life.history().len(),
            life.history()[0].revision
        ),
        (150, 100, 51)
    );
}

fn code_of(checked: Result<(), adcp_a2a_runtime::AdcpError>) -> String {
    checked.map_or_else(|error| error.code().to_string(), |()| String::new())
}

#[test]
fn an_accounts_status_decides_what_it_may_do() {
    let (setup, suspended) = ("ACCOUNT_SETUP_REQUIRED", "ACCOUNT_SUSPENDED");
    for (status, wanted) in [
        ("active", ["", "", ""]),
        ("payment_required", ["", "", "ACCOUNT_PAYMENT_REQUIRED"]),
        ("suspended", ["", suspended, suspended]),
        ("pending_approval", [setup; 3]),
        ("rejected", [suspended; 3]),
        ("closed", [suspended; 3]),
    ] {
        let status = status.parse().unwrap();
        let found = [
            lifecycle::check_may_read(status),
            lifecycle::check_may_manage(status),
            lifecycle::check_may_spend(status),
        ];
        assert_eq!(found.map(code_of), wanted, "{status}");
    }
}

#[test]
fn only_adcps_steps_are_taken() {
    use {AccountStatus as A, CreativeStatus as C, lifecycle::check_step};
    let allowed = [
        check_step(A::PendingApproval, A::Active),
        check_step(A::Closed, A::Closed),
        check_step(C::Rejected, C::Processing),
        check_step(C::Archived, C::PendingReview),
    ];
    assert_eq!(allowed.map(code_of), [""; 4]);
    let wrong = [
        check_step(A::Closed, A::Active),
        check_step(A::Active, A::Rejected),
        check_step(C::Rejected, C::Approved),
        check_step(Completed, Active),
    ];
    assert_eq!(wrong.map(code_of), ["INVALID_STATE"; 4]);
}
