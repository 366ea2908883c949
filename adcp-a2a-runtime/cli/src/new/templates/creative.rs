//! An AdCP creative agent: it keeps a library of image ads, and shows how each will look.

mod refusals;
mod settings;
mod store;

use adcp_a2a_runtime::prelude::*;
use adcp_a2a_runtime::types::*;
use clap::Parser;
use serde::{Deserialize, Serialize};
use tasks::sync_creatives::RequestCreative;

use self::refusals::{refusal, refuse_unsupported};
use self::settings::Settings;
use self::store::{Record, Store};

/// Keeps a library of image ads, and previews them.
#[adcp_agent(
    name = "my-agent",
    skills(
        get_adcp_capabilities,
        sync_creatives,
        list_creatives,
        preview_creative
    )
)]
struct Library;

/// A caller has one creative for each id, since a request for a preview names no account.
#[derive(Serialize, Deserialize)]
struct Creative {
    account: AccountReference,
    content: RequestCreative,
    created: Timestamp,
    updated: Timestamp,
}

impl Record for Creative {
    const KIND: &str = "creative";
}

/// Says which parts of AdCP this agent supports.
#[adcp_skill]
async fn get_adcp_capabilities(
    _: GetAdcpCapabilitiesRequest,
) -> Result<GetAdcpCapabilitiesResponse, AdcpError> {
    Ok(adcp!(GetAdcpCapabilitiesResponse {
        supported_protocols: ["creative"],
        creative: {
            has_creative_library: true,
            supported_formats: [{
                capability_id: "image",
                format: { format_kind: "image", params: {} },
                operations: ["preview"],
            }],
            preview: { routes: [{ capability_id: "image", rendering_origin: "agent_approximation" }] },
        },
    }))
}

/// Adds image ads to the library, or replaces them. If one is refused, none is stored.
#[adcp_skill(transactional)]
async fn sync_creatives(
    cx: Context<Library>,
    request: SyncCreativesRequest,
) -> Result<SyncCreativesResponse, AdcpError> {
    let operations = request.assignment_operations;
    refuse_unsupported(&[
        ("assignments", request.assignments.is_some()),
        ("assignment_operations", operations.is_some()),
        ("creative_ids", request.creative_ids.is_some()),
        ("delete_missing", request.delete_missing == Some(true)),
        ("dry_run", request.dry_run == Some(true)),
    ])?;
    let (store, mut results) = (Store::of(&cx), Vec::new());
    for (index, content) in request.creatives.into_iter().flatten().enumerate() {
        let (id, field) = (content.creative_id.clone(), format!("creatives[{index}]"));
        image_in(&content.assets, &format!("{field}.assets"))?;
        let (action, created) = match store.lock::<Creative>(id.as_str()).await? {
            None => (CreativeAction::Created, Timestamp::now()),
            Some(old) if old.account == request.account => (CreativeAction::Updated, old.created),
            Some(_) => {
                let message = "another of your accounts has a creative with this id";
                return Err(refusal(ErrorCode::InvalidRequest, &field, message));
            }
        };
        let creative = Creative {
            account: request.account.clone(),
            content,
            created,
            updated: Timestamp::now(),
        };
        store.put(id.as_str(), &creative).await?;
        results.push(adcp!(tasks::sync_creatives::SuccessCreative {
            creative_id: id,
            action,
            status: "approved",
        }));
    }
    Ok(adcp!(tasks::sync_creatives::Success { creatives: results }).into())
}

