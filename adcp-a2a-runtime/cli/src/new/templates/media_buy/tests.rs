//! A buyer calls the whole agent in this process, with no port.

use adcp_a2a_runtime::chrono::{TimeDelta, Utc};
use adcp_a2a_runtime::client::{Client, RetryPolicy};
use adcp_a2a_runtime::prelude::*;
use adcp_a2a_runtime::types::MediaBuyStatus;

use super::{Seller, server};

/// Connects to the agent on an empty database. A sandbox may send webhooks to loopback.
async fn open(seller: Seller) -> anyhow::Result<(Client, Database)> {
    let database = Database::open("sqlite::memory:").await?;
    let agent = server(seller, database.clone()).sandbox().router().await?;
    // A test should see a transient error at once, and not wait to try again.
    let buyer = Client::in_process(agent).retry(RetryPolicy::none());
    Ok((buyer.connect().await?, database))
}

fn order(product_id: &str) -> CreateMediaBuyRequest {
    adcp!(CreateMediaBuyRequest {
        account: { brand: { domain: "acme.example" }, operator: "agency.example" },
        brand: { domain: "acme.example" },
        start_time: "asap",
        end_time: Utc::now() + TimeDelta::days(3),
        packages: [{ product_id, pricing_option_id: "cpm_usd", budget: 500 }],
    })
}

#[tokio::test]
async fn a_product_is_found_bought_and_canceled() -> anyhow::Result<()> {
    let (buyer, _) = open(Seller::new()?).await?;
    let search = adcp!(GetProductsRequest {
        buying_mode: "brief",
        brief: "Video before a clip"
    });
    let products = buyer.call(search).await?.completed()?.products.unwrap();
    assert_eq!(products[0].product_id.as_str(), "run_of_site");

    let order = order("run_of_site");
    let bought = buyer.call(order.clone()).await?.completed()?;
    let media_buy_id = &bought.as_success().unwrap().media_buy_id;
    let cancel = adcp!(UpdateMediaBuyRequest {
        account: order.account,
        media_buy_id,
        canceled: true,
    });
    buyer.call(cancel).await?.completed()?;

    let read = adcp!(GetMediaBuysRequest {
        media_buy_ids: [media_buy_id]
    });
    let buys = buyer.call(read).await?.completed()?.media_buys;
    assert_eq!(buys[0].status, MediaBuyStatus::Canceled);
    Ok(())
}
