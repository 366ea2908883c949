use adcp_a2a_runtime::prelude::*;

#[path = "../about.rs"]
mod about;

/// Sells inventory.
#[adcp_agent(skills(about::get_adcp_capabilities, acme_forecast))]
struct Seller;

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Question {}

#[derive(serde::Serialize, schemars::JsonSchema)]
struct Forecast {}

/// Forecasts demand.
#[adcp_skill]
async fn acme_forecast( // <- here
    _request: Question,
) -> Result<Forecast, AdcpError> {
    todo!()
}

fn main() {
    let _ = Server::new(Seller);
    let _ = acme_forecast;
}
