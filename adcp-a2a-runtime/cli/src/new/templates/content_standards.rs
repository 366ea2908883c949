//! An AdCP governance agent that keeps content standards: what a buyer's ads may appear beside.

mod refusals;
mod settings;
mod store;

use adcp_a2a_runtime::prelude::*;
use adcp_a2a_runtime::types::*;
use clap::Parser;

use self::refusals::{refusal, refuse_unsupported};
use self::settings::Settings;
use self::store::{Record, Store};

/// Keeps buyers' policies on the content that their ads may appear beside.
#[adcp_agent(
    name = "my-agent",
    skills(
        get_adcp_capabilities,
        create_content_standards,
        get_content_standards,
        update_content_standards,
        list_content_standards,
    )
)]
struct Standards;

impl Record for ContentStandards {
    const KIND: &str = "content_standards";
}

/// Says which parts of AdCP this agent supports.
#[adcp_skill]
async fn get_adcp_capabilities(
    _: GetAdcpCapabilitiesRequest,
) -> Result<GetAdcpCapabilitiesResponse, AdcpError> {
    Ok(adcp!(GetAdcpCapabilitiesResponse {
        supported_protocols: ["governance"],
    }))
}

/// Stores policies, with the languages, countries and channels that they apply to.
#[adcp_skill(transactional)]
async fn create_content_standards(
    cx: Context<Standards>,
    request: CreateContentStandardsRequest,
) -> Result<CreateContentStandardsResponse, AdcpError> {
    let (registry_ids, exemplars) = (request.registry_policy_ids, request.calibration_exemplars);
    refuse_unsupported(&[
        ("registry_policy_ids", registry_ids.is_some()),
        ("calibration_exemplars", exemplars.is_some()),
    ])?;
    let standards_id = store::new_id("standards");
    let standards = adcp!(ContentStandards {
        standards_id: &standards_id,
        name?: request.scope.description,
        languages_any: request.scope.languages_any,
        countries_all?: request.scope.countries_all,
        channels_any?: request.scope.channels_any,
        policies?: request.policies,
    });
    Store::of(&cx).put(&standards_id, &standards).await?;
    Ok(adcp!(CreateContentStandardsResponseSuccess { standards_id }).into())
}

/// Shows one of the caller's standards.
#[adcp_skill]
async fn get_content_standards(
    cx: Context<Standards>,
    request: GetContentStandardsRequest,
) -> Result<GetContentStandardsResponse, AdcpError> {
    let found = Store::of(&cx).get(&request.standards_id).await?;
    let standards: ContentStandards = found.ok_or_else(not_found)?;
    let response = adcp!(GetContentStandardsResponseContentStandards {
        standards_id: standards.standards_id,
        name?: standards.name,
        languages_any?: standards.languages_any,
        countries_all?: standards.countries_all,
        channels_any?: standards.channels_any,
        policies?: standards.policies,
    });
    Ok(response.into())
}

/// Replaces the policies, or those parts of the scope that the request has.
#[adcp_skill(transactional)]
async fn update_content_standards(
    cx: Context<Standards>,
    request: UpdateContentStandardsRequest,
) -> Result<UpdateContentStandardsResponse, AdcpError> {
    let (registry_ids, exemplars) = (request.registry_policy_ids, request.calibration_exemplars);
    refuse_unsupported(&[
        ("registry_policy_ids", registry_ids.is_some()),
        ("calibration_exemplars", exemplars.is_some()),
    ])?;
    let (store, standards_id) = (Store::of(&cx), request.standards_id);
    let found = store.lock(&standards_id).await?;
    let mut standards: ContentStandards = found.ok_or_else(not_found)?;
    standards.policies = request.policies.or(standards.policies);
    if let Some(scope) = request.scope {
        standards.name = scope.description.or(standards.name);
        standards.languages_any = scope.languages_any.or(standards.languages_any);
        standards.countries_all = scope.countries_all.or(standards.countries_all);
        standards.channels_any = scope.channels_any.or(standards.channels_any);
    }
    store.put(&standards_id, &standards).await?;
    Ok(adcp!(UpdateContentStandardsSuccess {
        success: true,
        standards_id
    })
    .into())
}

/// Lists the caller's standards that apply to the given languages, countries and channels.
#[adcp_skill]
async fn list_content_standards(
    cx: Context<Standards>,
    request: ListContentStandardsRequest,
) -> Result<ListContentStandardsResponse, AdcpError> {
    let mut all: Vec<ContentStandards> = Store::of(&cx).all().await?;
    all.retain(|standards| {
        applies(&standards.languages_any, &request.languages)
            && applies(&standards.countries_all, &request.countries)
            && applies(&standards.channels_any, &request.channels)
    });
    let (standards, pagination) = store::page(all, request.pagination.as_deref())?;
    Ok(adcp!(ListContentStandardsResponseSuccess {
        standards,
        pagination
    })
    .into())
}

/// Standards without a scope apply everywhere.
fn applies<T: PartialEq>(scope: &Option<Vec<T>>, wanted: &Option<Vec<T>>) -> bool {
    match (scope, wanted) {
        (Some(scope), Some(wanted)) => wanted.iter().any(|it| scope.contains(it)),
        _ => true,
    }
}

fn not_found() -> AdcpError {
    let code = ErrorCode::ReferenceNotFound;
    refusal(code, "standards_id", "there are no such standards")
}

fn server(database: Database) -> Server<Standards> {
    Server::new(Standards)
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
    async fn standards_are_found_by_the_language_that_they_apply_to() -> anyhow::Result<()> {
        let server = server(Database::open("sqlite::memory:").await?);
        let buyer = Client::in_process(server.router().await?).connect().await?;
        let request = adcp!(CreateContentStandardsRequest {
            scope: { languages_any: ["en"] },
            policies: [{ policy_id: "calm", enforcement: "must", policy: "No violence." }],
        });
        let created = buyer.call(request).await?.completed()?;
        let standards_id = &created.as_success().unwrap().standards_id;

        let in_french = adcp!(ListContentStandardsRequest { languages: ["fr"] });
        let found = buyer.call(in_french.clone()).await?.completed()?;
        assert!(found.as_success().unwrap().standards.is_empty());
        let request = adcp!(UpdateContentStandardsRequest {
            standards_id,
            scope: { languages_any: ["en", "fr"] },
        });
        buyer.call(request).await?.completed()?;
        let found = buyer.call(in_french).await?.completed()?;
        assert_eq!(found.as_success().unwrap().standards.len(), 1);

        let request = adcp!(GetContentStandardsRequest { standards_id });
        let read = buyer.call(request).await?.completed()?;
        let policies = read.as_content_standards().unwrap().policies.clone();
        assert_eq!(policies.unwrap()[0].policy, "No violence.");
        Ok(())
    }
}
