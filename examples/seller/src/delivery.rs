//! What the buys have delivered. A real seller's import from its ad server would call
//! [`Delivery::add`]; here only the sandbox does.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use adcp_a2a_kit::money;
use adcp_a2a_kit::refusals::{invalid, refusal};
use adcp_a2a_kit::reports::Wanted;
use adcp_a2a_runtime::prelude::*;
use adcp_a2a_runtime::types::{
    Date, DeliveryMetricsViewability, PackageId, PricingModel, Timestamp,
};
use chrono::{DateTime, NaiveDate, NaiveTime, SecondsFormat, Utc};
use serde::{Deserialize, Serialize};
use tasks::get_media_buy_delivery::{MediaBuyDelivery, StatusFilter};

use crate::books::{Books, Record};
use crate::buys::report::select;
use crate::buys::{Line, MediaBuy};
use crate::{Seller, accounts};

#[derive(Serialize, Deserialize)]
pub(crate) struct Delivery {
    media_buy_id: String,
    account_id: String,
    /// By package and day, in UTC.
    counts: BTreeMap<PackageId, BTreeMap<Date, Counts>>,
    /// The latest measurement, which is not a sum.
    pub(crate) viewability: Option<Box<DeliveryMetricsViewability>>,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Counts {
    pub(crate) impressions: f64,
    pub(crate) clicks: f64,
    pub(crate) conversions: f64,
    pub(crate) spend: f64,
}

impl Counts {
    fn plus(self, other: Self, sign: f64) -> Self {
        Self {
            impressions: self.impressions + sign * other.impressions,
            clicks: self.clicks + sign * other.clicks,
            conversions: self.conversions + sign * other.conversions,
            spend: money::sum([self.spend, sign * other.spend]),
        }
    }

    fn sum(all: impl Iterator<Item = Self>) -> Self {
        all.fold(Self::default(), |sum, counts| sum.plus(counts, 1.0))
    }

    fn share(self, fraction: f64, currency: &str) -> Self {
        Self {
            impressions: (self.impressions * fraction).round(),
            clicks: (self.clicks * fraction).round(),
            conversions: (self.conversions * fraction).round(),
            spend: money::round(self.spend * fraction, currency),
        }
    }

    fn cost_per(self, count: f64, currency: &str) -> Option<f64> {
        (count > 0.0).then(|| money::round(self.spend / count, currency))
    }
}

impl Record for Delivery {
    const TABLE: &str = "deliveries";

    fn id(&self) -> &str {
        &self.media_buy_id
    }

    fn account_id(&self) -> &str {
        &self.account_id
    }
}

impl Delivery {
    pub(crate) async fn of(books: &Books<'_>, buy: &MediaBuy) -> Result<Self, AdcpError> {
        Ok(books.get(buy.id()).await?.unwrap_or_else(|| Self {
            media_buy_id: buy.id().to_owned(),
            account_id: buy.account_id.clone(),
            counts: BTreeMap::new(),
            viewability: None,
        }))
    }

    /// Shares a day's counts out among the packages, by their budgets.
    pub(crate) fn add(&mut self, buy: &MediaBuy, day: &Date, mut counts: Counts) {
        let mut budget = buy.total_budget();
        for line in buy.live_lines() {
            let share = counts.share((line.budget() / budget).min(1.0), &buy.currency);
            (counts, budget) = (counts.plus(share, -1.0), budget - line.budget());
            let days = self
                .counts
                .entry(line.package.package_id.clone())
                .or_default();
            let kept = days.entry(day.clone()).or_default();
            *kept = kept.plus(share, 1.0);
        }
    }

    pub(crate) fn spend(&self) -> f64 {
        Counts::sum(self.counts.values().flat_map(BTreeMap::values).copied()).spend
    }

