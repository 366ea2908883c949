//! A catalog's products at one moment. They never change; a catalog swaps them whole.

use std::collections::HashMap;
use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, OnceLock};

use chrono::{DateTime, Utc};
use sha2::{Digest, Sha256};

use super::offer::Offer;
use crate::hash::hexadecimal;

#[derive(Debug)]
pub(super) struct Stock {
    pub(super) offers: Vec<Arc<Offer>>,
    /// The weight of the offers that are kept decoded.
    pub(super) decoded: AtomicUsize,
    /// The answer to `list_creative_formats`, once it has been asked for.
    pub(super) named_formats: OnceLock<Vec<serde_json::Value>>,
    numbers: HashMap<Arc<str>, usize>,
    /// Sorted.
    expiries: Vec<DateTime<Utc>>,
    digest: OnceLock<String>,
}

impl Stock {
    pub(super) fn new(offers: Vec<Arc<Offer>>) -> Self {
        let mut expiries: Vec<_> = offers.iter().filter_map(|it| it.expires_at).collect();
        expiries.sort_unstable();
        Self {
            numbers: offers
                .iter()
                .map(|it| Arc::clone(&it.id))
                .zip(0..)
                .collect(),
            offers,
            decoded: AtomicUsize::new(0),
            named_formats: OnceLock::new(),
            expiries,
            digest: OnceLock::new(),
        }
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &Offer> {
        self.offers.iter().map(Arc::as_ref)
    }

    pub(super) fn get(&self, id: &str) -> Option<&Offer> {
        self.numbers.get(id).map(|number| &*self.offers[*number])
    }

    /// Of the JSON array of all products, and so the same on every replica.
    pub(super) fn digest(&self) -> &str {
        self.digest.get_or_init(|| {
            let mut hash = Sha256::new();
            for (number, offer) in self.offers.iter().enumerate() {
                hash.update(if number == 0 { "[" } else { "," });
                hash.update(offer.checked.as_str());
            }
            hash.update("]");
            hexadecimal(&hash.finalize()[..12])
        })
    }

    /// A product that expires leaves the feed, so that changes the version too.
    pub(super) fn version(&self) -> String {
        let now = Utc::now();
        match self.expiries.partition_point(|expiry| *expiry <= now) {
            0 => self.digest().to_owned(),
            expired => format!("{}.{expired}", self.digest()),
        }
    }
}
