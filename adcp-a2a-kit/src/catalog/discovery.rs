//! Answering `get_products` and `list_products`.

use std::sync::Arc;

use adcp_a2a_runtime::checked::Assembled;
use adcp_a2a_runtime::types::{
    GetProductsRequest, GetProductsRequestBuyingMode, GetProductsResponse,
    GetProductsResponseCacheScope, ListProductsRequest, ListProductsResponse,
    ListProductsResponseCacheScope, ListProductsResponseOutcome, Product, RequestProposalsRequest,
};
use adcp_a2a_runtime::{AdcpError, Release};
use serde_json::{Value, json};

use super::facts::fact;
use super::fields::{Fields, REQUIRED};
use super::filter::Filter;
use super::refine::Refined;
use super::stock::Stock;
use super::{Brief, Catalog, Offer, legacy};
use crate::paging::{self, PAGE_BYTES};
use crate::refusals::refuse_unsupported;
use crate::{formats, json};

/// AdCP's default for `list_products`.
const DEFAULT_LISTING: u64 = 25;
/// To count for an earlier release is to try each product against its schema.
const MOST_COUNTED: usize = 1000;

/// The next product's place in the list, and a hash of its id, in case the list has changed.
type Position = (usize, u64);

impl Catalog {
    /// Answers `get_products` in each buying mode, with what the caller's `release` can express.
    ///
    /// For a brief or a refinement, `rank` gets the offers that pass the filters. It puts the best
    /// first, and may remove any.
    ///
    /// Products that are shown whole go out as they were checked and written when the catalog was
    /// made. To add to the answer, call [`Assembled::into_plain`].
    ///
    /// # Errors
    ///
    /// The filters contradict the targeting, or can't be applied; or the cursor is unknown.
    pub fn get_products(
        &self,
        request: &GetProductsRequest,
        release: Release,
        rank: impl FnOnce(&Brief, &mut Vec<&Offer>),
    ) -> Result<Assembled<GetProductsResponse>, AdcpError> {
        let stock = self.stock();
        let criteria = criteria_of(request);
        legacy::check_agreement(&criteria)?;
        let filter = Filter::read(&criteria, "", "filters")?;
        #[allow(deprecated, reason = "the members that make it valid are set below")]
        let mut response =
            GetProductsResponse::new().with_cache_scope(GetProductsResponseCacheScope::Public);
        let fields = request
            .fields
            .as_ref()
            .map(|it| Fields::new(it.iter().map(|it| it.as_str()), &criteria));
        let is_wholesale = request.buying_mode == GetProductsRequestBuyingMode::Wholesale;
        // AdCP 3.0 has no versions of the feed.
        if is_wholesale && release.as_str() != "3.0" {
            let version = stock.version();
            response = response
                .with_wholesale_feed_version(&version)
                .with_pricing_version(&version);
            if is_unchanged(
                &version,
                &request.if_wholesale_feed_version,
                &request.if_pricing_version,
                fields.as_ref(),
            ) {
                return Ok(response.with_unchanged(true).into());
            }
        }

        let mut offers = filter.select(stock.iter(), &self.features);
        if let Some(refinements) = &request.refine {
            let refined = Refined::read(refinements, &stock)?;
            offers.retain(|it| !refined.omitted.contains(it.id()));
            let (included, mut others): (Vec<_>, _) = offers
                .into_iter()
                .partition(|it| refined.included.contains(it.id()));
            rank(&Brief::new(refined.asks), &mut others);
            offers = [included, others].concat();
            response.refinement_applied = Some(refined.applied);
        } else if !is_wholesale {
            rank(
                &Brief::new(request.brief.clone().unwrap_or_default()),
                &mut offers,
            );
        }

        let pagination = request.pagination.as_deref();
        let (shown, next) = page(
            &offers,
            paging::position(pagination)?,
            paging::size(pagination),
            release,
        );
        let mut pagination = paging::response(next)?;
        if release == Release::LATEST || offers.len() <= MOST_COUNTED {
            pagination.total_count =
                Some(offers.iter().filter(|it| it.can_be_shown(release)).count() as u64);
        }
        response = response.with_pagination(pagination);

        let is_whole = |offer: &Offer| fields.is_none() && admits_all_prices(&filter, offer);
        let whole =
            |offer: &&Offer| is_whole(offer).then(|| offer.shown(release, &stock.decoded))?;
        if let Some(products) = shown.iter().map(whole).collect::<Option<Vec<_>>>() {
            return Ok(Assembled::new(response).with_items(|it| &it.products, products));
        }
        let (mut products, mut advisories) = (Vec::new(), Vec::new());
        for offer in shown {
            let mut product = priced(offer, &stock, &filter)?;
            if release < Release::LATEST || !offer.has_settled_formats {
                let place = format!("products[{}].", products.len());
                advisories.extend(formats::project(&mut product, release, &place));
            }
            products.push(match &fields {
                Some(fields) => trim(fields, &product, release)?,
                None => product,
            });
        }
        response.errors = (!advisories.is_empty()).then_some(advisories);
        Ok(response.with_products(products).into())
    }

