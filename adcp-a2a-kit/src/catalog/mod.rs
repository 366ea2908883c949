//! The products on sale, and the answers to `get_products` and `list_products`.

mod configured;
mod discovery;
mod facts;
mod fields;
mod filter;
mod legacy;
mod load;
mod named_formats;
mod offer;
mod refine;
mod stock;
mod terms;

use std::collections::{BTreeSet, HashMap};
use std::path::Path;
use std::sync::{Arc, PoisonError, RwLock};

use adcp_a2a_runtime::types::{MediaBuyFeatures, Payload, Product};
use adcp_a2a_runtime::{AdcpError, ErrorCode, Release};
use chrono::Utc;
pub use configured::{Configuration, Configurator, MIGRATIONS};
pub use load::CatalogError;
pub use offer::{Brief, Offer};
use stock::Stock;

use crate::formats;
use crate::json::members;
use crate::refusals::refusal;

/// Products that have been checked once, and indexed.
///
/// A clone is cheap. It keeps the products of that moment, whatever is later done to the original.
#[derive(Debug)]
pub struct Catalog {
    stock: RwLock<Arc<Stock>>,
    features: Arc<BTreeSet<String>>,
    /// Those that one order names, by id.
    configured: HashMap<String, Arc<Product>>,
}

impl Catalog {
    /// A catalog of these products, listed in this order.
    ///
    /// # Errors
    ///
    /// A product breaks AdCP's schema, or an id is empty or repeated.
    pub fn new(products: impl IntoIterator<Item = Product>) -> Result<Self, CatalogError> {
        load::check_all(products.into_iter().map(|it| Ok(it.to_json()))).map(Self::of)
    }

    /// Reads a JSON array of products, one product, or a saved answer of `get_products`.
    ///
    /// # Errors
    ///
    /// Those of [`new`](Self::new), or the file can't be read as JSON.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, CatalogError> {
        let bytes = std::fs::read(&path).map_err(CatalogError::new);
        bytes
            .and_then(|bytes| load::parse(&bytes))
            .map(Self::of)
            .map_err(|mut error| {
                error.path = format!(" {}", path.as_ref().display());
                error
            })
    }

    fn of(offers: Vec<Arc<Offer>>) -> Self {
        Self {
            stock: RwLock::new(Arc::new(Stock::new(offers))),
            features: Arc::default(),
            configured: HashMap::new(),
        }
    }

    /// Sets the seller's `media_buy.features`. A buyer that requires another is offered nothing.
    #[must_use]
    pub fn with_features(mut self, features: &MediaBuyFeatures) -> Self {
        let features = features.to_json();
        let declared = members(&features).filter(|(_, value)| **value != false);
        self.features = Arc::new(declared.map(|(name, _)| name.to_owned()).collect());
        self
    }

    /// Puts the other catalog's products on sale in place of these. Calls under way keep theirs.
    pub fn replace(&self, other: &Self) {
        let stock = other.stock();
        *self.stock.write().unwrap_or_else(PoisonError::into_inner) = stock;
    }

    /// Lists a product first, in place of any with its id. It takes time for each product on sale.
    ///
    /// # Errors
    ///
    /// Those of [`new`](Self::new).
    pub fn insert(&self, product: Product) -> Result<(), CatalogError> {
        let mut offers = load::check_all([Ok(product.to_json())].into_iter())?;
        let mut stock = self.stock.write().unwrap_or_else(PoisonError::into_inner);
        let others = stock
            .offers
            .iter()
            .filter(|it| product.product_id != it.id());
        offers.extend(others.cloned());
        let decoded = stock.decoded.load(std::sync::atomic::Ordering::Relaxed);
        let mut next = Stock::new(offers);
        next.decoded = decoded.into();
        *stock = Arc::new(next);
        Ok(())
    }

    fn stock(&self) -> Arc<Stock> {
        Arc::clone(&self.stock.read().unwrap_or_else(PoisonError::into_inner))
    }

    /// The version of the feed and of its prices. It changes when a product changes or expires.
    pub fn version(&self) -> String {
        self.stock().version()
    }

    /// Checks a version that a buyer holds, such as the `feed_version` of `buy_products`.
    ///
    /// # Errors
    ///
    /// `PRODUCT_EXPIRED`, if a product has changed since. Another product's expiry doesn't count.
    pub fn check_version(&self, held: &str, field: &str) -> Result<(), AdcpError> {
        if held.split('.').next() == Some(self.stock().digest()) {
            return Ok(());
        }
        let message = "the offers have changed; call list_products again";
        Err(refusal(ErrorCode::ProductExpired, field, message))
    }

    /// A product with its `format_options`, found in constant time. It may have expired.
    ///
    /// For the id of a [configured](Configurator) product, it is the listed one behind that, unless
    /// this catalog was made [for an order](Configurator::for_order) of it.
    pub fn get(&self, id: &str) -> Option<Arc<Product>> {
        if let Some(product) = self.configured.get(id) {
            return Some(Arc::clone(product));
        }
        let stock = self.stock();
        let behind = || stock.get(configured::id::split(id)?.0);
        let mut product = stock
            .get(id)
            .or_else(behind)?
            .product(&stock.decoded)
            .ok()?;
        if product.format_options.is_none() {
            formats::project(Arc::make_mut(&mut product), Release::LATEST, "");
        }
        Some(product)
    }

    /// The product that an order names at `field`.
    ///
    /// # Errors
    ///
    /// `PRODUCT_NOT_FOUND` or `PRODUCT_EXPIRED`.
    pub fn on_sale(&self, id: &str, field: &str) -> Result<Arc<Product>, AdcpError> {
        let Some(product) = self.get(id).filter(|it| it.product_id == id) else {
            let error = refusal(
                ErrorCode::ProductNotFound,
                field,
                "there is no such product",
            );
            return Err(error.with_suggestion("get_products lists what is on sale"));
        };
        check_unexpired(&product, field)?;
        Ok(product)
    }
}

fn check_unexpired(product: &Product, field: &str) -> Result<(), AdcpError> {
    let expiry = product.expires_at.as_ref();
    if expiry.is_some_and(|it| it.to_utc() <= Utc::now()) {
        let message = "this product is no longer on sale";
        return Err(refusal(ErrorCode::ProductExpired, field, message));
    }
    Ok(())
}

impl Clone for Catalog {
    fn clone(&self) -> Self {
        Self {
            stock: RwLock::new(self.stock()),
            features: Arc::clone(&self.features),
            configured: self.configured.clone(),
        }
    }
}
