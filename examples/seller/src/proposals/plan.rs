//! How this seller makes a plan: it shares a budget among a few products, at their listed prices.

use adcp_a2a_kit::buys::{LARGEST_BUDGET, least_budget};
use adcp_a2a_kit::lifecycle::Life;
use adcp_a2a_kit::money;
use adcp_a2a_kit::paging::weight;
use adcp_a2a_kit::proposals::Plan;
use adcp_a2a_runtime::media_buy::{canonical_product, convert};
use adcp_a2a_runtime::prelude::*;
use adcp_a2a_runtime::types::{
    BrandKey, CanonicalPricingOption, CommercialTerms, PricingOption, Product, ProductPurchase,
    ProposalRefinement, StartTiming, TargetingOverlay, Timestamp,
};
use chrono::{TimeDelta, Utc};

use crate::buys::APPROVAL_LIMIT;

/// A smaller campaign is bought from the list.
const LEAST_BUDGET: f64 = 1000.0;
pub(super) const MOST_PLANS: usize = 3;
/// Each purchase of each plan repeats the targeting.
const LARGEST_TARGETING: usize = 64 << 10;
const USUAL_FLIGHT: TimeDelta = TimeDelta::days(30);

/// What a buyer wants of a plan.
pub(super) struct Wish {
    pub(super) brand: BrandKey,
    pub(super) budget: f64,
    pub(super) currency: String,
    /// As soon as possible, if there is none.
    pub(super) start: Option<Timestamp>,
    pub(super) end: Option<Timestamp>,
    pub(super) targeting: Option<Box<TargetingOverlay>>,
    pub(super) highest_cpm: Option<f64>,
    /// Whether the cheaper products get more of the budget.
    pub(super) favours_reach: bool,
}

impl Wish {
    pub(super) fn new(brand: BrandKey, (budget, currency): (f64, &str)) -> Self {
        Self {
            brand,
            budget,
            currency: currency.to_owned(),
            start: None,
            end: None,
            targeting: None,
            highest_cpm: None,
            favours_reach: false,
        }
    }

    /// Of an `ask`, this seller understands one word.
    pub(super) fn constrain(&mut self, wanted: &ProposalRefinement) {
        self.favours_reach = wanted
            .ask
            .as_ref()
            .is_some_and(|it| it.to_lowercase().contains("reach"));
        let Some(constraints) = &wanted.constraints else {
            return;
        };
        if let Some(bounds) = constraints
            .total_budget
            .as_ref()
            .filter(|it| it.currency == self.currency)
        {
            self.budget = self
                .budget
                .max(bounds.min.unwrap_or(0.0))
                .min(bounds.max.unwrap_or(f64::MAX));
        }
        self.highest_cpm = constraints.cpm.as_ref().map(|it| it.max);
        if let Some(flight) = &constraints.flight {
            let starts = [self.start.take(), flight.start_no_later_than.clone()];
            self.start = starts.into_iter().flatten().min_by_key(Timestamp::to_utc);
            let ends = [self.end.take(), flight.end_no_earlier_than.clone()];
            self.end = ends.into_iter().flatten().max_by_key(Timestamp::to_utc);
        }
    }

    /// A plan of all the products, best first, and then plans of ever fewer.
    pub(super) fn plans(&self, products: &[Product]) -> Result<Vec<Plan>, AdcpError> {
        let targeting = serde_json::to_string(&self.targeting).map_err(AdcpError::internal)?;
        if weight(&targeting) > LARGEST_TARGETING {
            return Ok(Vec::new());
        }
        let is_wanted = |price: &&PricingOption| {
            price.currency() == Some(&self.currency)
                && self
                    .highest_cpm
                    .is_none_or(|most| cpm(price).is_some_and(|it| it <= most))
        };
        let priced = products
            .iter()
            .filter_map(|it| Some((it, it.pricing_options.iter().find(is_wanted)?)));
        let priced: Vec<_> = priced.collect();
        let plans = (1..=priced.len())
            .rev()
            .map(|count| self.plan(&priced[..count]));
        plans
            .filter_map(Result::transpose)
            .take(MOST_PLANS)
            .collect()
    }

    fn plan(&self, priced: &[(&Product, &PricingOption)]) -> Result<Option<Plan>, AdcpError> {
        let start = self.start.clone().unwrap_or_else(Timestamp::now);
        let end = self
            .end
            .clone()
            .unwrap_or_else(|| (start.to_utc() + USUAL_FLIGHT).into());
        let start_time = self
            .start
            .clone()
            .map_or(StartTiming::Asap, StartTiming::DateTime);
        let share = |price: &PricingOption| {
            let rate = price.fixed_price().or(price.floor_price());
            rate.filter(|it| self.favours_reach && *it > 0.0)
                .map_or(1.0, f64::recip)
        };
        let weights: Vec<_> = priced.iter().map(|(_, price)| share(price)).collect();
        let budgets = money::split(self.budget, &weights, &self.currency);
        if !(LEAST_BUDGET..=LARGEST_BUDGET).contains(&self.budget)
            || Life::order(&start_time, &end, false, Utc::now()).is_err()
            || priced
                .iter()
                .zip(&budgets)
                .any(|((_, price), it)| *it < least_budget(price))
        {
            return Ok(None);
        }
        let mut purchases = Vec::new();
        for ((product, price), budget) in priced.iter().zip(&budgets) {
            let (listed, pricing) = (
                canonical_product(product)?,
                convert::<CanonicalPricingOption>(*price)?,
            );
            purchases.push(adcp!(ProductPurchase {
                product_id: &product.product_id,
                pricing_option_id: pricing.pricing_option_id.clone(),
                pricing,
                budget: *budget,
                impressions?: cpm(price).filter(|it| *it > 0.0).map(|it| (budget * 1000.0 / it).floor()),
                start_time: start.clone(),
                end_time: end.clone(),
                targeting_overlay?: self.targeting.clone(),
                measurement_terms?: listed.measurement_terms,
                performance_standards?: listed.performance_standards,
            }));
        }
        let terms = adcp!(CommercialTerms {
            brand: self.brand.clone(),
            purchases,
            start_time,
            end_time: end,
            total_budget: { amount: money::sum(budgets), currency: &self.currency },
        });
        let products = priced
            .iter()
            .map(|(product, _)| (*product).clone())
            .collect();
        let mut plan = Plan::new(
            format!("A plan of {} product(s)", priced.len()),
            terms,
            products,
        );
        plan.needs_signature = self.budget > APPROVAL_LIMIT;
        Ok(Some(plan))
    }
}

fn cpm(price: &PricingOption) -> Option<f64> {
    price
        .fixed_price()
        .filter(|_| price.pricing_model() == Some("cpm"))
}

/// The largest amount that a brief names, such as `$50K` or `EUR 12,500`.
pub(super) fn budget_in(brief: &str) -> Option<(f64, &'static str)> {
    let marks = [("$", "USD"), ("USD ", "USD"), ("€", "EUR"), ("EUR ", "EUR")];
    let amounts = marks.into_iter().flat_map(|(mark, currency)| {
        brief.split(mark).skip(1).filter_map(move |rest| {
            let word = rest
                .split_whitespace()
                .next()?
                .trim_end_matches(|it: char| it.is_ascii_punctuation());
            let number = word
                .replace(',', "")
                .replace(['k', 'K'], "e3")
                .replace('M', "e6");
            Some((
                number.parse().ok().filter(|it: &f64| it.is_finite())?,
                currency,
            ))
        })
    });
    amounts.max_by(|a, b| a.0.total_cmp(&b.0))
}
