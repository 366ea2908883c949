//! JWTs, request signatures and webhooks: where the server meets `adcp-a2a-security`.
//!
//! The functions here exist under every set of features, so that the pipeline needs no `cfg`.

#![cfg_attr(
    not(all(feature = "signing", feature = "webhooks")),
    allow(
        unused_variables,
        reason = "a feature that is off leaves its arguments unused"
    )
)]

mod event;
#[cfg(feature = "jwt")]
mod jwt;
#[cfg(any(feature = "signing", feature = "webhooks"))]
mod nonces;
#[cfg(feature = "webhooks")]
mod receiver;
#[cfg(feature = "signing")]
mod requests;
#[cfg(feature = "webhooks")]
mod webhooks;

use std::sync::Arc;

#[cfg(any(feature = "signing", feature = "webhooks"))]
pub use adcp_a2a_security::{KeyError, KeySource, SignatureError, SigningKey};
use adcp_types::{AdcpError, ErrorCode};
use axum::Router;
pub(crate) use event::{TaskChange, push_event, webhook_event};
#[cfg(feature = "jwt")]
pub use jwt::{Jwt, JwtClaims};
#[cfg(feature = "webhooks")]
pub use receiver::{
    Notification, Webhook, WebhookEvent, WebhookReceiver, WebhookRejection, WebhookSender,
};
#[cfg(feature = "signing")]
pub use requests::{RequestSigning, SignedBy};
use serde_json::{Map, Value};
#[cfg(feature = "webhooks")]
pub use webhooks::{SigningKeys, SigningKeysError, Webhooks};

use crate::call::Call;
use crate::error::Refusal;
use crate::http::RawRequest;
use crate::service::Core;
use crate::{Caller, Context, StartError, durable};

const REGISTRATION: &str = "push_notification_config";

#[derive(Default)]
pub(crate) struct Settings {
    #[cfg(feature = "signing")]
    requests: Option<RequestSigning>,
    #[cfg(feature = "webhooks")]
    webhooks: Option<Webhooks>,
}

impl Settings {
    /// Whether a signature alone can identify a caller.
    pub(crate) fn authenticates(&self) -> bool {
        #[cfg(feature = "signing")]
        if self.requests.is_some() {
            return true;
        }
        false
    }

    /// What the started agent's `delivers` will say.
    pub(crate) fn delivers(&self) -> bool {
        #[cfg(feature = "webhooks")]
        if self.webhooks.is_some() {
            return true;
        }
        false
    }
}

pub(crate) struct Security {
    #[cfg(feature = "signing")]
    requests: Option<requests::Checker>,
    #[cfg(feature = "webhooks")]
    webhooks: Option<Arc<webhooks::Sender>>,
}

pub(crate) async fn start(
    settings: Settings,
    durable: &durable::State,
    sandbox: bool,
) -> Result<Security, StartError> {
    let store = || {
        durable
            .store()
            .cloned()
            .ok_or_else(|| StartError::new("signatures and webhooks need a database"))
    };
    Ok(Security {
        #[cfg(feature = "signing")]
        requests: settings
            .requests
            .map(|settings| settings.start(store()?, sandbox))
            .transpose()?,
        #[cfg(feature = "webhooks")]
        webhooks: match settings.webhooks {
            Some(settings) => Some(Arc::new(settings.start(store()?, sandbox).await?)),
            None => None,
        },
    })
}

/// Checks what can only be told once the agent knows its address, and starts delivery.
pub(crate) fn spawn_workers(core: &Arc<Core>) -> Result<(), StartError> {
    #[cfg(feature = "signing")]
    if core.security.requests.is_some() {
        requests::check_own_address(core)?;
    }
    #[cfg(feature = "webhooks")]
    if let Some(sender) = &core.security.webhooks {
        core.background
            .spawn(webhooks::run(Arc::clone(sender), core.shutdown.clone()));
    }
    Ok(())
}

pub(crate) fn routes(core: &Arc<Core>) -> Router<Arc<Core>> {
    #[cfg(feature = "webhooks")]
    if let Some(sender) = &core.security.webhooks {
        return webhooks::routes(sender);
    }
    Router::new()
}

/// The caller that signed the request, if one did and the agent verifies signatures.
pub(crate) async fn verify_request(
    core: &Arc<Core>,
    request: &RawRequest,
    task: Option<&str>,
    input: Option<&Value>,
    bearer: Option<&Caller>,
) -> Result<Option<Caller>, Refusal> {
    #[cfg(feature = "signing")]
    if let Some(checker) = &core.security.requests {
        return Box::pin(checker.check(core, request, task, input, bearer)).await;
    }
    Ok(None)
}

