//! The catalog that is on sale when no file is given.

use adcp_a2a_kit::catalog::{Catalog, CatalogError};
use adcp_a2a_runtime::types::{
    AvailableMetric, BrandReference, CanonicalFormatHostedVideo, CanonicalFormatImage,
    CpmPricingOption, DeliveryType, FormatReference, MakegoodRemedy, MeasurementTerms,
    MeasurementTermsBillingMeasurement, MeasurementTermsMakegoodPolicy, MediaChannel,
    PriceGuidance, Product, ProductFormatDeclarationImage, ProductFormatDeclarationVideoHosted,
    PublisherPropertySelectorByTag, ReportingCapabilities, ReportingCapabilitiesDateRangeSupport,
    ReportingFrequency,
};

const PUBLISHER: &str = "harbormedia.example";
/// The agent that defines AdCP's standard formats.
const FORMAT_AGENT: &str = "https://creative.adcontextprotocol.org";

/// Six products of an imaginary publisher: reserved, at a fixed price, and at auction.
pub fn built_in_catalog() -> Result<Catalog, CatalogError> {
    Catalog::new([
        video(
            MediaChannel::Olv,
            product(
                "harbor_sports_preroll",
                "Harbor Sports pre-roll, guaranteed",
                "Reserved premium video before match highlights and studio shows, for sports fans.",
                DeliveryType::Guaranteed,
                [fixed("USD", 32.5, 5000.0), fixed("EUR", 29.75, 4500.0)],
            ),
        ),
        video(
            MediaChannel::Ctv,
            product(
                "harbor_ctv_primetime",
                "Harbor TV prime time, guaranteed",
                "Reserved premium video on connected TV, in live sports and outdoor lifestyle shows.",
                DeliveryType::Guaranteed,
                [fixed("USD", 45.0, 5000.0)],
            ),
        ),
        display(product(
            "harbor_display_standard",
            "Harbor run-of-site display",
            "Display inventory at a fixed price across our sports and outdoor lifestyle content.",
            DeliveryType::NonGuaranteed,
            [fixed("USD", 8.0, 100.0), fixed("EUR", 7.25, 100.0)],
        )),
        video(
            MediaChannel::Olv,
            product(
                "harbor_video_standard",
                "Harbor in-article video",
                "Premium video inventory at a fixed price, inside sports and outdoor lifestyle articles.",
                DeliveryType::NonGuaranteed,
                [fixed("USD", 18.0, 100.0)],
            ),
        ),
        display(product(
            "harbor_display_auction",
            "Harbor display auction",
            "Display inventory at auction across our sports and outdoor lifestyle sites.",
            DeliveryType::NonGuaranteed,
            [auction(2.0, 3.5, 5.0)],
        )),
        video(
            MediaChannel::Olv,
            product(
                "harbor_video_auction",
                "Harbor video auction",
                "Video inventory at auction across our sports and outdoor lifestyle sites.",
                DeliveryType::NonGuaranteed,
                [auction(6.0, 11.0, 14.5)],
            ),
        ),
    ])
}

fn product(
    id: &str,
    name: &str,
    description: &str,
    delivery: DeliveryType,
    prices: impl IntoIterator<Item = CpmPricingOption>,
) -> Product {
    let sites =
        PublisherPropertySelectorByTag::new(["sports", "outdoor"]).with_publisher_domain(PUBLISHER);
    let reporting = ReportingCapabilities::new(
        [ReportingFrequency::Daily],
        240,
        "UTC",
        false,
        [
            AvailableMetric::Impressions,
            AvailableMetric::Spend,
            AvailableMetric::Clicks,
            AvailableMetric::Conversions,
        ],
        ReportingCapabilitiesDateRangeSupport::DateRange,
    );
    let billing = MeasurementTermsBillingMeasurement::new(BrandReference::new(PUBLISHER))
        .with_max_variance_percent(10.0);
    let makegood = MeasurementTermsMakegoodPolicy::new([
        MakegoodRemedy::AdditionalDelivery,
        MakegoodRemedy::Credit,
    ]);
    Product::new(
        id,
        name,
        description,
        [sites.into()],
        delivery,
        prices.into_iter().map(Into::into),
        reporting,
    )
    .with_measurement_terms(
        MeasurementTerms::new()
            .with_billing_measurement(billing)
            .with_makegood_policy(makegood),
    )
}

// Each format is declared twice: AdCP 3.0 knows only `format_ids`.
fn video(channel: MediaChannel, product: Product) -> Product {
    let legacy = FormatReference::new(FORMAT_AGENT, "video_standard_30s");
    let spot = ProductFormatDeclarationVideoHosted::new(
        CanonicalFormatHostedVideo::new().with_duration_ms_exact(30_000),
    )
    .with_format_option_id("video_30s")
    .with_v1_format_ref([legacy.clone()]);
    product
        .with_channels([channel])
        .with_format_options([spot.into()])
        .with_format_ids([legacy])
}

fn display(product: Product) -> Product {
    let legacy = FormatReference::new(FORMAT_AGENT, "display_300x250_image");
    let rectangle = ProductFormatDeclarationImage::new(
        CanonicalFormatImage::new().with_width(300).with_height(250),
    )
    .with_format_option_id("display_300x250")
    .with_v1_format_ref([legacy.clone()]);
    product
        .with_channels([MediaChannel::Display])
        .with_format_options([rectangle.into()])
        .with_format_ids([legacy])
}

fn fixed(currency: &str, price: f64, least_spend: f64) -> CpmPricingOption {
    CpmPricingOption::new(format!("cpm_{}", currency.to_lowercase()), currency)
        .with_fixed_price(price)
        .with_min_spend_per_package(least_spend)
}

fn auction(floor: f64, median: f64, upper_quartile: f64) -> CpmPricingOption {
    CpmPricingOption::new("auction_usd", "USD")
        .with_floor_price(floor)
        .with_price_guidance(
            PriceGuidance::new()
                .with_p50(median)
                .with_p75(upper_quartile),
        )
        .with_min_spend_per_package(100.0)
}
