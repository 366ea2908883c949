//! What buys have delivered. You add your ad server's counts, and the totals answer
//! `get_media_buy_delivery` and fill the reports of a `reporting_webhook`.

mod answers;

use std::collections::BTreeMap;
use std::ops::Range;

use adcp_a2a_runtime::prelude::*;
use adcp_a2a_runtime::types::{Date, DeliveryMetricsViewability, PackageId, PricingModel};
pub use answers::{answer, for_report};
use chrono::NaiveDate;
use serde::{Deserialize, Serialize};
use tasks::get_media_buy_delivery::MediaBuyDelivery;

use crate::buys::{Line, MediaBuy};
use crate::money;
use crate::records::{Record, Records};

/// One buy's counts. Change them under [`MediaBuy::lock`], and store them with [`Records::put`].
#[derive(Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Delivery {
    media_buy_id: String,
    account_id: String,
    /// By package and day, in UTC.
    counts: BTreeMap<PackageId, BTreeMap<Date, Counts>>,
    /// The latest measurement, which is not a sum.
    pub viewability: Option<Box<DeliveryMetricsViewability>>,
}

/// What was delivered in a day. Start from the default, which is all zeros.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Counts {
    /// How many ads were served.
    pub impressions: f64,
    /// How many were clicked.
    pub clicks: f64,
    /// How many conversions are put down to them.
    pub conversions: f64,
    /// What they cost, in the buy's currency.
    pub spend: f64,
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
    /// What is stored for the buy, which may be nothing yet.
    ///
    /// # Errors
    ///
    /// A failure of the database.
    pub async fn of(records: &Records<'_>, buy: &MediaBuy) -> Result<Self, AdcpError> {
        Ok(records.get(buy.id()).await?.unwrap_or_else(|| Self {
            media_buy_id: buy.id().to_owned(),
            account_id: buy.account_id.clone(),
            counts: BTreeMap::new(),
            viewability: None,
        }))
    }

    /// Adds to what a package has delivered on a day in UTC.
    pub fn add_to_package(&mut self, package_id: &PackageId, day: &Date, counts: Counts) {
        let days = self.counts.entry(package_id.clone()).or_default();
        let kept = days.entry(day.clone()).or_default();
        *kept = kept.plus(counts, 1.0);
    }

    /// Adds counts of the whole buy, which are shared among its packages by their budgets. A
    /// canceled package gets none, so for its late counts use [`Self::add_to_package`].
    pub fn add(&mut self, buy: &MediaBuy, day: &Date, mut counts: Counts) {
        let mut budget = buy.total_budget();
        for line in buy.live_lines() {
            let share = counts.share((line.budget() / budget).min(1.0), &buy.currency);
            (counts, budget) = (counts.plus(share, -1.0), budget - line.budget());
            self.add_to_package(&line.package.package_id, day, share);
        }
    }

    /// All that the buy has spent.
    pub fn spend(&self) -> f64 {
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
