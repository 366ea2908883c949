//! The client against a real agent's router, with no port, over both bindings.

use std::sync::Arc;

use adcp_a2a_runtime::client::{
    A2aTaskFilter, Binding, Client, ClientError, Outcome, PushConfig, TaskState,
};
use adcp_a2a_runtime::prelude::*;
use adcp_a2a_runtime::types::*;
use adcp_a2a_runtime::{OpenTask, Webhooks};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokio::sync::Semaphore;

use crate::support::{Completes, PATIENCE, bought, buy, no_products, wholesale};

const TOKEN: &str = "in-process-token-0123456789";

/// A seller whose briefs wait until the test lets them through.
#[adcp_agent(
    name = "Shop",
    skills(get_adcp_capabilities, get_products, create_media_buy, quote)
)]
struct Shop {
    gate: Semaphore,
}

/// Lists the protocols.
#[adcp_skill]
async fn get_adcp_capabilities(
    _request: GetAdcpCapabilitiesRequest,
) -> Result<GetAdcpCapabilitiesResponse, AdcpError> {
    Ok(GetAdcpCapabilitiesResponse::for_protocols([
        CapabilitiesSupportedProtocol::MediaBuy,
    ]))
}

/// Finds nothing.
#[adcp_skill]
async fn get_products(
    cx: Context<Shop>,
    request: GetProductsRequest,
) -> Result<GetProductsResponse, AdcpError> {
    if request.brief.is_some() {
        cx.progress(GetProductsWorking::new().with_percentage(40.0));
        tokio::select! {
            permit = cx.gate.acquire() => permit.unwrap().forget(),
            () = cx.cancelled() => {}
        }
    }
    Ok(Payload::from_json(&no_products()).unwrap())
}

/// Asks about large buys, and submits the others.
#[adcp_skill(transactional)]
async fn create_media_buy(
    request: CreateMediaBuyRequest,
) -> Result<Reply<tasks::CreateMediaBuy>, AdcpError> {
    if request.packages.unwrap()[0].budget > Some(1_000_000.0) {
        let question = CreateMediaBuyInputRequired::new()
            .with_reason(CreateMediaBuyInputRequiredReason::ApprovalRequired);
        return Ok(InputRequired::<tasks::CreateMediaBuy>::new(question).into());
    }
    Ok(Submitted::<tasks::CreateMediaBuy>::external().into())
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
struct QuoteRequest {
    #[schemars(range(min = 1))]
    days: u32,
}

#[derive(Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Quote {
    cents: u64,
}

/// Prices a takeover.
#[adcp_skill(custom)]
async fn quote(request: QuoteRequest) -> Result<Quote, AdcpError> {
    Ok(Quote {
        cents: u64::from(request.days) * 500,
    })
}

struct Fixture {
    client: Client,
    shop: Arc<Shop>,
    database: Database,
}

async fn server() -> (Server<Shop>, Arc<Shop>, Database) {
    let shop = Arc::new(Shop {
        gate: Semaphore::new(0),
    });
    let database = Database::open("sqlite::memory:").await.unwrap();
    let server = Server::from_shared(shop.clone())
        .bearer_token("acme", TOKEN)
        .with_database(database.clone());
    (server, shop, database)
}

async fn on_both_bindings(test: impl AsyncFn(Fixture)) {
    for binding in [Binding::JsonRpc, Binding::HttpJson] {
        let (server, shop, database) = server().await;
        let server = server
            .sandbox()
            .webhooks(Webhooks::new())
            .extended_card(|caller, card| {
                card["description"] = format!("For {}.", caller.principal()).into();
            });
        let builder = Client::in_process(server.router().await.unwrap());
        let client = builder
            .token(TOKEN)
            .binding(binding)
            .connect()
            .await
            .unwrap();
        test(Fixture {
            client,
            shop,
            database,
        })
        .await;
    }
}

fn brief() -> GetProductsRequest {
    GetProductsRequest::new(GetProductsRequestBuyingMode::Brief).with_brief("Sports")
}