    fn days<'a>(
        &'a self,
        line: &Line,
        period: &'a Range<NaiveDate>,
    ) -> impl Iterator<Item = (&'a Date, Counts)> {
        let days = self
            .counts
            .get(&line.package.package_id)
            .into_iter()
            .flatten();
        days.filter(|(day, _)| period.contains(&day.to_naive_date()))
            .map(|(day, counts)| (day, *counts))
    }

    fn report(
        &self,
        buy: &MediaBuy,
        period: &Range<NaiveDate>,
        by_day: bool,
    ) -> Result<MediaBuyDelivery, AdcpError> {
        let (mut all, mut packages) = (Counts::default(), Vec::new());
        for line in &buy.lines {
            let counts = Counts::sum(self.days(line, period).map(|(_, counts)| counts));
            all = all.plus(counts, 1.0);
            let model = line.price.pricing_model().unwrap_or_default();
            let rate = line
                .price
                .fixed_price()
                .or(line.package.bid_price)
                .or(line.price.floor_price());
            let days = self.days(line, period).map(|(day, counts)| {
                adcp!(
                    tasks::get_media_buy_delivery::ByPackageItemDailyBreakdownItem {
                        date: day.as_str(),
                        impressions: counts.impressions,
                        spend: counts.spend
                    }
                )
            });
            packages.push(adcp!(tasks::get_media_buy_delivery::ByPackageItem {
                package_id: &line.package.package_id,
                pricing_model: model.parse::<PricingModel>().map_err(AdcpError::internal)?,
                rate: rate.unwrap_or_default(),
                currency: &buy.currency,
                spend: counts.spend,
                impressions: counts.impressions,
                clicks: counts.clicks,
                conversions: counts.conversions,
                paused: line.package.paused == Some(true),
                daily_breakdown?: by_day.then_some(days),
            }));
        }
        Ok(adcp!(tasks::get_media_buy_delivery::MediaBuyDelivery {
            media_buy_id: &buy.id,
            status: buy.status(),
            currency: &buy.currency,
            by_package: packages,
            totals: {
                impressions: all.impressions,
                clicks: all.clicks,
                conversions: all.conversions,
                spend: all.spend,
                cost_per_click?: all.cost_per(all.clicks, &buy.currency),
                cost_per_acquisition?: all.cost_per(all.conversions, &buy.currency),
                viewability?: self.viewability.clone(),
            },
        }))
    }
}

/// The numbers of a report for a `reporting_webhook`. They are kept by day, and a day counts in the
/// period in which it, or the flight, ends.
pub(crate) async fn for_report(
    _: Arc<Seller>,
    wanted: Wanted,
) -> Result<Option<MediaBuyDelivery>, AdcpError> {
    let transaction = wanted.database.transaction();
    let books = &Books::of_caller(&wanted.database, &transaction, &wanted.caller);
    let buy = MediaBuy::find(books, &wanted.media_buy_id).await?;
    let buy = buy.ok_or_else(|| AdcpError::internal("the media buy is gone"))?;
    let mut days = wanted.period.start.date_naive()..wanted.period.end.date_naive();
    if wanted.period.end == wanted.flight.end {
        days.end = NaiveDate::MAX;
    }
    let delivery = Delivery::of(books, &buy).await?;
    delivery.report(&buy, &days, false).map(Some)
}

/// Reports impressions, clicks, conversions and spend, for a buy's lifetime or between two dates.
#[adcp_skill]
pub(crate) async fn get_media_buy_delivery(
    cx: Context<Seller>,
    request: GetMediaBuyDeliveryRequest,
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
    let books = &Books::of(&cx);
    let found = select(
        books,
        request.media_buy_ids.as_deref(),
        statuses,
        request.pagination.as_deref(),
    )
    .await?;
    let mut reports = Vec::new();
    for buy in &found.buys {
        let by_day = request.include_package_daily_breakdown == Some(true);
        reports.push(
            Delivery::of(books, buy)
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
        sandbox?: accounts::sandbox_flag(&cx),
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
