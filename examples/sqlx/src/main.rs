//! Books buys with sqlx, in the transaction that stores the answer. Run it with
//! `cargo run -p example-sqlx -- --database postgres://localhost/ads --token secret`.

use std::error::Error;

use adcp_a2a_runtime::sqlx_0_9::{self, TransactionExt};
use adcp_a2a_runtime::{prelude::*, types::*};
use clap::Parser;
use serde::{Deserialize, Serialize};
use sqlx::{PgConnection, PgPool};

const OPEN: &str = "ctv_open";
const GUARANTEED: &str = "ctv_guaranteed";

/// Sells connected-TV inventory.
#[adcp_agent(name = "StreamHaus", skills(get_adcp_capabilities, create_media_buy))]
struct Seller;

/// Says which AdCP protocols this agent serves.
#[adcp_skill]
async fn get_adcp_capabilities(
    _: GetAdcpCapabilitiesRequest,
) -> Result<GetAdcpCapabilitiesResponse, AdcpError> {
    let protocols = [CapabilitiesSupportedProtocol::MediaBuy];
    Ok(GetAdcpCapabilitiesResponse::for_protocols(protocols))
}

/// Books a campaign: at once, or in the background if it is guaranteed.
#[adcp_skill(transactional)]
async fn create_media_buy(
    cx: Context<Seller>,
    request: CreateMediaBuyRequest,
) -> Result<Reply<tasks::CreateMediaBuy>, AdcpError> {
    let packages = request.packages.unwrap_or_default();
    let products: Vec<_> = packages.iter().map(|it| it.product_id.as_str()).collect();
    if products.is_empty() || products.iter().any(|id| ![OPEN, GUARANTEED].contains(id)) {
        let message = format!("order packages of {OPEN} or {GUARANTEED}");
        return Err(AdcpError::new(ErrorCode::ProductNotFound, message));
    }
    if products.contains(&GUARANTEED) {
        return Ok(Submitted::job(Booking { packages }).into());
    }
    Ok(Booking { packages }.run(cx).await?.into())
}

#[derive(Serialize, Deserialize)]
struct Booking {
    packages: Vec<PackageRequest>,
}

impl Job for Booking {
    type Agent = Seller;
    type Task = tasks::CreateMediaBuy;
    const NAME: &'static str = "booking";

    /// The rows are committed with the answer, so a crash leaves both or neither.
    async fn run(self, cx: Context<Seller>) -> Result<CreateMediaBuyResponse, AdcpError> {
        let mut connection = cx.transaction().sqlx().await?;
        let booked = insert(&mut connection, cx.caller().principal(), &self.packages).await;
        Ok(booked.map_err(AdcpError::internal)?.into())
    }
}

/// Plain sqlx, which knows nothing of the framework's transaction.
async fn insert(
    connection: &mut PgConnection,
    buyer: &str,
    ordered: &[PackageRequest],
) -> sqlx::Result<CreateMediaBuySuccess> {
    let buy = sqlx::query!("INSERT INTO buys (buyer) VALUES ($1) RETURNING id", buyer)
        .fetch_one(&mut *connection)
        .await?;
    let mut packages = Vec::new();
    for package in ordered {
        let row = sqlx::query!(
            "INSERT INTO packages (buy, product, budget) VALUES ($1, $2, $3::FLOAT8) RETURNING id",
            buy.id,
            package.product_id.as_str(),
            package.budget,
        );
        packages.push(Package::new(row.fetch_one(&mut *connection).await?.id));
    }
    let now = Some(Timestamp::now());
    Ok(CreateMediaBuySuccess::new(buy.id, now, 1, packages))
}

/// An AdCP sales agent that keeps its buys with sqlx.
#[derive(Parser)]
struct Flags {
    /// The URL of a PostgreSQL database
    #[arg(long)]
    database: String,
    /// The buyer's bearer token
    #[arg(long)]
    token: String,
    /// The address to listen on
    #[arg(long, default_value = "127.0.0.1:8080")]
    listen: String,
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let flags = Flags::parse();
    let pool = PgPool::connect(&flags.database).await?;
    let server = Server::new(Seller)
        .with_database(sqlx_0_9::database(pool).await?)
        .migrations("buys", &[include_str!("../migrations/1_buys.sql")])
        .job::<Booking>()
        .bearer_token("buyer", flags.token);
    Ok(server.serve(flags.listen).await?)
}
