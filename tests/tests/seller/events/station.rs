//! A small seller in this process, whose time and delivery the test sets.

use std::sync::{Arc, Mutex};

use adcp_a2a_kit::notifications::{self, Subscriptions};
use adcp_a2a_kit::reports::{self, DueReport, Period, Reporter, Reports, RequestedWebhook};
use adcp_a2a_runtime::events::Routine;
use adcp_a2a_runtime::prelude::*;
use adcp_a2a_runtime::types::{NotificationType, ReportingCapabilities};
use adcp_a2a_runtime::{Running, Webhooks};
use adcp_a2a_tests::agent::A2a;
use chrono::{DateTime, Utc};
use serde_json::{Value, json};
use tasks::get_media_buy_delivery::MediaBuyDelivery;

use super::hook::listen;
use crate::shop::{ACME, RIVAL, keyed, with};

pub(super) fn at(time: &str) -> DateTime<Utc> {
    format!("2031-{time}:00Z").parse().unwrap()
}

#[derive(Clone, Copy)]
pub(super) enum Numbers {
    In,
    Late,
    Failing,
    Panicking,
    Invalid,
}

pub(super) struct World {
    pub(super) now: DateTime<Utc>,
    pub(super) flight: Period,
    pub(super) products: Vec<ReportingCapabilities>,
    pub(super) numbers: Numbers,
}

/// Reports on buys.
#[adcp_agent(
    name = "Station",
    skills(
        get_adcp_capabilities,
        update_media_buy,
        sync_accounts,
        sync_agent_notification_configs
    )
)]
#[derive(Clone)]
pub(super) struct Station(Arc<Mutex<World>>);

/// Says what it serves.
#[adcp_skill]
async fn get_adcp_capabilities(
    _: GetAdcpCapabilitiesRequest,
) -> Result<GetAdcpCapabilitiesResponse, AdcpError> {
    Ok(adcp!(GetAdcpCapabilitiesResponse {
        supported_protocols: ["media_buy"]
    }))
}

/// Registers a webhook, or else moves or ends the flight.
#[adcp_skill(transactional)]
async fn update_media_buy(
    cx: Context<Station>,
    request: UpdateMediaBuyRequest,
) -> Result<UpdateMediaBuyResponse, AdcpError> {
    let (now, flight, products) = cx.change(|it| (it.now, it.flight.clone(), it.products.clone()));
    let (reports, id) = (Reports::of(&cx), request.media_buy_id.as_str());
    match RequestedWebhook::check(&cx, request.reporting_webhook.as_deref()).await? {
        Some(requested) => {
            let registration = requested.for_buy("EUR", &products)?;
            reports.register(id, registration, flight, now).await?;
        }
        None if request.canceled == Some(true) => reports.end(id, now).await?,
        None => reports.reschedule(id, flight).await?,
    }
    Ok(adcp!(tasks::update_media_buy::Success {
        media_buy_id: id,
        revision: 1
    })
    .into())
}

/// Keeps the subscribers of the first entry, which names its account by id.
#[adcp_skill(transactional)]
async fn sync_accounts(
    cx: Context<Station>,
    request: SyncAccountsRequest,
) -> Result<SyncAccountsResponse, AdcpError> {
    let subscriptions = Subscriptions::of(&cx, request.dry_run)?;
    let entry = &request.accounts[0];
    let id = cx.input()["accounts"][0]["account"]["account_id"]
        .as_str()
        .unwrap();
    if let Some(configs) = &entry.notification_configs {
        let proven = subscriptions
            .prove(0, id, configs, NotificationType::ALL)
            .await?;
        subscriptions.store(&proven).await?;
    }
    let result = adcp!(tasks::sync_accounts::SuccessAccount {
        account?: entry.account.clone(),
        action: "updated",
        status: "active",
        notification_configs: subscriptions.list(id).await?,
    });
    Ok(adcp!(tasks::sync_accounts::Success { accounts: [result] }).into())
}

/// Keeps the caller's subscribers to the agent.
#[adcp_skill(transactional)]
async fn sync_agent_notification_configs(
    cx: Context<Station>,
    request: SyncAgentNotificationConfigsRequest,
) -> Result<SyncAgentNotificationConfigsResponse, AdcpError> {
    Subscriptions::sync_agent(&cx, &request).await
}

pub(super) fn product(zone: &str, delay_minutes: u64) -> ReportingCapabilities {
    adcp!(ReportingCapabilities {
        available_reporting_frequencies: ["hourly", "daily", "monthly"],
        expected_delay_minutes: delay_minutes,
        timezone: zone,
        supports_webhooks: true,
        available_metrics: ["impressions", "spend", "clicks", "views", "viewability"],
        date_range_support: "date_range",
    })
}

