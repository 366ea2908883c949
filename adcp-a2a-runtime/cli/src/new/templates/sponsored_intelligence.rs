//! An AdCP brand agent for Sponsored Intelligence: an AI assistant hands its user over for a talk.

mod settings;
mod store;

use adcp_a2a_runtime::prelude::*;
use adcp_a2a_runtime::types::*;
use clap::Parser;
use serde::{Deserialize, Serialize};

use self::settings::Settings;
use self::store::{Record, Store};

/// Answers a shopper's questions for the brand.
#[adcp_agent(
    name = "my-agent",
    skills(
        get_adcp_capabilities,
        si_initiate_session,
        si_send_message,
        si_terminate_session,
    )
)]
struct Concierge {
    /// Where hosts reach this agent, if that is known.
    url: Option<String>,
}

/// It holds nothing of the user, whose identity may be kept only with their consent.
#[derive(Serialize, Deserialize)]
struct Session {
    status: SiSessionStatus,
}

impl Record for Session {
    const KIND: &str = "session";
}

/// Says which parts of AdCP this agent supports.
#[adcp_skill]
async fn get_adcp_capabilities(
    cx: Context<Concierge>,
    _: GetAdcpCapabilitiesRequest,
) -> Result<GetAdcpCapabilitiesResponse, AdcpError> {
    let details = cx.url.as_ref().map(|url| {
        adcp!(CapabilitiesSponsoredIntelligence {
            endpoint: { transports: [{ type: "a2a", url }] },
            capabilities: { modalities: { conversational: true } },
        })
    });
    Ok(adcp!(GetAdcpCapabilitiesResponse {
        supported_protocols: ["sponsored_intelligence"],
        experimental_features: ["sponsored_intelligence.core"],
        sponsored_intelligence?: details,
    }))
}

/// Begins a talk, and answers what the user came for.
#[adcp_skill(transactional)]
async fn si_initiate_session(
    cx: Context<Concierge>,
    request: SiInitiateSessionRequest,
) -> Result<SiInitiateSessionResponse, AdcpError> {
    let (session_id, status) = (store::new_id("session"), SiSessionStatus::Active);
    Store::of(&cx).put(&session_id, &Session { status }).await?;
    Ok(adcp!(SiInitiateSessionResponse {
        session_id,
        session_status: status,
        response: { message: answer(&request.intent) },
    }))
}

/// Answers the user's next message.
#[adcp_skill(transactional)]
async fn si_send_message(
    cx: Context<Concierge>,
    request: SiSendMessageRequest,
) -> Result<SiSendMessageResponse, AdcpError> {
    let found = Store::of(&cx).get(request.session_id.as_str()).await?;
    let session: Session = found.ok_or_else(not_found)?;
    if session.status != SiSessionStatus::Active {
        let message = "this session has ended";
        return Err(AdcpError::new(ErrorCode::SessionTerminated, message));
    }
    Ok(adcp!(SiSendMessageResponse {
        session_id: request.session_id,
        session_status: session.status,
        response: { message: answer(&request.message.unwrap_or_default()) },
    }))
}

/// Ends a talk. Ending it again changes nothing.
#[adcp_skill(transactional)]
async fn si_terminate_session(
    cx: Context<Concierge>,
    request: SiTerminateSessionRequest,
) -> Result<SiTerminateSessionResponse, AdcpError> {
    use SiTerminateSessionRequestReason::{HandoffComplete, HandoffTransaction};
    let (store, id) = (Store::of(&cx), request.session_id.as_str());
    let mut session: Session = store.lock(id).await?.ok_or_else(not_found)?;
    if session.status == SiSessionStatus::Active {
        session.status = match request.reason {
            HandoffComplete | HandoffTransaction => SiSessionStatus::Complete,
            _ => SiSessionStatus::Terminated,
        };
        store.put(id, &session).await?;
    }
    Ok(adcp!(SiTerminateSessionResponse {
        session_id: id,
        terminated: true,
        session_status: session.status,
    }))
}

/// Picks an answer by a word of the question. Call your language model here.
fn answer(question: &str) -> &'static str {
    const ANSWERS: [(&str, &str); 2] = [
        ("ship", "We ship within two days."),
        ("return", "You can return anything within 30 days."),
    ];
    let question = question.to_lowercase();
    let known = ANSWERS.iter().find(|(word, _)| question.contains(word));
    known.map_or("Ask me about shipping or returns.", |(_, answer)| answer)
}

fn not_found() -> AdcpError {
    AdcpError::new(ErrorCode::SessionNotFound, "there is no such session").with_field("session_id")
}

fn server(database: Database, url: Option<String>) -> Server<Concierge> {
    Server::new(Concierge { url })
        .with_database(database)
        .migrations("records", store::MIGRATIONS)
}

#[tokio::main]
pub(crate) async fn main() -> anyhow::Result<()> {
    let settings = Settings::parse();
    let server = server(settings.open_database().await?, settings.public_url.clone());
    settings.serve(server).await
}

#[cfg(test)]
mod tests {
    use adcp_a2a_runtime::client::Client;

    use super::*;

    #[tokio::test]
    async fn questions_are_answered_until_the_session_ends() -> anyhow::Result<()> {
        let url = Some("https://brand.example".to_owned());
        let server = server(Database::open("sqlite::memory:").await?, url);
        let host = Client::in_process(server.router().await?).connect().await?;
        let request = adcp!(SiInitiateSessionRequest {
            intent: "Wants a tent",
            identity: { consent_granted: false },
        });
        let session_id = &host.call(request).await?.completed()?.session_id;

        let ask = || {
            adcp!(SiSendMessageRequest {
                session_id,
                message: "When do you ship?"
            })
        };
        let reply = host.call(ask()).await?.completed()?.response.unwrap();
        assert_eq!(reply.message.unwrap(), "We ship within two days.");

        let request = adcp!(SiTerminateSessionRequest {
            session_id,
            reason: "user_exit"
        });
        host.call(request).await?.completed()?;
        let error = host.call(ask()).await.unwrap_err();
        assert_eq!(
            error.as_adcp().unwrap().code(),
            &ErrorCode::SessionTerminated
        );
        Ok(())
    }
}
