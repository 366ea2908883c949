//! Where reporting periods begin: on the hours, days or months of the products' time zone.

use std::ops::Range;

use adcp_a2a_runtime::types::ReportingWebhookReportingFrequency as Frequency;
use chrono::{DateTime, Datelike, NaiveDate, TimeDelta, Timelike, Utc};
use chrono_tz::Tz;
use serde::{Deserialize, Serialize};

/// A span of time, which includes its start and not its end.
pub type Period = Range<DateTime<Utc>>;

/// Every time zone's offset is a multiple of this.
const STEP: TimeDelta = TimeDelta::minutes(15);

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Calendar {
    pub(super) frequency: Frequency,
    pub(super) zone: Tz,
}

impl Calendar {
    /// The whole period that `time` lies in.
    ///
    /// It is found by steps through real time, as a change of the clocks can skip or repeat the
    /// local time at which a period would begin.
    pub(super) fn period_at(self, time: DateTime<Utc>) -> Period {
        let past_the_step = time.timestamp().rem_euclid(STEP.num_seconds());
        let mut start =
            DateTime::from_timestamp(time.timestamp() - past_the_step, 0).unwrap_or(time);
        let (mut end, name) = (start + STEP, self.name(start));
        while self.name(start - STEP) == name {
            start -= STEP;
        }
        while self.name(end) == name {
            end += STEP;
        }
        start..end
    }

    /// A value that all times of one period share, and no time next to it.
    fn name(self, time: DateTime<Utc>) -> (Option<NaiveDate>, i64) {
        let local = time.with_timezone(&self.zone);
        match self.frequency {
            Frequency::Hourly => (None, time.timestamp() / 60 - i64::from(local.minute())),
            Frequency::Monthly => (local.date_naive().with_day(1), 0),
            _ => (Some(local.date_naive()), 0),
        }
    }
}
