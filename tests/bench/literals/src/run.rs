//! The time to build and drop one product, as a literal and with constructors and setters.

use std::hint::black_box;

use adcp_a2a_runtime::{prelude::*, types::*};

use crate::{Result, medians};

const PRODUCTS: u32 = if cfg!(debug_assertions) {
    100_000
} else {
    1_000_000
};

fn literal(id: &str, price: f64) -> Product {
    adcp!(Product {
        product_id: id,
        name: "Prime-time CTV",
        description: "30-second spots",
        delivery_type: "guaranteed",
        channels: ["ctv"],
        publisher_properties: [{ selection_type: "all", publisher_domain: "streamhaus.example" }],
        format_options: [{ format_kind: "video_hosted", params: {} }],
        pricing_options: [
            { pricing_model: "cpm", pricing_option_id: "usd", currency: "USD", fixed_price: price },
        ],
        reporting_capabilities: {
            available_reporting_frequencies: ["daily"],
            expected_delay_minutes: 60,
            timezone: "UTC",
            supports_webhooks: false,
            available_metrics: ["impressions", "spend"],
            date_range_support: "date_range",
        },
    })
}

#[allow(deprecated, reason = "the feature `strict` may be on")]
fn setters(id: &str, price: f64) -> Product {
    let sites = PublisherPropertySelectorAll::new().with_publisher_domain("streamhaus.example");
    let price = CpmPricingOption::new("usd", "USD").with_fixed_price(price);
    let video = ProductFormatDeclarationVideoHosted::new(CanonicalFormatHostedVideo::new());
    let reports = ReportingCapabilities::new(
        [ReportingFrequency::Daily],
        60,
        "UTC",
        false,
        [AvailableMetric::Impressions, AvailableMetric::Spend],
        ReportingCapabilitiesDateRangeSupport::DateRange,
    );
    Product::new(
        id,
        "Prime-time CTV",
        "30-second spots",
        [sites.into()],
        DeliveryType::Guaranteed,
        [price.into()],
        reports,
    )
    .with_channels([MediaChannel::Ctv])
    .with_format_options([video.into()])
}

pub(crate) fn measure() -> Result<()> {
    if literal("ctv", 28.0) != setters("ctv", 28.0) {
        return Err("the two ways build different products".into());
    }
    let seconds = medians(9, |way, _| {
        let build = [literal, setters][way];
        for _ in 0..PRODUCTS {
            black_box(build(black_box("ctv"), black_box(28.0)));
        }
        Ok(())
    })?;
    let [literal, setters] = seconds.map(|it| it * 1e9 / f64::from(PRODUCTS));
    println!("a product: literal {literal:.0} ns, setters {setters:.0} ns");
    println!(
        "literal ÷ setters: {:.2} (target: at most 1)",
        literal / setters
    );
    Ok(())
}
