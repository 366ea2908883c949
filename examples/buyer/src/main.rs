//! Finds a guaranteed product, buys it, and waits for the seller's approval.
//!
//! ```sh
//! cargo run -p example-seller -- --token acme=secret
//! cargo run -p example-buyer -- http://127.0.0.1:8080 --token secret
//! ```

use std::error::Error;
use std::process::ExitCode;
use std::time::Duration;

use adcp_a2a_runtime::client::{Binding, Client, Outcome};
use adcp_a2a_runtime::types::*;
use chrono::{Days, Utc};
use clap::Parser;

/// Finds a guaranteed product, buys it, and waits for the seller's approval.
#[derive(Parser)]
struct Args {
    /// The seller's base URL
    #[arg(default_value = "http://127.0.0.1:8080")]
    url: String,

    /// The bearer token that the seller has issued
    #[arg(long, env = "ADCP_TOKEN", hide_env_values = true)]
    token: Option<String>,

    /// The binding to use [default: the card's first]
    #[arg(long, value_parser = ["jsonrpc", "http-json"])]
    binding: Option<String>,

    /// What the campaign needs
    #[arg(long, default_value = "Premium sports video for a spring campaign")]
    brief: String,

    /// How much to spend, in the product's currency
    #[arg(long, default_value_t = 25_000.0)]
    budget: f64,
}

#[tokio::main]
async fn main() -> ExitCode {
    let Err(error) = buy(Args::parse()).await else {
        return ExitCode::SUCCESS;
    };
    eprintln!("error: {error}");
    ExitCode::FAILURE
}

async fn buy(args: Args) -> Result<(), Box<dyn Error>> {
    let mut builder = Client::builder(args.url);
    if let Some(token) = args.token {
        builder = builder.token(token);
    }
    let builder = match args.binding.as_deref() {
        Some("jsonrpc") => builder.binding(Binding::JsonRpc),
        Some(_) => builder.binding(Binding::HttpJson),
        None => builder,
    };
    let client = builder.connect().await?;
    println!(
        "Connected to {} over {:?}, on AdCP {}",
        client.card().name(),
        client.binding(),
        client.release()
    );

    let package = choose(&client, args.brief).await?.with_budget(args.budget);
    let brand = BrandReference::new("acme.example");
    let account = AccountReferenceBrand::new(brand.clone(), "agency.example");
    // `new` makes the idempotency key, under which the client retries.
    let order = CreateMediaBuyRequest::new(
        account,
        brand,
        StartTiming::Asap,
        Utc::now() + Days::new(30),
    )
    .with_packages([package]);

    let response = match client.call(order).await? {
        Outcome::Submitted(pending) => {
            println!("Submitted as {}", pending.task_id());
            pending.wait(Duration::from_secs(600)).await?
        }
        Outcome::InputRequired(question) => {
            let reason = question.details().and_then(|details| details.reason);
            return Err(
                format!("the seller wants more than this buyer can give: {reason:?}").into(),
            );
        }
        outcome => outcome.completed()?,
    };
    let bought = response
        .as_success()
        .ok_or("the response holds no media buy")?;
    println!("Bought {}", bought.media_buy_id);
    Ok(())
}

/// A package of the first guaranteed product that fits the brief.
async fn choose(client: &Client, brief: String) -> Result<PackageRequest, Box<dyn Error>> {
    let request = GetProductsRequest::new(GetProductsRequestBuyingMode::Brief).with_brief(brief);
    let call = client.call(request).on_progress(|progress| {
        if let Some(step) = progress.current_step() {
            println!("  {step}");
        }
    });
    let found = call.await?.wait(Duration::from_secs(60)).await?;
    let mut products = found.products.into_iter().flatten();
    let product = products
        .find(|product| product.delivery_type == DeliveryType::Guaranteed)
        .ok_or("no guaranteed product fits the brief")?;
    let price = product
        .pricing_options
        .iter()
        .find_map(PricingOption::pricing_option_id);
    println!("Chose {}", product.name);
    Ok(PackageRequest::new(
        product.product_id.clone(),
        price.ok_or("it has no price")?,
    ))
}
