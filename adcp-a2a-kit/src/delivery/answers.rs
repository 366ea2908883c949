//! The two ways in which a buyer learns of delivery.

use std::sync::Arc;

use adcp_a2a_runtime::prelude::*;
use adcp_a2a_runtime::types::Timestamp;
use chrono::{DateTime, NaiveDate, NaiveTime, SecondsFormat, Utc};
use tasks::get_media_buy_delivery::{MediaBuyDelivery, StatusFilter};

use super::Delivery;
use crate::buys::{MediaBuy, select};
use crate::records::Records;
use crate::refusals::{invalid, refusal};
use crate::reports::DueReport;

/// The function for a [`Reporter`](crate::reports::Reporter). Counts are kept by day, and a day
/// belongs to the period in which it, or the flight, ends.
///
/// # Errors
///
/// A failure of the database, or the buy is gone.
pub async fn for_report<A>(
    _: Arc<A>,
    due: DueReport,
) -> Result<Option<MediaBuyDelivery>, AdcpError> {
    let transaction = due.database.transaction();
    let records = &Records::new(&due.database, &transaction, &due.caller);
    let buy = MediaBuy::find(records, &due.media_buy_id).await?;
    let buy = buy.ok_or_else(|| AdcpError::internal("the media buy is gone"))?;
    let mut days = due.period.start.date_naive()..due.period.end.date_naive();
    if due.period.end == due.flight.end {
        days.end = NaiveDate::MAX;
    }
    let delivery = Delivery::of(records, &buy).await?;
    delivery.report(&buy, &days, false).map(Some)
}

/// Answers `get_media_buy_delivery`, for each buy's lifetime or between two dates.
///
/// # Errors
///
/// `INVALID_REQUEST` or `VALIDATION_ERROR`, for dates that make no period.
pub async fn answer(
    records: &Records<'_>,
    request: &GetMediaBuyDeliveryRequest,
) -> Result<GetMediaBuyDeliveryResponse, AdcpError> {
    let (first, last) = (
        date(&request.start_date, "start_date")?,
        date(&request.end_date, "end_date")?,
    );
    let period = first.unwrap_or(NaiveDate::MIN)..last.unwrap_or(NaiveDate::MAX);
    if period.is_empty() {
        return Err(refusal(
            ErrorCode::ValidationError,
            "start_date",
            "start_date must be before end_date, which is not included",
        ));
    }
    let statuses = match request.status_filter.as_deref() {
        Some(StatusFilter::MediaBuyStatus(status)) => Some(std::slice::from_ref(status)),
        Some(StatusFilter::List(statuses)) => Some(&statuses[..]),
        _ => None,
    };
    let found = select(
        records,
        request.media_buy_ids.as_deref(),
        statuses,
        request.pagination.as_deref(),
    )
    .await?;
    let mut reports = Vec::new();
    for buy in &found.buys {
        let by_day = request.include_package_daily_breakdown == Some(true);
        reports.push(
            Delivery::of(records, buy)
                .await?
                .report(buy, &period, by_day)?,
        );
    }

    let midnight = |day: NaiveDate| day.and_time(NaiveTime::MIN).and_utc();
    let end = last.map_or_else(|| Timestamp::now().to_utc(), midnight);
    let starts = found.buys.iter().map(|buy| buy.life.start.to_utc());
    let start = first.map_or_else(|| starts.fold(end, Ord::min), midnight);
    let mut errors = found.missing;
    // AdCP 3.2 takes a cursor here only for a reporting revision, so the buyer is told what else to do.
    if found.pagination.has_more {
        let rest = invalid(
            "media_buy_ids",
            "more media buys match than one report holds",
        )
        .with_suggestion("name the others in media_buy_ids; get_media_buys lists them");
        errors.get_or_insert_default().push(rest.into());
    }
    Ok(adcp!(GetMediaBuyDeliveryResponse {
        reporting_period: { start: spell(start)?, end: spell(end.max(start))? },
        media_buy_deliveries: reports,
        // Releases before 3.2 demand one currency for the whole report; each buy also has its own.
        currency: found.buys.first().map_or("USD", |buy| buy.currency.as_str()),
        pagination: found.pagination,
        errors?,
    }))
}

/// Always with milliseconds, as JavaScript buyers write times and compare them.
fn spell(time: DateTime<Utc>) -> Result<Timestamp, AdcpError> {
    time.to_rfc3339_opts(SecondsFormat::Millis, true)
        .parse()
        .map_err(AdcpError::internal)
}

fn date(text: &Option<String>, member: &str) -> Result<Option<NaiveDate>, AdcpError> {
    let date = text.as_deref().map(str::parse).transpose();
    date.map_err(|_| invalid(member, "there is no such date"))
}
