//! Finds the best way to call the agent at a URL.

use std::time::Duration;

use crate::a2a::channel::Channel;
use crate::a2a::exchange::Exchange;
use crate::a2a::find::{self, Accepted};
use crate::card::Card;
use crate::connection::Link;
use crate::error::ClientError;
use crate::interface::{Binding, below};
use crate::mcp::agent::McpAgent;
use crate::retry::{RetryPolicy, Transient};
use crate::web::carrier::Carrier;
use crate::web::transport::Transport;

const MCP_PATH: &str = "/mcp";
/// A seller that queues an order starts it within moments, unless it awaits a person.
const QUEUE_PATIENCE: Duration = Duration::from_secs(5);

/// What the user has asked of the connection.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Wishes {
    pub(crate) binding: Option<Binding>,
    pub(crate) a2a_0_3: bool,
    pub(crate) any_transport: bool,
    pub(crate) retry: RetryPolicy,
}

/// The profile is the best, then A2A 1.0, A2A 0.3 and MCP. A URL that names an MCP endpoint is
/// taken at its word.
pub(crate) async fn discover(
    transport: Transport,
    wishes: Wishes,
) -> Result<(Link, Card), ClientError> {
    let is_open = wishes.any_transport && wishes.binding.is_none() && !wishes.a2a_0_3;
    if wishes.binding == Some(Binding::Mcp) {
        return over_mcp(&transport).await;
    }
    if is_open && names_mcp(&transport) {
        let error = match over_mcp(&transport).await {
            Err(error) if !is_down(&error) => error,
            found => return found,
        };
        return over_a2a(&transport, wishes).await.or(Err(error));
    }
    match over_a2a(&transport, wishes).await {
        Err(Miss { error, is_final }) if is_open && !is_final => {
            over_mcp(&transport).await.map_err(|of_mcp| {
                // An endpoint that speaks, if only to refuse, says more than a missing card.
                let has_spoken = of_mcp.lacks_credentials() || of_mcp.as_adcp().is_some();
                match error {
                    _ if has_spoken => of_mcp,
                    ClientError::Card(why) => {
                        ClientError::Card(format!("{why}. Nor does it speak MCP: {of_mcp}"))
                    }
                    error => error,
                }
            })
        }
        found => found.map_err(|miss| miss.error),
    }
}

struct Miss {
    error: ClientError,
    /// MCP must not be tried: the agent is down for now, or has promised the profile.
    is_final: bool,
}

async fn over_a2a(transport: &Transport, wishes: Wishes) -> Result<(Link, Card), Miss> {
    let accepted = match (wishes.a2a_0_3, wishes.any_transport) {
        (true, _) => Accepted::A2a0_3,
        (false, true) => Accepted::Any,
        (false, false) => Accepted::Profile,
    };
    let card = find::card_for(transport, accepted)
        .await
        .map_err(|error| Miss {
            is_final: is_down(&error),
            error,
        })?;
    let interface = find::choose_interface(transport, &card, wishes.binding, accepted);
    let interface = interface.map_err(|error| Miss {
        is_final: find::declares_profile(&card),
        error,
    })?;
    let mut transport = transport.clone();
    if let Carrier::InProcess { public_path, .. } = &mut transport.carrier {
        let routes = ["/a2a/jsonrpc", "/a2a/rest", "/compat"];
        let path = interface.url.path().trim_end_matches('/');
        let prefix = routes.iter().find_map(|route| path.strip_suffix(route));
        *public_path = prefix.unwrap_or_default().into();
    }
    let card = Card(card);
    let channel = Channel {
        transport,
        interface,
    };
    let exchange = Exchange {
        patience: (wishes.any_transport && !channel.is_profile()).then_some(QUEUE_PATIENCE),
        channel,
        streams: card.streams(),
        retry: wishes.retry,
    };
    Ok((Link::A2a(exchange), card))
}

/// Tries the URL itself, and then the usual path below it.
async fn over_mcp(transport: &Transport) -> Result<(Link, Card), ClientError> {
    let (agent, card) = match McpAgent::open(transport, transport.base.clone()).await {
        Err(error) if !names_mcp(transport) && !is_down(&error) => {
            let found = McpAgent::open(transport, below(&transport.base, MCP_PATH)).await;
            found.map_err(|of_path| match of_path {
                ClientError::Http { status: 404, .. } => error,
                _ if error.lacks_credentials() => error,
                of_path => of_path,
            })?
        }
        opened => opened?,
    };
    Ok((Link::Mcp(agent), card))
}

fn names_mcp(transport: &Transport) -> bool {
    transport
        .base
        .path()
        .trim_end_matches('/')
        .ends_with(MCP_PATH)
}

/// Whether a failure says nothing of what the agent speaks. Some answer 500 to an unknown path.
fn is_down(error: &ClientError) -> bool {
    match error {
        ClientError::Http { status: 500, .. } | ClientError::A2a(_) => false,
        ClientError::Token(_) | ClientError::Usage(_) => true,
        error => Transient::of(error).is_some(),
    }
}
