//! Times and dates that keep the spelling that they were read with.

use std::fmt;
use std::str::FromStr;

use adcp_types_validate::{parse_date, parse_date_time};
use chrono::{DateTime, FixedOffset, NaiveDate, SecondsFormat, SubsecRound, TimeZone, Utc};

use crate::ParseError;
use crate::codec::prelude::*;

/// An RFC 3339 date-time with its offset, written back exactly as it was read.
///
/// Two spellings of one instant are unequal; compare instants through [`Self::to_utc`].
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Timestamp {
    text: Box<str>,
    time: DateTime<FixedOffset>,
}

impl Timestamp {
    /// The present, in UTC and to the millisecond.
    pub fn now() -> Self {
        Utc::now().trunc_subsecs(3).into()
    }

    /// The text on the wire.
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// The instant, in the offset that it was written in.
    pub fn to_datetime(&self) -> DateTime<FixedOffset> {
        self.time
    }

    /// The instant.
    pub fn to_utc(&self) -> DateTime<Utc> {
        self.time.to_utc()
    }
}

impl<Zone: TimeZone> From<DateTime<Zone>> for Timestamp {
    fn from(time: DateTime<Zone>) -> Self {
        let time = time.fixed_offset();
        Self {
            text: time.to_rfc3339_opts(SecondsFormat::AutoSi, true).into(),
            time,
        }
    }
}

impl From<Timestamp> for DateTime<Utc> {
    fn from(timestamp: Timestamp) -> Self {
        timestamp.to_utc()
    }
}

impl FromStr for Timestamp {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let expected = || "a date-time with an offset, such as 2031-06-30T18:00:00Z".to_owned();
        let time = parse_date_time(text).ok_or_else(|| ParseError {
            expected: expected(),
        })?;
        Ok(Self {
            text: text.into(),
            time,
        })
    }
}

impl Blank for Timestamp {
    fn blank() -> Self {
        Self {
            text: Box::default(),
            time: DateTime::default(),
        }
    }
}

/// A calendar date, written as `2031-06-30`.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Date {
    date: NaiveDate,
    text: Box<str>,
}

impl Date {
    /// The text on the wire.
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// The date as chrono's type.
    pub fn to_naive_date(&self) -> NaiveDate {
        self.date
    }
}

impl From<NaiveDate> for Date {
    fn from(date: NaiveDate) -> Self {
        Self {
            date,
            text: date.to_string().into(),
        }
    }
}

impl FromStr for Date {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let expected = || "a date such as 2031-06-30".to_owned();
        let date = parse_date(text).ok_or_else(|| ParseError {
            expected: expected(),
        })?;
        Ok(Self {
            date,
            text: text.into(),
        })
    }
}

impl Blank for Date {
    fn blank() -> Self {
        Self {
            date: NaiveDate::default(),
            text: Box::default(),
        }
    }
}

macro_rules! formatted {
    ($name:ident, $format:literal) => {
        text!($name);
        schemars!($name, crate::json_schema::Source::Format($format));

        impl Decode for $name {
            fn decode(&mut self, json: Json<'_>) -> Decoded {
                *self = string(json)?
                    .parse()
                    .map_err(|cause: ParseError| Issue::new("format", cause.to_string()))?;
                Ok(())
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(self.as_str())
            }
        }
    };
}

formatted!(Timestamp, "date-time");
formatted!(Date, "date");
