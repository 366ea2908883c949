//! Accepting connections until it is time to stop.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use axum::http::StatusCode;
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use tokio::net::{TcpListener, lookup_host};
use tokio::sync::Semaphore;
use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::layer::SubscriberExt;
use tracing_subscriber::util::SubscriberInitExt;

use super::census::Census;
use super::connection::{self, Link};
use super::running::Running;
use crate::model::StartError;

/// An error from `accept` is mostly a want of file descriptors, which only time cures.
const ACCEPT_PAUSE: Duration = Duration::from_millis(50);
/// How many surplus connections are given time to read why; any more are closed at once.
const REFUSALS: usize = 128;

pub(super) enum Place {
    Address(String),
    Listener(std::net::TcpListener),
}

/// Listens at `place`, has `start` start the agent there, and serves it until `stop` or a signal.
pub(super) async fn serve<Start>(
    place: Place,
    may_be_public: bool,
    stop: Option<BoxFuture<'static, ()>>,
    start: impl FnOnce(SocketAddr) -> Start,
) -> Result<(), StartError>
where
    Start: Future<Output = Result<Running, StartError>>,
{
    log_to_stderr();
    let listener = open(place, may_be_public).await?;
    let address = listener.local_addr().map_err(unusable)?;
    let mut stop = match stop {
        Some(stop) => stop,
        None => {
            termination().map_err(|cause| StartError::caused("can't listen for signals", cause))?
        }
    };
    let running = start(address).await?;
    tracing::info!("listening on http://{address}");
    tokio::select! {
        () = &mut stop => {}
        () = accept(listener, &running) => {}
    }
    tracing::info!("stopping once the running calls have ended");
    running.shutdown().await;
    Ok(())
}

async fn open(place: Place, may_be_public: bool) -> Result<TcpListener, StartError> {
    let check = |address: &SocketAddr| {
        if may_be_public || address.ip().to_canonical().is_loopback() {
            return Ok(());
        }
        Err(StartError::new(format!(
            "{address} is reachable from other machines, and the agent has no authenticator: add \
             `.bearer_token(..)` or `.authenticator(..)`, listen on 127.0.0.1, or call `.allow_unauthenticated()`"
        )))
    };
    match place {
        Place::Address(name) => {
            let refused = |cause| StartError::caused(format!("can't listen on {name}"), cause);
            let addresses: Vec<_> = lookup_host(&name).await.map_err(refused)?.collect();
            addresses.iter().try_for_each(check)?;
            TcpListener::bind(addresses.as_slice())
                .await
                .map_err(refused)
        }
        Place::Listener(listener) => {
            check(&listener.local_addr().map_err(unusable)?)?;
            listener.set_nonblocking(true).map_err(unusable)?;
            TcpListener::from_std(listener).map_err(unusable)
        }
    }
}

fn unusable(cause: io::Error) -> StartError {
    StartError::caused("the listener is unusable", cause)
}

async fn accept(listener: TcpListener, running: &Running) {
    let census = Census::new(&running.limits, running.trusts_proxy);
    let refusals = Arc::new(Semaphore::new(REFUSALS));
    loop {
        let (stream, peer) = match listener.accept().await {
            Ok(accepted) => accepted,
            Err(cause) => {
                tracing::warn!(%cause, "can't accept a connection");
                tokio::time::sleep(ACCEPT_PAUSE).await;
                continue;
            }
        };
        // Lets evicted connections close, so that a flood can't take all the files.
        tokio::task::yield_now().await;
        let link = Link::new(&running.calls.stop);
        match census.admit(peer.ip(), &link) {
            Ok(seat) => {
                // Each event of a stream is small and must leave at once.
                drop(stream.set_nodelay(true));
                let serving = connection::serve(
                    stream,
                    peer,
                    running.router(),
                    Arc::clone(&running.limits),
                    link,
                    running.budget.share_of_the_unidentified(),
                );
                running.calls.spawn(serving.map(|()| drop(seat)));
            }
            Err(error) => {
                if let Ok(permit) = Arc::clone(&refusals).try_acquire_owned() {
                    let refusing =
                        connection::refuse(stream, StatusCode::SERVICE_UNAVAILABLE, error);
                    tokio::spawn(refusing.map(|()| drop(permit)));
                } else {
                    connection::refuse_at_once(stream, &error);
                }
            }
        }
    }
}

/// The cause of a failed call is only ever logged, so a program without a log gets one.
fn log_to_stderr() {
    if tracing::dispatcher::has_been_set() {
        return;
    }
    let wanted = std::env::var("RUST_LOG")
        .ok()
        .filter(|text| !text.is_empty())
        .and_then(|text| text.parse().ok());
    let filter = wanted.unwrap_or_else(|| Targets::new().with_default(LevelFilter::INFO));
    let lines = tracing_subscriber::fmt::layer().with_writer(io::stderr);
    drop(
        tracing_subscriber::registry()
            .with(filter)
            .with(lines)
            .try_init(),
    );
}

#[cfg(unix)]
fn termination() -> io::Result<BoxFuture<'static, ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut terminate, mut interrupt) = (
        signal(SignalKind::terminate())?,
        signal(SignalKind::interrupt())?,
    );
    Ok(Box::pin(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    }))
}

#[cfg(not(unix))]
fn termination() -> io::Result<BoxFuture<'static, ()>> {
    Ok(tokio::signal::ctrl_c().map(drop).boxed())
}
