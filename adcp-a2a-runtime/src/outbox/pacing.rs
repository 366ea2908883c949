//! How much one caller may have under way to one URL, one port and one host.

use std::collections::HashMap;

/// A URL, a port or a host with this much load under way gets no more.
const URL_LOAD: usize = 8;
const PORT_LOAD: usize = 32;
const HOST_LOAD: usize = 39;

const BYTES_PER_LOAD: usize = 256 * 1024;

/// An attempt's load is one, and more for a large body.
pub(super) fn load(body_bytes: usize) -> usize {
    1 + body_bytes / BYTES_PER_LOAD
}

/// The prefixes of the receivers that must wait, given each attempt's receiver and load.
///
/// A receiver is `host/digest` or `host:port/digest`.
pub(super) fn busy<'a>(attempts: impl Iterator<Item = (&'a str, usize)>) -> Vec<String> {
    let mut loads = HashMap::<(&str, &[&str], usize), usize>::new();
    for (receiver, load) in attempts {
        let authority = receiver.split('/').next().unwrap_or(receiver);
        let port = authority
            .rsplit_once(':')
            .filter(|(_, port)| !port.ends_with(']'));
        let host = port.map_or(authority, |(host, _)| host);
        for limited in [
            (receiver, &[""][..], URL_LOAD),
            (authority, &["/"], PORT_LOAD),
            (host, &["/", ":"], HOST_LOAD),
        ] {
            *loads.entry(limited).or_default() += load;
        }
    }
    let full = loads
        .into_iter()
        .filter(|((.., limit), load)| load >= limit);
    full.flat_map(|((name, ends, _), _)| ends.iter().map(move |end| format!("{name}{end}")))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hosts_ports_count_together() {
        for host in ["buyer.example", "[::1]"] {
            let ports = (1..HOST_LOAD).map(|port| format!("{host}:{port}/url"));
            let receivers: Vec<_> = ports.chain([format!("{host}/url")]).collect();
            let busy_with = |count| busy(receivers.iter().take(count).map(|name| (&**name, 1)));
            assert_eq!(busy_with(HOST_LOAD - 1), [""; 0]);
            assert_eq!(
                busy_with(HOST_LOAD),
                [format!("{host}/"), format!("{host}:")]
            );
        }
    }
}
