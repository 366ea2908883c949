//! What the seller tells buyers that it can do.

use adcp_a2a_kit::notifications::CapabilitiesVersion;
use adcp_a2a_kit::records::digest;
use adcp_a2a_runtime::prelude::*;
use adcp_a2a_runtime::types::{CapabilitiesMediaBuyExecution, MediaBuyFeatures};
use tasks::get_adcp_capabilities::SupportedOptimizationMetric;

use crate::{Seller, audiences, proposals};

pub(crate) const OPTIMIZATION_METRICS: [SupportedOptimizationMetric; 2] = [
    SupportedOptimizationMetric::Clicks,
    SupportedOptimizationMetric::ViewedSeconds,
];

/// The day of every `daily_budget_cap` begins in this time zone.
const CAP_TIMEZONE: &str = "UTC";

/// The `budget_cap_timezone` of a buy with these daily caps.
pub(crate) fn cap_timezone(mut caps: impl Iterator<Item = Option<f64>>) -> Option<String> {
    caps.any(|it| it.is_some()).then(|| CAP_TIMEZONE.to_owned())
}

/// The official TypeScript client looks for these two here, where older releases had them.
pub(crate) fn features() -> MediaBuyFeatures {
    adcp!(MediaBuyFeatures { "audience_targeting": true, "conversion_tracking": true })
}

/// Says which parts of AdCP this seller supports.
#[adcp_skill]
pub(crate) async fn get_adcp_capabilities(
    cx: Context<Seller>,
    _: GetAdcpCapabilitiesRequest,
) -> Result<GetAdcpCapabilitiesResponse, AdcpError> {
    let mut capabilities = describe(cx.sandbox.is_some());
    version(cx.sandbox.is_some()).declare(&mut capabilities)?;
    Ok(capabilities)
}

/// A new release of the seller may change what the runtime adds, so its number counts too.
pub(crate) fn version(is_sandbox: bool) -> CapabilitiesVersion {
    CapabilitiesVersion::new(digest(&(describe(is_sandbox), env!("CARGO_PKG_VERSION"))))
}

fn describe(is_sandbox: bool) -> GetAdcpCapabilitiesResponse {
    // The runtime adds the releases, the specialisms, idempotency, signing and the test scenarios.
    adcp!(GetAdcpCapabilitiesResponse {
        supported_protocols: ["media_buy"],
        media_buy: {
            features: features(),
            buying_modes: ["brief", "wholesale", "refine"],
            lifecycle_tools: [
                "list_products", "buy_products", "control_media_buy",
                "request_proposals", "refine_proposals", "decline_proposals", "accept_proposal",
            ],
            supports_proposals: true,
            proposal_refinement: proposals::supported(),
            budget_capping: {
                supported_scopes: ["media_buy", "package"],
                supported_periods: ["day"],
                timezone_basis: "fixed",
                fixed_timezone: CAP_TIMEZONE,
            },
            // No built-in product targets ages, but a sandbox's callers can seed ones that do.
            execution?: is_sandbox.then(|| adcp!(CapabilitiesMediaBuyExecution { targeting: { demographics: { supported: true } } })),
            reporting_delivery_methods: ["webhook"],
            creative_approval_mode: "auto_approve",
            measurement_terms_acceptance: true,
            propagation_surfaces: ["out_of_band"],
            supported_optimization_metrics: OPTIMIZATION_METRICS,
            audience_targeting: {
                supported_identifier_types: ["hashed_email", "hashed_phone"],
                minimum_audience_size: audiences::MINIMUM_SIZE,
            },
            conversion_tracking: {},
        },
        account: {
            supported_billing: ["operator", "agent", "advertiser"],
            require_operator_auth: false,
            supported_account_currency_modes: ["fixed", "per_media_buy"],
            sandbox: is_sandbox,
            notifications: {
                supported: true,
                registration_task: "sync_accounts",
                read_task: "list_accounts",
                event_types: ["account.status_changed"],
            },
        },
        creative: { has_creative_library: true },
        wholesale_feed_versioning: { supported: true },
    })
}
