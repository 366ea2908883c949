//! Name resolution that hands the HTTP client only addresses that were checked.

use std::io;
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use futures_util::future::BoxFuture;
use reqwest::dns::{Addrs, Name, Resolve, Resolving};

use super::{Policy, UrlRefusal};

/// Turns a host name into addresses. Tests supply their own.
pub trait Resolver: Send + Sync + 'static {
    /// Every address of `host`.
    fn resolve(&self, host: &str) -> BoxFuture<'static, io::Result<Vec<IpAddr>>>;
}

pub(super) struct SystemResolver;

impl Resolver for SystemResolver {
    fn resolve(&self, host: &str) -> BoxFuture<'static, io::Result<Vec<IpAddr>>> {
        let host = host.to_owned();
        Box::pin(async move {
            Ok(tokio::net::lookup_host((host, 0))
                .await?
                .map(|address| address.ip())
                .collect())
        })
    }
}

/// Runs at every connection, which then goes to the addresses checked: a name that is pointed
/// elsewhere after registration gains nothing.
pub(super) struct CheckedResolver {
    pub(super) resolver: Arc<dyn Resolver>,
    pub(super) policy: Policy,
    pub(super) is_https: bool,
}

impl Resolve for CheckedResolver {
    fn resolve(&self, name: Name) -> Resolving {
        let (lookup, policy, is_https) = (
            self.resolver.resolve(name.as_str()),
            self.policy,
            self.is_https,
        );
        Box::pin(async move {
            let addresses = lookup.await?;
            check_all(policy, &addresses, is_https)?;
            Ok(Box::new(
                addresses
                    .into_iter()
                    .map(|address| SocketAddr::new(address, 0)),
            ) as Addrs)
        })
    }
}

/// One refused address refuses the name.
pub(super) fn check_all(
    policy: Policy,
    addresses: &[IpAddr],
    is_https: bool,
) -> Result<(), UrlRefusal> {
    addresses
        .iter()
        .try_for_each(|&address| policy.check_address(address, is_https))
}
