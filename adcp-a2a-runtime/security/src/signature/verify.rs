//! The checks of a signature that need no stored state, in AdCP's order.

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};

use super::fields::{Item, Member, find, parse_dictionary};
use super::{CLOCK_SKEW, LABEL, MAX_VALIDITY, Message, NONCE_BYTES, Profile, sha256};
use crate::{Algorithm, Jwk, Reason};

/// Nonces are stored, so their length is bounded.
const MAX_NONCE_CHARS: usize = 256;

/// A signature that is well-formed and in date, but not yet verified.
#[derive(Debug)]
pub struct Signature {
    profile: Profile,
    algorithm: Algorithm,
    key_id: String,
    nonce: String,
    expires: i64,
    base: String,
    bytes: Vec<u8>,
    digest: Option<Vec<u8>>,
}

impl Signature {
    /// Checks syntax, parameters, tag, algorithm, time window and covered components.
    pub fn parse(profile: Profile, message: &Message<'_>, now: i64) -> Result<Self, Reason> {
        let inputs = message.header("signature-input")?;
        let inputs = parse_dictionary(&inputs).ok_or(Reason::HeaderMalformed)?;
        // Exactly one signature counts; relays may have added others.
        let (label, input) = inputs
            .iter()
            .find(|(label, _)| *label == LABEL)
            .or(inputs.first())
            .ok_or(Reason::HeaderMalformed)?;
        let bytes = binary_member(message, "signature", label, |text| profile.decode(text))?;
        let components = components(input)?;
        let covers = |name: &str| components.contains(&name);
        if covers("content-type") && is_list(&message.header("content-type")?) {
            return Err(Reason::HeaderMalformed);
        }
        // AdCP's Python SDK and its own test vectors write a webhook's digest in padded base64.
        let decode_digest =
            |text: &str| profile.decode(text).or_else(|| STANDARD.decode(text).ok());
        let digest = covers("content-digest")
            .then(|| binary_member(message, "content-digest", "sha-256", decode_digest))
            .transpose()?;

        let (Some(created), Some(expires), Some(nonce), Some(key_id), Some(algorithm), Some(tag)) = (
            integer(input, "created")?,
            integer(input, "expires")?,
            string(input, "nonce")?,
            string(input, "keyid")?,
            string(input, "alg")?,
            string(input, "tag")?,
        ) else {
            return Err(Reason::ParamsIncomplete);
        };
        if !is_nonce(nonce) {
            return Err(Reason::HeaderMalformed);
        }
        if tag != profile.tag() {
            return Err(Reason::TagInvalid);
        }
        let algorithm = Algorithm::from_signature_name(algorithm).ok_or(Reason::AlgNotAllowed)?;
        let is_current = created <= now + CLOCK_SKEW && expires >= now - CLOCK_SKEW;
        if !is_current || !(1..=MAX_VALIDITY).contains(&(expires - created)) {
            return Err(Reason::WindowInvalid);
        }
        if !profile
            .components(message.body)
            .iter()
            .all(|name| covers(name))
        {
            return Err(Reason::ComponentsIncomplete);
        }
        // A receiver's URL is its own setting, in whichever spelling it likes.
        if profile != Profile::Webhook && !message.has_plain_host() {
            return Err(Reason::TargetUriMalformed);
        }
        Ok(Self {
            profile,
            algorithm,
            key_id: key_id.to_owned(),
            nonce: nonce.to_owned(),
            expires,
            base: message.base(&components, input.text)?,
            bytes,
            digest,
        })
    }

    /// The `kid` of the key that is said to have signed.
    pub fn key_id(&self) -> &str {
        &self.key_id
    }

    /// The value that must not be seen twice.
    pub fn nonce(&self) -> &str {
        &self.nonce
    }

    /// The Unix second until which the nonce must be remembered.
    ///
    /// That is the last second in which the signature is accepted, and as much again as the
    /// replica that forgets it may be ahead of the one that checks it.
    pub fn remember_until(&self) -> i64 {
        self.expires + 2 * CLOCK_SKEW
    }

    /// Checks that `key` was published for signatures of this kind.
    pub fn check_purpose(&self, key: &Jwk) -> Result<(), Reason> {
        let fits = key.is_for(self.profile) && key.algorithm() == Some(self.algorithm);
        fits.then_some(()).ok_or(Reason::KeyPurposeInvalid)
    }

    /// Checks the signature against `key`, then the digest against `body`.
    pub fn verify(&self, key: &Jwk, body: &[u8]) -> Result<(), Reason> {
        if !key.verifies(self.base.as_bytes(), &self.bytes) {
            return Err(Reason::Invalid);
        }
        match &self.digest {
            Some(digest) if *digest != sha256(body) => Err(Reason::DigestMismatch),
            _ => Ok(()),
        }
    }
}

fn binary_member(
    message: &Message<'_>,
    header: &str,
    key: &str,
    decode: impl Fn(&str) -> Option<Vec<u8>>,
) -> Result<Vec<u8>, Reason> {
    let field = message.header(header)?;
    let members = parse_dictionary(&field).ok_or(Reason::HeaderMalformed)?;
    match find(&members, key).map(|member| &member.item) {
        Some(Item::Binary(text)) => decode(text).ok_or(Reason::HeaderMalformed),
        _ => Err(Reason::HeaderMalformed),
    }
}

fn components<'m>(input: &'m Member<'_>) -> Result<Vec<&'m str>, Reason> {
    let Item::List(members) = &input.item else {
        return Err(Reason::HeaderMalformed);
    };
    let mut names = Vec::new();
    for member in members {
        match &member.item {
            Item::String(name)
                if member.parameters.is_empty() && !names.contains(&name.as_str())
                // A header repeated in other capitals would make the signature base grow without bound.
                && !name.contains(|c: char| c.is_ascii_uppercase()) =>
            {
                names.push(name.as_str())
            }
            _ => return Err(Reason::HeaderMalformed),
        }
    }
    Ok(names)
}

fn integer(input: &Member<'_>, name: &str) -> Result<Option<i64>, Reason> {
    match find(&input.parameters, name) {
        None => Ok(None),
        Some(Item::Integer(value)) => Ok(Some(*value)),
        Some(_) => Err(Reason::HeaderMalformed),
    }
}

fn string<'m>(input: &'m Member<'_>, name: &str) -> Result<Option<&'m str>, Reason> {
    match find(&input.parameters, name) {
        None => Ok(None),
        Some(Item::String(value)) => Ok(Some(value)),
        Some(_) => Err(Reason::HeaderMalformed),
    }
}

/// Whether `text` is at least 16 bytes in unpadded base64url.
fn is_nonce(text: &str) -> bool {
    let shortest = URL_SAFE_NO_PAD.encode([0; NONCE_BYTES]).len();
    (shortest..=MAX_NONCE_CHARS).contains(&text.len())
        && text
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || byte == b'-' || byte == b'_')
}

/// Whether a header holds several values: a comma outside quotes.
fn is_list(value: &str) -> bool {
    value
        .split('"')
        .step_by(2)
        .any(|unquoted| unquoted.contains(','))
}
