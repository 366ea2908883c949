//! The checks that an order must pass, whichever task brought it. `place` is always the path of
//! the package in the request, such as `packages[0].`.

use adcp_a2a_kit::catalog::Catalog;
use adcp_a2a_kit::refusals::{invalid, refusal, refuse_unsupported};
use adcp_a2a_kit::targeting;
use adcp_a2a_runtime::media_buy::apply_targeting;
use adcp_a2a_runtime::prelude::*;
use adcp_a2a_runtime::types::{
    DeliveryType, MeasurementTerms, OptimizationGoal, Package, PackageRequest, Product,
    StartTiming, TargetingOverlay, Timestamp,
};
use chrono::{TimeDelta, Utc};
use uuid::Uuid;

use super::{Line, MediaBuy, to_cents};
use crate::audiences::Audience;
use crate::books::{Books, Record};
use crate::capabilities::OPTIMIZATION_METRICS;
use crate::events::EventSource;
use crate::{Seller, accounts};

/// How far in the past a start may lie: the buyer's clock, or its approval, may have been slow.
const LATE_START: TimeDelta = TimeDelta::hours(1);
/// The lowest discrepancy between two counts that a product without terms of its own accepts.
const USUAL_VARIANCE_PERCENT: f64 = 10.0;
/// Below this, sums of budgets are exact to the cent.
const LARGEST_BUDGET: f64 = 1e12;
const MOST_PACKAGES: usize = 1000;

impl MediaBuy {
    /// Begins a buy for the request's account.
    pub(super) fn begin(
        cx: &Context<Seller>,
        start: &StartTiming,
        end: &Timestamp,
    ) -> Result<Self, AdcpError> {
        let account = accounts::named(cx)?;
        accounts::check_may_spend(account)?;
        // Ids that grow with time list buys in the order in which they were made.
        let id = format!("mb_{}", Uuid::now_v7().simple());
        let mut buy = Self::new(
            id.into(),
            account.account_id.as_str(),
            start_of(start)?,
            end.clone(),
        );

        buy.currency = account.currency.clone().unwrap_or_default();
        buy.check_flight()?;
        Ok(buy)
    }

    pub(super) fn check_flight(&self) -> Result<(), AdcpError> {
        if self.end.to_utc() <= Utc::now() {
            return Err(invalid("end_time", "end_time is in the past"));
        }
        if self.end.to_utc() <= self.start.to_utc() {
            return Err(invalid(
                "end_time",
                "end_time must be later than start_time",
            ));
        }
        Ok(())
    }

    pub(super) fn check_total(&self, amount: f64, currency: &str) -> Result<(), AdcpError> {
        let total = self.total_budget();
        if to_cents(amount) != total || currency != self.currency {
            let message = format!(
                "total_budget must be the sum of the packages' budgets, {total} {}",
                self.currency
            );
            return Err(refusal(ErrorCode::ValidationError, "total_budget", message));
        }
        Ok(())
    }

    pub(super) async fn add_package(
        &mut self,
        cx: &Context<Seller>,
        catalog: &Catalog,
        request: PackageRequest,
        place: &str,
    ) -> Result<(), AdcpError> {
        if self.lines.len() >= MOST_PACKAGES {
            return Err(invalid(
                place.trim_end_matches('.'),
                format!("a media buy has at most {MOST_PACKAGES} packages"),
            ));
        }
        let product =
            &catalog.on_sale(request.product_id.as_str(), &format!("{place}product_id"))?;
        let line = self.price(product, request, place)?;
        self.check_line(&line, place)?;
        check_references(&Books::of(cx), catalog, &line.package, place).await?;
        self.lines.push(line);
        Ok(())
    }

