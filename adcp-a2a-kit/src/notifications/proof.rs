//! The work of one request that uses the network: checking URLs, and challenging their receivers.

use std::time::Duration;

use adcp_a2a_runtime::events::{Endpoint, Endpoints};
use adcp_a2a_runtime::types::Payload;
use adcp_a2a_runtime::{AdcpError, ErrorCode};
use serde_json::json;
use tokio::sync::Semaphore;
use tokio::time::{Instant, timeout_at};
use uuid::Uuid;

use super::subscriber::Subscriber;
use crate::refusals::refusal;

/// One request may name thousands of endpoints, which must not all be called at once.
const AT_ONCE: usize = 16;
/// Half of a handler's usual limit, so that slow endpoints fail their entries and not the request.
const TIME: Duration = Duration::from_secs(30);

#[derive(Debug)]
pub(super) struct Prover {
    endpoints: Endpoints,
    slots: Semaphore,
    deadline: Instant,
}

impl Prover {
    pub(super) fn new(endpoints: Endpoints) -> Self {
        Self {
            endpoints,
            slots: Semaphore::new(AT_ONCE),
            deadline: Instant::now() + TIME,
        }
    }

    pub(super) fn agent_url(&self) -> &str {
        self.endpoints.agent_url()
    }

    pub(super) async fn check(
        &self,
        config: &impl Payload,
        place: &str,
    ) -> Result<Endpoint, AdcpError> {
        let checking = self.endpoints.check(config, place);
        self.in_turn(&format!("{place}.url"), checking).await
    }

    /// `account_id` is empty for a subscriber to the agent.
    pub(super) async fn challenge(
        &self,
        account_id: &str,
        subscriber: &Subscriber,
        field: &str,
    ) -> Result<(), AdcpError> {
        let secret = format!("{}{}", Uuid::new_v4().simple(), Uuid::new_v4().simple());
        let mut challenge = subscriber.terms();
        challenge["type"] = "webhook.challenge".into();
        challenge["challenge"] = secret.as_str().into();
        match account_id {
            "" => challenge["scope"] = "agent".into(),
            id => challenge["account_id"] = id.into(),
        }
        let asking = self.endpoints.ask(&subscriber.endpoint, &challenge);
        let echoes = [json!({"challenge": secret}), json!({"token": secret})];
        match self.in_turn(field, asking).await? {
            Some(answer) if echoes.contains(&answer) => Ok(()),
            _ => {
                let message = "the endpoint did not echo the challenge";
                Err(refusal(ErrorCode::ValidationError, field, message).with_suggestion(
                    r#"answer the signed POST with a 2xx and {"challenge": its challenge} alone"#,
                ))
            }
        }
    }

    async fn in_turn<T>(
        &self,
        field: &str,
        work: impl Future<Output = Result<T, AdcpError>>,
    ) -> Result<T, AdcpError> {
        let in_turn = async {
            let _slot = self.slots.acquire().await;
            work.await
        };
        timeout_at(self.deadline, in_turn)
            .await
            .unwrap_or_else(|_| {
                let message = format!("one request has {TIME:?} to prove its endpoints");
                Err(refusal(ErrorCode::ValidationError, field, message)
                    .with_suggestion("send the entries that failed again, in smaller requests"))
            })
    }
}
