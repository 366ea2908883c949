//! A2A's push configs, which post the events of a running A2A Task to a URL.

use adcp_a2a_wire::{self as wire, AuthenticationInfo, ListPushConfigsResponse, Method};
use serde_json::json;

use crate::a2a::channel::read;
use crate::client::Client;
use crate::error::ClientError;

/// An agent whose list goes on past this many pages is taken to be looping.
const MAX_PAGES: usize = 100;

/// Where an agent posts the events of an A2A Task. For submitted work, set the request's
/// `push_notification_config` instead.
#[derive(Clone, Debug)]
#[must_use]
pub struct PushConfig(wire::PushConfig);

impl PushConfig {
    /// Posts to this URL.
    pub fn new(url: impl Into<String>) -> Self {
        Self(wire::PushConfig {
            url: url.into(),
            ..wire::PushConfig::default()
        })
    }

    /// Has the agent send this in `X-A2A-Notification-Token`.
    pub fn with_token(mut self, token: impl Into<String>) -> Self {
        self.0.token = Some(token.into());
        self
    }

    /// Has the agent send `Authorization: <scheme> <credentials>`.
    pub fn with_authorization(
        mut self,
        scheme: impl Into<String>,
        credentials: impl Into<String>,
    ) -> Self {
        self.0.authentication = Some(AuthenticationInfo {
            scheme: scheme.into(),
            credentials: Some(credentials.into()),
        });
        self
    }

    /// The id that the agent has given it.
    pub fn id(&self) -> Option<&str> {
        self.0.id.as_deref()
    }

    /// Where the agent posts.
    pub fn url(&self) -> &str {
        &self.0.url
    }
}

impl Client {
    /// Adds a push config to an A2A Task, and returns it with its id.
    pub async fn create_push_config(
        &self,
        a2a_task_id: &str,
        config: PushConfig,
    ) -> Result<PushConfig, ClientError> {
        let mut params = json!(config.0);
        params["taskId"] = json!(a2a_task_id);
        read(
            self.connection
                .a2a()?
                .channel
                .call(Method::CreatePushConfig, params)
                .await?,
        )
        .map(PushConfig)
    }

    /// Fetches one push config of an A2A Task.
    pub async fn push_config(
        &self,
        a2a_task_id: &str,
        id: &str,
    ) -> Result<PushConfig, ClientError> {
        let params = json!({"taskId": a2a_task_id, "id": id});
        read(
            self.connection
                .a2a()?
                .fetch(Method::GetPushConfig, params)
                .await?,
        )
        .map(PushConfig)
    }

    /// Lists the push configs of an A2A Task.
    pub async fn push_configs(&self, a2a_task_id: &str) -> Result<Vec<PushConfig>, ClientError> {
        let mut params = json!({"taskId": a2a_task_id});
        let mut configs = Vec::new();
        for _ in 0..MAX_PAGES {
            let page: ListPushConfigsResponse = read(
                self.connection
                    .a2a()?
                    .fetch(Method::ListPushConfigs, params.clone())
                    .await?,
            )?;
            configs.extend(page.configs.into_iter().map(PushConfig));
            if page.next_page_token.is_empty() {
                return Ok(configs);
            }
            params["pageToken"] = json!(page.next_page_token);
        }
        Err(ClientError::Protocol(format!(
            "its push configs fill more than {MAX_PAGES} pages"
        )))
    }

    /// Deletes a push config. Deleting one twice is harmless.
    pub async fn delete_push_config(&self, a2a_task_id: &str, id: &str) -> Result<(), ClientError> {
        let params = json!({"taskId": a2a_task_id, "id": id});
        self.connection
            .a2a()?
            .fetch(Method::DeletePushConfig, params)
            .await
            .map(drop)
    }
}
