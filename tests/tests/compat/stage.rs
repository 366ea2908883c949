//! An agent with every task, whose handlers give the answer that the test has set.

use std::net::TcpListener;
use std::sync::{Arc, Mutex};

use adcp_a2a_runtime::Release;
use adcp_a2a_runtime::prelude::*;
use adcp_a2a_runtime::types::{CreateMediaBuyInputRequired, GetProductsWorking, Payload, Task};
use adcp_a2a_tests::agent::A2a;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub(crate) const SECRET: &str = "db login failed for user ads_rw";

macro_rules! stage {
    ($($name:ident $marker:ident,)*) => {
        /// Does as it is told.
        #[adcp_agent(
            name = "Stage",
            skills(get_products, create_media_buy, acme_tree, #[cfg(not(test))] acme_hidden, $($name),*)
        )]
        #[derive(Default)]
        pub(crate) struct Stage {
            answer: Mutex<Option<Value>>,
            /// The release and the input of each call that reached a handler.
            seen: Mutex<Vec<(Release, Value)>>,
        }

        $(
            /// Gives the answer that was set.
            #[adcp_skill]
            async fn $name(
                cx: Context<Stage>,
                _: <tasks::$marker as Task>::Request,
            ) -> Result<<tasks::$marker as Task>::Response, AdcpError> {
                perform(&cx)
            }
        )*
    };
}

stage! {
    accept_proposal AcceptProposal, acquire_rights AcquireRights, activate_signal ActivateSignal,
    build_creative BuildCreative, buy_products BuyProducts, calibrate_content CalibrateContent,
    check_governance CheckGovernance, comply_test_controller ComplyTestController,
    control_media_buy ControlMediaBuy, create_collection_list CreateCollectionList,
    create_content_standards CreateContentStandards, create_property_list CreatePropertyList,
    decline_proposals DeclineProposals, delete_collection_list DeleteCollectionList,
    delete_property_list DeletePropertyList, get_account_financials GetAccountFinancials,
    get_adcp_capabilities GetAdcpCapabilities, get_brand_identity GetBrandIdentity,
    get_collection_list GetCollectionList, get_content_standards GetContentStandards,
    get_creative_delivery GetCreativeDelivery, get_creative_features GetCreativeFeatures,
    get_media_buy_artifacts GetMediaBuyArtifacts, get_media_buy_delivery GetMediaBuyDelivery,
    get_media_buys GetMediaBuys, get_plan_audit_logs GetPlanAuditLogs, get_principal GetPrincipal,
    get_property_list GetPropertyList, get_reporting_status GetReportingStatus,
    get_rights GetRights, get_signals GetSignals, list_account_changes ListAccountChanges,
    list_accounts ListAccounts, list_collection_lists ListCollectionLists,
    list_content_standards ListContentStandards, list_creative_formats ListCreativeFormats,
    list_creatives ListCreatives, list_products ListProducts, list_property_lists ListPropertyLists,
    list_transformers ListTransformers, log_event LogEvent, preview_creative PreviewCreative,
    provide_performance_feedback ProvidePerformanceFeedback, refine_proposals RefineProposals,
    report_plan_adjustment ReportPlanAdjustment, report_plan_outcome ReportPlanOutcome,
    report_usage ReportUsage, request_proposals RequestProposals, search_brands SearchBrands,
    si_get_offering SiGetOffering, si_initiate_session SiInitiateSession,
    si_send_message SiSendMessage, si_terminate_session SiTerminateSession,
    sync_accounts SyncAccounts, sync_agent_notification_configs SyncAgentNotificationConfigs,
    sync_audiences SyncAudiences, sync_catalogs SyncCatalogs, sync_creatives SyncCreatives,
    sync_event_sources SyncEventSources, sync_governance SyncGovernance, sync_plans SyncPlans,
    sync_principal SyncPrincipal, sync_reporting_receipts SyncReportingReceipts,
    sync_reporting_status SyncReportingStatus, update_collection_list UpdateCollectionList,
    update_content_standards UpdateContentStandards, update_media_buy UpdateMediaBuy,
    update_property_list UpdatePropertyList, update_rights UpdateRights,
    validate_content_delivery ValidateContentDelivery, validate_input ValidateInput,
    validate_property_delivery ValidatePropertyDelivery, verify_brand_claim VerifyBrandClaim,
    verify_brand_claims VerifyBrandClaims,
}

fn perform<T: Payload>(cx: &Context<Stage>) -> Result<T, AdcpError> {
    note(cx);
    let usual = match cx.skill() {
        "get_adcp_capabilities" => Some(capabilities()),
        "get_products" => Some(products(json!([]))),
        "create_media_buy" => Some(media_buy()),
        _ => None,
    };
    let answer = cx.answer.lock().unwrap().take().or(usual);
    Ok(typed(answer.ok_or_else(|| {
        AdcpError::new("X_STAGE_UNSET", "no answer was set")
    })?))
}

fn note(cx: &Context<Stage>) {
    cx.seen
        .lock()
        .unwrap()
        .push((cx.release(), cx.input().clone()));
}

pub(crate) fn typed<T: Payload>(json: Value) -> T {
    T::from_json(&json).unwrap()
}

/// Does what the brief says.
#[adcp_skill]
async fn get_products(
    cx: Context<Stage>,
    request: GetProductsRequest,
) -> Result<GetProductsResponse, AdcpError> {
    match request.brief.as_deref() {
        Some("panic") => panic!("{SECRET}"),
        Some("refuse") => return Err(AdcpError::new(ErrorCode::PolicyViolation, "not that")),
        Some("step") => cx.progress(typed::<GetProductsWorking>(json!({"step_number": 1}))),
        Some("hold") => cx.cancelled().await,
        _ => {}
    }
    perform(&cx)
}

