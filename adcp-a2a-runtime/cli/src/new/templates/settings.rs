//! What the agent takes from its environment. `cargo run -- --help` lists it.

use adcp_a2a_runtime::prelude::*;
use anyhow::Context as _;

#[derive(clap::Parser)]
pub(crate) struct Settings {
    /// Where to listen
    #[arg(env = "ADCP_ADDRESS", default_value = "127.0.0.1:8080")]
    address: String,

    /// The URL at which callers reach the agent, if it is behind a proxy
    #[arg(long, env = "ADCP_PUBLIC_URL", value_name = "URL")]
    pub(crate) public_url: Option<String>,

    /// Each caller's name and bearer token, with commas between callers. Without any, the agent
    /// asks for no token and listens only on loopback
    #[arg(long, env = "ADCP_TOKENS", hide_env_values = true)]
    #[arg(value_name = "NAME=TOKEN", value_delimiter = ',')]
    pub(crate) tokens: Vec<String>,

    /// sqlite:PATH, or a postgres:// URL if the runtime's feature `postgres` is on
    #[arg(long, env = "ADCP_DATABASE", hide_env_values = true)]
    #[arg(value_name = "URL", default_value = "sqlite:adcp.db")]
    database: String,
}

impl Settings {
    pub(crate) async fn open_database(&self) -> anyhow::Result<Database> {
        let opened = Database::open(&self.database).await;
        opened.context("can't open the database (ADCP_DATABASE)")
    }

    /// Serves until Ctrl-C or SIGTERM.
    pub(crate) async fn serve<A: Agent>(self, mut server: Server<A>) -> anyhow::Result<()> {
        if self.tokens.is_empty() {
            eprintln!("ADCP_TOKENS is not set, so no token is needed and only loopback is served.");
        }
        for caller in &self.tokens {
            let (name, token) = caller
                .split_once('=')
                .context("ADCP_TOKENS takes NAME=TOKEN, with commas between callers")?;
            server = server.bearer_token(name.trim(), token.trim());
        }
        if let Some(url) = self.public_url {
            server = server.public_url(url);
        }
        Ok(server.serve(self.address).await?)
    }
}
