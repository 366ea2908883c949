//! Which connections are open, and who gives way when there are too many.

use std::collections::HashMap;
use std::net::IpAddr;
use std::sync::{Arc, Mutex};

use adcp_a2a_wire::{A2aError, ErrorKind};

use super::connection::Link;
use crate::model::{Limits, lock};

/// Files that are kept back for the database, webhooks, and connections that are being refused.
const SPARE_FILES: usize = 512;

pub(super) struct Census {
    most: usize,
    most_per_address: usize,
    open: Mutex<Open>,
}

#[derive(Default)]
struct Open {
    last_number: u64,
    links: HashMap<u64, (IpAddr, Arc<Link>)>,
    by_address: HashMap<IpAddr, usize>,
}

/// One open connection's place in the census.
pub(super) struct Counted(Arc<Census>, u64);

impl Census {
    /// Behind a trusted proxy, all connections come from its address.
    pub(super) fn new(limits: &Limits, trusts_proxy: bool) -> Arc<Self> {
        let most = fit_to_open_files(limits.connections);
        let most_per_address = if trusts_proxy {
            usize::MAX
        } else if most < limits.connections {
            limits.connections_per_address.min(most.div_ceil(2))
        } else {
            limits.connections_per_address
        };
        let open = Mutex::default();
        Arc::new(Self {
            most,
            most_per_address,
            open,
        })
    }

    /// Counts a new connection. At a limit, the one that has kept its place unused for longest is closed.
    pub(super) fn admit(
        self: &Arc<Self>,
        address: IpAddr,
        link: &Arc<Link>,
    ) -> Result<Counted, A2aError> {
        let mut open = lock(&self.open);
        let is_address_full = open
            .by_address
            .get(&address)
            .is_some_and(|count| *count >= self.most_per_address);
        let is_full = open.links.len() >= self.most;
        if is_full || is_address_full {
            let limit = if is_full {
                "connections"
            } else {
                "connections_per_address"
            };
            let message = format!("too many connections are open (limit {limit})");
            let error = A2aError::new(ErrorKind::Unavailable, message);
            let rivals = open
                .links
                .iter()
                .filter(|(_, (from, _))| !is_address_full || *from == address);
            let unused =
                rivals.filter_map(|(number, (_, link))| Some((link.unused_since()?, *number)));
            match unused.min().and_then(|(_, number)| open.remove(number)) {
                Some(unused) => unused.evict(error),
                None => return Err(error),
            }
        }
        open.last_number += 1;
        let number = open.last_number;
        open.links.insert(number, (address, Arc::clone(link)));
        *open.by_address.entry(address).or_default() += 1;
        metrics::gauge!("adcp_connections").increment(1);
        Ok(Counted(Arc::clone(self), number))
    }
}

impl Open {
    fn remove(&mut self, number: u64) -> Option<Arc<Link>> {
        let (address, link) = self.links.remove(&number)?;
        if let Some(count) = self.by_address.remove(&address).filter(|count| *count > 1) {
            self.by_address.insert(address, count - 1);
        }
        metrics::gauge!("adcp_connections").decrement(1);
        Some(link)
    }
}

impl Drop for Counted {
    fn drop(&mut self) {
        lock(&self.0.open).remove(self.1);
    }
}

/// Raises the limit on open files to what `connections` need, or gives as many as it allows.
#[cfg(unix)]
fn fit_to_open_files(connections: usize) -> usize {
    let needed = connections.saturating_add(SPARE_FILES) as u64;
    let Ok((before, _)) = rlimit::Resource::NOFILE.get() else {
        return connections;
    };
    let files = rlimit::increase_nofile_limit(needed).unwrap_or(before);
    if files > before {
        tracing::info!("raised the limit on open files from {before} to {files}");
    }
    if files >= needed {
        return connections;
    }
    let fitting = connections.min(
        (files as usize)
            .saturating_sub(SPARE_FILES)
            .max(files as usize / 2),
    );
    tracing::warn!(
        "the process may open {files} files, so it takes {fitting} connections and not {connections}; raise `ulimit -n` to {needed}"
    );
    fitting
}

#[cfg(not(unix))]
fn fit_to_open_files(connections: usize) -> usize {
    connections
}
