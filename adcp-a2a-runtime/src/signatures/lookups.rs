//! Looks up the host names that callers choose, on a bounded number of threads.
//!
//! A lookup blocks its thread and can't be cancelled. Without a bound, a domain whose name servers
//! don't answer would take the threads that the database needs.

use std::io;
use std::net::{IpAddr, ToSocketAddrs};
use std::sync::LazyLock;

use adcp_a2a_security::Resolver;
use adcp_a2a_store::{Owner, Turns};
use futures_util::future::BoxFuture;

static THREADS: LazyLock<Turns> = LazyLock::new(|| Turns::new(48, 16));

/// The system's resolver, at which domains take turns.
pub(super) struct Lookups;

impl Resolver for Lookups {
    fn resolve(&self, host: &str) -> BoxFuture<'static, io::Result<Vec<IpAddr>>> {
        Box::pin(in_turn(host.to_owned(), |host| {
            Ok((host, 0)
                .to_socket_addrs()?
                .map(|address| address.ip())
                .collect())
        }))
    }
}

async fn in_turn(
    host: String,
    look_up: impl FnOnce(&str) -> io::Result<Vec<IpAddr>> + Send + 'static,
) -> io::Result<Vec<IpAddr>> {
    // The last two labels, as whoever has a domain can make up any number of names in it.
    let name = host.trim_end_matches('.');
    let domain = name
        .rmatch_indices('.')
        .nth(1)
        .map_or(name, |(dot, _)| &name[dot + 1..]);
    let turn = THREADS.take(&Owner::new("", domain), 1).await;
    let lookup = tokio::task::spawn_blocking(move || {
        let _turn = turn;
        look_up(&host)
    });
    lookup.await?
}

#[cfg(test)]
mod tests {
    use std::sync::{Arc, RwLock};

    use futures_util::FutureExt;

    use super::*;

    #[test]
    fn a_silent_domain_leaves_threads_for_others() {
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_time()
            .build()
            .unwrap();
        let name_server = Arc::new(RwLock::new(()));
        let _silence = name_server.write().unwrap();
        runtime.block_on(async {
            // Each is given up at once, and there are more of them than Tokio has threads.
            for number in 0..600 {
                let name_server = Arc::clone(&name_server);
                let lookup = in_turn(format!("{number}.slow.example."), move |_| {
                    drop(name_server.read());
                    Ok(Vec::new())
                });
                assert!(lookup.now_or_never().is_none());
            }
            let other = in_turn("buyer.example".to_owned(), |_| Ok(Vec::new()));
            let other = tokio::time::timeout(std::time::Duration::from_secs(60), other).await;
            assert!(matches!(other, Ok(Ok(_))));
        });
    }
}
