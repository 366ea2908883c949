//! What the seller tells buyers that it can do.

use adcp_a2a_runtime::prelude::*;
use adcp_a2a_runtime::types::{
    AccountCurrencyMode, BillingParty, CapabilitiesAccount, CapabilitiesCreative,
    CapabilitiesMediaBuy, CapabilitiesMediaBuyAudienceTargeting as AudienceTargeting,
    CapabilitiesMediaBuyAudienceTargetingSupportedIdentifierType as Identifier,
    CapabilitiesMediaBuyBuyingMode as BuyingMode,
    CapabilitiesMediaBuyConversionTracking as ConversionTracking,
    CapabilitiesMediaBuyCreativeApprovalMode as ApprovalMode,
    CapabilitiesMediaBuyLifecycleTool as Tool, CapabilitiesMediaBuyPropagationSurface as Surface,
    CapabilitiesMediaBuySupportedOptimizationMetric as Metric, CapabilitiesSupportedProtocol,
    CapabilitiesWholesaleFeedVersioning, MediaBuyFeatures,
};

use crate::{Seller, audiences};

pub(crate) const OPTIMIZATION_METRICS: [Metric; 2] = [Metric::Clicks, Metric::ViewedSeconds];

/// The official TypeScript client looks for these two here, where older releases had them.
pub(crate) fn features() -> MediaBuyFeatures {
    MediaBuyFeatures::new()
        .with_entry("audience_targeting", true)
        .with_entry("conversion_tracking", true)
}

/// Says which parts of AdCP this seller supports.
#[adcp_skill]
pub(crate) async fn get_adcp_capabilities(
    cx: Context<Seller>,
    _: GetAdcpCapabilitiesRequest,
) -> Result<GetAdcpCapabilitiesResponse, AdcpError> {
    let identifiers = [Identifier::HashedEmail, Identifier::HashedPhone];
    let media_buy = CapabilitiesMediaBuy::new()
        .with_features(features())
        .with_buying_modes([BuyingMode::Brief, BuyingMode::Wholesale, BuyingMode::Refine])
        .with_lifecycle_tools([Tool::ListProducts, Tool::BuyProducts, Tool::ControlMediaBuy])
        .with_creative_approval_mode(ApprovalMode::AutoApprove)
        .with_measurement_terms_acceptance(true)
        .with_propagation_surfaces([Surface::OutOfBand])
        .with_supported_optimization_metrics(OPTIMIZATION_METRICS)
        .with_audience_targeting(AudienceTargeting::new(identifiers, audiences::MINIMUM_SIZE))
        .with_conversion_tracking(ConversionTracking::new());
    let account = CapabilitiesAccount::new([
        BillingParty::Operator,
        BillingParty::Agent,
        BillingParty::Advertiser,
    ])
    .with_require_operator_auth(false)
    .with_supported_account_currency_modes([
        AccountCurrencyMode::Fixed,
        AccountCurrencyMode::PerMediaBuy,
    ])
    .with_sandbox(cx.sandbox.is_some());
    // The runtime adds the releases, the specialisms, idempotency, signing and the test scenarios.
    Ok(
        GetAdcpCapabilitiesResponse::for_protocols([CapabilitiesSupportedProtocol::MediaBuy])
            .with_media_buy(media_buy)
            .with_account(account)
            .with_wholesale_feed_versioning(CapabilitiesWholesaleFeedVersioning::new(true))
            .with_creative(CapabilitiesCreative::new().with_has_creative_library(true)),
    )
}
