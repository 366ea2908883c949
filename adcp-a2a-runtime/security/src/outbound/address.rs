//! Which URLs and addresses may be contacted, as pure functions.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use url::{Host, Url};

use crate::CanonicalUrl;

const MAX_URL_BYTES: usize = 8192;

/// The networks, with their prefix lengths, that are not on the public internet.
const RESERVED_V4: [([u8; 4], u32); 11] = [
    ([0, 0, 0, 0], 8),
    ([10, 0, 0, 0], 8),
    ([100, 64, 0, 0], 10),
    ([127, 0, 0, 0], 8),
    ([169, 254, 0, 0], 16),
    ([172, 16, 0, 0], 12),
    ([192, 0, 0, 0], 24),
    ([192, 168, 0, 0], 16),
    ([198, 18, 0, 0], 15),
    ([224, 0, 0, 0], 4),
    ([240, 0, 0, 0], 4),
];

/// Whether `address` is on the public internet.
pub fn is_public(address: IpAddr) -> bool {
    match address {
        IpAddr::V4(address) => is_public_v4(address),
        IpAddr::V6(address) => is_public_v6(address),
    }
}

fn is_public_v4(address: Ipv4Addr) -> bool {
    RESERVED_V4.iter().all(|&(network, prefix)| {
        (address.to_bits() ^ u32::from_be_bytes(network)).leading_zeros() < prefix
    })
}

fn is_public_v6(address: Ipv6Addr) -> bool {
    let embedded =
        |high: u16, low: u16| Ipv4Addr::from_bits((u32::from(high) << 16) | u32::from(low));
    match address.segments() {
        // NAT64 and 6to4 lead to the IPv4 address within them; Teredo hides one.
        [0x64, 0xff9b, 0, 0, 0, 0, high, low] | [0x2002, high, low, ..] => {
            is_public_v4(embedded(high, low))
        }
        [0x2001, 0, ..] => false,
        // Global unicast. Loopback, IPv4-mapped, unique-local, link-local and multicast lie outside.
        [first, ..] => (0x2000..=0x3fff).contains(&first),
    }
}

/// Where requests may go.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Policy {
    /// Public addresses, over HTTPS.
    Public,
    /// Loopback too, even over HTTP: for development.
    PublicOrLoopback,
    /// Any address over HTTPS, and loopback over HTTP: for URLs that the operator wrote.
    Trusted,
}

/// Why a URL may not be contacted. The text is safe to show to whoever gave the URL.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum UrlRefusal {
    /// It can't be parsed or signed.
    #[error("must be an absolute https URL of at most {MAX_URL_BYTES} bytes")]
    Malformed,
    /// It is plain HTTP.
    #[error("must use https")]
    NotHttps,
    /// It leads to a reserved address.
    #[error("must lead to a public address, not a private, loopback or link-local one")]
    NotPublic,
}

impl Policy {
    /// Checks one address that a URL leads to.
    pub fn check_address(self, address: IpAddr, is_https: bool) -> Result<(), UrlRefusal> {
        if address.is_loopback() && self != Self::Public {
            Ok(())
        } else if !is_https {
            Err(UrlRefusal::NotHttps)
        } else if is_public(address) || self == Self::Trusted {
            Ok(())
        } else {
            Err(UrlRefusal::NotPublic)
        }
    }

    /// Checks all that can be told without resolving a name.
    pub fn check_url(self, url: &str) -> Result<Url, UrlRefusal> {
        if url.len() > MAX_URL_BYTES || CanonicalUrl::parse(url).is_none() {
            return Err(UrlRefusal::Malformed);
        }
        // The HTTP client takes this very value, so no second parser can read the host otherwise.
        let url = Url::parse(url).map_err(|_| UrlRefusal::Malformed)?;
        let is_https = url.scheme() == "https";
        match url.host().ok_or(UrlRefusal::Malformed)? {
            Host::Ipv4(address) => self.check_address(address.into(), is_https)?,
            Host::Ipv6(address) => self.check_address(address.into(), is_https)?,
            Host::Domain(name)
                if name.trim_end_matches('.').rsplit('.').next() == Some("localhost") =>
            {
                self.check_address(Ipv4Addr::LOCALHOST.into(), is_https)?;
            }
            Host::Domain(_) if !is_https && self == Self::Public => {
                return Err(UrlRefusal::NotHttps);
            }
            Host::Domain(_) => {}
        }
        Ok(url)
    }
}
