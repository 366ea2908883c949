//! What an operator sees of tenants.

use adcp_a2a_runtime::prelude::*;
use adcp_a2a_runtime::tenants::{Host, Tenant};
use adcp_a2a_tests::agent::{A2a, eventually};
use serde_json::json;

use crate::operations::{has_metric, log, record};
use crate::probe::{Probe, brief};

fn server(name: &str) -> Server<Probe> {
    let server = Server::from_shared(Probe::new());
    server.name(name).bearer_token("acme", "acme-token")
}

#[tokio::test]
async fn spans_and_metrics_name_the_tenant() {
    record();
    let host = Host::new(Database::open("sqlite::memory:").await.unwrap());
    for id in ["north", "south"] {
        let tenant = Tenant::new(id).path(format!("/{id}"));
        host.add(tenant, server(id)).await.unwrap();
    }
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, host.router()).into_future());
    for id in ["north", "south"] {
        let url = format!("{url}/{id}");
        A2a::new(&url, Some("acme-token"))
            .call("get_products", brief("any"))
            .await;
        A2a::new(&url, None).rpc("ListTasks", json!({})).await;
        let span = format!(r#"adcp_call{{tenant="{id}" task="get_products" caller="acme""#);
        assert!(log().contains(&span), "{}", log());
        for metric in [
            "adcp_calls_total task=get_products transport=jsonrpc outcome=completed",
            "adcp_call_duration_seconds task=get_products",
            "adcp_refusals_total reason=AUTH_MISSING",
            "adcp_unresolved_claims",
        ] {
            let metric = format!("{metric} tenant={id}");
            eventually(&metric, async || has_metric(&metric).then_some(())).await;
        }
    }
}

#[tokio::test]
async fn an_agent_that_finds_anothers_name_in_its_part_of_the_database_warns() {
    record();
    let database = Database::open("sqlite::memory:").await.unwrap();
    let warnings = || {
        let is_warning = |line: &&str| line.contains("WARN") && line.contains("Twin");
        log()
            .lines()
            .filter(is_warning)
            .map(str::to_owned)
            .collect::<Vec<_>>()
    };
    for (name, tenant, expected) in [
        ("Twin A", "", 0),
        ("Twin A", "", 0),
        ("Twin B", "b", 0),
        ("Twin B", "", 1),
    ] {
        let server = server(name).with_database(database.for_tenant(tenant));
        server.start().await.unwrap().shutdown().await;
        assert_eq!(warnings().len(), expected, "{name} as {tenant:?}");
    }
    assert!(warnings()[0].contains(r#"agent="Twin B" other="Twin A""#));
}
