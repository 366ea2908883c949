//! Configured products: copies of listed products that have one buyer's targeting bound to them,
//! under ids of their own, until they expire.

mod configuration;
pub(super) mod id;
mod shelf;

use std::collections::HashMap;
use std::sync::Arc;

use adcp_a2a_runtime::checked::Assembled;
use adcp_a2a_runtime::types::{
    GetProductsRequest, GetProductsRequestBuyingMode, GetProductsRequestRefineItem,
    GetProductsResponse, GetProductsResponseCacheScope, GetProductsResponseRefinementAppliedItem,
    PackageRequest, Product, TargetingOverlay,
};
use adcp_a2a_runtime::{AdcpError, Context, Release, ResolvedAccount};
use chrono::{DateTime, SubsecRound, TimeDelta, Utc};
pub use configuration::Configuration;
use configuration::{Wanted, bound_targeting};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use shelf::{Rows, Shelf};

use super::fields::{Fields, REQUIRED};
use super::offer::judge_by_terms;
use super::{Brief, Catalog, Offer, check_unexpired};
use crate::json::{self, typed};
use crate::lifecycle::MOST_PACKAGES;
use crate::paging::weight;
use crate::refusals::check_at_most;

/// The table of configured products, for `Server::migrations`.
pub const MIGRATIONS: &[&str] = &[include_str!("table.sql")];

/// Each product of an answer may get a changed copy of it.
const LARGEST_TARGETING: usize = 256 << 10;
/// Each package of an order gets a copy of the targeting that is bound to its product.
const MOST_BOUND: usize = 4 << 20;
/// As many as a page can show.
const MOST_REFINED: usize = 100;

/// Makes and finds one caller's configured products, in the transaction of one call.
#[derive(Debug)]
pub struct Configurator<'a> {
    shelf: Shelf<'a>,
    account_id: Option<&'a str>,
    release: Release,
    now: DateTime<Utc>,
    lifetime: TimeDelta,
}

/// A configured product as it is stored, still under the id of the listed one.
#[derive(Serialize, Deserialize)]
struct Stored {
    account_id: Option<String>,
    /// The id of the row that holds the requested targeting.
    targeting: String,
    product: Product,
}

impl<'a> Configurator<'a> {
    /// A product that is configured under an account is unknown under the caller's other accounts.
    pub fn of<A>(cx: &'a Context<A>) -> Self {
        Self {
            shelf: Shelf {
                transaction: cx.transaction(),
                principal: cx.caller().principal(),
            },
            account_id: cx.account().map(ResolvedAccount::id),
            release: cx.release(),
            now: Utc::now(),
            lifetime: TimeDelta::days(1),
        }
    }

    /// Makes each of the caller's configured products known under all of its accounts.
    #[must_use]
    pub fn across_accounts(mut self) -> Self {
        self.account_id = None;
        self
    }

    /// How long a configured product can be bought: by default a day, and at most a year.
    #[must_use]
    pub fn with_lifetime(mut self, time: TimeDelta) -> Self {
        self.lifetime = time.clamp(TimeDelta::zero(), TimeDelta::days(365));
        self
    }

    /// Answers as [`Catalog::get_products`] does, but with configured products if there is targeting.
    ///
    /// `from_brief` is the hard targeting that you have read from the brief. `adjust` gets each
    /// product of the page. A wholesale request, and one for a release before 3.2, gets listed products.
    ///
    /// # Errors
    ///
    /// Those of the catalog, `PRODUCT_EXPIRED` for a refinement of an expired configured product,
    /// and `RATE_LIMITED` if the caller holds too many.
    pub async fn get_products(
        &self,
        catalog: &Catalog,
        request: &GetProductsRequest,
        from_brief: Option<&TargetingOverlay>,
        rank: impl FnOnce(&Brief, &mut Vec<&Offer>),
        adjust: impl FnMut(&mut Configuration),
    ) -> Result<Assembled<GetProductsResponse>, AdcpError> {
        if !self.configures(request, from_brief) {
            return catalog.get_products(request, self.release, rank);
        }
        // Boxed, so that a call without targeting doesn't carry this large future.
        let response = Box::pin(self.configure(catalog, request, from_brief, rank, adjust));
        Ok(response.await?.into())
    }

