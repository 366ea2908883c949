//! The user's own types: custom skills, and a vendor's member of `ext`.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU32, Ordering};

use adcp_a2a_runtime::prelude::*;
use adcp_a2a_runtime::types::GetProductsResponseCacheScope;
use adcp_a2a_tests::agent::A2a;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{get_adcp_capabilities, serve};

/// Has tasks of its own.
#[adcp_agent(skills(
    get_adcp_capabilities,
    get_products,
    forecast,
    acme_hold,
    acme_count,
    acme_switch
))]
#[derive(Default)]
struct Seller {
    holds: AtomicU32,
}

async fn seller() -> (A2a, TempDir) {
    serve(Server::new(Seller::default())).await
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Question {
    #[schemars(regex(pattern = "^[A-Z]{2}$"))]
    country: String,
    #[schemars(range(min = 1))]
    days: u32,
}

#[derive(Serialize, JsonSchema)]
struct Forecast {
    country: String,
    #[schemars(range(max = 1000))]
    impressions: u64,
}

/// Forecasts demand.
#[adcp_skill(custom, task = "acme.forecast")]
async fn forecast(question: Question) -> Result<Forecast, AdcpError> {
    Ok(Forecast {
        country: question.country,
        impressions: u64::from(question.days) * 100,
    })
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Hold {
    unwritable: bool,
}

#[derive(Serialize, JsonSchema)]
struct Held {
    number: u32,
    /// JSON has no such keys, so only an empty map can be written.
    slots: BTreeMap<(u8, u8), u8>,
}

/// Holds inventory.
#[adcp_skill(custom, mutating)]
async fn acme_hold(cx: Context<Seller>, hold: Hold) -> Result<Held, AdcpError> {
    let number = cx.holds.fetch_add(1, Ordering::SeqCst) + 1;
    Ok(Held {
        number,
        slots: hold.unwritable.then_some(((0, 0), 0)).into_iter().collect(),
    })
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Tree {
    branches: Vec<Tree>,
}

#[derive(Serialize, JsonSchema)]
struct Count {
    count: usize,
}

/// Counts the branches of a type that holds itself.
#[adcp_skill(custom, mutating)]
fn acme_count(tree: Tree) -> Result<Count, AdcpError> {
    Ok(Count {
        count: tree.branches.len(),
    })
}

#[derive(Deserialize, JsonSchema)]
#[serde(tag = "mode", rename_all = "snake_case", deny_unknown_fields)]
enum Switch {
    Off {},
    On { context_id: String },
}

/// Takes an enum, one of whose arms declares a member of the envelope.
#[adcp_skill(custom)]
fn acme_switch(switch: Switch) -> Result<Count, AdcpError> {
    let count = match switch {
        Switch::Off {} => 0,
        Switch::On { context_id } => context_id.len(),
    };
    Ok(Count { count })
}

#[derive(Debug, Deserialize, JsonSchema, Serialize)]
struct Pacing {
    #[schemars(range(min = 1, max = 24))]
    hours: u8,
}

/// Answers with twice the pacing that was asked for.
#[adcp_skill]
async fn get_products(request: GetProductsRequest) -> Result<GetProductsResponse, AdcpError> {
    let mut response = GetProductsResponse::new()
        .with_products([])
        .with_cache_scope(GetProductsResponseCacheScope::Public);
    if let Some(Pacing { hours }) = request.ext.vendor("acme")? {
        response
            .ext
            .set_vendor("acme", &Pacing { hours: hours * 2 })?;
    }
    Ok(response)
}

/// The pointers of an `INVALID_REQUEST`.
#[track_caller]
fn pointers(failure: &Value) -> Vec<&str> {
    assert_eq!(
        failure["adcp_error"]["code"], "INVALID_REQUEST",
        "{failure}"
    );
    let issues = failure["adcp_error"]["issues"].as_array().unwrap();
    let mut pointers: Vec<_> = issues
        .iter()
        .map(|issue| issue["pointer"].as_str().unwrap())
        .collect();
    pointers.sort_unstable();
    pointers
}

#[tokio::test]
async fn a_closed_custom_request_takes_the_envelope_and_whole_floats() {
    let (agent, _database) = seller().await;
    let request =
        json!({"country": "FR", "days": 3.0, "adcp_version": "3.2", "context": {"trace": 7}});
    let expected = json!({
        "status": "completed", "adcp_version": "3.2", "context": {"trace": 7}, "country": "FR", "impressions": 300,
    });
    assert_eq!(agent.call("acme.forecast", request).await, expected);
}

#[tokio::test]
async fn a_custom_request_is_checked_against_its_schema_and_then_its_type() {
    let (agent, _database) = seller().await;
    let refused = agent
        .call(
            "acme.forecast",
            json!({"country": "fr", "days": 0, "dayz": 1}),
        )
        .await;
    assert_eq!(pointers(&refused), ["/country", "/days", "/dayz"]);

    let refused = agent
        .call(
            "acme.forecast",
            json!({"country": "FR", "days": 5_000_000_123_u64}),
        )
        .await;
    assert_eq!(pointers(&refused), ["/days"]);
    assert!(!refused.to_string().contains("5000000123"), "{refused}");
}

#[tokio::test]
async fn a_custom_response_that_breaks_its_schema_is_not_sent() {
    let (agent, _database) = seller().await;
    let failed = agent
        .call("acme.forecast", json!({"country": "FR", "days": 11}))
        .await;
    assert_eq!(failed["adcp_error"]["code"], "SERVICE_UNAVAILABLE");
    assert_eq!(failed["impressions"], Value::Null);
}

#[tokio::test]
async fn a_mutating_custom_skill_runs_once_for_each_key() {
    let (agent, _database) = seller().await;
    assert_eq!(
        pointers(&agent.call("acme_hold", json!({"unwritable": false})).await),
        ["/idempotency_key"]
    );
    let hold = async |key: &str, unwritable: bool| {
        agent
            .call(
                "acme_hold",
                json!({"idempotency_key": key.repeat(16), "unwritable": unwritable}),
            )
            .await
    };
    assert_eq!(hold("a", false).await["number"], 1);
    let replay = hold("a", false).await;
    assert_eq!(
        (&replay["number"], &replay["replayed"]),
        (&json!(1), &json!(true))
    );

    // The handler ran, so a response that can't be written must not free the key.
    assert_eq!(
        hold("b", true).await["adcp_error"]["code"],
        "SERVICE_UNAVAILABLE"
    );
    assert_eq!(
        hold("b", true).await["adcp_error"]["code"],
        "IDEMPOTENCY_IN_FLIGHT"
    );
    assert_eq!(hold("c", false).await["number"], 3);
}

#[tokio::test]
async fn the_envelope_belongs_to_the_root_of_a_recursive_request_alone() {
    let (agent, _database) = seller().await;
    let count = async |branch: Value| {
        agent
            .call(
                "acme_count",
                json!({"idempotency_key": "k".repeat(16), "branches": [branch]}),
            )
            .await
    };
    assert_eq!(
        pointers(&count(json!({"branches": [], "context": {}})).await),
        ["/branches/0/context"]
    );
    assert_eq!(count(json!({"branches": []})).await["count"], 1);
}

#[tokio::test]
async fn an_enum_can_be_a_request() {
    let (agent, _database) = seller().await;
    let off = agent
        .call("acme_switch", json!({"mode": "off", "context": {}}))
        .await;
    assert_eq!(off["count"], 0, "{off}");
    let on = agent
        .call(
            "acme_switch",
            json!({"mode": "on", "context_id": "abc", "context": {}}),
        )
        .await;
    assert_eq!(on["count"], 3, "{on}");
}

#[tokio::test]
async fn a_vendors_ext_is_checked_both_ways() {
    let (agent, _database) = seller().await;
    let ask = async |ext: Value| {
        agent
            .call(
                "get_products",
                json!({"buying_mode": "wholesale", "ext": ext}),
            )
            .await
    };

    assert_eq!(
        ask(json!({"acme": {"hours": 6.0}})).await["ext"],
        json!({"acme": {"hours": 12}})
    );
    assert_eq!(
        ask(json!({"other": {"hours": 99}})).await["products"],
        json!([])
    );

    let refused = ask(json!({"acme": {"hours": 25}})).await;
    assert_eq!(pointers(&refused), ["/ext/acme/hours"]);
    assert_eq!(refused["adcp_error"]["field"], "ext.acme.hours");

    assert_eq!(
        ask(json!({"acme": {"hours": 13}})).await["adcp_error"]["code"],
        "SERVICE_UNAVAILABLE"
    );
}

#[test]
fn a_nested_ext_is_refused_at_its_own_place_and_other_vendors_survive() {
    let mut ext = json!({"a/b": {}, "other": 1}).as_object().cloned();
    let refusal = ext
        .vendor_at::<Pacing>(&["packages", "2"], "a/b")
        .unwrap_err();
    assert_eq!(
        refusal.to_json()["issues"][0]["pointer"],
        "/packages/2/ext/a~1b/hours"
    );

    ext.set_vendor("a/b", &Pacing { hours: 1 }).unwrap();
    ext.set_vendor("a/b", &Pacing { hours: 0 }).unwrap_err();
    assert_eq!(json!(ext), json!({"a/b": {"hours": 1}, "other": 1}));
}
