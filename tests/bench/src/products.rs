//! A server that has a catalog, and the checked `get_products` calls to it.

use std::time::{Duration, Instant};

use memchr::memmem::Finder;
use serde_json::{Value, json};

use crate::Result;
use crate::contender::{Bench, Contender};
use crate::http::Connection;
use crate::load::{self, Load};
use crate::process::Server;

const CALLERS: usize = 8;

/// A server, and how many products it has.
pub(crate) type Case = (Contender, usize);

pub(crate) struct Shop {
    pub(crate) case: Case,
    pub(crate) server: Server,
    /// From its launch to its first answer.
    pub(crate) start: Duration,
    pub(crate) answer_bytes: usize,
    request: String,
}

impl Shop {
    /// Starts the server, and checks its first answer in full.
    pub(crate) fn open(bench: &Bench, case @ (contender, count): Case) -> Result<Self> {
        eprintln!("starting {} with a catalog of {count}", contender.name());
        let input = json!({"adcp_version": "3.2", "buying_mode": "brief", "brief": "Premium sports video for a spring campaign"});
        let catalog = bench.catalog(count);
        let (mut command, address) = bench.command(contender, &catalog)?;
        if contender == Contender::Seller {
            command.arg("--no-rate-limit");
        }
        let request = contender.request(address, 0, "get_products", &input);

        let launched = Instant::now();
        let server = Server::start((command, address))?;
        let first = Connection::open(address)?.exchange(&request)?.to_vec();
        let start = launched.elapsed();
        let answer: Value = serde_json::from_slice(&first).unwrap_or_default();
        let served = products(&answer).map_or(&[][..], Vec::as_slice);
        let is_served = |given| served.iter().any(|served| is_whole(served, given));
        load::expect(
            served.len() == count && catalog.iter().all(is_served),
            "the whole catalog",
            &first,
        )?;
        Ok(Self {
            case,
            server,
            start,
            answer_bytes: first.len(),
            request,
        })
    }

    pub(crate) fn turn(&self, duration: Duration) -> Result<Load> {
        // Parsing every answer would take more CPU than making it does.
        let product_id = Finder::new(r#""product_id""#);
        let replicas = std::slice::from_ref(&self.server);
        load::turn(replicas, CALLERS, duration, |_, connection| {
            let body = connection.exchange(&self.request)?;
            let count = product_id.find_iter(body).count();
            load::expect(count == self.case.1, "every product", body)
        })
    }

    /// The first cells of its row in a table.
    pub(crate) fn label(&self) -> Vec<String> {
        vec![self.case.0.name().to_owned(), self.case.1.to_string()]
    }
}

/// Whether `served` is the product `given`, with none of its members left out.
fn is_whole(served: &Value, given: &Value) -> bool {
    let mut members = given.as_object().into_iter().flatten();
    served["product_id"] == given["product_id"]
        && members.all(|(name, _)| served.get(name).is_some())
}

/// The `products` of an answer, in whichever envelope.
fn products(value: &Value) -> Option<&Vec<Value>> {
    match value {
        Value::Object(members) => value["products"]
            .as_array()
            .or_else(|| members.values().find_map(products)),
        Value::Array(items) => items.iter().find_map(products),
        _ => None,
    }
}