fn a2a_code<T: std::fmt::Debug>(result: Result<T, ClientError>) -> i64 {
    match result {
        Err(ClientError::A2a(error)) => error.code,
        other => panic!("{other:?}"),
    }
}

#[tokio::test]
async fn a_question_is_answered_and_the_submitted_buy_resumed() {
    on_both_bindings(
        async |Fixture {
                   client, database, ..
               }| {
            let outcome = client.call(buy(2_000_000)).await.unwrap();
            let Outcome::InputRequired(question) = outcome else {
                panic!("{outcome:?}")
            };
            assert_eq!(
                question.details().unwrap().reason,
                Some(CreateMediaBuyInputRequiredReason::ApprovalRequired)
            );
            let outcome = question.answer(buy(100)).on_progress(drop).await.unwrap();
            let Outcome::Submitted(pending) = outcome else {
                panic!("{outcome:?}")
            };
            assert_eq!(
                client
                    .a2a_task(question.a2a_task_id())
                    .await
                    .unwrap()
                    .state(),
                TaskState::Completed
            );

            let work = OpenTask::<tasks::CreateMediaBuy>::find(&database, pending.task_id())
                .await
                .unwrap();
            work.complete(Payload::from_json(&bought()).unwrap())
                .await
                .unwrap();
            let resumed = client.resume::<tasks::CreateMediaBuy>(pending.task_id());
            for response in [pending.wait(PATIENCE).await, resumed.wait(PATIENCE).await] {
                assert_eq!(
                    response
                        .unwrap()
                        .as_success()
                        .unwrap()
                        .media_buy_id
                        .as_str(),
                    "mb-1"
                );
            }
        },
    )
    .await;
}

#[tokio::test]
async fn typed_progress_arrives_while_the_handler_runs() {
    on_both_bindings(async |Fixture { client, shop, .. }| {
        // The handler can't return until its report has been heard.
        let open_gate = |progress: adcp_a2a_runtime::client::ProgressReport<tasks::GetProducts>| {
            if progress
                .details()
                .is_some_and(|working| working.percentage == Some(40.0))
            {
                shop.gate.add_permits(1);
            }
        };
        client
            .call(brief())
            .on_progress(open_gate)
            .await
            .completes();
    })
    .await;
}

#[tokio::test]
async fn a_started_task_is_followed_while_it_runs_and_after_it_has_ended() {
    on_both_bindings(async |Fixture { client, shop, .. }| {
        let task = client.call(brief()).start().await.unwrap();
        assert!(!task.state().is_terminal());
        let running = client
            .follow::<tasks::GetProducts>(task.id())
            .on_progress(|_| shop.gate.add_permits(1));
        let response = running.await.unwrap().completed().unwrap();
        assert_eq!(
            client
                .follow::<tasks::GetProducts>(task.id())
                .await
                .unwrap()
                .completed()
                .unwrap(),
            response
        );
    })
    .await;
}

#[tokio::test]
async fn a_task_is_cancelled_once_and_odd_ids_stay_ids() {
    on_both_bindings(async |Fixture { client, .. }| {
        let task = client.call(brief()).start().await.unwrap();
        assert_eq!(
            client.cancel_a2a_task(task.id()).await.unwrap().state(),
            TaskState::Canceled
        );
        assert_eq!(a2a_code(client.cancel_a2a_task(task.id()).await), -32002);
        assert!(matches!(
            client.follow::<tasks::GetProducts>(task.id()).await,
            Err(ClientError::Canceled)
        ));
        for id in ["unknown", "../tasks", "a/b?c#d é"] {
            assert_eq!(a2a_code(client.a2a_task(id).await), -32001, "{id}");
        }
    })
    .await;
}