    fn price(
        &mut self,
        product: &Product,
        request: PackageRequest,
        place: &str,
    ) -> Result<Line, AdcpError> {
        let field = format!("{place}pricing_option_id");
        let options = || product.pricing_options.iter();
        let Some(price) = options()
            .find(|option| option.pricing_option_id() == Some(request.pricing_option_id.as_str()))
        else {
            let offered: Vec<_> = options()
                .filter_map(|option| option.pricing_option_id())
                .collect();
            let message = format!(
                "the product has no such pricing option; it has {}",
                offered.join(", ")
            );
            return Err(refusal(ErrorCode::InvalidPricingOption, field, message));
        };
        let currency = price.currency().unwrap_or_default();
        if self.currency.is_empty() {
            self.currency = currency.to_owned();
        } else if self.currency != currency {
            return Err(invalid(
                field,
                format!(
                    "this option is priced in {currency}, and the buy is in {}",
                    self.currency
                ),
            ));
        }
        refuse_unsupported(
            place,
            &[
                ("bidding", request.bidding.is_some()),
                ("catalogs", request.catalogs.is_some()),
                ("creatives", request.creatives.is_some()),
                ("committed_metrics", request.committed_metrics.is_some()),
                ("min_spend_target", request.min_spend_target.is_some()),
            ],
        )?;
        check_formats(product, &request, place)?;
        if let Some(terms) = &request.measurement_terms {
            check_terms(product, terms, place)?;
        }
        let is_promised = |standard| {
            product
                .performance_standards
                .iter()
                .flatten()
                .any(|offered| offered == standard)
        };
        if !request
            .performance_standards
            .iter()
            .flatten()
            .all(is_promised)
        {
            let message = "only the product's own performance standards can be promised";
            return Err(refusal(
                ErrorCode::TermsRejected,
                format!("{place}performance_standards"),
                message,
            ));
        }

        let mut package = Package::new(self.next_package_id())
            .with_product_id(request.product_id)
            .with_pricing_option_id(request.pricing_option_id)
            .with_paused(request.paused == Some(true));
        package.budget = request.budget;
        package.bid_price = request.bid_price;
        package.daily_budget_cap = request.daily_budget_cap;
        package.impressions = request.impressions;
        package.pacing = request.pacing;
        package.start_time = request.start_time;
        package.end_time = request.end_time;
        package.format_ids = request.format_ids;
        package.format_kind = request.format_kind;
        package.format_option_refs = request.format_option_refs;
        package.params = request.params;
        package.creative_assignments = request.creative_assignments;
        package.optimization_goals = request.optimization_goals;
        package.measurement_terms = request.measurement_terms;
        package.performance_standards = request.performance_standards;
        package.agency_estimate_number = request.agency_estimate_number;
        package.context = request.context;
        if let Some(changes) = &request.targeting_overlay {
            apply_targeting(&mut package.targeting_overlay, changes)?;
        }
        Ok(Line {
            package,
            price: price.clone(),
            is_guaranteed: product.delivery_type == DeliveryType::Guaranteed,
        })
    }

    /// Checks a package's money and dates, when it is bought and whenever it is changed.
    pub(super) fn check_line(&self, line: &Line, place: &str) -> Result<(), AdcpError> {
        let (package, currency) = (&line.package, &self.currency);
        let flat_price = line
            .price
            .as_flat_rate()
            .and_then(|flat| flat.fixed_price.or(flat.floor_price));
        let least = [line.price.min_spend_per_package(), flat_price]
            .into_iter()
            .flatten()
            .fold(0.01, f64::max);
        match package.budget {
            None => {
                return Err(invalid(
                    format!("{place}budget"),
                    "each package needs a budget",
                ));
            }
            Some(budget) if budget < least => {
                let message = format!("the least budget at this price is {least} {currency}");
                return Err(refusal(
                    ErrorCode::BudgetTooLow,
                    format!("{place}budget"),
                    message,
                ));
            }
            Some(budget) if budget > LARGEST_BUDGET => {
                let message = format!("the largest budget is {LARGEST_BUDGET} {currency}");
                return Err(refusal(
                    ErrorCode::BudgetExceeded,
                    format!("{place}budget"),
                    message,
                ));
            }
            Some(_) => {}
        }
        // Without a bid, the seller bids for the buyer.
        if let (Some(bid), Some(floor)) = (package.bid_price, line.price.floor_price())
            && bid < floor
        {
            return Err(invalid(
                format!("{place}bid_price"),
                format!("the floor price is {floor} {currency}"),
            ));
        }
        let start = package.start_time.as_ref().unwrap_or(&self.start).to_utc();
        let end = package.end_time.as_ref().unwrap_or(&self.end).to_utc();
        // A buyer can't know which instant "asap" will be.
        let has_started = self.start.to_utc() <= Utc::now();
        let leeway = if has_started {
            LATE_START
        } else {
            TimeDelta::zero()
        };
        if start < self.start.to_utc() - leeway {
            return Err(invalid(
                format!("{place}start_time"),
                "a package can't start before its media buy",
            ));
        }
        if end > self.end.to_utc() || end <= start {
            return Err(invalid(
                format!("{place}end_time"),
                "a package must end after it starts, and no later than its media buy",
            ));
        }
        Ok(())
    }
}

pub(super) fn start_of(timing: &StartTiming) -> Result<Timestamp, AdcpError> {
    match timing {
        StartTiming::DateTime(start) if start.to_utc() < Utc::now() - LATE_START => {
            Err(invalid("start_time", "start_time is in the past")
                .with_suggestion("\"asap\" starts at once"))
        }
        StartTiming::DateTime(start) => Ok(start.clone()),
        _ => Ok(Timestamp::now()),
    }
}

fn check_formats(
    product: &Product,
    request: &PackageRequest,
    place: &str,
) -> Result<(), AdcpError> {
    let formats = || product.format_options.iter().flatten();
    let has_kind = request
        .format_kind
        .as_ref()
        .is_none_or(|kind| formats().any(|format| format.format_kind() == Some(kind.as_str())));
    let has_options = request.format_option_refs.iter().flatten().all(|wanted| {
        formats().any(|format| format.format_option_id() == wanted.format_option_id())
    });
    let legacy = || {
        product
            .format_ids
            .iter()
            .flatten()
            .chain(formats().flat_map(|format| format.v1_format_ref().unwrap_or_default()))
    };
    let has_ids = request
        .format_ids
        .iter()
        .flatten()
        .all(|wanted| legacy().any(|format| format.id == wanted.id));
    match [
        ("format_kind", has_kind),
        ("format_option_refs", has_options),
        ("format_ids", has_ids),
    ]
    .iter()
    .find(|(_, is_offered)| !is_offered)
    {
        Some((member, _)) => Err(refusal(
            ErrorCode::UnsupportedFeature,
            format!("{place}{member}"),
            "the product doesn't take this format",
        )),
        None => Ok(()),
    }
}

