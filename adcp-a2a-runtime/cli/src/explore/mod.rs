//! `adcp-a2a explore`: a local page from which to try an agent. This process makes every call, so
//! the page needs no credentials.

mod curl;
mod draft;
mod examples;
mod guard;
mod overview;
mod routes;
mod rust;
mod secrets;
mod send;
mod tap;
mod verbatim;

use std::net::Ipv4Addr;
use std::sync::Arc;

use serde_json::json;
use tokio::net::TcpListener;

use self::guard::Guard;
use self::secrets::Secrets;
use self::tap::{Purpose, Tap};
use crate::agent::Agent;
use crate::call::ClientOptions;
use crate::failure::{Exit, Failure};
use crate::output::{Output, note};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    agent: Agent,

    /// Print the page's URL, and don't open a browser
    #[arg(long)]
    no_open: bool,

    #[command(flatten)]
    options: ClientOptions,
}

pub(crate) async fn run(args: Args, token: Option<&str>, output: Output) -> Result<Exit, Failure> {
    let secrets = Arc::new(Secrets::default());
    let builder = args.options.apply(args.agent.builder(token)?);
    let builder = builder.wiretap(Arc::new(Tap(secrets.clone())));
    let client = Purpose::Session.during(builder.connect()).await?;

    let unserved = |error| Failure::usage(format!("could not serve the page: {error}"));
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))
        .await
        .map_err(unserved)?;
    let guard = Guard::new(listener.local_addr().map_err(unserved)?);
    let url = guard.page_url();
    output.either(&json!({"url": url}), &url)?;
    note(&format!(
        "exploring {}; whoever has that URL can call it as you; stop with Ctrl-C",
        client.card().name()
    ));
    if !args.no_open
        && let Err(error) = open::that_detached(guard.ticket_url())
    {
        note(&format!(
            "could not open a browser ({error}); open the URL yourself"
        ));
    }

    let router = routes::router(client.clone(), secrets, guard);
    let ended = tokio::select! {
        ended = axum::serve(listener, router).into_future() => ended,
        ended = tokio::signal::ctrl_c() => ended,
    };
    Purpose::Session.during(client.close()).await;
    ended.map(|()| Exit::Success).map_err(unserved)
}
