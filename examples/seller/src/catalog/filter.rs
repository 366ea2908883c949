//! A buyer's filters. Every product here runs in every place and on every date, so filters on
//! those exclude nothing.

use adcp_a2a_runtime::types::{
    AvailableMetric, CanonicalFormatKind, DeliveryType, Exclusivity, FormatOptionReference,
    FormatReference, MediaChannel, PricingOption, PricingStructure, Product, ProductFilters,
    ProductOfferFilters,
};

#[derive(Default)]
pub(crate) struct Filter<'a> {
    delivery_type: Option<DeliveryType>,
    exclusivity: Option<Exclusivity>,
    channels: Option<&'a [MediaChannel]>,
    format_kinds: Option<&'a [CanonicalFormatKind]>,
    format_options: Option<&'a [FormatOptionReference]>,
    format_ids: Option<&'a [FormatReference]>,
    metrics: Option<&'a [AvailableMetric]>,
    /// A vendor's domain and a metric's id, either of which may be left open.
    vendor_metrics: Vec<(Option<&'a str>, Option<&'a str>)>,
    is_fixed_price: Option<bool>,
    structures: Option<&'a [PricingStructure]>,
    currencies: Option<&'a [String]>,
    /// A currency, and the most that the buyer will spend in it.
    budget: Option<(&'a str, Option<f64>)>,
}

/// `get_products` and `list_products` have types of their own for the same members.
macro_rules! shared_members {
    ($filters:ident) => {
        Filter {
            delivery_type: $filters.delivery_type,
            exclusivity: $filters.exclusivity,
            channels: $filters.channels.as_deref(),
            format_kinds: $filters.format_kinds.as_deref(),
            format_options: $filters.format_option_refs.as_deref(),
            format_ids: None,
            metrics: $filters.required_metrics.as_deref(),
            vendor_metrics: ($filters.required_vendor_metrics.iter().flatten())
                .map(|wanted| {
                    let domain = wanted.vendor.as_ref().map(|vendor| &*vendor.domain);
                    (domain, wanted.metric_id.as_ref().map(|id| id.as_str()))
                })
                .collect(),
            is_fixed_price: $filters.is_fixed_price,
            structures: $filters.pricing_structures.as_deref(),
            currencies: $filters.pricing_currencies.as_deref(),
            budget: $filters
                .budget_range
                .as_ref()
                .map(|range| (&*range.currency, range.max)),
        }
    };
}

impl<'a> From<&'a ProductFilters> for Filter<'a> {
    fn from(filters: &'a ProductFilters) -> Self {
        Self {
            format_ids: filters.format_ids.as_deref(),
            ..shared_members!(filters)
        }
    }
}

impl<'a> From<&'a ProductOfferFilters> for Filter<'a> {
    fn from(filters: &'a ProductOfferFilters) -> Self {
        shared_members!(filters)
    }
}

impl Filter<'_> {
    pub(crate) fn admits(&self, product: &Product) -> bool {
        let formats = || product.format_options.iter().flatten();
        let reported = &product.reporting_capabilities.available_metrics;
        // Every product reports these two, whether it says so or not.
        let reports = |metric| {
            reported.contains(metric)
                || matches!(
                    metric,
                    AvailableMetric::Impressions | AvailableMetric::Spend
                )
        };
        let reports_for_vendor = |(domain, id): &(Option<&str>, Option<&str>)| {
            let mut offered = product
                .reporting_capabilities
                .vendor_metrics
                .iter()
                .flatten();
            offered.any(|it| {
                domain.is_none_or(|domain| it.vendor.domain == domain)
                    && id.is_none_or(|id| it.metric_id == id)
            })
        };
        self.delivery_type
            .is_none_or(|wanted| wanted == product.delivery_type)
            && self
                .exclusivity
                .is_none_or(|wanted| Some(wanted) == product.exclusivity)
            && any(self.channels, |wanted| {
                product
                    .channels
                    .iter()
                    .flatten()
                    .any(|channel| channel == wanted)
            })
            && any(self.format_kinds, |wanted| {
                formats().any(|format| format.format_kind() == Some(wanted.as_str()))
            })
            && any(self.format_options, |wanted| {
                formats().any(|format| format.format_option_id() == wanted.format_option_id())
            })
            && any(self.format_ids, |wanted| {
                product
                    .format_ids
                    .iter()
                    .flatten()
                    .any(|format| format.id == wanted.id)
            })
            && self.metrics.unwrap_or_default().iter().all(reports)
            && self.vendor_metrics.iter().all(reports_for_vendor)
            && product
                .pricing_options
                .iter()
                .any(|option| self.admits_price(option))
    }

    pub(crate) fn admits_price(&self, option: &PricingOption) -> bool {
        let structure = || match option {
            PricingOption::RevenueShare(_) => PricingStructure::Contingent,
            _ if option.fixed_price().is_some() => PricingStructure::Fixed,
            _ => PricingStructure::Auction,
        };
        let is_affordable = |most| {
            option
                .min_spend_per_package()
                .is_none_or(|least| least <= most)
        };
        self.is_fixed_price.is_none_or(|is_fixed| {
            structure()
                == if is_fixed {
                    PricingStructure::Fixed
                } else {
                    PricingStructure::Auction
                }
        }) && any(self.structures, |wanted| *wanted == structure())
            && any(self.currencies, |wanted| option.currency() == Some(wanted))
            && self.budget.is_none_or(|(currency, most)| {
                option.currency() == Some(currency) && most.is_none_or(is_affordable)
            })
    }
}

/// A list that is absent asks for nothing.
fn any<T>(wanted: Option<&[T]>, is_offered: impl FnMut(&T) -> bool) -> bool {
    wanted.is_none_or(|wanted| wanted.iter().any(is_offered))
}
