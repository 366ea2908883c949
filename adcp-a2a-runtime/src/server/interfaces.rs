//! The builder's methods for what an agent serves beside the profile.

use std::collections::BTreeSet;

use adcp_types::Release;

use super::builder::Server;
use crate::model::StartError;
use crate::skill::Agent;

impl<A: Agent> Server<A> {
    /// The AdCP releases that callers may pin; by default, only the latest. The highest of them
    /// serves a request without a pin. Earlier ones need the features `adcp-3-0` and `adcp-3-1`.
    ///
    /// A pinned request and its response are checked against that release's schemas. Handlers keep
    /// the latest types, and find the release in [`Context::release`](crate::Context::release).
    pub fn releases(mut self, releases: impl IntoIterator<Item = Release>) -> Self {
        let served = Vec::from_iter(BTreeSet::from_iter(releases));
        if served.is_empty() {
            self.settings.accept::<()>(Err(StartError::new(
                "an agent must serve at least one AdCP release",
            )));
        } else {
            self.settings.ledger.served = served.into();
        }
        self
    }

    /// Also serves A2A 0.3 at `/compat`, which is what AdCP's official clients speak. Its card is
    /// beneath that path and at `/.well-known/agent.json`. Callers, idempotency keys and tasks are
    /// those of every other transport, and the profile's own interface stays as strict as it is.
    pub fn a2a_0_3(mut self) -> Self {
        self.settings.serves_a2a_0_3 = true;
        self
    }

    /// Also serves MCP at `/mcp`, with a tool for each skill. Callers, idempotency keys and tasks
    /// are those of every other transport.
    #[cfg(feature = "mcp")]
    pub fn mcp(mut self) -> Self {
        self.settings.serves_mcp = true;
        self
    }

    /// Lists only these skills as MCP's tools, which leaves room for more of their schemas. The
    /// others can still be called.
    #[cfg(feature = "mcp")]
    pub fn mcp_tools(mut self, skills: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.settings.mcp_listing.only = Some(skills.into_iter().map(Into::into).collect());
        self
    }

    /// Lists each tool with its whole schema, for programs. Most LLM hosts can't take those.
    #[cfg(feature = "mcp")]
    pub fn mcp_full_schemas(mut self) -> Self {
        self.settings.mcp_listing.has_full_schemas = true;
        self
    }

    /// Lets pages of an origin such as `https://console.example` call `/mcp`. Without it, a
    /// request whose `Origin` is not the agent's own is refused. This sends no CORS headers; `cors` does both.
    #[cfg(feature = "mcp")]
    pub fn mcp_origin(mut self, origin: impl AsRef<str>) -> Self {
        let origin = self
            .settings
            .accept(crate::edge::http::parse_origin("MCP", origin.as_ref()));
        self.settings.mcp_origins.extend(origin);
        self
    }

    /// Lets pages of origins such as `https://console.example` call the agent from a browser, on
    /// every transport. They need credentials like any caller, and can't use cookies.
    #[cfg(feature = "cors")]
    pub fn cors(mut self, origins: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        for origin in origins {
            let origin = crate::edge::http::parse_origin("CORS", origin.as_ref());
            let origin = self.settings.accept(origin);
            #[cfg(feature = "mcp")]
            self.settings.mcp_origins.extend(origin.clone());
            self.settings.cors_origins.extend(origin);
        }
        self
    }

    /// Tells callers of changes to their tasks, by AdCP webhook and by A2A push, and serves the
    /// keys that sign these at `/.well-known/jwks.json`.
    #[cfg(feature = "webhooks")]
    pub fn webhooks(mut self, webhooks: crate::outbox::Webhooks) -> Self {
        self.settings.ledger.is_required = true;
        self.settings.webhooks = Some(webhooks);
        self
    }

    /// Verifies request signatures. Their nonces are kept in the database, so they hold across replicas.
    ///
    /// A signature covers the URL, so an agent that isn't bound to one address needs its
    /// [`public_url`](Self::public_url), or a proxy that it trusts.
    #[cfg(feature = "signing")]
    pub fn request_signing(mut self, signing: crate::edge::auth::RequestSigning) -> Self {
        self.settings.ledger.is_required = true;
        self.settings.request_signing = Some(signing);
        self
    }

    /// Serves `comply_test_controller` with these hooks. Outside [sandbox mode](Self::sandbox) it
    /// is neither listed nor callable.
    #[cfg(feature = "compliance")]
    pub fn test_controller(mut self, controller: crate::comply::TestController<A>) -> Self {
        self.settings.scenarios = Some(controller.scenarios);
        self
    }
}
