//! An AdCP governance agent that keeps collection lists: the shows where a buyer's ads may run.

mod refusals;
mod settings;
mod sharing;
mod store;

use adcp_a2a_runtime::prelude::*;
use adcp_a2a_runtime::types::*;
use clap::Parser;
use tasks::get_collection_list::Collection;

use self::refusals::{refusal, refuse_unsupported};
use self::settings::Settings;
use self::store::{Record, Store};

/// Keeps lists of the shows and other collections where a buyer's ads may run.
#[adcp_agent(
    name = "my-agent",
    skills(
        get_adcp_capabilities,
        create_collection_list,
        get_collection_list,
        update_collection_list,
        list_collection_lists,
        delete_collection_list,
    )
)]
struct Lists;

impl Record for CollectionList {
    const KIND: &str = "collection_list";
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

/// Makes a list of the collections with the given identifiers.
#[adcp_skill(transactional)]
async fn create_collection_list(
    cx: Context<Lists>,
    request: CreateCollectionListRequest,
) -> Result<CreateCollectionListResponse, AdcpError> {
    let mut list = adcp!(CollectionList {
        list_id: store::new_id("list"),
        name: request.name,
        description?: request.description,
        account?: request.account,
        brand?: request.brand,
        base_collections?: request.base_collections,
        filters?: request.filters,
        created_at: Timestamp::now(),
    });
    let store = Store::of(&cx);
    save(&store, &mut list).await?;
    let auth_token = sharing::new_token(&store, list.list_id.as_str()).await?;
    Ok(adcp!(CreateCollectionListResponse { list, auth_token }))
}

/// Shows a list and its collections, to its owner or to a seller that has its token.
#[adcp_skill]
async fn get_collection_list(
    cx: Context<Lists>,
    request: GetCollectionListRequest,
) -> Result<GetCollectionListResponse, AdcpError> {
    let id = request.list_id.as_str();
    let found = sharing::store_of(&cx, id).get(id).await?;
    let list: CollectionList = found.ok_or_else(not_found)?;
    if request.resolve == Some(false) {
        return Ok(adcp!(GetCollectionListResponse { list }));
    }
    let asked = request.pagination.as_deref();
    let wanted = adcp!(PaginationRequest {
        cursor?: asked.and_then(|it| it.cursor.clone()),
        max_results: asked.and_then(|it| it.max_results).unwrap_or(1000),
    });
    let (collections, pagination) = store::page(resolve(&list)?, Some(&wanted))?;
    Ok(adcp!(GetCollectionListResponse {
        list,
        collections,
        pagination,
        resolved_at: Timestamp::now(),
    }))
}

/// Replaces those parts of a list that the request has.
#[adcp_skill(transactional)]
async fn update_collection_list(
    cx: Context<Lists>,
    request: UpdateCollectionListRequest,
) -> Result<UpdateCollectionListResponse, AdcpError> {
    let has_webhook = request.webhook_url.is_some_and(|url| !url.is_empty());
    refuse_unsupported(&[("webhook_url", has_webhook)])?;
    let store = Store::of(&cx);
    let found = store.lock(request.list_id.as_str()).await?;
    let mut list: CollectionList = found.ok_or_else(not_found)?;
    list.name = request.name.unwrap_or(list.name);
    list.description = request.description.or(list.description);
    list.brand = request.brand.or(list.brand);
    list.base_collections = request.base_collections.or(list.base_collections);
    list.filters = request.filters.or(list.filters);
    save(&store, &mut list).await?;
    Ok(adcp!(UpdateCollectionListResponse { list }))
}

/// Lists the caller's lists.
#[adcp_skill]
async fn list_collection_lists(
    cx: Context<Lists>,
    request: ListCollectionListsRequest,
) -> Result<ListCollectionListsResponse, AdcpError> {
    let words = request.name_contains.unwrap_or_default().to_lowercase();
    let mut all: Vec<CollectionList> = Store::of(&cx).all().await?;
    all.retain(|list| list.name.to_lowercase().contains(&words));
    all.retain(|list| request.account.is_none() || list.account == request.account);
    let (lists, pagination) = store::page(all, request.pagination.as_deref())?;
    Ok(adcp!(ListCollectionListsResponse { lists, pagination }))
}

/// Deletes a list.
#[adcp_skill(transactional)]
async fn delete_collection_list(
    cx: Context<Lists>,
    request: DeleteCollectionListRequest,
) -> Result<DeleteCollectionListResponse, AdcpError> {
    let (store, list_id) = (Store::of(&cx), request.list_id);
    let found = store.lock::<CollectionList>(list_id.as_str()).await?;
    found.ok_or_else(not_found)?;
    let deleted = store.delete::<CollectionList>(list_id.as_str()).await?;
    Ok(adcp!(DeleteCollectionListResponse { list_id, deleted }))
}

/// The collections on a list. Look names and genres up, and apply filters, with your own data here.
fn resolve(list: &CollectionList) -> Result<Vec<Collection>, AdcpError> {
    refuse_unsupported(&[("filters", list.filters.is_some())])?;
    let mut collections = Vec::new();
    for source in list.base_collections.iter().flatten() {
        let BaseCollectionSource::DistributionIds(source) = source else {
            let (code, message) = (
                ErrorCode::UnsupportedFeature,
                "name them by distribution_ids",
            );
            return Err(refusal(code, "base_collections", message));
        };
        collections.extend(source.identifiers.iter().map(|id| {
            adcp!(tasks::get_collection_list::Collection {
                name: &id.value,
                distribution_ids: [{ type: id.type_, value: &id.value }],
            })
        }));
    }
    Ok(collections)
}

async fn save(store: &Store<'_>, list: &mut CollectionList) -> Result<(), AdcpError> {
    list.collection_count = Some(resolve(list)?.len() as i64);
    list.updated_at = Some(Timestamp::now());
    store.put(list.list_id.as_str(), list).await
}

fn not_found() -> AdcpError {
    let code = ErrorCode::ReferenceNotFound;
    refusal(code, "list_id", "there is no such list")
}

fn server(database: Database, has_tokens: bool) -> Server<Lists> {
    let server = Server::new(Lists)
        .with_database(database.clone())
        .migrations("records", store::MIGRATIONS)
        .migrations("sharing", sharing::MIGRATIONS);
    // An agent that asks for no tokens has one caller, who can read every list.
    if has_tokens {
        sharing::admit_readers(server, database, "get_collection_list")
    } else {
        server
    }
}

#[tokio::main]
pub(crate) async fn main() -> anyhow::Result<()> {
    let settings = Settings::parse();
    let server = server(settings.open_database().await?, !settings.tokens.is_empty());
    settings.serve(server).await
}

#[cfg(test)]
mod tests {
    use adcp_a2a_runtime::client::Client;

