//! Telling subscribers that a deployment has changed the agent's capabilities.

use std::sync::Arc;

use adcp_a2a_runtime::events::Routine;
use adcp_a2a_runtime::types::{GetAdcpCapabilitiesResponse, Timestamp};
use adcp_a2a_runtime::{AdcpError, Database};
use serde_json::json;
use uuid::Uuid;

use super::fire::broadcast;
use crate::{event, json};

/// How long a buyer that has missed the event goes on with its copy.
const CACHE_TTL_SECONDS: u32 = 3600;

/// The version of the agent's capabilities. Give it to `Server::routine`, and it sends
/// `capabilities.changed` when the agent starts with a new version, once across all replicas.
#[derive(Clone, Debug)]
pub struct CapabilitiesVersion(String);

impl CapabilitiesVersion {
    /// `version` has 1 to 255 characters, and changes whenever the capabilities do.
    pub fn new(version: impl Into<String>) -> Self {
        Self(version.into())
    }

    /// Adds `adcp.capability_changes`, which tells buyers that they can subscribe.
    ///
    /// # Errors
    ///
    /// None in this release of AdCP.
    pub fn declare(&self, response: &mut GetAdcpCapabilitiesResponse) -> Result<(), AdcpError> {
        response.adcp.capability_changes = json::typed(json!({
            "capabilities_version": self.0,
            "cache_ttl_seconds": CACHE_TTL_SECONDS,
            "notifications": {
                "supported": true,
                "registration_task": "sync_agent_notification_configs",
                "event_types": ["capabilities.changed"],
            },
        }))?;
        Ok(())
    }
}

impl<A: Send + Sync> Routine<A> for CapabilitiesVersion {
    async fn run(&self, _: &Arc<A>, database: &Database) -> Result<(), AdcpError> {
        let (transaction, tenant) = (database.transaction(), database.tenant());
        let sql = "INSERT INTO adcp_kit_capabilities (tenant, version) VALUES ($1, $2)
                   ON CONFLICT (tenant) DO UPDATE SET version = excluded.version
                   WHERE adcp_kit_capabilities.version <> excluded.version";
        if transaction.execute(sql, &[&tenant, &self.0]).await? > 0 {
            let change = event!(CapabilitiesChangedWebhook {
                notification_type: "capabilities.changed",
                notification_id: Uuid::new_v4().to_string(),
                changed_at: Timestamp::now(),
                reason: "deployment_changed",
                capabilities_version: &self.0,
            });
            broadcast(&transaction, &change).await?;
        }
        Ok(transaction.commit().await?)
    }
}
