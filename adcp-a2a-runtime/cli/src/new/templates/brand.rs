//! An AdCP brand agent: it tells other agents how a brand looks and speaks.

mod settings;

use adcp_a2a_runtime::prelude::*;
use adcp_a2a_runtime::types::*;
use clap::Parser;

use self::settings::Settings;

/// Gives the identity of each brand of the house.
#[adcp_agent(name = "my-agent", skills(get_adcp_capabilities, get_brand_identity))]
struct House {
    brands: Vec<GetBrandIdentitySuccess>,
}

/// Says which parts of AdCP this agent supports.
#[adcp_skill]
async fn get_adcp_capabilities(
    _: GetAdcpCapabilitiesRequest,
) -> Result<GetAdcpCapabilitiesResponse, AdcpError> {
    Ok(adcp!(GetAdcpCapabilitiesResponse {
        supported_protocols: ["brand"],
    }))
}

/// Gives a brand's core identity to anybody, and its colors and tone to callers with a token.
#[adcp_skill]
async fn get_brand_identity(
    cx: Context<House>,
    request: GetBrandIdentityRequest,
) -> Result<GetBrandIdentityResponse, AdcpError> {
    let Some(brand) = cx.brands.iter().find(|it| it.brand_id == request.brand_id) else {
        let error = AdcpError::new(ErrorCode::ReferenceNotFound, "there is no such brand");
        return Err(error.with_field("brand_id"));
    };
    if !cx.caller().is_anonymous() {
        return Ok(brand.clone().into());
    }
    // Only what is named here is public.
    let core = adcp!(GetBrandIdentitySuccess {
        brand_id: &brand.brand_id,
        house: brand.house.clone(),
        names: brand.names.clone(),
        description?: brand.description.clone(),
        logos?: brand.logos.clone(),
        available_fields: ["colors", "tone"],
    });
    Ok(core.into())
}

fn server(database: Database) -> Server<House> {
    // The compiler checks this value against AdCP's schema.
    let brands = vec![adcp!(GetBrandIdentitySuccess {
        brand_id: "acme_outdoor",
        house: { domain: "acme.example", name: "Acme" },
        names: [{ "en": "Acme Outdoor" }],
        description: "Tents and boots for long walks.",
        logos: [{ url: "https://acme.example/logo.svg" }],
        colors: { primary: "#1B5E20" },
        tone: { voice: "Plain and warm." },
    })];
    Server::new(House { brands })
        .with_database(database)
        .public_skill("get_brand_identity")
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
    async fn only_a_caller_with_a_token_learns_the_tone() -> anyhow::Result<()> {
        let server = server(Database::open("sqlite::memory:").await?);
        let agent = server.bearer_token("agency", "secret").router().await?;
        let request = adcp!(GetBrandIdentityRequest {
            brand_id: "acme_outdoor"
        });

        let stranger = Client::in_process(agent.clone()).connect().await?;
        let public = stranger.call(request.clone()).await?.completed()?;
        assert_eq!(public.as_success().unwrap().house.name, "Acme");
        assert!(public.as_success().unwrap().tone.is_none());

        let agency = Client::in_process(agent).token("secret").connect().await?;
        let whole = agency.call(request).await?.completed()?;
        assert!(whole.as_success().unwrap().tone.is_some());
        Ok(())
    }
}
