//! Runs the sales agent: `cargo run -p example-seller -- --help`.

#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod allocator;
mod callers;

use std::error::Error;
use std::net::{SocketAddr, TcpListener, ToSocketAddrs};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use adcp_a2a_kit::catalog::Catalog;
use adcp_a2a_runtime::tenants::{Host, Tenant};
use adcp_a2a_runtime::{Database, Limits, Server};
use clap::Parser;
use example_seller::{Seller, built_in_catalog};
use uuid::Uuid;

/// A small, real AdCP sales agent.
#[derive(Parser)]
#[command(version)]
struct Options {
    /// The address to listen on; port 0 picks a free one
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8080")]
    listen: String,

    /// The base URL in the cards [default: the address that it listens on]
    #[arg(long, value_name = "URL")]
    public_url: Option<String>,

    /// AdCP products as JSON: an array, one product, or a saved answer [default: a built-in one]
    #[arg(long, value_name = "FILE")]
    catalog: Option<PathBuf>,

    /// A caller and its bearer token; repeatable. With no callers at all, a token is made and printed,
    /// and the agent listens on loopback only
    #[arg(long = "token", value_name = "PRINCIPAL=TOKEN")]
    tokens: Vec<String>,

    /// sqlite:PATH or postgres://USER:PASSWORD@HOST/NAME
    #[arg(long, value_name = "URL", default_value = "sqlite:seller.db")]
    database: String,

    /// Serves a seller of its own at this host name; repeatable. All have the same callers and
    /// catalog, and share the database but none of its data
    #[arg(long = "tenant", value_name = "HOST", conflicts_with = "public_url")]
    tenants: Vec<String>,

    /// How long a buy of a guaranteed product waits for its approval
    #[arg(long, value_name = "SECONDS", default_value = "2", value_parser = seconds)]
    approval_delay: Duration,

    /// For compliance tests: turns on comply_test_controller and the deprecated webhook modes, and
    /// lets webhooks reach loopback over HTTP
    #[arg(long)]
    sandbox: bool,

    /// For load tests: lifts the limits on a caller's rate
    #[arg(long)]
    no_rate_limit: bool,

    /// Prints the Agent Card and exits
    #[arg(long)]
    print_agent_card: bool,

    #[command(flatten)]
    callers: callers::Callers,
}

fn seconds(text: &str) -> Result<Duration, Box<dyn Error + Send + Sync>> {
    Ok(Duration::try_from_secs_f64(text.parse()?)?)
}

#[tokio::main]
async fn main() -> ExitCode {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    allocator::fit_to_cap();
    let Err(error) = run(Options::parse()).await else {
        return ExitCode::SUCCESS;
    };
    eprintln!("error: {error}");
    for cause in std::iter::successors(error.source(), |cause| (*cause).source()) {
        eprintln!("  caused by: {cause}");
    }
    ExitCode::FAILURE
}

async fn run(options: Options) -> Result<(), Box<dyn Error>> {
    let catalog = match &options.catalog {
        Some(path) => Catalog::read(path)?,
        None => built_in_catalog()?,
    };
    let made_token = (options.tokens.is_empty() && options.callers.is_empty())
        .then(|| Uuid::new_v4().simple().to_string());
    let seller = |tenant| seller(&options, &catalog, made_token.as_deref(), tenant);
    let first = options.tenants.first().map(String::as_str);
    let mut server = seller(first)?;

    if options.print_agent_card {
        let own_url = format!("http://{}", first.unwrap_or(&options.listen));
        let server = server
            .database(&options.database)
            .public_url(options.public_url.clone().unwrap_or(own_url));
        println!("{:#}", server.into_agent_card()?);
        return Ok(());
    }

    let listener = listen(&options.listen, made_token.is_some())?;
    if let Some(token) = &made_token {
        println!("bearer token: {token}");
    }
    if first.is_some() {
        let host = Host::new(Database::open(&options.database).await?);
        for name in &options.tenants {
            // The id names the stored data, so each spelling of a host must give the same one.
            let id = name.trim().trim_end_matches('.').to_ascii_lowercase();
            host.add(Tenant::new(id).host(name), seller(Some(name))?)
                .await?;
        }
        return Ok(host.serve_on(listener).await?);
    }
    let address = listener.local_addr()?;
    // Nobody can call 0.0.0.0, so there the runtime takes the address from each request.
    let own_url = (!address.ip().is_unspecified()).then(|| format!("http://{address}"));
    if let Some(url) = options.public_url.clone().or(own_url) {
        server = server.public_url(url);
    }
    Ok(server
        .database(&options.database)
        .serve_on(listener)
        .await?)
}

/// One seller with its callers, and with no database or address yet.
fn seller(
    options: &Options,
    catalog: &Catalog,
    made_token: Option<&str>,
    tenant: Option<&str>,
) -> Result<Server<Seller>, Box<dyn Error>> {
    let seller = Seller::new(catalog.clone(), options.approval_delay, options.sandbox);
    let mut server = seller.into_server();
    if let Some(host) = tenant {
        server = server.name(format!("Harbor Media at {}", host.trim()));
    }
    if options.no_rate_limit {
        let mut limits = Limits::default();
        limits.rate_per_caller = None;
        server = server.limits(limits).no_key_ceiling();
    }
    // Split here and not by clap, whose error would repeat the secret.
    for pair in &options.tokens {
        let (principal, token) = pair
            .split_once('=')
            .ok_or("--token takes PRINCIPAL=TOKEN")?;
        server = server.bearer_token(principal, token);
    }
    if let Some(token) = made_token {
        server = server.bearer_token("buyer", token);
    }
    options.callers.admit(server)
}

fn listen(address: &str, is_loopback_only: bool) -> Result<TcpListener, String> {
    let failed = |cause| format!("can't listen on {address}: {cause}");
    let found: Vec<SocketAddr> = address.to_socket_addrs().map_err(failed)?.collect();
    if is_loopback_only && !found.iter().all(|address| address.ip().is_loopback()) {
        return Err(format!(
            "{address} is reachable from other machines: name the callers with --token \
             PRINCIPAL=TOKEN, or listen on 127.0.0.1"
        ));
    }
    TcpListener::bind(&*found).map_err(failed)
}
