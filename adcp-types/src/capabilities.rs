use crate::{
    CapabilitiesAdcp, CapabilitiesSupportedProtocol, GetAdcpCapabilitiesResponse,
    IdempotencyUnsupported,
};

impl GetAdcpCapabilitiesResponse {
    /// The capabilities of an AdCP 3 agent that serves `protocols`.
    ///
    /// The runtime replaces the versions and the idempotency declaration with what is in force.
    pub fn for_protocols(
        protocols: impl IntoIterator<Item = CapabilitiesSupportedProtocol>,
    ) -> Self {
        Self::new(
            CapabilitiesAdcp::new([3], IdempotencyUnsupported::new()),
            protocols,
        )
    }
}
