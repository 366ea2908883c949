//! Asks sellers for guaranteed products, buys the cheapest, and waits for its approval.
//!
//! ```sh
//! cargo run -p example-seller -- --token acme=secret
//! cargo run -p example-buyer -- http://127.0.0.1:8080 --token secret
//! ```

use std::error::Error;
use std::process::ExitCode;
use std::time::Duration;

use adcp_a2a_runtime::client::{Binding, Client, ClientBuilder, Outcome};
use adcp_a2a_runtime::prelude::adcp;
use adcp_a2a_runtime::types::*;
use chrono::{Days, Utc};
use clap::Parser;

/// Asks sellers for guaranteed products, buys the cheapest, and waits for its approval.
#[derive(Parser)]
struct Args {
    /// Each seller's base URL or MCP endpoint
    #[arg(default_value = "http://127.0.0.1:8080")]
    urls: Vec<String>,

    /// The bearer token that a seller has issued; repeat it in the order of the sellers
    #[arg(long, env = "ADCP_TOKEN", hide_env_values = true)]
    token: Vec<String>,

    /// The binding to use [default: the best that each seller has]
    #[arg(long, value_parser = ["jsonrpc", "http-json", "mcp"])]
    binding: Option<String>,

    /// What the campaign needs
    #[arg(long, default_value = "Premium sports video for a spring campaign")]
    brief: String,

    /// How much to spend
    #[arg(long, default_value_t = 25_000.0)]
    budget: f64,

    /// The currency of the budget
    #[arg(long, default_value = "USD")]
    currency: String,
}

/// A fixed price for a thousand impressions of a product.
struct Offer {
    seller: Client,
    product: Product,
    pricing_option_id: String,
    price: f64,
}

#[tokio::main]
async fn main() -> ExitCode {
    let Err(error) = buy(&Args::parse()).await else {
        return ExitCode::SUCCESS;
    };
    eprintln!("error: {error}");
    ExitCode::FAILURE
}

async fn buy(args: &Args) -> Result<(), Box<dyn Error>> {
    let offers = collect_offers(args).await.into_iter();
    let cheapest = offers.min_by(|a, b| a.price.total_cmp(&b.price));
    let offer = cheapest.ok_or("no guaranteed product fits the brief and the budget")?;
    println!(
        "Chose {} at {} {}",
        offer.product.name, offer.price, args.currency
    );

    // `adcp!` makes the idempotency key, under which the client retries.
    let order = adcp!(CreateMediaBuyRequest {
        account: { brand: { domain: "acme.example" }, operator: "agency.example" },
        brand: { domain: "acme.example" },
        start_time: "asap",
        end_time: Utc::now() + Days::new(30),
        packages: [{
            product_id: offer.product.product_id,
            pricing_option_id: offer.pricing_option_id,
            budget: args.budget,
        }],
    });
    // A flaw in the answer must not make a buy that was made look like one that wasn't.
    let outcome = offer.seller.call(order).salvaging().await?;
    if let Outcome::Submitted(pending) = &outcome {
        println!("Submitted as {}", pending.task_id());
    }
    let answer = outcome.wait(Duration::from_secs(600)).await?;
    for issue in &answer.issues {
        eprintln!("a flaw in the seller's answer: {issue}");
    }
    let bought = answer.response.as_ref().and_then(|it| it.as_success());
    let bought = bought.ok_or_else(|| format!("the buy may have been made: {}", answer.raw))?;
    println!("Bought {}", bought.media_buy_id);
    Ok(())
}

/// Asks all sellers at once. One that fails, or sends a flawed product, costs only its own offers.
async fn collect_offers(args: &Args) -> Vec<Offer> {
    let request = adcp!(GetProductsRequest {
        buying_mode: "brief",
        brief: args.brief.as_str()
    });
    let sellers = (0..args.urls.len()).map(|index| seller(args, index));
    let answers = Client::call_all(sellers, request, Duration::from_secs(60)).await;
    let mut offers = Vec::new();
    for (url, answer) in args.urls.iter().zip(answers) {
        if let Err(error) = &answer.result {
            eprintln!("{url}: {error}");
        }
        let (Some(seller), Ok(found)) = (answer.client, answer.result) else {
            continue;
        };
        println!(
            "Asked {} over {:?}, on AdCP {}",
            seller.card().name(),
            seller.binding(),
            seller.release()
        );
        for issue in seller.capability_issues().iter().chain(&found.issues) {
            eprintln!("{url}: {issue}");
        }
        let products = found
            .response
            .and_then(|it| it.products)
            .unwrap_or_default();
        offers.extend(
            products
                .into_iter()
                .filter_map(|product| offer(args, &seller, product)),
        );
    }
    offers
}

fn seller(args: &Args, index: usize) -> ClientBuilder {
    let mut builder = Client::builder(&args.urls[index]).any_transport();
    if let Some(token) = args.token.get(index) {
        builder = builder.token(token);
    }
    match args.binding.as_deref() {
        Some("jsonrpc") => builder.binding(Binding::JsonRpc),
        Some("http-json") => builder.binding(Binding::HttpJson),
        Some(_) => builder.binding(Binding::Mcp),
        None => builder,
    }
}

/// A guaranteed product's lowest price, among those that the budget can pay.
fn offer(args: &Args, seller: &Client, product: Product) -> Option<Offer> {
    let prices = product
        .pricing_options
        .iter()
        .filter_map(PricingOption::as_cpm);
    let (pricing_option_id, price) = prices
        .filter(|it| it.currency == args.currency)
        .filter(|it| {
            it.min_spend_per_package
                .is_none_or(|least| least <= args.budget)
        })
        .filter_map(|it| Some((it.pricing_option_id.clone(), it.fixed_price?)))
        .min_by(|a, b| a.1.total_cmp(&b.1))?;
    (product.delivery_type == DeliveryType::Guaranteed).then(|| Offer {
        seller: seller.clone(),
        product,
        pricing_option_id,
        price,
    })
}
