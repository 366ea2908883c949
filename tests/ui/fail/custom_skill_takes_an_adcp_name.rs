use adcp_a2a_runtime::prelude::*;

#[path = "../about.rs"]
mod about;

/// Sells inventory.
#[adcp_agent(skills(about::get_adcp_capabilities, get_products))]
struct Seller;

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Question {}

#[derive(serde::Serialize, schemars::JsonSchema)]
struct Forecast {}

/// Forecasts demand.
#[adcp_skill(custom)]
async fn get_products( // <- here
    _request: Question,
) -> Result<Forecast, AdcpError> {
    todo!()
}

fn main() {
    let _ = Server::new(Seller);
    let _ = get_products;
}
