//! Many shops in one process and one database.

mod isolation;
mod lifecycle;
mod routing;

use std::sync::Arc;

use adcp_a2a_runtime::Webhooks;
use adcp_a2a_runtime::comply::TestController;
use adcp_a2a_runtime::prelude::*;
use adcp_a2a_runtime::tenants::{Host, Tenant};
use adcp_a2a_tests::agent::{A2a, eventually};
use serde_json::{Value, json};

use crate::shop::{Approve, Shop, serve};

const TOKEN: &str = "acme-token";

/// A shop with everything turned on. Every tenant's has the same caller.
fn server(shop: &Arc<Shop>, name: &str) -> Server<Shop> {
    Server::from_shared(Arc::clone(shop))
        .name(name)
        .bearer_token("acme", TOKEN)
        .migrations("shop", &["CREATE TABLE orders (id TEXT PRIMARY KEY)"])
        .job::<Approve>()
        .webhooks(Webhooks::new())
        .extended_card(|_, _| {})
        .a2a_0_3()
        .mcp()
        .sandbox()
        .test_controller(TestController::new())
}

/// A host on a free port.
struct Mall {
    host: Host,
    database: Database,
    url: String,
}

impl Mall {
    async fn open(url: &str) -> Self {
        let database = Database::open(url).await.unwrap();
        let host = Host::new(database.clone());
        let url = serve(host.router()).await;
        Self {
            host,
            database,
            url,
        }
    }

    /// Adds a tenant under the path of its id, and gives its caller.
    async fn add(&self, id: &str) -> A2a {
        self.add_server(id, server(&Shop::new(), id)).await
    }

    async fn add_server(&self, id: &str, server: Server<Shop>) -> A2a {
        let tenant = Tenant::new(id).path(format!("/{id}"));
        self.host.add(tenant, server).await.unwrap();
        A2a::new(&format!("{}/{id}", self.url), Some(TOKEN))
    }
}

async fn until_finished(caller: &A2a, submitted: &Value) -> Value {
    let poll = json!({"task_id": submitted["task_id"], "include_result": true});
    eventually("the task to finish", async || {
        let task = caller.call("get_task_status", poll.clone()).await;
        task["completed_at"].is_string().then_some(task)
    })
    .await
}
