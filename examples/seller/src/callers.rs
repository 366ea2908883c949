//! The flags for callers that prove themselves with a JWT or a signature.

use std::error::Error;

use adcp_a2a_runtime::{Agent, Jwt, KeySource, RequestSigning, Server, SigningProfile, Transport};
use clap::{Args, ValueEnum};

#[derive(Args)]
#[command(next_help_heading = "JWTs and signatures")]
pub(crate) struct Callers {
    /// Accepts JWTs whose `iss` is exactly this
    #[arg(long, value_name = "ISSUER", requires_all = ["jwt_keys", "jwt_audience"])]
    jwt_issuer: Option<String>,

    /// The issuer's JWKS
    #[arg(long, value_name = "URL", requires = "jwt_issuer")]
    jwt_keys: Option<String>,

    /// The `aud` that a JWT must have
    #[arg(long, value_name = "AUDIENCE", requires = "jwt_issuer")]
    jwt_audience: Option<String>,

    /// A caller that signs its requests, and the file or URL of its JWKS; repeatable
    #[arg(long = "signer", value_name = "PRINCIPAL=JWKS")]
    signers: Vec<String>,

    /// A signer's key that is refused; repeatable
    #[arg(long = "revoked-key", value_name = "KID", requires = "signers")]
    revoked_keys: Vec<String>,

    /// A task that needs a signature, such as create_media_buy; repeatable
    #[arg(long = "signed-task", value_name = "TASK", requires = "signers")]
    signed_tasks: Vec<String>,

    /// A JSON-RPC method that needs a signature, such as tasks/cancel; repeatable
    #[arg(long = "signed-method", value_name = "METHOD", requires = "signers")]
    signed_methods: Vec<String>,

    /// How requests to /mcp and /compat are signed; the other endpoints keep 3.2's profile
    #[arg(
        long,
        value_name = "PROFILE",
        default_value = "3.2",
        requires = "signers"
    )]
    signing_profile: Profile,

    /// How many recent signatures one key may have [default: 1000000]
    #[arg(long, value_name = "COUNT", requires = "signers")]
    signatures_per_key: Option<u64>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Profile {
    #[value(name = "3.2")]
    Current,
    #[value(name = "3.1")]
    Older,
    #[value(name = "3.1-optional-digest")]
    OlderWithOptionalDigest,
}

impl Callers {
    /// Whether the flags let anybody in.
    pub(crate) fn is_empty(&self) -> bool {
        self.jwt_issuer.is_none() && self.signers.is_empty()
    }

    pub(crate) fn admit<A: Agent>(
        &self,
        mut server: Server<A>,
    ) -> Result<Server<A>, Box<dyn Error>> {
        if let (Some(keys), Some(issuer), Some(audience)) =
            (&self.jwt_keys, &self.jwt_issuer, &self.jwt_audience)
        {
            server = server.authenticator(Jwt::new(keys, issuer, audience)?);
        }
        if !self.signers.is_empty() {
            server = server.request_signing(self.signing()?);
        }
        Ok(server)
    }

    fn signing(&self) -> Result<RequestSigning, Box<dyn Error>> {
        let profile = match self.signing_profile {
            Profile::Current => SigningProfile::V3_2,
            Profile::Older => SigningProfile::V3_1,
            Profile::OlderWithOptionalDigest => SigningProfile::V3_1OptionalDigest,
        };
        let mut signing = RequestSigning::new()
            .required_for(&self.signed_tasks)
            .required_for_methods(&self.signed_methods)
            .profile(Transport::Mcp, profile)
            .profile(Transport::A2a03, profile);
        if let Some(limit) = self.signatures_per_key {
            signing = signing.max_nonces_per_key(limit);
        }
        for pair in &self.signers {
            let (principal, place) = pair
                .split_once('=')
                .ok_or("--signer takes PRINCIPAL=JWKS")?;
            let keys = keys_at(place).map_err(|cause| format!("can't read {place}: {cause}"))?;
            signing = signing.signer(
                principal,
                self.revoked_keys.iter().fold(keys, KeySource::revoke),
            );
        }
        Ok(signing)
    }
}

fn keys_at(place: &str) -> Result<KeySource, Box<dyn Error>> {
    if place.contains("://") {
        return Ok(KeySource::jwks_url(place));
    }
    let bytes = std::fs::read(place)?;
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    Ok(KeySource::jwks(&serde_json::from_str(&text)?)?)
}
