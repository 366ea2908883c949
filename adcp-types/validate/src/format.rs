//! The `format`s that are checked: those of AdCP's schemas, and those that schemars gives std's types.

use std::net::{Ipv4Addr, Ipv6Addr};

use chrono::{DateTime, FixedOffset, NaiveDate, Timelike};

use crate::Pattern;

#[derive(Clone, Copy)]
pub(crate) struct Format {
    name: &'static str,
    pub(crate) description: &'static str,
    pub(crate) accepts: fn(&str) -> bool,
}

const fn format(
    name: &'static str,
    description: &'static str,
    accepts: fn(&str) -> bool,
) -> Format {
    Format {
        name,
        description,
        accepts,
    }
}

const FORMATS: &[Format] = &[
    format("date", "a date such as 2031-06-30", |text| {
        parse_date(text).is_some()
    }),
    format(
        "date-time",
        "a date-time with an offset, such as 2031-06-30T18:00:00Z",
        |text| parse_date_time(text).is_some(),
    ),
    format("email", "an email address", is_email),
    format("hostname", "a host name", is_hostname),
    format("ipv4", "an IPv4 address", |text| {
        text.parse::<Ipv4Addr>().is_ok()
    }),
    format("ipv6", "an IPv6 address", |text| {
        text.parse::<Ipv6Addr>().is_ok()
    }),
    format("uri", "an absolute URI", |text| {
        fluent_uri::Uri::parse(text).is_ok()
    }),
    format("uri-reference", "a URI reference", |text| {
        fluent_uri::UriRef::parse(text).is_ok()
    }),
    format("uri-template", "a URI template", |text| {
        URI_TEMPLATE.is_match(text)
    }),
    format("uuid", "a UUID", |text| UUID.is_match(text)),
];

static UUID: Pattern = Pattern::new("^[0-9A-Fa-f]{8}(-[0-9A-Fa-f]{4}){3}-[0-9A-Fa-f]{12}$");

/// RFC 6570, section 2: literals, escapes, and expressions of variables with modifiers.
static URI_TEMPLATE: Pattern = Pattern::new(concat!(
    r#"^(?:[^\x00-\x20\x7F"%<>\\^`{|}]|%[0-9A-Fa-f]{2}|\{[+#./;?&=,!@|]?"#,
    r"(?:\w|%[0-9A-Fa-f]{2})(?:\.?(?:\w|%[0-9A-Fa-f]{2}))*(?::[1-9]\d{0,3}|\*)?",
    r"(?:,(?:\w|%[0-9A-Fa-f]{2})(?:\.?(?:\w|%[0-9A-Fa-f]{2}))*(?::[1-9]\d{0,3}|\*)?)*\})*$",
));

impl Format {
    pub(crate) fn named(name: &str) -> Option<Self> {
        FORMATS.iter().find(|format| format.name == name).copied()
    }
}

/// Reads an RFC 3339 `full-date`.
pub fn parse_date(text: &str) -> Option<NaiveDate> {
    // chrono also takes signs, blanks and short fields.
    let shaped = text.len() == 10
        && text.bytes().enumerate().all(|(index, byte)| match index {
            4 | 7 => byte == b'-',
            _ => byte.is_ascii_digit(),
        });
    text.parse().ok().filter(|_| shaped)
}

/// Reads an RFC 3339 `date-time`.
pub fn parse_date_time(text: &str) -> Option<DateTime<FixedOffset>> {
    // chrono also takes a blank for the `T`, a Unicode minus, and a leap second in any minute.
    let time = DateTime::parse_from_rfc3339(text).ok()?;
    let utc = time.to_utc();
    let misplaced_leap =
        utc.nanosecond() >= 1_000_000_000 && (utc.hour(), utc.minute()) != (23, 59);
    (text.is_ascii() && !text.contains(' ') && !misplaced_leap).then_some(time)
}

fn is_hostname(text: &str) -> bool {
    text.len() <= 253
        && text.split('.').all(|label| {
            (1..=63).contains(&label.len())
                && !label.starts_with('-')
                && !label.ends_with('-')
                && label
                    .bytes()
                    .all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
        })
}

fn is_email(text: &str) -> bool {
    let Ok(address) = text.parse::<email_address::EmailAddress>() else {
        return false;
    };
    let domain = address.domain();
    let literal = domain
        .strip_prefix('[')
        .and_then(|rest| rest.strip_suffix(']'));
    text.is_ascii()
        && literal.map_or(is_hostname(domain), |literal| {
            match literal.strip_prefix("IPv6:") {
                Some(address) => address.parse::<Ipv6Addr>().is_ok(),
                None => literal.parse::<Ipv4Addr>().is_ok(),
            }
        })
}