    /// The catalog to take an order from: it also has the configured products that the packages
    /// name. The targeting that is bound to such a product is added to its package's, for each
    /// dimension of which the package says nothing.
    ///
    /// # Errors
    ///
    /// `INVALID_REQUEST`, if the packages would have too much targeting.
    pub async fn for_order(
        &self,
        catalog: &Catalog,
        packages: Option<&mut Vec<PackageRequest>>,
    ) -> Result<Catalog, AdcpError> {
        let (mut products, mut bytes) = (HashMap::new(), 0);
        for package in packages.into_iter().flatten().take(MOST_PACKAGES) {
            let Some((product, requested)) = self.find(package.product_id.as_str()).await? else {
                continue;
            };
            let bound = bound_targeting(&product, requested);
            bytes += weight(&bound.to_string());
            check_at_most(
                "packages",
                bytes,
                MOST_BOUND,
                "bytes of targeting in an order",
            )?;
            let mut targeting = json::into_map(bound);
            targeting.extend(json::into_map(json::of(
                package.targeting_overlay.as_deref(),
            )));
            package.targeting_overlay = Some(typed(targeting.into())?);
            products.insert(product.product_id.as_str().to_owned(), Arc::new(product));
        }
        let mut catalog = catalog.clone();
        catalog.configured = products;
        Ok(catalog)
    }

    async fn configure(
        &self,
        catalog: &Catalog,
        request: &GetProductsRequest,
        from_brief: Option<&TargetingOverlay>,
        rank: impl FnOnce(&Brief, &mut Vec<&Offer>),
        mut adjust: impl FnMut(&mut Configuration),
    ) -> Result<GetProductsResponse, AdcpError> {
        let mut request = request.clone();
        let (wanted, confirmation) = combine(request.targeting_overlay.as_deref(), from_brief)?;
        let refined = self.list_refined(&mut request).await?;
        let fields = request.fields.take().map(|asked| {
            let criteria = json!({
                "targeting_overlay": wanted.as_ref().map(|it| &it.json),
                "required_overlay_support": request.required_overlay_support,
                "required_media_buy_support": request.required_media_buy_support,
            });
            Fields::new(
                asked.iter().map(|it| it.as_str()),
                &json::without_nulls(criteria),
            )
        });
        let mut response = search(catalog, request, wanted.as_deref(), rank)?;

        let (mut rows, mut products) = (Rows::new(), Vec::new());
        for listed in response.products.take().into_iter().flatten() {
            let earlier = refined.get(listed.product_id.as_str()).map(|it| &it.wanted);
            let mut product = listed;
            if let Some(wanted) = wanted.as_ref().or(earlier) {
                let mut configuration = Configuration::new(product, wanted);
                adjust(&mut configuration);
                let Some(configured) = configuration.finish()? else {
                    continue;
                };
                product = self.issue(configured, wanted, &mut rows)?;
            }
            products.push(trim(fields.as_ref(), product)?);
        }
        if !rows.is_empty() {
            self.shelf.keep(&rows, self.now, self.expiry()).await?;
            if self.account_id.is_some() {
                response.cache_scope = Some(GetProductsResponseCacheScope::Account);
            }
        }
        for applied in response.refinement_applied.iter_mut().flatten() {
            if let GetProductsResponseRefinementAppliedItem::Product(applied) = applied
                && let Some(earlier) = refined.get(applied.product_id.as_str())
            {
                applied.product_id = earlier.id.as_str().into();
            }
        }
        if let Some(pagination) = &mut response.pagination {
            // `adjust` may yet withdraw products of other pages.
            pagination.total_count = None;
        }
        response.targeting_resolution = confirmation.map(typed).transpose()?;
        Ok(response.with_products(products))
    }

    fn configures(
        &self,
        request: &GetProductsRequest,
        from_brief: Option<&TargetingOverlay>,
    ) -> bool {
        let names_configured = |item: &GetProductsRequestRefineItem| {
            item.as_product()
                .is_some_and(|it| id::split(it.product_id.as_str()).is_some())
        };
        self.release >= Release::V3_2
            && request.buying_mode != GetProductsRequestBuyingMode::Wholesale
            && (request.targeting_overlay.is_some()
                || from_brief.is_some()
                || request.refine.iter().flatten().any(names_configured))
    }

    fn expiry(&self) -> DateTime<Utc> {
        (self.now + self.lifetime).trunc_subsecs(0)
    }

    /// Gives a product its id and expiry, and adds the rows that keep it.
    fn issue(
        &self,
        product: Product,
        wanted: &Wanted,
        rows: &mut Rows,
    ) -> Result<Product, AdcpError> {
        let stored = Stored {
            account_id: self.account_id.map(str::to_owned),
            targeting: wanted.digest.clone(),
            product,
        };
        let body = serde_json::to_string(&stored).map_err(AdcpError::internal)?;
        let digest = id::digest(&body);
        let product = stored.into_product(&digest, self.expiry());
        rows.insert(digest, body);
        rows.entry(wanted.digest.clone())
            .or_insert_with(|| wanted.text.clone());
        Ok(product)
    }

