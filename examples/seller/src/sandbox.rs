//! The hooks through which `comply_test_controller` reaches the seller's data. They act on all of
//! the caller's accounts, and on nobody else's.

use std::collections::HashMap;
use std::sync::{PoisonError, RwLock};

use adcp_a2a_kit::accounts;
use adcp_a2a_kit::buys::{Line, MediaBuy};
use adcp_a2a_kit::catalog::{Catalog, CatalogError};
use adcp_a2a_kit::creatives::Creative;
use adcp_a2a_kit::delivery::{Counts, Delivery};
use adcp_a2a_kit::lifecycle::Life;
use adcp_a2a_kit::records::Record;
use adcp_a2a_kit::refusals::invalid;
use adcp_a2a_runtime::comply::{Seed, StatusChange, TestController, Transition};
use adcp_a2a_runtime::prelude::*;
use adcp_a2a_runtime::types::documents::AccountStatusChangedWebhookReasonCode::ManualUpdate;
use adcp_a2a_runtime::types::{
    Account, AccountStatus, BillingParty, BrandReference, CanonicalFormatKind, CreativeStatus,
    MediaBuyId, MediaBuyStatus, Package, PricingOption, Product, SeedSuccess, SimulationSuccess,
    Timestamp,
};
use chrono::{TimeDelta, Utc};
use tasks::comply_test_controller::{Operation, Params};

use crate::books::{books, desk};
use crate::{Seller, inventory};

/// More products than a storyboard seeds.
const LONGEST_BATCH: usize = 16;

/// The catalogs of the callers that have seeded products. A test run seeds its own, so they need
/// not outlive the process.
#[derive(Debug, Default)]
pub(crate) struct Sandbox(RwLock<HashMap<String, Seeded>>);

impl Sandbox {
    pub(crate) fn catalog_of(&self, caller: &Caller) -> Option<Catalog> {
        let all = self.0.read().unwrap_or_else(PoisonError::into_inner);
        Some(all.get(caller.principal())?.catalog.clone())
    }
}

/// A storyboard seeds a batch of products, then seeds each again with its price, and expects to
/// find them first, in that order.
#[derive(Debug)]
struct Seeded {
    catalog: Catalog,
    batch: Vec<Product>,
    is_priced: bool,
}

impl Seeded {
    fn add(&mut self, product: Product) -> Result<(), CatalogError> {
        self.catalog.insert(product.clone())?;
        let known = self
            .batch
            .iter()
            .position(|it| it.product_id == product.product_id);
        match known {
            Some(index) => self.batch[index] = product,
            None if self.is_priced || self.batch.len() == LONGEST_BATCH => {
                self.batch = vec![product]
            }
            None => self.batch.push(product),
        }
        self.is_priced = known.is_some();
        self.batch
            .iter()
            .rev()
            .try_for_each(|it| self.catalog.insert(it.clone()))
    }
}

pub(crate) fn controller() -> TestController<Seller> {
    TestController::new()
        .runner_allowances(true)
        .seed_product(seed_product)
        .seed_account(seed_account)
        .seed_creative(seed_creative)
        .seed_media_buy(seed_media_buy)
        .force_account_status(force_account_status)
        .force_creative_status(force_creative_status)
        .force_media_buy_status(force_media_buy_status)
        .simulate_delivery(simulate_delivery)
        .simulate_budget_spend(simulate_budget_spend)
        .scenario("compact_product_lifecycle_probe", probe)
        .scenario("compact_direct_buy_lifecycle_probe", probe)
        .scenario("seed_creative_format", seed_format)
}

/// The controller may be called without naming an account.
fn account_id(cx: &Context<Seller>) -> &str {
    cx.account().map_or("unnamed", ResolvedAccount::id)
}

