use adcp_a2a_runtime::prelude::*;

pub fn build() -> GetAdcpCapabilitiesResponse {
    adcp!(GetAdcpCapabilitiesResponse {
        supported_protocols: [], // <- here
    })
}

fn main() {}
