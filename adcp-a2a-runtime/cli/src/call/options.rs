//! The options that say how to speak to an agent.

use adcp_a2a_client::{Binding, ClientBuilder, RetryPolicy};
use adcp_types::Release;

use crate::agent;

#[derive(clap::Args)]
pub(crate) struct ClientOptions {
    /// Use this binding [default: the card's first, or else MCP]
    #[arg(long, value_enum)]
    binding: Option<BindingName>,

    /// Speak this AdCP release [default: the latest that the agent serves]
    #[arg(long, value_parser = agent::release)]
    release: Option<Release>,

    /// Speak A2A 0.3 [default: the best that the agent has]
    #[arg(long)]
    a2a_0_3: bool,

    /// How often to try when a failure is transient
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    tries: u32,

    /// Send a task that needs idempotency to an agent that declares none
    #[arg(long)]
    allow_unprotected_writes: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum BindingName {
    Jsonrpc,
    #[value(alias = "rest")]
    HttpJson,
    Mcp,
}

impl ClientOptions {
    pub(crate) fn apply(&self, builder: ClientBuilder) -> ClientBuilder {
        let mut builder = builder
            .any_transport()
            .retry(RetryPolicy::default().with_tries(self.tries));
        if let Some(name) = self.binding {
            builder = builder.binding(match name {
                BindingName::Jsonrpc => Binding::JsonRpc,
                BindingName::HttpJson => Binding::HttpJson,
                BindingName::Mcp => Binding::Mcp,
            });
        }
        if let Some(release) = self.release {
            builder = builder.release(release);
        }
        if self.a2a_0_3 {
            builder = builder.a2a_0_3();
        }
        if self.allow_unprotected_writes {
            builder = builder.allow_unprotected_writes();
        }
        builder
    }
}
