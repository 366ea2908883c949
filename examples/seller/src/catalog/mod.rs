//! The products on sale.

mod built_in;
mod file;
mod filter;

use std::cmp::Reverse;
use std::collections::HashMap;
use std::sync::OnceLock;

use adcp_a2a_runtime::types::{CanonicalProduct, DeliveryType, Product};
use adcp_a2a_runtime::{AdcpError, media_buy};
pub use file::CatalogError;
pub(crate) use filter::Filter;

use crate::books::digest;

/// Shorter words say little about a product.
const SHORTEST_WORD: usize = 3;
const FILLER_WORDS: [&str; 6] = ["and", "for", "the", "with", "that", "our"];

/// The products on sale, indexed for briefs.
#[derive(Debug)]
pub struct Catalog {
    offers: Vec<Offer>,
    /// For each word, the offers whose text has it.
    index: HashMap<String, Vec<usize>>,
    version: OnceLock<String>,
}

#[derive(Debug)]
pub(crate) struct Offer {
    pub(crate) product: Product,
    listing: OnceLock<Result<CanonicalProduct, AdcpError>>,
}

impl Catalog {
    /// A catalog of these products, listed in this order.
    pub fn new(products: impl IntoIterator<Item = Product>) -> Self {
        let offer = |product| Offer {
            product,
            listing: OnceLock::new(),
        };
        let offers: Vec<Offer> = products.into_iter().map(offer).collect();
        let mut index = HashMap::<String, Vec<usize>>::new();
        for (number, Offer { product, .. }) in offers.iter().enumerate() {
            let channels: Vec<_> = product
                .channels
                .iter()
                .flatten()
                .map(|channel| channel.as_str())
                .collect();
            let text = format!(
                "{} {} {}",
                product.name,
                product.description,
                channels.join(" ")
            );
            for word in words(&text.to_lowercase()) {
                index.entry(word.to_owned()).or_default().push(number);
            }
        }
        Self {
            offers,
            index,
            version: OnceLock::new(),
        }
    }

    pub(crate) fn offers(&self) -> &[Offer] {
        &self.offers
    }

    pub(crate) fn find(&self, product_id: &str) -> Option<&Product> {
        self.offers
            .iter()
            .map(|offer| &offer.product)
            .find(|product| product.product_id == product_id)
    }

    /// Changes whenever a product or a price does.
    pub(crate) fn version(&self) -> &str {
        self.version.get_or_init(|| {
            digest(
                &self
                    .offers
                    .iter()
                    .map(|offer| &offer.product)
                    .collect::<Vec<_>>(),
            )
        })
    }

    /// Every offer, best first. Those that share words with the brief lead, by the kind of delivery
    /// wanted and then by how many. Unless a guarantee is asked for, that is what needs no approval.
    pub(crate) fn rank(&self, brief: &str, preferred: Option<DeliveryType>) -> Vec<&Offer> {
        let brief = brief.to_lowercase();
        let words = words(&brief);
        let asks_for_guarantee = words.contains(&"guaranteed") && !brief.contains("non-guaranteed");
        let wanted = preferred.unwrap_or(if asks_for_guarantee {
            DeliveryType::Guaranteed
        } else {
            DeliveryType::NonGuaranteed
        });
        let mut scored: Vec<(&Offer, usize)> = self.offers.iter().map(|offer| (offer, 0)).collect();
        for &number in words
            .iter()
            .filter_map(|word| self.index.get(*word))
            .flatten()
        {
            scored[number].1 += 1;
        }
        scored.sort_by_key(|(offer, score)| {
            (
                *score == 0,
                offer.product.delivery_type != wanted,
                Reverse(*score),
            )
        });
        scored.into_iter().map(|(offer, _)| offer).collect()
    }
}

impl Offer {
    /// The product as `list_products` shows it.
    pub(crate) fn listing(&self) -> Result<CanonicalProduct, AdcpError> {
        self.listing
            .get_or_init(|| media_buy::canonical_product(&self.product))
            .clone()
    }
}

/// The distinct words of a text.
fn words(text: &str) -> Vec<&str> {
    let all = text.split(|letter: char| !letter.is_alphanumeric());
    let mut words: Vec<_> = all
        .filter(|word| word.len() >= SHORTEST_WORD && !FILLER_WORDS.contains(word))
        .collect();
    words.sort_unstable();
    words.dedup();
    words
}
