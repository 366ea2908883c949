//! Builds one agent's layers from its settings, from the bottom up.

use std::net::SocketAddr;
use std::sync::{Arc, OnceLock};

use adcp_a2a_store::Store;

use super::capabilities::Capabilities;
use super::running::{Running, probes};
use super::settings::{ErasedAgent, Settings};
use crate::a2a_tasks::Tasks;
#[cfg(feature = "compliance")]
use crate::comply::Controller;
use crate::edge::a2a::A2a;
use crate::edge::auth::{Gate, oauth};
use crate::edge::http::Address;
use crate::edge::{a2a, a2a_0_3};
use crate::engine::{Engine, dispatcher};
use crate::ledger::Ledger;
use crate::model::{Budget, Quotas, Stage, StartError, TenantId, Transport};
use crate::outbox::Outbox;

/// Where an agent is started.
#[derive(Clone, Default)]
pub(super) struct Seat {
    pub(super) bound: Arc<OnceLock<SocketAddr>>,
    pub(super) is_chosen_by_host: bool,
    pub(super) calls: Stage,
    pub(super) background: Stage,
    /// That of a host with tenants. A lone agent makes its own.
    pub(super) budget: Option<Arc<Budget>>,
}

/// Returns the agent, and the ledger that the workers are to serve.
pub(super) async fn wire(
    agent: ErasedAgent,
    mut settings: Settings,
    seat: Seat,
) -> Result<(Running, Arc<Ledger>), StartError> {
    let card = Arc::new(settings.take_card(agent.info)?);
    let (authenticates, sandbox) = (settings.authenticates(), settings.sandbox);
    let limits = Arc::new(settings.limits.checked()?);
    let budget = seat.budget.unwrap_or_else(|| Budget::new(&limits));
    let (calls, background) = (seat.calls, seat.background);

    let store = settings.ledger.open(&card.skills).await?;
    let tenant = TenantId(
        store
            .as_ref()
            .map_or("", |it| it.database().tenant())
            .into(),
    );
    if let Some(store) = &store {
        warn_of_another_agent(store, &tenant, card.name()).await;
    }
    let address = Address {
        public_url: settings.public_url,
        trusts_proxy: settings.trusts_proxy,
        bound: seat.bound,
        is_chosen_by_host: seat.is_chosen_by_host,
    };
    let outbox = Outbox {
        #[cfg(feature = "webhooks")]
        sender: match settings.webhooks.zip(store.clone()) {
            Some((own, store)) => {
                let address = address.clone();
                let base_url = Box::new(move |head: &_| address.base_url(head));
                Some(
                    own.start(tenant.clone(), store, sandbox, &budget, base_url)
                        .await?
                        .into(),
                )
            }
            None => None,
        },
    };
    let served = Arc::clone(&settings.ledger.served);
    let ledger = Arc::new(Ledger::new(
        tenant.clone(),
        store,
        outbox,
        settings.ledger,
        limits.handler_time,
        &background,
        &budget,
    ));

    let gate = Arc::new(Gate {
        tenant,
        authenticates,
        authenticators: settings.authenticators,
        #[cfg(feature = "signing")]
        signatures: match settings.request_signing.zip(ledger.store.clone()) {
            Some((signing, store)) => Some(signing.start(store, &ledger, &address, sandbox)?),
            None => None,
        },
        address,
        limits: Arc::clone(&limits),
        budget: Arc::clone(&budget),
        quotas: Quotas::default(),
    });

    // The user's handlers lie inside the test controller, and that inside the capabilities.
    let (handlers, scenarios) = (dispatcher(agent.handlers), None);
    #[cfg(feature = "compliance")]
    let (handlers, scenarios) =
        match Controller::new(settings.scenarios, &card.skills, ledger.store.clone()) {
            Some(controller) => {
                let names = controller.scenario_names();
                (controller.around(handlers), Some(names))
            }
            None => (handlers, scenarios),
        };
    #[cfg(any(feature = "signing", feature = "webhooks"))]
    let identity = crate::edge::identity::Identity {
        gate: Arc::clone(&gate),
        #[cfg(feature = "webhooks")]
        sender: ledger.outbox.sender.clone(),
    };
    let capabilities = Capabilities {
        card: Arc::clone(&card),
        #[cfg(any(feature = "signing", feature = "webhooks"))]
        identity: identity.clone(),
        gate: Arc::clone(&gate),
        ledger: Arc::clone(&ledger),
        sandbox,
        scenarios,
    };
    let engine = Arc::new(Engine {
        agent: agent.state,
        skills: Arc::clone(&card.skills),
        served,
        limits: Arc::clone(&limits),
        accounts: settings.accounts,
        hooks: settings.hooks.into(),
        dispatch: capabilities.around(handlers),
        ledger: Arc::clone(&ledger),
    });

    let mut endpoints = vec![Transport::JsonRpc, Transport::HttpJson];
    let mut routes = a2a::routes();
    if settings.serves_a2a_0_3 {
        endpoints.push(Transport::A2a03);
        routes = routes.merge(a2a_0_3::routes());
    }
    #[cfg_attr(
        not(feature = "mcp"),
        expect(unused_mut, reason = "MCP adds its routes")
    )]
    let mut router = routes.with_state(Arc::new(A2a {
        gate: Arc::clone(&gate),
        card: Arc::clone(&card),
        tasks: Arc::new(Tasks::new(Arc::clone(&engine), calls.clone())),
    }));
    #[cfg(feature = "mcp")]
    if settings.serves_mcp {
        use crate::edge::mcp;
        settings.mcp_listing.check(&engine.skills)?;
        endpoints.push(Transport::Mcp);
        router = router.merge(mcp::routes().with_state(Arc::new(mcp::Mcp {
            gate: Arc::clone(&gate),
            card: Arc::clone(&card),
            engine,
            calls: calls.clone(),
            origins: settings.mcp_origins,
            listing: settings.mcp_listing,
        })));
    }
    #[cfg(any(feature = "signing", feature = "webhooks"))]
    let router = router.merge(identity.routes(Arc::clone(&card.skills), &endpoints));
    let router = router.merge(oauth::routes(gate, &endpoints));
    let router = router.merge(probes(calls.clone(), ledger.store.clone()));
    #[cfg(feature = "cors")]
    let router = crate::edge::cors::allow(router, &settings.cors_origins);
    let running = Running {
        name: card.name().to_owned(),
        router,
        limits,
        budget,
        trusts_proxy: settings.trusts_proxy,
        calls,
        background,
    };
    Ok((running, ledger))
}

/// Two agents that are the same tenant of one database would replay each other's answers.
async fn warn_of_another_agent(store: &Store, tenant: &TenantId, agent: &str) {
    let tenant = tenant.named();
    match store.record_agent(agent).await {
        Ok(None) => {}
        Ok(Some(other)) => tracing::warn!(
            tenant,
            agent,
            other,
            "another agent has used this part of the database; unless this one was renamed, they share keys and tasks, and each needs a tenant or a database of its own"
        ),
        Err(cause) => tracing::warn!(tenant, %cause, "could not record the agent's name"),
    }
}
