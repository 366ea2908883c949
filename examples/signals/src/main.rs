//! A signals agent: buyers find audience segments, and activate them on their platforms.
//!
//! ```sh
//! cargo run -p example-signals
//! echo '{"signal_spec": "people who cycle"}' | adcp-a2a call http://127.0.0.1:8080 get_signals -
//! ```

use adcp_a2a_runtime::prelude::*;
use adcp_a2a_runtime::types::*;
use clap::Parser;

const PROVIDER: &str = "northwind-data.example";
const SCHEMA: &str = "CREATE TABLE activations (
    principal TEXT NOT NULL, segment TEXT NOT NULL, platform TEXT NOT NULL, seat TEXT NOT NULL,
    PRIMARY KEY (principal, segment, platform, seat))";

/// Offers Northwind's audience segments.
#[adcp_agent(
    name = "Northwind Signals",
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

impl Segment {
    fn reference(&self) -> SignalRef {
        adcp!(SignalRef {
            scope: "data_provider",
            data_provider_domain: PROVIDER,
            signal_id: self.id,
        })
    }

    fn is_wanted(&self, request: &GetSignalsRequest) -> bool {
        let text = format!("{} {}", self.name, self.description).to_lowercase();
        let spec = request
            .signal_spec
            .as_deref()
            .unwrap_or_default()
            .to_lowercase();
        let mut words = spec
            .split(|c: char| !c.is_alphanumeric())
            .filter(|word| word.len() > 3);
        request.discovery_mode == Some(GetSignalsRequestDiscoveryMode::Wholesale)
            || request
                .signal_refs
                .iter()
                .flatten()
                .any(|it| *it == self.reference())
            || words.any(|word| text.contains(word))
    }

    /// The segment in one seat of a platform. An empty seat is the buyer's default one.
    fn deployment(&self, platform: &str, seat: &str, is_live: bool) -> Deployment {
        let key = adcp!(ActivationKeySegmentId {
            segment_id: self.id
        });
        adcp!(Deployment {
            type: "platform",
            platform,
            is_live,
            account?: Some(seat).filter(|seat| !seat.is_empty()),
            activation_key?: is_live.then_some(key),
        })
    }
}

/// Says that this agent serves signals.
#[adcp_skill]
async fn get_adcp_capabilities(
    _request: GetAdcpCapabilitiesRequest,
) -> Result<GetAdcpCapabilitiesResponse, AdcpError> {
    Ok(adcp!(GetAdcpCapabilitiesResponse {
        supported_protocols: ["signals"],
    }))
}

/// Finds segments by description or reference, and says where the caller has activated them.
#[adcp_skill]
async fn get_signals(
    cx: Context<Provider>,
    request: GetSignalsRequest,
) -> Result<GetSignalsResponse, AdcpError> {
    const LIVE: &str = "SELECT platform, seat FROM activations WHERE principal = $1 AND segment = $2 ORDER BY 1, 2";
    let mut signals = Vec::new();
    for segment in cx
        .segments
        .iter()
        .filter(|segment| segment.is_wanted(&request))
    {
        let mut deployments = Vec::new();
        for row in cx
            .database()
            .query(LIVE, &[&cx.caller().principal(), &segment.id])
            .await?
        {
            deployments.push(segment.deployment(
                &row.get::<String>(0)?,
                &row.get::<String>(1)?,
                true,
            ));
        }
        signals.push(adcp!(tasks::get_signals::Signal {
            signal_agent_segment_id: segment.id,
            signal_ref: segment.reference(),
            name: segment.name,
            description: segment.description,
            signal_type: "marketplace",
            deployments,
        }));
    }
    Ok(adcp!(GetSignalsResponse {
        signals,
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
    let segment = cx
        .segments
        .iter()
        .find(|segment| segment.id == id)
        .ok_or_else(|| {
            AdcpError::new(ErrorCode::SignalNotFound, "There is no such segment.")
                .with_field("signal_agent_segment_id")
        })?;
    let is_live = request.action != Some(ActivateSignalRequestAction::Deactivate);
    let sql = if is_live {
        "INSERT INTO activations VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING"
    } else {
        "DELETE FROM activations WHERE principal = $1 AND segment = $2 AND platform = $3 AND seat = $4"
    };

    let mut deployments = Vec::new();
    for (index, destination) in request.destinations.iter().enumerate() {
        // An error rolls back the destinations before it.
        let platform = &destination
            .as_platform()
            .ok_or_else(|| {
                AdcpError::new(
                    ErrorCode::UnsupportedFeature,
                    "Segments are activated on platforms only.",
                )
                .with_field(format!("destinations[{index}].type"))
            })?
            .platform;
        let seat = destination.account().unwrap_or_default();
        cx.transaction()
            .execute(sql, &[&cx.caller().principal(), &id, platform, &seat])
            .await?;
        deployments.push(segment.deployment(platform, seat, is_live));
    }
    Ok(adcp!(ActivateSignalResponse { deployments }))
}

/// A small AdCP signals agent. It has no tokens, so it serves loopback only.
#[derive(Parser)]
struct Args {
    /// The address to listen on
    #[arg(long, default_value = "127.0.0.1:8080")]
    listen: String,

    /// Where activations and idempotency keys are kept
    #[arg(long, default_value = "sqlite:signals.db")]
    database: String,
}

#[tokio::main]
async fn main() -> Result<(), StartError> {
    let args = Args::parse();
    let segments = [
        (
            "cyclists",
            "Cyclists",
            "Cycle to work at least twice a week.",
        ),
        (
            "home_cooks",
            "Home cooks",
            "Read recipes and shop for cookware.",
        ),
        (
            "ev_intenders",
            "Electric car intenders",
            "Have compared electric vehicles this month.",
        ),
    ];
    let segments = segments.map(|(id, name, description)| Segment {
        id,
        name,
        description,
    });
    Server::new(Provider {
        segments: segments.into(),
    })
    .database(args.database)
    .migrations("signals", &[SCHEMA])
    .serve(args.listen)
    .await
}