/// Checks a request's webhook before its handler runs.
///
/// Every task must tolerate the member, so it is passed over where it can register nothing. That
/// also keeps anonymous callers from making the agent look names up.
pub(crate) async fn check_registration(core: &Arc<Core>, call: &Call) -> Result<(), AdcpError> {
    #[cfg(feature = "webhooks")]
    if let Some((sender, config)) = core
        .security
        .webhooks
        .as_ref()
        .zip(registration(&call.input))
    {
        let schema = call
            .skill
            .schema(call.release, adcp_types::validation::Kind::Request);
        let takes_webhooks = call.skill.task.is_some_and(|task| task.can_submit)
            || schema.is_some_and(|schema| schema.declares(REGISTRATION));
        if takes_webhooks && !call.origin.caller.is_anonymous() {
            return sender.check_registration(config, call.principal()).await;
        }
    }
    Ok(())
}

/// What to store with a task that is about to be submitted, for [`webhook_event`] to read.
pub(crate) fn register_webhook(core: &Core, call: &Call) -> Result<Option<String>, AdcpError> {
    let Some(config) = registration(&call.input) else {
        return Ok(None);
    };
    #[cfg(feature = "webhooks")]
    if let Some(sender) = &core.security.webhooks {
        return sender
            .register(
                config,
                call.context.as_ref().map(|context| context.raw.clone()),
            )
            .map(Some);
    }
    Err(AdcpError::new(
        ErrorCode::UnsupportedFeature,
        "this agent sends no webhooks",
    )
    .with_field(REGISTRATION)
    .with_suggestion("leave it out, and poll get_task_status"))
}

fn registration(input: &Value) -> Option<&Value> {
    input.get(REGISTRATION).filter(|config| !config.is_null())
}

impl<A> Context<A> {
    /// Fails if the request registers a webhook that this agent can't send.
    ///
    /// The caller would get this error in place of a Submitted answer. A handler whose effects lie
    /// outside its transaction asks first, so that it starts no work that will be refused.
    pub fn check_webhook(&self) -> Result<(), AdcpError> {
        self.call
            .core
            .as_ref()
            .map_or(Ok(()), |core| register_webhook(core, &self.call).map(drop))
    }
}

/// What is wrong with an A2A push config, for its sender.
pub(crate) struct PushRefusal {
    pub(crate) field: &'static str,
    pub(crate) message: String,
}

impl Security {
    /// Whether the agent sends webhooks and A2A push notifications.
    pub(crate) fn delivers(&self) -> bool {
        #[cfg(feature = "webhooks")]
        if self.webhooks.is_some() {
            return true;
        }
        false
    }

    /// Checks an A2A push config; `authentication` is its scheme and credentials.
    pub(crate) async fn check_push(
        &self,
        url: &str,
        token: Option<&str>,
        authentication: Option<(&str, &str)>,
    ) -> Result<(), PushRefusal> {
        #[cfg(feature = "webhooks")]
        if let Some(sender) = &self.webhooks {
            return sender.check_push(url, token, authentication).await;
        }
        Err(PushRefusal {
            field: "url",
            message: "this agent sends no push notifications".to_owned(),
        })
    }
}

/// Whether a webhook at `url` is refused whatever its name resolves to.
#[cfg(feature = "signing")]
fn always_refuses(core: &Core, url: &str) -> bool {
    #[cfg(feature = "webhooks")]
    if let Some(sender) = &core.security.webhooks {
        return sender.always_refuses(url);
    }
    false
}

#[cfg(any(feature = "signing", feature = "webhooks"))]
fn guard(allows_loopback: bool) -> adcp_a2a_security::Guard {
    use adcp_a2a_security::{Guard, Policy};
    Guard::new(if allows_loopback {
        Policy::PublicOrLoopback
    } else {
        Policy::Public
    })
}

/// States in `get_adcp_capabilities` what is signed and verified, whatever the handler said.
pub(crate) fn declare(core: &Core, call: &Call, capabilities: &mut Map<String, Value>) {
    capabilities.remove("request_signing");
    capabilities.remove("webhook_signing");
    #[cfg(feature = "signing")]
    if let Some(checker) = &core.security.requests {
        capabilities.insert("request_signing".into(), checker.declaration(core));
    }
    #[cfg(feature = "webhooks")]
    if let Some(sender) = &core.security.webhooks {
        sender.declare(
            &crate::http::base_url(core, &call.origin.head),
            capabilities,
        );
    }
}