#[tokio::test]
async fn tasks_are_listed_a_page_at_a_time() {
    on_both_bindings(async |Fixture { client, .. }| {
        for _ in 0..3 {
            client
                .call(wholesale())
                .context_id("spring & more")
                .await
                .completes();
        }
        let filter = A2aTaskFilter::default()
            .with_context_id("spring & more")
            .with_state(TaskState::Completed);
        let filter = filter
            .with_updated_since(chrono::DateTime::UNIX_EPOCH)
            .with_page_size(2);
        let first = client.a2a_tasks(filter).await.unwrap();
        assert_eq!((first.tasks.len(), first.total), (2, 3));
        let last = client.a2a_tasks(first.next.unwrap()).await.unwrap();
        assert_eq!((last.tasks.len(), last.next.is_some()), (1, false));
        assert!(last.tasks[0].updated_at().unwrap() <= first.tasks[0].updated_at().unwrap());
    })
    .await;
}

#[tokio::test]
async fn push_configs_are_kept_and_the_extended_card_is_read() {
    let receiver = crate::mock::Mock::new(|_| crate::mock::status(200))
        .start()
        .await;
    on_both_bindings(async |Fixture { client, .. }| {
        let task = client.call(brief()).start().await.unwrap();
        let config = PushConfig::new(&receiver.url)
            .with_token("t")
            .with_authorization("Bearer", "c");
        let made = client.create_push_config(task.id(), config).await.unwrap();
        let id = made.id().unwrap();
        assert_eq!(
            client.push_config(task.id(), id).await.unwrap().url(),
            receiver.url
        );
        assert_eq!(client.push_configs(task.id()).await.unwrap().len(), 1);
        client.delete_push_config(task.id(), id).await.unwrap();
        assert!(client.push_configs(task.id()).await.unwrap().is_empty());
        assert_eq!(
            client.extended_card().await.unwrap().description(),
            "For acme."
        );
    })
    .await;
}

#[tokio::test]
async fn a_custom_skill_is_typed_and_validated_both_ways() {
    on_both_bindings(async |Fixture { client, .. }| {
        let quote: Quote = client
            .call_custom("quote", &QuoteRequest { days: 3 })
            .await
            .unwrap();
        assert_eq!(quote, Quote { cents: 1500 });
        let invalid = client
            .call_custom::<Quote, _>("quote", &QuoteRequest { days: 0 })
            .await;
        assert!(
            matches!(invalid, Err(ClientError::InvalidRequest { .. })),
            "{invalid:?}"
        );
        let mistyped = client
            .call_custom::<QuoteRequest, _>("quote", &QuoteRequest { days: 3 })
            .await;
        assert!(
            matches!(mistyped, Err(ClientError::InvalidResponse { .. })),
            "{mistyped:?}"
        );
    })
    .await;
}

#[tokio::test]
async fn missing_and_wrong_tokens_are_told_apart() {
    let router = server().await.0.router().await.unwrap();
    for binding in [Binding::JsonRpc, Binding::HttpJson] {
        let builder = || Client::in_process(router.clone()).binding(binding);
        let anonymous = builder().connect().await.unwrap();
        assert_eq!(
            anonymous.capabilities().unwrap().supported_protocols,
            [CapabilitiesSupportedProtocol::MediaBuy]
        );
        let missing = anonymous.call(wholesale()).await.unwrap_err();
        assert_eq!(missing.as_adcp().unwrap().code(), &ErrorCode::AuthMissing);
        let wrong = builder().token("wrong").connect().await.unwrap_err();
        assert_eq!(wrong.as_adcp().unwrap().code(), &ErrorCode::AuthInvalid);
    }
}

#[tokio::test]
async fn an_agent_is_reached_behind_a_public_path_and_when_nested() {
    let public = server()
        .await
        .0
        .public_url("https://ads.example/sales")
        .router()
        .await
        .unwrap();
    let nested = axum::Router::new().nest("/sales", server().await.0.router().await.unwrap());
    for builder in [
        Client::in_process(public),
        Client::builder("http://localhost/sales").service(nested),
    ] {
        let client = builder.token(TOKEN).connect().await.unwrap();
        // Also shows that a call can move to another thread.
        let call =
            tokio::spawn(async move { client.call(wholesale()).await?.wait(PATIENCE).await });
        assert_eq!(call.await.unwrap().unwrap().products, Some(Vec::new()));
    }
}
