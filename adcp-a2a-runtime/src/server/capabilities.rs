//! Fills in the part of `get_adcp_capabilities` that only the runtime knows, whatever the handler said.

use std::sync::Arc;

use serde_json::{Map, Value, json};

use crate::contract::{MAJOR, release_names};
use crate::edge::Card;
use crate::engine::{Call, Dispatch};
use crate::ledger::{Answer, Ledger};
use crate::model::Body;

pub(super) struct Capabilities {
    pub(super) card: Arc<Card>,
    #[cfg(any(feature = "signing", feature = "webhooks"))]
    pub(super) identity: crate::edge::identity::Identity,
    pub(super) gate: Arc<crate::edge::auth::Gate>,
    pub(super) ledger: Arc<Ledger>,
    pub(super) sandbox: bool,
    /// Those of the runtime's test controller, if it is served.
    pub(super) scenarios: Option<Vec<&'static str>>,
}

impl Capabilities {
    pub(super) fn around(self, inner: Dispatch) -> Dispatch {
        let facts = Arc::new(self);
        Box::new(move |call| {
            if !call.skill.rules.is_capabilities {
                return inner(call);
            }
            let (facts, answering) = (Arc::clone(&facts), inner(Arc::clone(&call)));
            Box::pin(async move {
                let mut response = match answering.await? {
                    Answer::Done(body) => body.into_value(),
                    other => return Ok(other),
                };
                if let Value::Object(capabilities) = &mut response {
                    facts.complete(&call, capabilities);
                }
                Ok(Answer::Done(Body::Json(response)))
            })
        })
    }

    fn complete(&self, call: &Call, capabilities: &mut Map<String, Value>) {
        if let Value::Object(adcp) = capabilities.entry("adcp").or_insert_with(|| json!({})) {
            adcp.insert("major_versions".into(), json!([MAJOR]));
            adcp.insert("supported_versions".into(), release_names(&call.served));
            let mut idempotency = self.ledger.declaration();
            // This one is about the seller's accounts, which only the handler knows.
            const OPAQUE: &str = "account_id_is_opaque";
            let flag = adcp.get("idempotency").and_then(|own| own.get(OPAQUE));
            if let Some(flag) = flag.filter(|_| self.ledger.store.is_some()) {
                idempotency[OPAQUE] = flag.clone();
            }
            adcp.insert("idempotency".into(), idempotency);
        }
        let specialisms = self.card.agent.specialisms;
        if !specialisms.is_empty() {
            capabilities.insert("specialisms".into(), json!(specialisms));
        }
        capabilities.remove("request_signing");
        capabilities.remove("webhook_signing");
        #[cfg(feature = "signing")]
        if let Some(checker) = &self.gate.signatures {
            checker.declare(&self.card.skills, call, capabilities);
        }
        #[cfg(any(feature = "signing", feature = "webhooks"))]
        if let Some(head) = &call.origin.head {
            self.identity.declare(head, capabilities);
        }
        if !self.gate.authenticators.issuers.is_empty() {
            capabilities
                .entry("oauth")
                .or_insert(json!({"supported": true}));
        }
        if let Some(scenarios) = &self.scenarios {
            capabilities.insert("compliance_testing".into(), json!({"scenarios": scenarios}));
        } else if !self.sandbox {
            capabilities.remove("compliance_testing");
        }
    }
}
