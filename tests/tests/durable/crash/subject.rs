//! The agents that the crash test runs on.

use std::process::Command;

use adcp_a2a_runtime::Database;
use adcp_a2a_tests::agent::{Process, binary};
use serde_json::{Value, json};

use super::balancer::Balancer;

pub(super) const TOKEN: &str = "crash-test-token";

/// An example, and the URL of its database.
#[derive(Clone, Copy)]
pub(super) enum Subject<'a> {
    Seller(&'a str),
    Sqlx(&'a str),
}

pub(super) fn account() -> Value {
    json!({"brand": {"domain": "acme.example"}, "operator": "agency.example"})
}

impl Subject<'_> {
    pub(super) fn start(self) -> Process {
        match self {
            Self::Seller(url) => Process::seller(&[
                "--database",
                url,
                "--token",
                &format!("buyer={TOKEN}"),
                "--approval-delay",
                "0",
                "--no-rate-limit",
            ]),
            Self::Sqlx(url) => {
                let flags = [
                    "--listen",
                    "127.0.0.1:0",
                    "--database",
                    url,
                    "--token",
                    TOKEN,
                ];
                Process::start(Command::new(binary("example-sqlx")).args(flags))
            }
        }
    }

    pub(super) async fn products(self, balancer: &Balancer) -> Vec<Value> {
        if let Self::Seller(_) = self {
            let wholesale = json!({"buying_mode": "wholesale"});
            return balancer.all("get_products", wholesale, "products").await;
        }
        let pricing = json!([{"pricing_option_id": "cpm", "fixed_price": 28}]);
        [("ctv_open", "non_guaranteed"), ("ctv_guaranteed", "guaranteed")]
            .map(|(id, delivery)| {
                json!({"product_id": id, "delivery_type": delivery, "pricing_options": pricing})
            })
            .into()
    }

    /// The ids of all the buys that the agent has.
    pub(super) async fn bought(self, balancer: &Balancer) -> Vec<String> {
        if let Self::Sqlx(url) = self {
            let database = Database::open(url).await.unwrap();
            let rows = database.query("SELECT id FROM buys", &[]).await.unwrap();
            return rows.iter().map(|row| row.get(0).unwrap()).collect();
        }
        let statuses = [
            "pending_creatives",
            "pending_start",
            "active",
            "paused",
            "completed",
            "rejected",
            "canceled",
        ];
        let everything = json!({"account": account(), "status_filter": statuses});
        let buys = balancer
            .all("get_media_buys", everything, "media_buys")
            .await;
        let ids = buys.iter().map(|buy| buy["media_buy_id"].as_str().unwrap());
        ids.map(str::to_owned).collect()
    }
}