pub(super) fn delivery(id: &str, impressions: f64) -> MediaBuyDelivery {
    adcp!(tasks::get_media_buy_delivery::MediaBuyDelivery {
        media_buy_id: id,
        status: "active",
        totals: { impressions, spend: 2, clicks: 3, views: 4, viewability: { viewable_rate: 0.5 } },
        by_package: [{
            package_id: "p", pricing_model: "cpm", rate: 1, currency: "EUR", spend: 2, clicks: 3, views: 4,
        }],
    })
}

/// An impression a minute.
pub(super) async fn measure(
    station: Arc<Station>,
    wanted: DueReport,
) -> Result<Option<MediaBuyDelivery>, AdcpError> {
    let (id, minutes) = (
        &wanted.media_buy_id,
        wanted.period.end - wanted.period.start,
    );
    match station.change(|world| world.numbers) {
        Numbers::In => Ok(Some(delivery(id, minutes.num_minutes() as f64))),
        Numbers::Late => Ok(None),
        Numbers::Failing => Err(AdcpError::internal("the ad server is down")),
        Numbers::Panicking => panic!("the ad server's client has a bug"),
        Numbers::Invalid => Ok(Some(delivery(id, -1.0))),
    }
}

impl Station {
    /// The time is the start of the flight.
    pub(super) fn new(start: &str, end: &str, product: ReportingCapabilities) -> Self {
        Self(Arc::new(Mutex::new(World {
            now: at(start),
            flight: at(start)..at(end),
            products: vec![product],
            numbers: Numbers::In,
        })))
    }

    pub(super) fn idle() -> Self {
        Self::new("01-01T00:00", "01-02T00:00", product("UTC", 0))
    }

    pub(super) fn change<T>(&self, change: impl FnOnce(&mut World) -> T) -> T {
        change(&mut self.0.lock().unwrap())
    }

    pub(super) fn on_its_clock(&self, reporter: Reporter<Self>) -> Reporter<Self> {
        let own = self.clone();
        reporter.clock(move || own.change(|world| world.now))
    }

    /// Sets the time, and makes what is then due, as a replica that has just started would.
    pub(super) async fn reach(&self, time: &str, database: &Database) {
        self.change(|world| world.now = at(time));
        let (reporter, own) = (self.on_its_clock(Reporter::new(measure)), self.clone());
        reporter.run(&Arc::new(own), database).await.unwrap();
    }

    pub(super) fn server(&self) -> Server<Self> {
        Server::new(self.clone())
            .migrations("notifications", notifications::MIGRATIONS)
            .migrations("reports", reports::MIGRATIONS)
            .bearer_token("acme", ACME)
            .bearer_token("rival", RIVAL)
            .webhooks(Webhooks::new().allow_loopback())
    }

    pub(super) async fn open(&self) -> OnAir {
        OnAir::start(self.server(), &memory().await).await
    }
}

pub(super) async fn memory() -> Database {
    Database::open("sqlite::memory:").await.unwrap()
}

pub(super) struct OnAir {
    pub(super) running: Running,
    pub(super) database: Database,
    pub(super) url: String,
    pub(super) acme: A2a,
    pub(super) rival: A2a,
}

impl OnAir {
    pub(super) async fn start(server: Server<Station>, database: &Database) -> Self {
        let running = server
            .with_database(database.clone())
            .start()
            .await
            .unwrap();
        let ((listener, url), router) = (listen().await, running.router());
        tokio::spawn(async move { axum::serve(listener, router).await });
        Self {
            running,
            database: database.clone(),
            acme: A2a::new(&url, Some(ACME)),
            rival: A2a::new(&url, Some(RIVAL)),
            url,
        }
    }
}

/// Changes the buy `mb_1`.
pub(super) async fn update(caller: &A2a, changes: Value) -> Value {
    let request = keyed(with(json!({"media_buy_id": "mb_1"}), changes));
    caller.call("update_media_buy", request).await
}

pub(super) async fn register(caller: &A2a, webhook: Value) {
    let answer = update(caller, json!({"reporting_webhook": webhook})).await;
    assert_eq!(answer["media_buy_id"], "mb_1", "{answer}");
}

/// Replaces the subscribers of an account.
pub(super) async fn subscribe(caller: &A2a, account_id: &str, configs: Value) -> Value {
    let entry = json!({"account": {"account_id": account_id}, "notification_configs": configs});
    let request = json!({"idempotency_key": crate::shop::key(), "accounts": [entry]});
    caller.call("sync_accounts", request).await
}

pub(super) async fn subscribe_to_agent(caller: &A2a, configs: Value) -> Value {
    let request = json!({"idempotency_key": crate::shop::key(), "notification_configs": configs});
    caller
        .call("sync_agent_notification_configs", request)
        .await
}