    /// The best `count` products for a `request_proposals`, with the prices that its criteria admit.
    ///
    /// # Errors
    ///
    /// The criteria can't be applied.
    pub fn shortlist(
        &self,
        request: &RequestProposalsRequest,
        count: usize,
        rank: impl FnOnce(&Brief, &mut Vec<&Offer>),
    ) -> Result<Vec<Product>, AdcpError> {
        let (stock, criteria) = (self.stock(), json::of(request.criteria.as_deref()));
        let has = |member| (member, !criteria[member].is_null());
        refuse_unsupported("criteria.", &[has("catalog"), has("outcome_target")])?;
        let filter = Filter::read(&criteria, "criteria.", "offer_filters")?;
        let mut offers = filter.select(stock.iter(), &self.features);
        rank(&Brief::new(request.brief.clone()), &mut offers);
        offers
            .iter()
            .take(count)
            .map(|offer| {
                let mut product = priced(offer, &stock, &filter)?;
                formats::project(&mut product, Release::LATEST, "");
                Ok(product)
            })
            .collect()
    }

    /// Answers `list_products`.
    ///
    /// # Errors
    ///
    /// The criteria can't be applied, or the cursor is unknown.
    pub fn list_products(
        &self,
        request: &ListProductsRequest,
    ) -> Result<Assembled<ListProductsResponse>, AdcpError> {
        let stock = self.stock();
        let criteria = json::of(request.criteria.as_deref());
        refuse_unsupported("criteria.", &[("catalog", !criteria["catalog"].is_null())])?;
        let filter = Filter::read(&criteria, "criteria.", "offer_filters")?;
        let fields = request
            .fields
            .as_ref()
            .map(|it| Fields::new(it.iter().map(|it| it.as_str()), &criteria));
        let version = stock.version();
        #[allow(deprecated, reason = "the members that make it valid are set below")]
        let mut response = ListProductsResponse::new()
            .with_feed_version(&version)
            .with_pricing_version(&version)
            .with_cache_scope(ListProductsResponseCacheScope::Public);
        if is_unchanged(
            &version,
            &request.if_feed_version,
            &request.if_pricing_version,
            fields.as_ref(),
        ) {
            return Ok(response
                .with_outcome(ListProductsResponseOutcome::Unchanged)
                .into());
        }

        let offers = filter.select(stock.iter(), &self.features);
        let position = request
            .cursor
            .as_deref()
            .map(|it| paging::decode(it, "cursor"));
        let size = request.max_results.unwrap_or(DEFAULT_LISTING) as usize;
        let (shown, next) = page(&offers, position.transpose()?, size, Release::LATEST);
        response.next_cursor = next.map(paging::encode).transpose()?;
        response = response.with_outcome(ListProductsResponseOutcome::Listed);

        if fields.is_none() && shown.iter().all(|it| admits_all_prices(&filter, it)) {
            let listings = shown.iter().map(|offer| offer.listing(&stock.decoded));
            let listings = listings.collect::<Result<Vec<_>, _>>()?;
            return Ok(Assembled::new(response).with_items(|it| &it.products, listings));
        }
        let mut listings = Vec::new();
        for offer in shown {
            let listing = offer.listing(&stock.decoded)?.to_plain();
            let mut listing = listing.map_err(AdcpError::internal)?;
            if let Some(options) = &mut listing.pricing_options {
                let mut prices = offer.prices.iter();
                options.retain(|_| prices.next().is_some_and(|it| filter.admits_price(it)));
            }
            listings.push(match &fields {
                Some(fields) => fields.trim(&listing, &[])?,
                None => listing,
            });
        }
        Ok(response.with_products(listings).into())
    }
}