async fn seed_product(cx: Context<Seller>, product: Product) -> Result<(), AdcpError> {
    if let Some(Sandbox(catalogs)) = &cx.sandbox {
        let mut catalogs = catalogs.write().unwrap_or_else(PoisonError::into_inner);
        let unseeded = || Seeded {
            catalog: cx.catalog.clone(),
            batch: Vec::new(),
            is_priced: false,
        };
        catalogs
            .entry(cx.caller().principal().to_owned())
            .or_insert_with(unseeded)
            .add(product)
            .map_err(|cause| invalid("params.fixture", cause.to_string()))?;
    }
    Ok(())
}

/// The named formats are those of the products, so a format is seeded as a product that takes it.
async fn seed_format(
    cx: Context<Seller>,
    params: Params,
) -> Result<ComplyTestControllerResponse, AdcpError> {
    let id = params
        .format_id
        .ok_or_else(|| invalid("params.format_id", "is required"))?;
    let fixture = params.fixture.unwrap_or_default();
    let name = fixture
        .get("name")
        .and_then(|it| it.as_str())
        .unwrap_or(id.as_str());
    seed_product(cx, inventory::for_format(id.as_str(), name)).await?;
    Ok(adcp!(SeedSuccess {}).into())
}

async fn seed_account(cx: Context<Seller>, seed: Seed) -> Result<(), AdcpError> {
    let account = adcp!(Account {
        account_id: seed.id(),
        name: seed.get("name")?.unwrap_or_else(|| seed.id().to_owned()),
        status: seed.get("status")?.unwrap_or(AccountStatus::Active),
        brand?: seed.get::<BrandReference>("brand")?,
        operator?: seed.get::<String>("operator")?,
        billing?: seed.get::<BillingParty>("billing")?,
        timezone?: seed.get::<String>("timezone")?,
        sandbox: true,
        revision: 1,
    });
    books(&cx).put(&account).await
}

async fn seed_creative(cx: Context<Seller>, seed: Seed) -> Result<(), AdcpError> {
    let content = adcp!(tasks::sync_creatives::RequestCreative {
        creative_id: seed.id(),
        name: seed.get("name")?.unwrap_or_else(|| seed.id().to_owned()),
        format_kind: seed
            .get("format_kind")?
            .unwrap_or(CanonicalFormatKind::Image),
        assets: {},
    });
    let status = seed.get("status")?.unwrap_or(CreativeStatus::Approved);
    let creative = Creative::new(account_id(&cx), content, status);
    books(&cx).put(&creative).await
}

async fn seed_media_buy(cx: Context<Seller>, seed: Seed) -> Result<(), AdcpError> {
    let start = seed.get("start_time")?.unwrap_or_else(Timestamp::now);
    let end = seed
        .get("end_time")?
        .unwrap_or_else(|| (Utc::now() + TimeDelta::days(30)).into());
    let mut buy = MediaBuy::new(
        seed.id().into(),
        account_id(&cx),
        Life::unchecked(start, end),
    );
    buy.currency = seed.get("currency")?.unwrap_or_else(|| "USD".to_owned());
    let catalog = cx.catalog_for(cx.caller());
    for package in seed.get::<Vec<Package>>("packages")?.into_iter().flatten() {
        let product = package
            .product_id
            .as_ref()
            .and_then(|id| catalog.get(id.as_str()));
        let price = product.and_then(|product| product.pricing_options.first().cloned());
        let price = price.unwrap_or_else(|| {
            adcp!(PricingOption {
                pricing_model: "cpm",
                pricing_option_id: "unlisted",
                currency: &buy.currency
            })
        });
        buy.lines.push(Line::new(package, price));
    }
    let status = seed.get("status")?.unwrap_or(MediaBuyStatus::Active);
    buy.life.set_status(status, Utc::now());
    // What an earlier run left under this id goes, so that a run can be repeated.
    let books = &books(&cx);
    if let Some(earlier) = books.get::<MediaBuy>(seed.id()).await? {
        books.delete(&Delivery::of(books, &earlier).await?).await?;
        books.delete(&earlier).await?;
    }
    buy.save(books, "created").await
}

