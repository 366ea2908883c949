//! What is for sale.

use std::cmp::Reverse;

use adcp_a2a_runtime::checked::Assembled;
use adcp_a2a_runtime::prelude::*;
use adcp_a2a_runtime::types::Product;

use super::Seller;

/// Lists the products for sale, with the best match for a brief first.
#[adcp_skill]
pub(crate) async fn get_products(
    cx: Context<Seller>,
    request: GetProductsRequest,
) -> Result<Assembled<GetProductsResponse>, AdcpError> {
    let catalog = &cx.catalog;
    catalog.get_products(&request, cx.release(), |brief, offers| {
        offers.sort_by_cached_key(|offer| Reverse(offer.shared_words(brief)));
    })
}

/// The compiler checks a literal against AdCP's schema. Any value may be a Rust expression.
pub(crate) fn run_of_site() -> Product {
    adcp!(Product {
        product_id: "run_of_site",
        name: "Run of site",
        description: "Video before every clip.",
        delivery_type: "non_guaranteed",
        publisher_properties: [{ selection_type: "all", publisher_domain: "publisher.example" }],
        format_options: [{ format_kind: "video_hosted", params: {} }],
        pricing_options: [
            { pricing_model: "cpm", pricing_option_id: "cpm_usd", currency: "USD", fixed_price: 4.5 },
        ],
        reporting_capabilities: {
            available_reporting_frequencies: ["daily"],
            expected_delay_minutes: 60,
            timezone: "UTC",
            supports_webhooks: true,
            available_metrics: ["impressions", "spend"],
            date_range_support: "date_range",
        },
    })
}