fn admits_all_prices(filter: &Filter, offer: &Offer) -> bool {
    offer.prices.iter().all(|it| filter.admits_price(it))
}

fn priced(offer: &Offer, stock: &Stock, filter: &Filter) -> Result<Product, AdcpError> {
    let mut product = Arc::unwrap_or_clone(offer.product(&stock.decoded)?);
    let mut admitted = offer.prices.iter().map(|it| filter.admits_price(it));
    product
        .pricing_options
        .retain(|_| admitted.next() == Some(true));
    Ok(product)
}

/// The members of a request that select products, without its `context`, which may be large.
fn criteria_of(request: &GetProductsRequest) -> Value {
    json::without_nulls(json!({
        "filters": request.filters,
        "targeting_overlay": request.targeting_overlay,
        "property_list": request.property_list,
        "required_overlay_support": request.required_overlay_support,
        "required_media_buy_support": request.required_media_buy_support,
        "required_policies": request.required_policies,
        "media_buy_frequency_cap": request.media_buy_frequency_cap,
    }))
}

/// A forecast is no part of the versioned feed, so a buyer that asks for one always gets it.
fn is_unchanged(
    version: &str,
    feed: &Option<String>,
    prices: &Option<String>,
    fields: Option<&Fields>,
) -> bool {
    feed.as_deref() == Some(version)
        && prices.as_deref().is_none_or(|held| held == version)
        && !fields.is_some_and(|fields| fields.has("forecast"))
}

fn page<'a>(
    offers: &[&'a Offer],
    position: Option<Position>,
    size: usize,
    release: Release,
) -> (Vec<&'a Offer>, Option<Position>) {
    let start = position.map_or(0, |(number, id)| {
        let is_next = |offer: &&Offer| fact(&[offer.id()]) == id;
        let found = offers.get(number).is_some_and(is_next).then_some(number);
        found
            .or_else(|| offers.iter().position(is_next))
            .unwrap_or(number.min(offers.len()))
    });
    let (mut shown, mut bytes) = (Vec::new(), 0);
    for (number, offer) in offers
        .iter()
        .enumerate()
        .skip(start)
        .filter(|(_, it)| it.can_be_shown(release))
    {
        if shown.len() >= size || bytes >= PAGE_BYTES {
            return (shown, Some((number, fact(&[offer.id()]))));
        }
        bytes += offer.weight;
        shown.push(*offer);
    }
    (shown, None)
}

/// The schema wants a format in one shape, and an earlier release may be able to read only the names.
fn trim(fields: &Fields, product: &Product, release: Release) -> Result<Product, AdcpError> {
    let mut required = REQUIRED.to_vec();
    let has_ids = product.format_ids.is_some();
    if has_ids && (release < Release::V3_2 || product.format_options.is_none()) {
        required.push("format_ids");
    } else if !(has_ids && fields.has("format_ids")) {
        required.push("format_options");
    }
    fields.trim(product, &required)
}
