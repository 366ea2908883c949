//! The skill that every agent needs, for the cases that are about something else.

use adcp_a2a_runtime::prelude::*;

/// Says what the agent supports.
#[adcp_skill]
pub async fn get_adcp_capabilities(
    _: GetAdcpCapabilitiesRequest,
) -> Result<GetAdcpCapabilitiesResponse, AdcpError> {
    Err(AdcpError::internal("never called"))
}
