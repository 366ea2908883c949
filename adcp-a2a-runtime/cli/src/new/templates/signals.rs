//! An AdCP signals agent: buyers find audience segments, and activate them on their platforms.

mod refusals;
mod settings;
mod store;

use adcp_a2a_runtime::prelude::*;
use adcp_a2a_runtime::types::*;
use clap::Parser;
use serde::{Deserialize, Serialize};

use self::refusals::{refusal, refuse_unsupported};
use self::settings::Settings;
use self::store::{Record, Store};

/// Offers audience segments.
#[adcp_agent(
    name = "my-agent",
    skills(get_adcp_capabilities, get_signals, activate_signal)
)]
struct Provider {
    segments: Vec<Segment>,
}

struct Segment {
    id: &'static str,
    name: &'static str,
    description: &'static str,
}

/// Where a caller has activated a segment: each platform, with the caller's account there.
#[derive(Default, Serialize, Deserialize)]
struct Activations(Vec<(String, Option<String>)>);

impl Record for Activations {
    const KIND: &str = "activations";
}

/// Says which parts of AdCP this agent supports.
#[adcp_skill]
async fn get_adcp_capabilities(
    _: GetAdcpCapabilitiesRequest,
) -> Result<GetAdcpCapabilitiesResponse, AdcpError> {
    Ok(adcp!(GetAdcpCapabilitiesResponse {
        supported_protocols: ["signals"],
    }))
}

/// Finds segments by description or by reference, and says where the caller has activated them.
#[adcp_skill]
async fn get_signals(
    cx: Context<Provider>,
    request: GetSignalsRequest,
) -> Result<GetSignalsResponse, AdcpError> {
    refuse_unsupported(&[
        ("filters", request.filters.is_some()),
        ("signal_ids", request.signal_ids.is_some()),
    ])?;
    let found = cx.segments.iter().filter(|it| it.is_wanted(&request));
    let (found, pagination) = store::page(found.collect(), request.pagination.as_deref())?;
    let mut signals = Vec::new();
    for segment in found {
        let Activations(live) = Store::of(&cx).get(segment.id).await?.unwrap_or_default();
        signals.push(adcp!(tasks::get_signals::Signal {
            signal_agent_segment_id: segment.id,
            signal_ref: segment.reference(),
            name: segment.name,
            description: segment.description,
            signal_type: "marketplace",
            deployments: live
                .into_iter()
                .map(|place| segment.deployment(place, true)),
        }));
    }
    Ok(adcp!(GetSignalsResponse {
        signals,
        pagination,
        cache_scope: "account",
    }))
}

/// Activates a segment on the caller's platforms, or deactivates it.
#[adcp_skill(transactional)]
async fn activate_signal(
    cx: Context<Provider>,
    request: ActivateSignalRequest,
) -> Result<ActivateSignalResponse, AdcpError> {
    let id = request.signal_agent_segment_id.as_str();
    let Some(segment) = cx.segments.iter().find(|segment| segment.id == id) else {
        let (code, field) = (ErrorCode::SignalNotFound, "signal_agent_segment_id");
        return Err(refusal(code, field, "there is no such segment"));
    };
    let is_live = request.action != Some(ActivateSignalRequestAction::Deactivate);
    let store = Store::of(&cx);
    let Activations(mut live) = store.lock(id).await?.unwrap_or_default();
    let mut deployments = Vec::new();
    for destination in &request.destinations {
        let Some(platform) = destination.as_platform() else {
            let (code, message) = (ErrorCode::UnsupportedFeature, "each must be a platform");
            return Err(refusal(code, "destinations", message));
        };
        let account = destination.account().map(str::to_owned);
        let place = (platform.platform.clone(), account);
        live.retain(|other| *other != place);
        live.extend(is_live.then(|| place.clone()));
        deployments.push(segment.deployment(place, is_live));
    }
    // This only keeps the books. Once it also calls a platform, the skill is not `transactional`.
    store.put(id, &Activations(live)).await?;
    Ok(adcp!(ActivateSignalResponse { deployments }))
}

impl Segment {
    fn reference(&self) -> SignalRef {
        adcp!(SignalRef {
            scope: "data_provider",
            data_provider_domain: "provider.example",
            signal_id: self.id,
        })
    }

    fn is_wanted(&self, request: &GetSignalsRequest) -> bool {
        let text = format!("{} {}", self.name, self.description).to_lowercase();
        let spec = request.signal_spec.as_deref().unwrap_or_default();
        let mut words = spec.split(|c: char| !c.is_alphanumeric());
        let references = request.signal_refs.as_deref().unwrap_or_default();
        request.discovery_mode == Some(GetSignalsRequestDiscoveryMode::Wholesale)
            || references.contains(&self.reference())
            || words.any(|word| word.len() > 3 && text.contains(&word.to_lowercase()))
    }

    fn deployment(&self, place: (String, Option<String>), is_live: bool) -> Deployment {
        let (platform, account) = place;
        let key = adcp!(ActivationKeySegmentId {
            segment_id: self.id
        });
        adcp!(Deployment {
            type: "platform",
            platform,
            account?,
            is_live,
            activation_key?: is_live.then_some(key),
        })
    }
}

fn server(database: Database) -> Server<Provider> {
    let segments = vec![
        Segment {
            id: "cyclists",
            name: "Cyclists",
            description: "People who cycle to work at least twice a week.",
        },
        Segment {
            id: "home_cooks",
            name: "Home cooks",
            description: "Readers of recipes who shop for cookware.",
        },
    ];
    Server::new(Provider { segments })
        .with_database(database)
        .migrations("records", store::MIGRATIONS)
}

#[tokio::main]
pub(crate) async fn main() -> anyhow::Result<()> {
    let settings = Settings::parse();
    let server = server(settings.open_database().await?);
    settings.serve(server).await
}

#[cfg(test)]
mod tests {
    use adcp_a2a_runtime::client::Client;

    use super::*;

    #[tokio::test]
    async fn a_segment_is_found_and_activated() -> anyhow::Result<()> {
        let server = server(Database::open("sqlite::memory:").await?);
        let buyer = Client::in_process(server.router().await?).connect().await?;
        let search = adcp!(GetSignalsRequest {
            signal_spec: "recipes"
        });
        let found = buyer
            .call(search.clone())
            .await?
            .completed()?
            .signals
            .unwrap();
        assert_eq!((found.len(), found[0].deployments.len()), (1, 0));

        let request = adcp!(ActivateSignalRequest {
            signal_agent_segment_id: &found[0].signal_agent_segment_id,
            destinations: [{ type: "platform", platform: "my-dsp" }],
        });
        buyer.call(request).await?.completed()?;
        let found = buyer.call(search).await?.completed()?.signals.unwrap();
        assert!(found[0].deployments[0].as_platform().unwrap().is_live);
        Ok(())
    }
}
