//! The options that say who is calling, beside `--token`.

use adcp_a2a_client::ClientBuilder;

use crate::failure::Failure;

#[derive(clap::Args)]
pub(crate) struct Credentials {
    /// Send this header with each request; may be repeated
    #[arg(long, short = 'H', value_name = "NAME: VALUE")]
    header: Vec<String>,

    /// Log in by HTTP's Basic scheme, in place of a token
    #[arg(
        long,
        value_name = "USER:PASSWORD",
        env = "ADCP_BASIC",
        hide_env_values = true
    )]
    basic: Option<String>,

    /// Get tokens from this URL, by OAuth's client credentials grant
    #[arg(long, value_name = "URL", requires_all = ["oauth_client_id", "oauth_client_secret"])]
    oauth_token_url: Option<String>,

    /// The client's id there
    #[arg(long, value_name = "ID", requires = "oauth_token_url")]
    oauth_client_id: Option<String>,

    /// The client's secret there
    #[arg(
        long,
        value_name = "SECRET",
        env = "ADCP_OAUTH_CLIENT_SECRET",
        hide_env_values = true,
        allow_hyphen_values = true
    )]
    oauth_client_secret: Option<String>,

    /// Ask for this scope; may be repeated
    #[arg(long, value_name = "SCOPE", requires = "oauth_token_url")]
    oauth_scope: Vec<String>,

    /// Add a parameter to the request for a token, such as resource=URL or audience=NAME
    #[arg(long, value_name = "NAME=VALUE", requires = "oauth_token_url")]
    oauth_parameter: Vec<String>,

    /// Send the id and the secret in the form, and not in a Basic header
    #[arg(long, requires = "oauth_token_url")]
    oauth_secret_in_body: bool,
}

impl Credentials {
    pub(crate) fn apply(&self, mut builder: ClientBuilder) -> Result<ClientBuilder, Failure> {
        if let Some(pair) = self.basic.as_deref().filter(|pair| !pair.is_empty()) {
            let (user, password) = split(pair, ':', "--basic takes USER:PASSWORD")?;
            builder = builder.basic_auth(user, password);
        }
        for header in &self.header {
            let (name, value) = split(header, ':', "--header takes 'NAME: VALUE'")?;
            builder = builder.header(name.trim(), value.trim());
        }
        let (Some(url), Some(id), Some(secret)) = (
            &self.oauth_token_url,
            &self.oauth_client_id,
            &self.oauth_client_secret,
        ) else {
            return Ok(builder);
        };
        let mut client = adcp_a2a_client::ClientCredentials::new(url, id, secret.trim());
        for scope in &self.oauth_scope {
            client = client.with_scope(scope);
        }
        for parameter in &self.oauth_parameter {
            let (name, value) = split(parameter, '=', "--oauth-parameter takes NAME=VALUE")?;
            client = client.with_parameter(name, value);
        }
        if self.oauth_secret_in_body {
            client = client.with_secret_in_body();
        }
        Ok(builder.oauth(client))
    }
}

/// The text may be a secret, so a mistake in it is reported without it.
fn split<'a>(text: &'a str, at: char, usage: &str) -> Result<(&'a str, &'a str), Failure> {
    text.split_once(at).ok_or_else(|| Failure::usage(usage))
}
