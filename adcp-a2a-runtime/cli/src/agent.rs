//! The options that say how to reach an agent.

use std::path::PathBuf;
use std::time::Duration;

use adcp_a2a_client::{Client, ClientBuilder};
use adcp_a2a_security::SigningKey;
use adcp_types::Release;

use crate::credentials::Credentials;
use crate::failure::Failure;
use crate::input::{self, Input};

#[derive(clap::Args)]
pub(crate) struct Agent {
    /// The agent's base URL, under which its card lies, or its MCP endpoint
    pub(crate) url: String,

    /// Give up on the agent after this long [default: 120 for a call, 30 otherwise, no end for --wait]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub(crate) timeout: Option<Duration>,

    /// Also send credentials to this origin, if the card names it
    #[arg(long, value_name = "ORIGIN")]
    trust_origin: Vec<String>,

    /// Sign requests with this private key, in PEM or as a JWK
    #[arg(long, value_name = "FILE")]
    signing_key: Option<PathBuf>,

    /// The id under which the agent knows that key
    #[arg(long, value_name = "ID", requires = "signing_key")]
    key_id: Option<String>,

    #[command(flatten)]
    credentials: Credentials,
}

impl Agent {
    pub(crate) fn builder(&self, token: Option<&str>) -> Result<ClientBuilder, Failure> {
        let mut builder = Client::builder(&self.url);
        if let Some(token) = token {
            builder = builder.token(token);
        }
        builder = self.credentials.apply(builder)?;
        if let Some(timeout) = self.timeout {
            builder = builder.timeout(timeout);
        }
        if let Some(key) = self.key()? {
            builder = builder.signing_key(key);
        }
        Ok(self
            .trust_origin
            .iter()
            .fold(builder, ClientBuilder::trust_origin))
    }

    fn key(&self) -> Result<Option<SigningKey>, Failure> {
        let Some(path) = &self.signing_key else {
            return Ok(None);
        };
        let bytes = Input::open(path)?.bytes()?;
        let key = match input::parse(&bytes) {
            Ok(jwk) => SigningKey::from_jwk(&jwk),
            Err(_) => SigningKey::from_pem(&String::from_utf8_lossy(&bytes)),
        };
        let key = key.map_err(|error| Failure::usage(format!("{}: {error}", path.display())))?;
        Ok(Some(self.key_id.iter().fold(key, SigningKey::with_key_id)))
    }
}

fn seconds(text: &str) -> Result<Duration, String> {
    let duration = text
        .parse()
        .ok()
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration
        .filter(|it| !it.is_zero())
        .ok_or_else(|| "expected a positive number of seconds".to_owned())
}

pub(crate) fn release(text: &str) -> Result<Release, String> {
    let found = Release::ALL
        .iter()
        .find(|it| [it.as_str(), it.full_version()].contains(&text));
    found.copied().ok_or_else(|| {
        let names: Vec<_> = Release::ALL
            .iter()
            .map(|release| release.as_str())
            .collect();
        format!("expected one of {}", names.join(", "))
    })
}
