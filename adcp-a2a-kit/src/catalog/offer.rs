//! One product of a catalog. It is kept as text, which takes a tenth of the memory of the type.

use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use adcp_a2a_runtime::checked::Checked;
use adcp_a2a_runtime::types::validation::Issues;
use adcp_a2a_runtime::types::{CanonicalProduct, DeliveryType, Payload, Product};
use adcp_a2a_runtime::{AdcpError, Release, media_buy};
use chrono::{DateTime, Utc};
use serde_json::Value;

use super::facts::{self, Fact, Price, fact, sorted};
use super::terms;
use crate::json::items;
use crate::{formats, paging};

/// The products that are asked for first stay decoded, up to this weight of their JSON.
const DECODED_BYTES: usize = 4 << 20;
/// Shorter words say little about a product.
const SHORTEST_WORD: usize = 3;
const FILLER_WORDS: [&str; 6] = ["and", "for", "the", "with", "that", "our"];

/// It holds `None` if the projection comes with an advisory.
type Projection = OnceLock<Option<Checked<Product>>>;

/// A product on sale, as a ranking sees it.
#[derive(Debug)]
pub struct Offer {
    pub(super) id: Arc<str>,
    pub(super) checked: Checked<Product>,
    pub(super) weight: usize,
    pub(super) facts: Box<[Fact]>,
    pub(super) prices: Box<[Price]>,
    pub(super) terms: Fact,
    pub(super) expires_at: Option<DateTime<Utc>>,

    /// Whether the latest release shows its formats as they were written, with no advisory.
    pub(super) has_settled_formats: bool,
    delivery_type: DeliveryType,
    words: Box<[u32]>,
    product: OnceLock<Arc<Product>>,
    listing: OnceLock<Checked<CanonicalProduct>>,
    /// For each of `Release::ALL`, the product with its formats in that release's shape.
    projections: OnceLock<Box<[Projection]>>,
    releases: OnceLock<Box<[Release]>>,
}

/// Judges offers by their JSON. Offers with the same terms share one verdict, so `admits` may read
/// only those.
pub(super) fn judge_by_terms(admits: impl Fn(&Value) -> bool) -> impl FnMut(&Offer) -> bool {
    let mut verdicts = HashMap::new();
    move |offer| {
        *verdicts.entry(offer.terms).or_insert_with(|| {
            serde_json::from_str(offer.checked.as_str()).is_ok_and(|product| admits(&product))
        })
    }
}

impl Offer {
    pub(super) fn new(mut product: Product) -> Result<Self, Issues> {
        let checked = Checked::new(&product)?;
        let has_options = product.format_options.is_some();
        let advisories = formats::project(&mut product, Release::LATEST, "");
        let channels: Vec<_> = product
            .channels
            .iter()
            .flatten()
            .map(|it| it.as_str())
            .collect();
        let value = product.to_json();
        Ok(Self {
            id: product.product_id.as_str().into(),
            weight: paging::weight(checked.as_str()),
            checked,
            facts: facts::of(&value),
            prices: items(&value["pricing_options"]).map(Price::of).collect(),
            terms: terms::key(&value),
            expires_at: product.expires_at.as_ref().map(|it| it.to_utc()),
            has_settled_formats: has_options && advisories.is_empty(),
            delivery_type: product.delivery_type,
            words: words(&format!(
                "{} {} {}",
                product.name,
                product.description,
                channels.join(" ")
            )),
            product: OnceLock::new(),
            listing: OnceLock::new(),
            projections: OnceLock::new(),
            releases: OnceLock::new(),
        })
    }

    /// The `product_id`, by which a seller finds its own data to rank by.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// Whether its delivery is guaranteed.
    pub fn delivery_type(&self) -> DeliveryType {
        self.delivery_type
    }

    /// How many of the brief's distinct words its name, description and channels have.
    pub fn shared_words(&self, brief: &Brief) -> usize {
        let is_shared = |word: &&u32| brief.words.binary_search(word).is_ok();
        self.words.iter().filter(is_shared).count()
    }