    /// A product that was configured for this account, even an expired one, and the targeting that
    /// was requested for it.
    async fn find(&self, id: &str) -> Result<Option<(Product, Value)>, AdcpError> {
        let Some((_, digest)) = id::split(id) else {
            return Ok(None);
        };
        let Some((body, expiry)) = self.shelf.get::<Value>(digest).await? else {
            return Ok(None);
        };
        // The id may name a row of targeting, which is no product.
        let Ok(stored) = Stored::deserialize(body) else {
            return Ok(None);
        };
        let accounts = self.account_id.zip(stored.account_id.as_deref());
        if accounts.is_some_and(|(own, its)| own != its) {
            return Ok(None);
        }
        let requested = self.shelf.get::<Value>(&stored.targeting).await?;
        let product = stored.into_product(digest, expiry);
        Ok(requested
            .filter(|_| product.product_id == id)
            .map(|(requested, _)| (product, requested)))
    }

    /// Puts the listed products in the place of the configured ones that a request refines, and
    /// gives those by the listed ids.
    async fn list_refined(
        &self,
        request: &mut GetProductsRequest,
    ) -> Result<HashMap<String, Earlier>, AdcpError> {
        let (mut refined, mut count) = (HashMap::new(), 0);
        for (index, item) in request.refine.iter_mut().flatten().enumerate() {
            let GetProductsRequestRefineItem::Product(item) = item else {
                continue;
            };
            let id = item.product_id.as_str().to_owned();
            let Some((listed, _)) = id::split(&id) else {
                continue;
            };
            count += 1;
            check_at_most("refine", count, MOST_REFINED, "configured products")?;
            if let Some((product, requested)) = self.find(&id).await? {
                check_unexpired(&product, &format!("refine[{index}].product_id"))?;
                item.product_id = listed.into();
                let (listed, wanted) = (listed.to_owned(), Wanted::new(requested, Vec::new())?);
                refined.insert(listed, Earlier { id, wanted });
            }
        }
        Ok(refined)
    }
}

/// A configured product that a request refines.
struct Earlier {
    id: String,
    wanted: Arc<Wanted>,
}

impl Stored {
    /// It expires no later than the listed product.
    fn into_product(self, digest: &str, expiry: DateTime<Utc>) -> Product {
        let mut product = self.product;
        product.product_id = id::join(product.product_id.as_str(), digest).into();
        let own = product.expires_at.take().filter(|it| it.to_utc() < expiry);
        product.with_expires_at(own.unwrap_or_else(|| expiry.into()))
    }
}

/// All of a request's targeting, and the `targeting_resolution` that confirms the brief's part of
/// it. Where both speak of a dimension, the overlay counts.
fn combine(
    overlay: Option<&TargetingOverlay>,
    from_brief: Option<&TargetingOverlay>,
) -> Result<(Option<Arc<Wanted>>, Option<Value>), AdcpError> {
    let mut all = json::into_map(json::of(overlay));
    let mut read = json::into_map(json::of(from_brief));
    read.retain(|dimension, _| !all.contains_key(dimension));
    all.extend(read.clone());
    if all.is_empty() {
        return Ok((None, None));
    }
    let wanted = Wanted::new(all.into(), read.keys().cloned().collect())?;
    check_at_most(
        "targeting_overlay",
        wanted.text.len(),
        LARGEST_TARGETING,
        "bytes",
    )?;
    let confirmation = (!read.is_empty()).then(|| json!({"brief_targeting": read}));
    Ok((Some(wanted), confirmation))
}

/// The catalog's answer. It would hold products to the exact ages, so those are judged here.
fn search(
    catalog: &Catalog,
    mut request: GetProductsRequest,
    wanted: Option<&Wanted>,
    rank: impl FnOnce(&Brief, &mut Vec<&Offer>),
) -> Result<GetProductsResponse, AdcpError> {
    let mut targeting = json::into_map(wanted.map_or(Value::Null, |it| it.json.clone()));
    let has_ages = targeting.remove("demographics").is_some();
    request.targeting_overlay = Some(typed(targeting.into())?);
    let answer = catalog.get_products(&request, Release::LATEST, |brief, offers| {
        if let Some(wanted) = wanted.filter(|_| has_ages) {
            let mut suits = judge_by_terms(|product| wanted.ages_suit(product));
            offers.retain(|offer| suits(offer));
        }
        rank(brief, offers);
    });
    answer?.into_plain()
}

/// A buyer must learn that a product is configured, and when it expires, whatever `fields` it asks for.
fn trim(fields: Option<&Fields>, product: Product) -> Result<Product, AdcpError> {
    let format = match product.format_options {
        Some(_) => "format_options",
        None => "format_ids",
    };
    let required = [&REQUIRED[..], &["is_custom", "expires_at", format]].concat();
    match fields {
        Some(fields) => fields.trim(&product, &required),
        None => Ok(product),
    }
}
