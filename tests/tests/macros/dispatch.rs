//! What the macros' table and `match` do in a running agent.

use std::sync::Mutex;
use std::sync::mpsc::{Receiver, channel};

use adcp_a2a_runtime::prelude::*;
use adcp_a2a_runtime::types::{
    CreateMediaBuyInputRequired, GetProductsRequestBuyingMode, GetProductsResponseCacheScope,
};
use adcp_a2a_tests::agent::{A2a, PATIENCE, data, http, json_of, message};
use serde_json::{Value, json};
use tokio::sync::Notify;

use crate::support::{get_adcp_capabilities, serve, skill_ids};

/// Sells inventory.
#[adcp_agent(
    skills(
        get_adcp_capabilities,
        search,
        create_media_buy,
        get_media_buys,
        list_tasks,
        list_accounts,
        comply_test_controller,
        #[cfg(false)]
        get_signals,
    ),
    specialisms("sales-guaranteed", #[cfg(false)] "signal-owned", "signed-requests")
)]
#[derive(Default)]
struct Seller {
    is_blocked: Notify,
    release: Mutex<Option<Receiver<()>>>,
}

struct SoldOut;

impl From<SoldOut> for AdcpError {
    fn from(_: SoldOut) -> Self {
        Self::new(ErrorCode::ProductUnavailable, "sold out")
    }
}

/// Finds inventory.
#[adcp_skill(task = "get_products")]
async fn search(request: GetProductsRequest) -> Result<GetProductsResponse, SoldOut> {
    if request.brief.is_some() {
        return Err(SoldOut);
    }
    let response = GetProductsResponse::new().with_products([]);
    Ok(response.with_cache_scope(GetProductsResponseCacheScope::Public))
}

/// Answers as the order's number asks.
#[adcp_skill]
async fn create_media_buy(
    request: CreateMediaBuyRequest,
) -> Result<Reply<tasks::CreateMediaBuy>, AdcpError> {
    Ok(match request.po_number.as_deref() {
        Some("later") => Submitted::external().into(),
        Some("ask") => InputRequired::new(CreateMediaBuyInputRequired::new()).into(),
        _ => {
            let bought = json!({"status": "completed", "media_buy_id": "b", "confirmed_at": null, "revision": 1, "packages": []});
            serde_json::from_value::<CreateMediaBuyResponse>(bought)
                .unwrap()
                .into()
        }
    })
}

/// Blocks its thread until the test lets it go.
#[adcp_skill]
fn get_media_buys(
    cx: Context<Seller>,
    _: GetMediaBuysRequest,
) -> Result<GetMediaBuysResponse, AdcpError> {
    let release = cx.agent().release.lock().unwrap().take().unwrap();
    cx.is_blocked.notify_one();
    release
        .recv_timeout(PATIENCE)
        .map_err(AdcpError::internal)?;
    Ok(GetMediaBuysResponse::new([]))
}

/// Panics on its thread.
#[adcp_skill]
fn list_accounts(_: ListAccountsRequest) -> Result<ListAccountsResponse, AdcpError> {
    panic!("db login failed")
}

/// Replaces the built-in skill.
#[adcp_skill]
async fn list_tasks(_: ListTasksRequest) -> Result<ListTasksResponse, AdcpError> {
    Err(AdcpError::new(
        ErrorCode::UnsupportedFeature,
        "the agent's own",
    ))
}

/// Exists in sandbox mode alone.
#[adcp_skill]
async fn comply_test_controller(
    _: ComplyTestControllerRequest,
) -> Result<ComplyTestControllerResponse, AdcpError> {
    Err(AdcpError::new(
        ErrorCode::UnsupportedFeature,
        "the agent's own",
    ))
}

/// Is not compiled.
#[adcp_skill]
#[cfg(false)]
async fn get_signals(_: GetSignalsRequest) -> Result<GetSignalsResponse, AdcpError> {}

async fn card(agent: &A2a) -> Value {
    let card = http().get(format!("{}/.well-known/agent-card.json", agent.url));
    json_of(card.send().await.unwrap()).await
}

const SERVED: [&str; 7] = [
    "get_adcp_capabilities",
    "get_products",
    "create_media_buy",
    "get_media_buys",
    "list_tasks",
    "list_accounts",
    "get_task_status",
];

#[tokio::test]
async fn a_skill_stays_an_ordinary_function() {
    let request = GetProductsRequest::new(GetProductsRequestBuyingMode::Wholesale);
    assert!(search(request.clone()).await.is_ok());
    assert!(matches!(
        search(request.with_brief("ctv")).await,
        Err(SoldOut)
    ));
}