    pub(super) fn has_expired(&self, now: DateTime<Utc>) -> bool {
        self.expires_at.is_some_and(|expiry| expiry <= now)
    }

    /// It is worked out on first use, as most sellers never hear from an earlier release.
    pub(super) fn can_be_shown(&self, release: Release) -> bool {
        let releases = || {
            let product = self.checked.to_plain().ok();
            let can_express = |release: &Release| {
                product
                    .as_ref()
                    .is_some_and(|it| media_buy::can_express(it, *release))
            };
            Release::ALL.iter().copied().filter(can_express).collect()
        };
        release == Release::LATEST || self.releases.get_or_init(releases).contains(&release)
    }

    /// The product as its seller wrote it. `decoded` is the weight of all that are kept decoded.
    pub(super) fn product(&self, decoded: &AtomicUsize) -> Result<Arc<Product>, AdcpError> {
        if let Some(product) = self.product.get() {
            return Ok(Arc::clone(product));
        }
        let product = Arc::new(self.checked.to_plain().map_err(AdcpError::internal)?);
        if decoded.load(Ordering::Relaxed) < DECODED_BYTES
            && self.product.set(Arc::clone(&product)).is_ok()
        {
            decoded.fetch_add(self.weight, Ordering::Relaxed);
        }
        Ok(product)
    }

    /// The whole product as `get_products` shows it in `release`, if that is the same on every
    /// call and there is room to keep it.
    pub(super) fn shown(
        &self,
        release: Release,
        decoded: &AtomicUsize,
    ) -> Option<Checked<Product>> {
        if release == Release::LATEST && self.has_settled_formats {
            return Some(self.checked.clone());
        }
        if self.product.get().is_none() && decoded.load(Ordering::Relaxed) < DECODED_BYTES {
            self.product(decoded).ok()?;
        }
        let product = self.product.get()?;
        let project = || {
            let mut product = Product::clone(product);
            let advisories = formats::project(&mut product, release, "");
            Checked::new(&product)
                .ok()
                .filter(|_| advisories.is_empty())
        };
        let all = || Release::ALL.iter().map(|_| OnceLock::new()).collect();
        let number = Release::ALL.iter().position(|it| *it == release)?;
        self.projections.get_or_init(all)[number]
            .get_or_init(project)
            .clone()
    }

    /// The product as `list_products` shows it.
    pub(super) fn listing(
        &self,
        decoded: &AtomicUsize,
    ) -> Result<Checked<CanonicalProduct>, AdcpError> {
        if let Some(listing) = self.listing.get() {
            return Ok(listing.clone());
        }
        let mut product = Arc::unwrap_or_clone(self.product(decoded)?);
        formats::project(&mut product, Release::LATEST, "");
        let listing =
            Checked::new(&media_buy::canonical_product(&product)?).map_err(AdcpError::internal)?;
        if self.product.get().is_some() {
            self.listing.get_or_init(|| listing.clone());
        }
        Ok(listing)
    }
}

/// What a buyer has asked for in words: its brief, or the asks of its refinements.
#[derive(Debug)]
pub struct Brief {
    text: String,
    words: Box<[u32]>,
}

impl Brief {
    pub(super) fn new(text: String) -> Self {
        Self {
            words: words(&text),
            text,
        }
    }

    /// The buyer's words.
    pub fn text(&self) -> &str {
        &self.text
    }
}

/// Short hashes of a text's distinct words, sorted.
fn words(text: &str) -> Box<[u32]> {
    let text = text.to_lowercase();
    let all = text.split(|letter: char| !letter.is_alphanumeric());
    let telling = all.filter(|word| word.len() >= SHORTEST_WORD && !FILLER_WORDS.contains(word));
    sorted(telling.map(|word| fact(&[word]) as u32).collect())
}
