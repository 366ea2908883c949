//! One subscriber, and the rules of a set of them. The configs of accounts and of the agent have
//! different types, and as JSON they share this code.

use adcp_a2a_runtime::events::Endpoint;
use adcp_a2a_runtime::types::NotificationType;
use adcp_a2a_runtime::{AdcpError, ErrorCode};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::json;
use crate::refusals::{invalid, refusal};

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Subscriber {
    /// As it is read back: without credentials, and with `active`.
    pub(super) config: Value,
    pub(super) endpoint: Endpoint,
    /// The agent's URL, as this subscriber's caller knows it.
    pub(super) agent_url: String,
    pub(super) is_proven: bool,
}

impl Subscriber {
    pub(super) fn new(mut config: Value, endpoint: Endpoint, agent_url: &str) -> Self {
        if let Some(Value::Object(authentication)) = config.get_mut("authentication") {
            authentication.remove("credentials");
        }
        config["active"] = (config["active"] != false).into();
        Self {
            config,
            endpoint,
            agent_url: agent_url.to_owned(),
            is_proven: false,
        }
    }

    pub(super) fn id(&self) -> &str {
        json::text(&self.config["subscriber_id"])
    }

    pub(super) fn is_active(&self) -> bool {
        self.config["active"] == true
    }

    pub(super) fn wants(&self, event: &Value) -> bool {
        let name = &event["notification_type"];
        let view = |holder: &Value| holder["product_payload_view"] == "canonical";
        self.is_active()
            && json::items(&self.config["event_types"]).any(|wanted| wanted == name)
            && (!json::text(name).starts_with("product.") || view(event) == view(&self.config))
    }

    /// The members of a challenge that say what is being registered.
    pub(super) fn terms(&self) -> Value {
        let types = json::items(&self.config["event_types"]).map(json::text);
        let mut types: Vec<_> = types.collect();
        types.sort_unstable();
        json!({
            "subscriber_id": self.id(),
            "seller_agent_url": self.agent_url,
            "delivery_auth": self.endpoint.delivery_auth(),
            "event_types": types,
        })
    }

    /// Whether a proof for the one holds for the other.
    pub(super) fn has_scope_of(&self, other: &Self) -> bool {
        self.endpoint.url() == other.endpoint.url() && self.terms() == other.terms()
    }
}

pub(super) fn place(index: usize) -> String {
    format!("notification_configs[{index}]")
}

/// The checks that need no network. `fired` has the types that the seller sends.
pub(super) fn check_set(configs: &[Value], fired: &[NotificationType]) -> Result<(), AdcpError> {
    for (index, config) in configs.iter().enumerate() {
        let is_same = |other: &Value| other["subscriber_id"] == config["subscriber_id"];
        if configs[..index].iter().any(is_same) {
            let field = format!("{}.subscriber_id", place(index));
            return Err(invalid(field, "an earlier subscriber has the same id"));
        }
        let is_fired = |name: &Value| fired.iter().any(|it| name == it.as_str());
        if let Some(number) = json::items(&config["event_types"]).position(|it| !is_fired(it)) {
            let names: Vec<_> = fired.iter().map(|it| it.as_str()).collect();
            return Err(refusal(
                ErrorCode::UnsupportedFeature,
                format!("{}.event_types[{number}]", place(index)),
                format!("the events that can be had here are [{}]", names.join(", ")),
            ));
        }
    }
    Ok(())
}