/// Lists the caller's creatives, by id.
#[adcp_skill]
async fn list_creatives(
    cx: Context<Library>,
    request: ListCreativesRequest,
) -> Result<ListCreativesResponse, AdcpError> {
    let mut filters = request.filters.map_or_else(CreativeFilters::new, |it| *it);
    let ids = filters.creative_ids.take();
    refuse_unsupported(&[
        ("filters", filters != CreativeFilters::new()),
        ("sort", request.sort.is_some()),
    ])?;
    let mut all: Vec<Creative> = Store::of(&cx).all().await?;
    if let Some(account) = request.account {
        all.retain(|creative| creative.account == *account);
    }
    if let Some(ids) = ids {
        all.retain(|creative| ids.contains(&creative.content.creative_id.to_string()));
    }
    let total_matching = all.len() as u64;
    let (found, pagination) = store::page(all, request.pagination.as_deref())?;
    Ok(adcp!(ListCreativesResponse {
        query_summary: { total_matching, returned: found.len() as u64 },
        pagination,
        creatives: found.into_iter().map(|creative| adcp!(tasks::list_creatives::Creative {
            creative_id: creative.content.creative_id,
            name: creative.content.name,
            format_kind: "image",
            status: "approved",
            created_date: creative.created,
            updated_date: creative.updated,
        })),
    }))
}

/// Shows one image ad as HTML. It may be in the library or in the request.
#[adcp_skill]
async fn preview_creative(
    cx: Context<Library>,
    request: PreviewCreativeRequest,
) -> Result<PreviewCreativeResponse, AdcpError> {
    let is_single = request.request_type == PreviewCreativeRequestRequestType::Single;
    let wants_url = request.output_format == Some(PreviewOutputFormat::Url);
    refuse_unsupported(&[("request_type", !is_single), ("output_format", wants_url)])?;
    let image = if let Some(manifest) = &request.creative_manifest {
        image_in(&manifest.assets, "creative_manifest.assets")?
    } else {
        let id = request.creative_id.as_ref().map_or("", CreativeId::as_str);
        let Some(creative) = Store::of(&cx).get::<Creative>(id).await? else {
            let code = ErrorCode::CreativeNotFound;
            return Err(refusal(code, "creative_id", "there is no such creative"));
        };
        image_in(&creative.content.assets, "creative_id")?
    };
    let (width, height) = (image.width, image.height);
    let source = image.url.replace('&', "&amp;").replace('"', "&quot;");
    let preview_html = format!(r#"<img src="{source}" width="{width}" height="{height}">"#);
    Ok(adcp!(PreviewCreativeResponse {
        response_type: "single",
        previews: [{
            preview_id: "default",
            input: { name: "Default" },
            renders: [{ render_id: "image", role: "primary", output_format: "html", preview_html }],
        }],
    }))
}

/// The first image among a creative's assets. Review what buyers upload here.
fn image_in(assets: &impl Payload, field: &str) -> Result<ImageAsset, AdcpError> {
    let assets = assets.to_json();
    let mut all = assets.as_object().into_iter().flat_map(|it| it.values());
    let image = all.find(|asset| asset["asset_type"] == "image");
    let image = image.and_then(|asset| ImageAsset::from_json(asset).ok());
    let message = "this agent takes only creatives with an image";
    image.ok_or_else(|| refusal(ErrorCode::FormatNotSupported, field, message))
}

fn server(database: Database) -> Server<Library> {
    Server::new(Library)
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
    async fn an_image_ad_is_stored_listed_and_previewed() -> anyhow::Result<()> {
        let server = server(Database::open("sqlite::memory:").await?);
        let buyer = Client::in_process(server.router().await?).connect().await?;
        let request = adcp!(SyncCreativesRequest {
            account: { account_id: "acme" },
            creatives: [{
                creative_id: "tent",
                name: "Tent",
                format_kind: "image",
                assets: {
                    "image": { asset_type: "image", url: "https://acme.example/tent.png", width: 300, height: 250 },
                },
            }],
        });
        buyer.call(request).await?.completed()?;
        let listed = buyer
            .call(adcp!(ListCreativesRequest {}))
            .await?
            .completed()?;
        assert_eq!(listed.creatives[0].name, "Tent");

        let request = adcp!(PreviewCreativeRequest {
            request_type: "single",
            creative_id: "tent"
        });
        let preview = buyer.call(request).await?.completed()?;
        let render = &preview.as_single().unwrap().previews[0].renders[0];
        assert!(render.as_html().unwrap().preview_html.contains("tent.png"));
        Ok(())
    }
}