/// Does what the order's number says.
#[adcp_skill]
async fn create_media_buy(
    cx: Context<Stage>,
    request: CreateMediaBuyRequest,
) -> Result<Reply<tasks::CreateMediaBuy>, AdcpError> {
    Ok(match request.po_number.as_deref() {
        Some("submit") => {
            note(&cx);
            Submitted::external().into()
        }
        Some("ask") => {
            let question: CreateMediaBuyInputRequired =
                typed(json!({"reason": "APPROVAL_REQUIRED"}));
            InputRequired::new(question).into()
        }
        _ => perform::<CreateMediaBuyResponse>(&cx)?.into(),
    })
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
struct Tree {
    leaf: Leaf,
    branches: Vec<Tree>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
enum Leaf {
    Green,
    Brown,
}

/// Repeats a type that refers to itself.
#[adcp_skill(custom)]
async fn acme_tree(request: Tree) -> Result<Tree, AdcpError> {
    Ok(request)
}

/// Is compiled out.
#[adcp_skill(custom)]
#[cfg(not(test))]
async fn acme_hidden(request: Tree) -> Result<Tree, AdcpError> {
    Ok(request)
}

/// A stage on loopback, until the test's runtime ends.
pub(crate) struct Served {
    stage: Arc<Stage>,
    pub(crate) url: String,
    pub(crate) database: Database,
    pub(crate) alice: A2a,
    pub(crate) bob: A2a,
    pub(crate) nobody: A2a,
}

impl Served {
    /// With every transport and release.
    pub(crate) async fn whole() -> Self {
        Self::with(|server| {
            server
                .a2a_0_3()
                .mcp()
                .releases(Release::ALL.iter().copied())
        })
        .await
    }

    pub(crate) async fn with(configure: impl FnOnce(Server<Stage>) -> Server<Stage>) -> Self {
        let stage = Arc::new(Stage::default());
        let database = Database::open("sqlite::memory:").await.unwrap();
        let server = Server::from_shared(Arc::clone(&stage))
            .with_database(database.clone())
            .bearer_token("alice", "alice-token")
            .bearer_token("bob", "bob-token")
            .shutdown_on(std::future::pending());
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let serving = configure(server).serve_on(listener);
        tokio::spawn(async { serving.await.unwrap() });
        let [alice, bob, nobody] =
            [Some("alice-token"), Some("bob-token"), None].map(|token| A2a::new(&url, token));
        Self {
            stage,
            url,
            database,
            alice,
            bob,
            nobody,
        }
    }

    /// Sets what the next handler answers.
    pub(crate) fn answer(&self, answer: Value) {
        *self.stage.answer.lock().unwrap() = Some(answer);
    }

    pub(crate) fn runs(&self) -> usize {
        self.stage.seen.lock().unwrap().len()
    }

    /// The release and the input that the last handler saw.
    pub(crate) fn last_seen(&self) -> (Release, Value) {
        self.stage.seen.lock().unwrap().last().cloned().unwrap()
    }
}

/// `base`, with these members added or replaced.
pub(crate) fn with(mut base: Value, members: Value) -> Value {
    base.as_object_mut()
        .unwrap()
        .extend(members.as_object().unwrap().clone());
    base
}

pub(crate) fn pinned(input: Value, release: &str) -> Value {
    with(input, json!({"adcp_version": release}))
}

pub(crate) fn brief(text: &str) -> Value {
    json!({"buying_mode": "brief", "brief": text})
}

/// A request for a media buy, under a fresh key.
pub(crate) fn order(po_number: &str) -> Value {
    json!({
        "idempotency_key": uuid::Uuid::new_v4().to_string(),
        "po_number": po_number,
        "account": {"account_id": "main"},
        "brand": {"domain": "acme.example"},
        "start_time": "asap",
        "end_time": "2099-01-01T00:00:00Z",
        "packages": [{"product_id": "p", "pricing_option_id": "o", "budget": 100}],
    })
}

pub(crate) fn capabilities() -> Value {
    let adcp = json!({"major_versions": [3], "idempotency": {"supported": false}});
    let account = json!({"supported_billing": ["operator"]});
    json!({"status": "completed", "adcp": adcp, "account": account, "supported_protocols": ["media_buy"]})
}

pub(crate) fn media_buy() -> Value {
    json!({
        "status": "completed",
        "media_buy_id": "buy-1",
        "media_buy_status": "pending_creatives",
        "confirmed_at": null,
        "revision": 1,
        "packages": [],
    })
}

pub(crate) fn products(products: Value) -> Value {
    json!({"status": "completed", "cache_scope": "public", "products": products})
}

/// A product that every release can express.
pub(crate) fn product() -> Value {
    json!({
        "product_id": "p",
        "name": "Banners",
        "description": "Banners on every page",
        "publisher_properties": [{"publisher_domain": "news.example", "selection_type": "all"}],
        "format_ids": [{"agent_url": "https://formats.example/", "id": "banner"}],
        "delivery_type": "non_guaranteed",
        "pricing_options": [{"pricing_option_id": "o", "pricing_model": "cpm", "currency": "USD", "fixed_price": 2}],
        "reporting_capabilities": {
            "available_reporting_frequencies": ["daily"],
            "expected_delay_minutes": 60,
            "timezone": "UTC",
            "supports_webhooks": false,
            "available_metrics": ["impressions"],
            "date_range_support": "date_range",
        },
    })
}
