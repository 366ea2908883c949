//! The checks that a package must pass, whichever task brought it. `place` is always its path in
//! the request, such as `packages[0].`.

use adcp_a2a_runtime::media_buy::apply_targeting;
use adcp_a2a_runtime::prelude::*;
use adcp_a2a_runtime::types::{DeliveryType, Package, PackageRequest, PricingOption, Product};
use chrono::Utc;

use super::{Line, MediaBuy, terms};
use crate::catalog::Catalog;
use crate::lifecycle::MOST_PACKAGES;
use crate::refusals::{check_at_most, invalid, refusal, refuse_unsupported};
use crate::{money, targeting};

/// The largest budget of a package. Below this, an amount is exact to the cent.
pub const LARGEST_BUDGET: f64 = 1e12;

/// The least budget of a package at this price.
pub fn least_budget(price: &PricingOption) -> f64 {
    let flat = price
        .as_flat_rate()
        .and_then(|it| it.fixed_price.or(it.floor_price));
    [price.min_spend_per_package(), flat]
        .into_iter()
        .flatten()
        .fold(0.01, f64::max)
}

/// Holds a package's targeting to its product, and notes how that will run it.
pub(super) fn resolve_targeting(
    product: &Product,
    package: &mut Package,
    place: &str,
) -> Result<(), AdcpError> {
    let overlay = package.targeting_overlay.as_deref();
    if let Some(overlay) = overlay {
        targeting::check(product, overlay, &format!("{place}targeting_overlay."))?;
    }
    package.targeting_resolution = overlay.and_then(|it| targeting::resolution(product, it));
    Ok(())
}

impl MediaBuy {
    pub(super) fn check_total(&self, amount: f64, currency: &str) -> Result<(), AdcpError> {
        let total = self.total_budget();
        if money::round(amount, currency) != money::round(total, currency)
            || currency != self.currency
        {
            let message = format!(
                "total_budget must be the sum of the packages' budgets, {total} {}",
                self.currency
            );
            return Err(refusal(ErrorCode::ValidationError, "total_budget", message));
        }
        Ok(())
    }

    pub(super) fn add_package(
        &mut self,
        catalog: &Catalog,
        request: PackageRequest,
        place: &str,
    ) -> Result<(), AdcpError> {
        let (field, count) = (place.trim_end_matches('.'), self.lines.len() + 1);
        check_at_most(field, count, MOST_PACKAGES, "packages in a media buy")?;
        let product =
            &catalog.on_sale(request.product_id.as_str(), &format!("{place}product_id"))?;
        let mut line = self.price(product, request, place)?;
        self.check_line(&line, place)?;
        resolve_targeting(product, &mut line.package, place)?;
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
        terms::check(product, &request, place)?;

        let mut package = adcp!(Package {
            package_id: self.next_package_id(),
            product_id: request.product_id,
            pricing_option_id: request.pricing_option_id,
            paused: request.paused == Some(true),
            budget?: request.budget,
            bid_price?: request.bid_price,
            daily_budget_cap?: request.daily_budget_cap,
            impressions?: request.impressions,
            pacing?: request.pacing,
            start_time?: request.start_time,
            end_time?: request.end_time,
            format_ids?: request.format_ids,
            format_kind?: request.format_kind,
            format_option_refs?: request.format_option_refs,
            params?: request.params,
            creative_assignments?: request.creative_assignments,
            optimization_goals?: request.optimization_goals,
            measurement_terms?: request.measurement_terms,
            performance_standards?: request.performance_standards,
            agency_estimate_number?: request.agency_estimate_number,
            context?: request.context,
        });
        if let Some(changes) = &request.targeting_overlay {
            apply_targeting(&mut package.targeting_overlay, changes)?;
        }
        Ok(Line {
            package,
            price: price.clone(),
            is_guaranteed: product.delivery_type == DeliveryType::Guaranteed,
            allowed_actions: product.allowed_actions.clone(),
        })
    }

    /// Checks a package's money and dates, when it is bought and whenever it is changed.
    pub(super) fn check_line(&self, line: &Line, place: &str) -> Result<(), AdcpError> {
        let (package, currency) = (&line.package, &self.currency);
        let least = least_budget(&line.price);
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
        let (start, end) = (package.start_time.as_ref(), package.end_time.as_ref());
        self.life.check_package(start, end, place, Utc::now())
    }
}