    use super::*;

    #[tokio::test]
    async fn a_seller_reads_a_list_that_only_its_owner_changes() -> anyhow::Result<()> {
        let server = server(Database::open("sqlite::memory:").await?, true);
        let agent = server.bearer_token("acme", "secret").router().await?;
        let connect = |token: &str| Client::in_process(agent.clone()).token(token).connect();
        let owner = connect("secret").await?;

        let request = adcp!(CreateCollectionListRequest {
            name: "News",
            base_collections: [{
                selection_type: "distribution_ids",
                identifiers: [{ type: "imdb_id", value: "tt0000001" }],
            }],
        });
        let created = owner.call(request).await?.completed()?;
        let list_id = &created.list.list_id;
        let rename = adcp!(UpdateCollectionListRequest {
            list_id,
            name: "Trusted news"
        });
        owner.call(rename).await?.completed()?;
        let search = adcp!(ListCollectionListsRequest {
            name_contains: "trusted"
        });
        assert_eq!(owner.call(search).await?.completed()?.lists.len(), 1);

        let seller = connect(&created.auth_token).await?;
        let get = adcp!(GetCollectionListRequest { list_id });
        let read = seller.call(get.clone()).await?.completed()?;
        assert_eq!(read.collections.unwrap()[0].name, "tt0000001");

        let delete = adcp!(DeleteCollectionListRequest { list_id });
        assert!(seller.call(delete.clone()).await.is_err());
        assert!(owner.call(delete).await?.completed()?.deleted);
        assert!(seller.call(get).await.is_err());
        Ok(())
    }
}
