//! Asks for an agent's capabilities, and settles the terms by them.

use adcp_types::Release;
use adcp_types::validation::{Issue, Kind};
use serde_json::{Value, json};

use crate::a2a::exchange::Thread;
use crate::answer::Answer;
use crate::aside;
use crate::connection::Connection;
use crate::contract::{CAPABILITIES, Checked, Contract};
use crate::error::ClientError;
use crate::terms::Stamp;

/// Gives the capabilities. With `tolerates_flaws`, flawed or missing ones are used as far as they
/// go, unless the agent speaks the profile.
pub(crate) async fn negotiate(
    connection: &mut Connection,
    pin: Option<Release>,
    tolerates_flaws: bool,
) -> Result<Checked, ClientError> {
    let is_strict = !tolerates_flaws || connection.is_profile();
    let card = &connection.card;
    let is_unlisted = card.skills().next().is_some() && !card.has_skill(CAPABILITIES);
    let mut capabilities = match ask(connection).await {
        Err(ClientError::Adcp(error)) if error.code().as_str() == "VERSION_UNSUPPORTED" => {
            let details = error
                .details()
                .and_then(|details| details.get("supported_versions"));
            let Some(Value::Array(offered)) = details else {
                return Err(ClientError::Adcp(error));
            };
            connection.terms.choose(offered, pin, Stamp::Release)?;
            ask(connection).await?
        }
        Err(error @ (ClientError::Adcp(_) | ClientError::A2a(_) | ClientError::Failed(_)))
            if !is_strict && is_unlisted && !error.lacks_credentials() =>
        {
            let message = format!("the agent has no {CAPABILITIES} ({error})");
            Checked {
                issues: vec![Issue::new("required", message)],
                ..Checked::new(contract(connection), json!({}))
            }
        }
        answer => answer?,
    };

    let settled = connection.terms.settle(&capabilities.json, pin);
    // They were checked before the agent's release was known.
    if !capabilities.issues.is_empty() && capabilities.json != json!({}) {
        capabilities = contract(connection).check(Kind::Response, capabilities.json)?;
    }
    if is_strict {
        capabilities = capabilities.flawless()?;
    }
    settled.map(|()| capabilities)
}

fn contract(connection: &Connection) -> Contract {
    Contract {
        keeps_flaws: true,
        ..connection.terms.contract(CAPABILITIES, false)
    }
}

async fn ask(connection: &Connection) -> Result<Checked, ClientError> {
    let request = connection.prepare(contract(connection), json!({}))?;
    match connection.invoke(&request, Thread::default(), None).await? {
        Answer::Done(response) if aside::fits(&response.json) => Ok(response),
        Answer::Done(_) => Err(ClientError::TooManyValues(aside::MAX_MEMORY)),
        _ => Err(ClientError::Protocol(format!(
            "it did not finish {CAPABILITIES}"
        ))),
    }
}