#[tokio::test]
async fn what_is_not_in_the_card_cannot_be_called() {
    let (agent, _database) = serve(Server::new(Seller::default())).await;
    assert_eq!(skill_ids(&card(&agent).await), SERVED);
    for skill in [
        "search",
        "get_signals",
        "comply_test_controller",
        "<not a skill>",
    ] {
        let answer = agent
            .rpc("SendMessage", json!({"message": message(skill, json!({}))}))
            .await;
        assert_eq!(answer["error"]["code"], -32602, "{skill}: {answer}");
    }
}

#[tokio::test]
async fn mcp_lists_the_cards_skills_as_its_tools() {
    let (agent, _database) = serve(Server::new(Seller::default()).mcp()).await;
    let request = http().post(format!("{}/mcp", agent.url));
    let request = request
        .header("content-type", "application/json")
        .header("accept", "application/json");
    let body = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/list"});
    let answer = json_of(request.body(body.to_string()).send().await.unwrap()).await;
    let tools = answer["result"]["tools"].as_array().unwrap().iter();
    let tools: Vec<_> = tools
        .map(|tool| tool["name"].as_str().unwrap())
        .filter(|name| *name != "tasks_get")
        .collect();
    let mut expected = SERVED;
    expected.sort_unstable();
    assert_eq!(tools, expected);
}

#[tokio::test]
async fn the_test_controller_is_listed_in_sandbox_mode() {
    let (agent, _database) = serve(Server::new(Seller::default()).sandbox()).await;
    assert!(skill_ids(&card(&agent).await).contains(&"comply_test_controller"));
}

#[tokio::test]
async fn the_compiled_specialisms_are_declared() {
    let (agent, _database) = serve(Server::new(Seller::default())).await;
    let capabilities = agent.call("get_adcp_capabilities", json!({})).await;
    assert_eq!(
        capabilities["specialisms"],
        json!(["sales-guaranteed", "signed-requests"])
    );
}

#[tokio::test]
async fn the_users_error_type_and_own_built_in_reach_the_buyer() {
    let (agent, _database) = serve(Server::new(Seller::default())).await;
    let refused = agent
        .call(
            "get_products",
            json!({"buying_mode": "brief", "brief": "ctv"}),
        )
        .await;
    assert_eq!(refused["adcp_error"]["code"], "PRODUCT_UNAVAILABLE");
    let own = agent.call("list_tasks", json!({})).await;
    assert_eq!(own["adcp_error"]["message"], "the agent's own");
}

#[tokio::test]
async fn each_arm_of_a_reply_takes_its_own_way() {
    let (agent, _database) = serve(Server::new(Seller::default())).await;
    let buy = async |order: &str| {
        let request = json!({
            "idempotency_key": format!("key-0123456789abcdef-{order}"),
            "account": {"account_id": "a"},
            "brand": {"domain": "acme.example"},
            "start_time": "asap",
            "end_time": "2031-06-30T00:00:00Z",
            "packages": [{"product_id": "p", "pricing_option_id": "cpm", "budget": 100}],
            "po_number": order,
        });
        agent.send("create_media_buy", request).await
    };
    assert_eq!(data(&buy("now").await)["media_buy_id"], "b");
    assert_eq!(data(&buy("later").await)["status"], "submitted");
    assert_eq!(
        buy("ask").await["status"]["state"],
        "TASK_STATE_INPUT_REQUIRED"
    );
}

/// The test's runtime has one thread, which a handler run in place would hold.
#[tokio::test]
async fn a_handler_that_blocks_holds_up_no_other() {
    let (release, released) = channel();
    let seller = std::sync::Arc::new(Seller {
        release: Mutex::new(Some(released)),
        ..Seller::default()
    });
    let (agent, _database) = serve(Server::from_shared(seller.clone())).await;
    let (blocked, ()) = tokio::join!(agent.call("get_media_buys", json!({})), async {
        seller.is_blocked.notified().await;
        let other = agent
            .call("get_products", json!({"buying_mode": "wholesale"}))
            .await;
        assert_eq!(other["products"], json!([]));
        release.send(()).unwrap();
    });
    assert_eq!(blocked["media_buys"], json!([]));
}

#[tokio::test]
async fn a_panic_on_a_blocking_thread_is_a_generic_failure() {
    let (agent, _database) = serve(Server::new(Seller::default())).await;
    let failed = agent.call("list_accounts", json!({})).await;
    assert_eq!(failed["adcp_error"]["code"], "SERVICE_UNAVAILABLE");
    assert!(!failed.to_string().contains("db login"));
}

#[test]
fn an_arm_of_the_response_converts_into_a_reply() {
    let success = tasks::sync_creatives::Success::new([]);
    let reply: Reply<tasks::SyncCreatives> = success.clone().into();
    assert_eq!(reply.into_response(), Some(success.into()));
}