async fn force_account_status(
    cx: Context<Seller>,
    change: StatusChange<AccountStatus>,
) -> Result<Transition, AdcpError> {
    let books = &books(&cx);
    books.lock(Account::TABLE).await?;
    let mut account: Account = books
        .get(change.id())
        .await?
        .ok_or_else(|| change.not_found())?;
    let mut status = account.status;
    let transition = change.apply(&mut status)?;
    accounts::change_status(books, &mut account, status, ManualUpdate).await?;
    Ok(transition)
}

async fn force_creative_status(
    cx: Context<Seller>,
    change: StatusChange<CreativeStatus>,
) -> Result<Transition, AdcpError> {
    let books = &books(&cx);
    books.lock(Creative::TABLE).await?;
    let mut creative: Creative = books
        .get(change.id())
        .await?
        .ok_or_else(|| change.not_found())?;
    let mut status = creative.status;
    let transition = change.apply(&mut status)?;
    creative
        .change_status(books, status, change.reason())
        .await?;
    Ok(transition)
}

async fn force_media_buy_status(
    cx: Context<Seller>,
    change: StatusChange<MediaBuyStatus>,
) -> Result<Transition, AdcpError> {
    let mut buy = MediaBuy::lock(&books(&cx), change.id()).await?;
    let mut status = buy.status();
    let transition = change.apply(&mut status)?;
    buy.life.set_status(status, Utc::now());
    buy.save(&books(&cx), status.as_str()).await?;
    Ok(transition)
}

async fn simulate_delivery(
    cx: Context<Seller>,
    id: MediaBuyId,
    simulation: Params,
) -> Result<(), AdcpError> {
    let books = &books(&cx);
    let buy = MediaBuy::lock(books, id.as_str()).await?;
    let count = |count: Option<u64>| count.unwrap_or_default() as f64;
    let mut counts = Counts::default();
    counts.impressions = count(simulation.impressions);
    counts.clicks = count(simulation.clicks);
    counts.conversions = count(simulation.conversions);
    counts.spend = simulation.reported_spend.map_or(0.0, |spend| spend.amount);
    let mut delivery = Delivery::of(books, &buy).await?;
    delivery.add(
        &buy,
        &simulation
            .delivery_date
            .unwrap_or_else(|| Utc::now().date_naive().into()),
        counts,
    );
    delivery.viewability = simulation.viewability.or(delivery.viewability);
    books.put(&delivery).await
}

async fn simulate_budget_spend(
    cx: Context<Seller>,
    id: MediaBuyId,
    percentage: f64,
) -> Result<(), AdcpError> {
    let books = &books(&cx);
    let buy = MediaBuy::lock(books, id.as_str()).await?;
    let mut delivery = Delivery::of(books, &buy).await?;
    let mut counts = Counts::default();
    counts.spend = (buy.total_budget() * percentage / 100.0 - delivery.spend()).max(0.0);
    delivery.add(&buy, &Utc::now().date_naive().into(), counts);
    books.put(&delivery).await
}

/// Confirms that a product is on sale, which is all that a buy or a proposal needs, or ends a hold.
async fn probe(
    cx: Context<Seller>,
    params: Params,
) -> Result<ComplyTestControllerResponse, AdcpError> {
    let simulated = match (params.operation, params.product_id, params.proposal_id) {
        (Some(Operation::Prepare), Some(id), _) => {
            cx.catalog_for(cx.caller())
                .on_sale(id.as_str(), "params.product_id")?;
            adcp!(SimulationSuccess { simulated: { prepared: true, product_id: id.as_str() } })
        }
        (Some(Operation::ExpireProposal), _, Some(id)) => {
            desk(&cx).expire(id.as_str()).await?;
            adcp!(SimulationSuccess { simulated: { expiry_processed: true, proposal_id: id.as_str(), target_time: Timestamp::now().as_str() } })
        }
        _ => {
            return Err(invalid(
                "params.operation",
                "prepare a product_id, or expire a proposal_id",
            ));
        }
    };
    Ok(simulated.into())
}