/// Accepts terms that are no harder on the seller than the product's own.
fn check_terms(product: &Product, wanted: &MeasurementTerms, place: &str) -> Result<(), AdcpError> {
    let rejected = |member, message: String| {
        Err(refusal(
            ErrorCode::TermsRejected,
            format!("{place}measurement_terms.{member}"),
            message,
        ))
    };
    let offered = product.measurement_terms.as_deref();
    if let Some(wanted) = &wanted.billing_measurement {
        let offered = offered.and_then(|terms| terms.billing_measurement.as_deref());
        let least = offered
            .and_then(|terms| terms.max_variance_percent)
            .unwrap_or(USUAL_VARIANCE_PERCENT);
        if wanted
            .max_variance_percent
            .is_some_and(|variance| variance < least)
        {
            return rejected(
                "billing_measurement.max_variance_percent",
                format!("the lowest variance accepted is {least}%"),
            );
        }
        let window = offered.and_then(|terms| terms.measurement_window.as_ref());
        if wanted.measurement_window.is_some() && wanted.measurement_window.as_ref() != window {
            return rejected(
                "billing_measurement.measurement_window",
                "the product isn't billed on this window".to_owned(),
            );
        }
    }
    let offered = offered.and_then(|terms| terms.makegood_policy.as_deref());
    if let (Some(wanted), Some(offered)) = (&wanted.makegood_policy, offered)
        && !wanted
            .available_remedies
            .iter()
            .all(|remedy| offered.available_remedies.contains(remedy))
    {
        return rejected(
            "makegood_policy",
            "choose among the product's own remedies".to_owned(),
        );
    }
    Ok(())
}

/// Checks that what a package's targeting and goals name is there to be used.
pub(super) async fn check_references(
    books: &Books<'_>,
    catalog: &Catalog,
    package: &Package,
    place: &str,
) -> Result<(), AdcpError> {
    if let Some(overlay) = &package.targeting_overlay {
        let place = format!("{place}targeting_overlay.");
        if let Some(product) = package
            .product_id
            .as_ref()
            .and_then(|id| catalog.get(id.as_str()))
        {
            targeting::check(&product, overlay, &place)?;
        }
        check_targeting(books, overlay, &place).await?;
    }
    let mut sources = Vec::new();
    for (index, goal) in package.optimization_goals.iter().flatten().enumerate() {
        let field = format!("{place}optimization_goals[{index}]");
        match goal {
            OptimizationGoal::Metric(goal)
                if OPTIMIZATION_METRICS
                    .iter()
                    .any(|metric| metric.as_str() == goal.metric.as_str()) => {}
            OptimizationGoal::Event(goal) => {
                for (index, source) in goal.event_sources.iter().enumerate() {
                    sources.push((
                        format!("{field}.event_sources[{index}].event_source_id"),
                        source.event_source_id.as_str(),
                    ));
                }
            }
            _ => {
                return Err(refusal(
                    ErrorCode::UnsupportedFeature,
                    field,
                    "this seller can't optimise for that metric",
                ));
            }
        }
    }
    check_exist::<EventSource>(
        books,
        sources,
        "there is no such event source; add it with sync_event_sources",
    )
    .await
}

/// Each reference is a member's path, and the id that it holds.
async fn check_exist<R: Record>(
    books: &Books<'_>,
    references: Vec<(String, &str)>,
    message: &str,
) -> Result<(), AdcpError> {
    let ids: Vec<_> = references.iter().map(|(_, id)| *id).collect();
    let found = books.look_up::<R>("1", ids).await?;
    match references.iter().find(|(_, id)| !found.contains_key(*id)) {
        Some((field, _)) => Err(invalid(field, message)),
        None => Ok(()),
    }
}

async fn check_targeting(
    books: &Books<'_>,
    targeting: &TargetingOverlay,
    place: &str,
) -> Result<(), AdcpError> {
    // These lists live on other agents, which this seller doesn't call.
    refuse_unsupported(
        place,
        &[
            ("property_list", targeting.property_list.is_some()),
            (
                "property_list_exclude",
                targeting.property_list_exclude.is_some(),
            ),
            ("collection_list", targeting.collection_list.is_some()),
            (
                "collection_list_exclude",
                targeting.collection_list_exclude.is_some(),
            ),
        ],
    )?;
    let mut audiences = Vec::new();
    for (member, ids) in [
        ("audience_include", &targeting.audience_include),
        ("audience_exclude", &targeting.audience_exclude),
    ] {
        for (index, id) in ids.iter().flatten().enumerate() {
            audiences.push((format!("{place}{member}[{index}]"), id.as_str()));
        }
    }
    check_exist::<Audience>(
        books,
        audiences,
        "there is no such audience; add it with sync_audiences",
    )
    .await
}
