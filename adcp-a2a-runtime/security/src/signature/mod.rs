//! AdCP's profiles of RFC 9421, HTTP Message Signatures.

mod canonical;
mod fields;
mod sign;
mod verify;

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};
use http::HeaderMap;

pub use canonical::CanonicalUrl;
pub use verify::Signature;

use crate::Reason;

/// The longest time for which a signature is valid, in seconds.
const MAX_VALIDITY: i64 = 300;
/// How far apart two clocks may be, in seconds.
const CLOCK_SKEW: i64 = 60;
const NONCE_BYTES: usize = 16;
const LABEL: &str = "sig1";
/// What a signature covers. A request with no body needs only the first three.
const COMPONENTS: [&str; 5] = [
    "@method",
    "@target-uri",
    "@authority",
    "content-type",
    "content-digest",
];

/// What is signed. The tag keeps a signature of one kind from passing as the other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Profile {
    /// A call to an agent.
    Request,
    /// A call to an agent, as AdCP 3.0 and 3.1 sign it.
    OlderRequest {
        /// Whether the signature must cover the body, which those releases leave to the verifier.
        covers_body: bool,
    },
    /// A notification from an agent.
    Webhook,
}

impl Profile {
    /// The signature's `tag` parameter.
    pub fn tag(self) -> &'static str {
        match self {
            Self::Request | Self::OlderRequest { .. } => "adcp/request-signing/v1",
            Self::Webhook => "adcp/webhook-signing/v1",
        }
    }

    fn encode(self, bytes: &[u8]) -> String {
        match self {
            Self::Request => STANDARD.encode(bytes),
            Self::OlderRequest { .. } | Self::Webhook => URL_SAFE_NO_PAD.encode(bytes),
        }
    }

    fn decode(self, text: &str) -> Option<Vec<u8>> {
        match self {
            Self::Request => STANDARD.decode(text).ok(),
            // Those releases ask verifiers to take either alphabet, but never a mix of the two.
            Self::OlderRequest { .. } => URL_SAFE_NO_PAD
                .decode(text)
                .or_else(|_| STANDARD.decode(text))
                .ok(),
            Self::Webhook => URL_SAFE_NO_PAD.decode(text).ok(),
        }
    }

    fn components(self, body: &[u8]) -> &'static [&'static str] {
        match self {
            Self::Request | Self::OlderRequest { .. } if body.is_empty() => &COMPONENTS[..3],
            Self::OlderRequest { covers_body: false } => &COMPONENTS[..4],
            _ => &COMPONENTS,
        }
    }
}

/// An HTTP request, as its sender addressed it.
#[derive(Clone, Copy)]
pub struct Message<'a> {
    /// The method, in upper case.
    pub method: &'a str,
    /// The absolute URL. Behind a proxy, this is the public one.
    pub url: &'a str,
    /// The headers.
    pub headers: &'a HeaderMap,
    /// The body, byte for byte.
    pub body: &'a [u8],
}

impl Message<'_> {
    /// Whether either signature header is present.
    pub fn is_signed(&self) -> bool {
        self.headers.contains_key("signature") || self.headers.contains_key("signature-input")
    }

    /// Whether the host, in the URL and in `Host`, is written as it must be on the wire. A signer
    /// turns a name into punycode; a verifier that did so too would accept two spellings.
    fn has_plain_host(&self) -> bool {
        let is_plain = |authority: &str| {
            authority.is_ascii() && CanonicalUrl::parse(&format!("http://{authority}")).is_some()
        };
        let mut hosts = self.headers.get_all(http::header::HOST).iter();
        self.url.split('/').nth(2).is_some_and(is_plain)
            && hosts.all(|host| host.to_str().is_ok_and(is_plain))
    }

    /// All lines of a header, joined as RFC 9421 section 2.1 says.
    fn header(&self, name: &str) -> Result<String, Reason> {
        let lines = self
            .headers
            .get_all(name)
            .iter()
            .map(|line| line.to_str().map(str::trim));
        match lines.collect::<Result<Vec<_>, _>>() {
            Ok(lines) if !lines.is_empty() => Ok(lines.join(", ")),
            _ => Err(Reason::HeaderMalformed),
        }
    }

    /// The bytes that are signed (RFC 9421 section 2.5).
    fn base(&self, components: &[impl AsRef<str>], parameters: &str) -> Result<String, Reason> {
        let url = CanonicalUrl::parse(self.url).ok_or(Reason::TargetUriMalformed)?;
        let mut base = String::new();
        for name in components.iter().map(AsRef::as_ref) {
            let value = match name {
                "@method" => self.method.to_owned(),
                "@target-uri" => url.as_str().to_owned(),
                "@authority" => url.authority().to_owned(),
                header => self.header(header)?,
            };
            base.extend(["\"", name, "\": ", &value, "\n"]);
        }
        base.extend(["\"@signature-params\": ", parameters]);
        Ok(base)
    }
}

impl std::fmt::Debug for Message<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        // The URL, headers and body may all hold secrets.
        f.debug_struct("Message")
            .field("method", &self.method)
            .finish_non_exhaustive()
    }
}

/// The SHA-256 digest of `bytes`.
pub fn sha256(bytes: &[u8]) -> Vec<u8> {
    ring::digest::digest(&ring::digest::SHA256, bytes)
        .as_ref()
        .to_vec()
}
