//! Which report of a buy comes next, and when. Nothing here reads a clock or a database.

use chrono::{DateTime, TimeDelta, Utc};
use serde::{Deserialize, Serialize};

use super::calendar::{Calendar, Period};

/// Data that is late is asked for again after as long as it has been late, within these bounds.
const SHORTEST_PAUSE: TimeDelta = TimeDelta::minutes(1);
const LONGEST_PAUSE: TimeDelta = TimeDelta::hours(1);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Schedule {
    pub(super) flight: Period,
    calendar: Calendar,
    delay_minutes: u32,
    /// What came before this has been reported, or came before the registration.
    covered: DateTime<Utc>,
    /// No period ends before this, so that a finer frequency doesn't cut up the past.
    changed: DateTime<Utc>,
    /// The end of the last period of which the buyer was told that it is late.
    excused: Option<DateTime<Utc>>,
    is_final_excused: bool,
    retry_at: Option<DateTime<Utc>>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Report {
    pub(super) period: Period,
    pub(super) is_final: bool,
}

impl Schedule {
    pub(super) fn new(
        flight: Period,
        calendar: Calendar,
        delay_minutes: u32,
        now: DateTime<Utc>,
    ) -> Self {
        let covered = calendar.period_at(now).start;
        Self {
            flight,
            calendar,
            delay_minutes,
            covered,
            changed: covered,
            excused: None,
            is_final_excused: false,
            retry_at: None,
        }
    }

    pub(super) fn change(&mut self, calendar: Calendar, delay_minutes: u32, now: DateTime<Utc>) {
        if calendar != self.calendar {
            self.changed = calendar.period_at(now).start;
        }
        (self.calendar, self.delay_minutes) = (calendar, delay_minutes);
    }

    pub(super) fn next(&self) -> Report {
        self.after(self.covered)
    }

    pub(super) fn due_at(&self) -> DateTime<Utc> {
        let expected = self.expected_at(&self.next());
        expected.max(self.retry_at.unwrap_or(expected))
    }

    /// Moves on, once the next report is made.
    pub(super) fn advance(&mut self) {
        (self.covered, self.retry_at) = (self.next().period.end, None);
    }

    /// Puts the next report off. Gives a report that is late, if the buyer is yet to be told so.
    pub(super) fn put_off(&mut self, now: DateTime<Utc>) -> Option<Report> {
        let lateness = now - self.expected_at(&self.next());
        self.retry_at = Some(now + lateness.clamp(SHORTEST_PAUSE, LONGEST_PAUSE));

        let late = self.after(self.covered.max(self.excused.unwrap_or(self.covered)));
        if self.expected_at(&late) > now || (late.is_final && self.is_final_excused) {
            return None;
        }
        self.excused = Some(late.period.end);
        self.is_final_excused = late.is_final;
        Some(late)
    }

    /// The report that follows those which reach to `time`. The final one covers the whole flight.
    fn after(&self, time: DateTime<Utc>) -> Report {
        let start = time.max(self.flight.start);
        let is_final = start >= self.flight.end;
        let period = if is_final {
            self.flight.clone()
        } else {
            let end = self.calendar.period_at(start).end.max(self.changed);
            start..end.min(self.flight.end)
        };
        Report { period, is_final }
    }

    fn expected_at(&self, report: &Report) -> DateTime<Utc> {
        report.period.end + TimeDelta::minutes(self.delay_minutes.into())
    }
}
