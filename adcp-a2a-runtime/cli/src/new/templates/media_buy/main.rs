//! An AdCP sales agent. `adcp-a2a tasks TASK` prints a handler to add for any other task.

mod accounts;
mod buys;
mod creatives;
mod feedback;
mod orders;
mod products;
#[path = "../settings.rs"]
mod settings;
#[cfg(test)]
mod tests;

use adcp_a2a_kit::catalog::Catalog;
use adcp_a2a_kit::{delivery, notifications, records, reports};
use adcp_a2a_runtime::Webhooks;
use adcp_a2a_runtime::prelude::*;
use clap::Parser;

use self::settings::Settings;

/// Sells advertising.
#[adcp_agent(
    name = "my-agent",
    skills(
        get_adcp_capabilities,
        products::get_products,
        orders::create_media_buy,
        orders::update_media_buy,
        buys::get_media_buys,
        buys::get_media_buy_delivery,
        feedback::provide_performance_feedback,
        accounts::sync_accounts,
        accounts::list_accounts,
        creatives::sync_creatives,
        creatives::list_creatives,
    )
)]
pub(crate) struct Seller {
    catalog: Catalog,
}

impl Seller {
    fn new() -> anyhow::Result<Self> {
        Ok(Self {
            catalog: Catalog::new([products::run_of_site()])?,
        })
    }
}

/// Says which parts of AdCP this agent supports.
#[adcp_skill]
async fn get_adcp_capabilities(
    _: GetAdcpCapabilitiesRequest,
) -> Result<GetAdcpCapabilitiesResponse, AdcpError> {
    Ok(adcp!(GetAdcpCapabilitiesResponse {
        supported_protocols: ["media_buy"],
        media_buy: {
            buying_modes: ["brief", "wholesale", "refine"],
            reporting_delivery_methods: ["webhook"],
        },
        account: {
            supported_billing: ["operator", "agent", "advertiser"],
            require_operator_auth: false,
        },
        creative: { has_creative_library: true },
    }))
}

fn server(seller: Seller, database: Database) -> Server<Seller> {
    Server::new(seller)
        .with_database(database)
        .migrations("kit/records", records::MIGRATIONS)
        .migrations("kit/notifications", notifications::MIGRATIONS)
        .migrations("kit/reports", reports::MIGRATIONS)
        .migrations("feedback", feedback::MIGRATIONS)
        .accounts(accounts::resolve)
        .webhooks(Webhooks::new())
        .routine(reports::Reporter::new(delivery::for_report))
}

#[tokio::main]
pub(crate) async fn main() -> anyhow::Result<()> {
    let settings = Settings::parse();
    let (seller, database) = (Seller::new()?, settings.open_database().await?);
    settings.serve(server(seller, database)).await
}
