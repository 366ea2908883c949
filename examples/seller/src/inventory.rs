//! The catalog that is on sale when no file is given, and how any catalog is ranked for a brief.

use std::cmp::Reverse;

use adcp_a2a_kit::catalog::{Brief, Catalog, CatalogError, Offer};
use adcp_a2a_runtime::prelude::*;
use adcp_a2a_runtime::types::DeliveryType::{self, Guaranteed, NonGuaranteed};
use adcp_a2a_runtime::types::MediaChannel::{self, Ctv, Display, Olv};
use adcp_a2a_runtime::types::{CpmPricingOption, Product, ProductFormatDeclaration};

/// Six products of an imaginary publisher: reserved, at a fixed price, and at auction.
pub fn built_in_catalog() -> Result<Catalog, CatalogError> {
    Catalog::new([
        product(
            "harbor_sports_preroll",
            "Harbor Sports pre-roll, guaranteed",
            "Reserved premium video before match highlights and studio shows, for sports fans.",
            (Olv, Guaranteed),
            [fixed("USD", 32.5, 5000.0), fixed("EUR", 29.75, 4500.0)],
        ),
        product(
            "harbor_ctv_primetime",
            "Harbor TV prime time, guaranteed",
            "Reserved premium video on connected TV, in live sports and outdoor lifestyle shows.",
            (Ctv, Guaranteed),
            [fixed("USD", 45.0, 5000.0)],
        ),
        product(
            "harbor_display_standard",
            "Harbor run-of-site display",
            "Display inventory at a fixed price across our sports and outdoor lifestyle content.",
            (Display, NonGuaranteed),
            [fixed("USD", 8.0, 100.0), fixed("EUR", 7.25, 100.0)],
        ),
        product(
            "harbor_video_standard",
            "Harbor in-article video",
            "Premium video inventory at a fixed price, inside sports and outdoor lifestyle articles.",
            (Olv, NonGuaranteed),
            [fixed("USD", 18.0, 100.0)],
        ),
        product(
            "harbor_display_auction",
            "Harbor display auction",
            "Display inventory at auction across our sports and outdoor lifestyle sites.",
            (Display, NonGuaranteed),
            [auction(2.0, 3.5, 5.0)],
        ),
        product(
            "harbor_video_auction",
            "Harbor video auction",
            "Video inventory at auction across our sports and outdoor lifestyle sites.",
            (Olv, NonGuaranteed),
            [auction(6.0, 11.0, 14.5)],
        ),
    ])
}

/// A display product whose one format has this id and name.
pub(crate) fn for_format(id: &str, name: &str) -> Product {
    let format = adcp!(ProductFormatDeclaration {
        format_kind: "image",
        display_name: name,
        params: {},
        v1_format_ref: [{ agent_url: "https://harbormedia.example", id }],
    });
    let mut product = product(
        id,
        name,
        name,
        (Display, NonGuaranteed),
        [fixed("USD", 8.0, 100.0)],
    );
    product.format_ids = None;
    product.with_format_options([format])
}

fn product(
    product_id: &str,
    name: &str,
    description: &str,
    (channel, delivery_type): (MediaChannel, DeliveryType),
    pricing_options: impl IntoIterator<Item = CpmPricingOption>,
) -> Product {
    let format = format_of(channel);
    adcp!(Product {
        product_id,
        name,
        description,
        delivery_type,
        pricing_options,
        channels: [channel],
        // The catalog would derive these for earlier releases alone.
        format_ids?: format.v1_format_ref().map(Vec::from),
        format_options: [format],
        publisher_properties: [{
            selection_type: "by_tag",
            publisher_domain: "harbormedia.example",
            property_tags: ["sports", "outdoor"],
        }],
        reporting_capabilities: {
            available_reporting_frequencies: ["daily"],
            expected_delay_minutes: 240,
            timezone: "UTC",
            supports_webhooks: true,
            available_metrics: ["impressions", "spend", "clicks", "conversions"],
            date_range_support: "date_range",
        },
        measurement_terms: {
            billing_measurement: { vendor: { domain: "harbormedia.example" }, max_variance_percent: 10 },
            makegood_policy: { available_remedies: ["additional_delivery", "credit"] },
        },
    })
}

fn format_of(channel: MediaChannel) -> ProductFormatDeclaration {
    // The agent that defines AdCP's standard formats.
    let agent_url = "https://creative.adcontextprotocol.org";
    match channel {
        Display => adcp!(ProductFormatDeclaration {
            format_kind: "image",
            format_option_id: "display_300x250",
            params: { width: 300, height: 250 },
            v1_format_ref: [{ agent_url, id: "display_300x250_image" }],
        }),
        _ => adcp!(ProductFormatDeclaration {
            format_kind: "video_hosted",
            format_option_id: "video_30s",
            params: { duration_ms_exact: 30000 },
            v1_format_ref: [{ agent_url, id: "video_standard_30s" }],
        }),
    }
}

fn fixed(currency: &str, fixed_price: f64, min_spend_per_package: f64) -> CpmPricingOption {
    adcp!(CpmPricingOption {
        pricing_option_id: format!("cpm_{}", currency.to_lowercase()),
        currency,
        fixed_price,
        min_spend_per_package
    })
}

fn auction(floor_price: f64, p50: f64, p75: f64) -> CpmPricingOption {
    adcp!(CpmPricingOption {
        pricing_option_id: "auction_usd",
        currency: "USD",
        floor_price,
        price_guidance: { p50, p75 },
        min_spend_per_package: 100,
    })
}

/// Offers that share words with the brief lead, by the kind of delivery wanted and then by how
/// many. Unless a guarantee is asked for, that kind is the one that needs no approval.
pub(crate) fn rank(brief: &Brief, preferred: Option<DeliveryType>, offers: &mut [&Offer]) {
    let text = brief.text().to_lowercase();
    let mut words = text.split(|letter: char| !letter.is_alphanumeric());
    let asks_for_guarantee =
        words.any(|word| word == "guaranteed") && !text.contains("non-guaranteed");
    let wanted = preferred.unwrap_or(if asks_for_guarantee {
        Guaranteed
    } else {
        NonGuaranteed
    });
    offers.sort_by_cached_key(|offer| {
        let score = offer.shared_words(brief);
        (score == 0, offer.delivery_type() != wanted, Reverse(score))
    });
}
