//! A small, real sales agent, written on the framework's public API alone.
//!
//! It sells a [`Catalog`] to many buyers, and keeps their accounts, media buys, creatives,
//! audiences and events in its own tables. It has no ad server: where a real seller would traffic
//! a campaign or import its delivery, this one only keeps the books.

mod accounts;
mod audiences;
mod books;
mod buys;
mod capabilities;
mod creatives;
mod delivery;
mod events;
mod feedback;
mod inventory;
mod products;
mod proposals;
mod sandbox;
mod targeting;

use std::time::Duration;

use adcp_a2a_kit::catalog::Catalog;
use adcp_a2a_kit::{notifications, reports};
use adcp_a2a_runtime::prelude::*;
use adcp_a2a_runtime::{Release, Webhooks};
pub use inventory::built_in_catalog;

/// Sells the video and display inventory of Harbor Media, reserved or at auction.
#[adcp_agent(
    name = "Harbor Media",
    specialisms("sales-guaranteed", "sales-non-guaranteed"),
    skills(
        capabilities::get_adcp_capabilities,
        products::get_products,
        products::list_products,
        products::list_creative_formats,
        proposals::request_proposals,
        proposals::refine_proposals,
        proposals::decline_proposals,
        buys::accept::accept_proposal,
        buys::create::create_media_buy,
        buys::purchase::buy_products,
        buys::update::update_media_buy,
        buys::update::control_media_buy,
        buys::get_media_buys,
        delivery::get_media_buy_delivery,
        feedback::provide_performance_feedback,
        accounts::sync_accounts,
        accounts::list_accounts,
        accounts::sync_governance,
        accounts::sync_agent_notification_configs,
        creatives::sync_creatives,
        creatives::list_creatives,
        audiences::sync_audiences,
        events::sync_event_sources,
        events::log_event,
    )
)]
#[derive(Debug)]
pub struct Seller {
    catalog: Catalog,
    approval_delay: Duration,
    sandbox: Option<sandbox::Sandbox>,
}

impl Seller {
    /// A seller that approves buys of guaranteed products after `approval_delay`. A sandbox one
    /// lets its callers change their data at will, for compliance tests.
    pub fn new(catalog: Catalog, approval_delay: Duration, is_sandbox: bool) -> Self {
        Self {
            catalog: catalog.with_features(&capabilities::features()),
            approval_delay,
            sandbox: is_sandbox.then(Default::default),
        }
    }

    /// The seller on every transport and release. Callers and a database are yours to add.
    pub fn into_server(self) -> Server<Self> {
        let is_sandbox = self.sandbox.is_some();
        let server = Server::new(self)
            .migrations("seller", books::MIGRATIONS)
            .migrations("adcp-a2a-kit", adcp_a2a_kit::proposals::MIGRATIONS)
            .migrations("adcp-a2a-kit/catalog", adcp_a2a_kit::catalog::MIGRATIONS)
            .migrations("adcp-a2a-kit/notifications", notifications::MIGRATIONS)
            .migrations("adcp-a2a-kit/reports", reports::MIGRATIONS)
            .routine(capabilities::version(is_sandbox))
            .routine(reports::Reporter::new(adcp_a2a_kit::delivery::for_report))
            .accounts(accounts::resolve)
            .job::<buys::accept::ApproveAcceptance>()
            .job::<buys::create::ApproveBuy>()
            .job::<buys::purchase::ApprovePurchase>()
            .webhooks(Webhooks::new())
            .releases([Release::V3_0, Release::V3_1, Release::V3_2])
            .a2a_0_3()
            .mcp();
        if is_sandbox {
            server.sandbox().test_controller(sandbox::controller())
        } else {
            server
        }
    }

    /// What a caller can buy.
    fn catalog_for(&self, caller: &Caller) -> Catalog {
        let seeded = self
            .sandbox
            .as_ref()
            .and_then(|sandbox| sandbox.catalog_of(caller));
        seeded.unwrap_or_else(|| self.catalog.clone())
    }
}
