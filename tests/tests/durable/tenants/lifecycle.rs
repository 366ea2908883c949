//! Tenants come and go while the host serves.

use adcp_a2a_runtime::tenants::Tenant;
use adcp_a2a_tests::agent::{A2a, eventually};
use serde_json::json;

use super::{Mall, TOKEN, server, until_finished};
use crate::shop::{INSIDE, Replica, Shop, doing, order, verdict};

on_both!(
    removing_a_tenant_drains_it_and_deletes_nothing,
    a_job_waits_while_its_tenant_is_away,
    a_shutdown_waits_for_every_tenants_calls,
    the_default_tenant_has_what_a_lone_server_stored,
);

async fn status(caller: &A2a) -> u16 {
    let request = caller.rpc_request("ListTasks", json!({}));
    request.send().await.unwrap().status().as_u16()
}

async fn removing_a_tenant_drains_it_and_deletes_nothing(url: &str) {
    let (mall, shop) = (Mall::open(url).await, Shop::new());
    let leaving = mall.add_server("leaving", server(&shop, "leaving")).await;
    let staying = mall.add("staying").await;
    let submitted = leaving
        .call(INSIDE, order("job", json!({"job": ["wait"]})))
        .await;
    let meanwhile = async {
        shop.until_waiting(2).await;
        let host = mall.host.clone();
        let removal = tokio::spawn(async move { host.remove("leaving").await });
        let is_draining = async || (status(&leaving).await == 503).then_some(());
        eventually("the drain to begin", is_draining).await;
        assert_eq!(status(&staying).await, 200);
        assert!(!removal.is_finished());
        shop.open_gate();
        assert!(removal.await.unwrap());
    };
    let (bought, ()) = tokio::join!(leaving.call(INSIDE, doing("buy", "wait")), meanwhile);
    assert_eq!(verdict(&bought), "completed");
    let orders = mall.database.query("SELECT id FROM orders", &[]).await;
    assert_eq!(orders.unwrap().len(), 2);
    assert_eq!(status(&leaving).await, 404);
    assert_eq!(mall.host.tenants(), ["staying"]);
    assert!(!mall.host.remove("leaving").await);
    let is_freed = async || (std::sync::Arc::strong_count(&shop) == 1).then_some(());
    eventually("the host to let go of the agent", is_freed).await;

    let back = mall.add("leaving").await;
    let replay = back.call(INSIDE, doing("buy", "")).await;
    assert_eq!(replay["replayed"], true);
    assert_eq!(replay["media_buy_id"], bought["media_buy_id"]);
    assert_eq!(
        until_finished(&back, &submitted).await["status"],
        "completed"
    );
    mall.host.shutdown().await;
}

async fn a_job_waits_while_its_tenant_is_away(url: &str) {
    let mall = Mall::open(url).await;
    let (away, here) = (mall.add("away").await, mall.add("here").await);
    let job = |delay: u64| order("job", json!({"job": ["tenant"], "delay": delay}));
    let waiting = away.call(INSIDE, job(3600)).await;
    assert!(mall.host.remove("away").await);
    let make_due = "UPDATE adcp_tenant_tasks SET run_at = 0";
    assert_eq!(mall.database.execute(make_due, &[]).await.unwrap(), 1);

    // The workers have passed over the older job by the time that this one is done.
    until_finished(&here, &here.call(INSIDE, job(0)).await).await;
    let orders = mall.database.query("SELECT id FROM orders", &[]).await;
    assert_eq!(orders.unwrap().len(), 1);
    let task = until_finished(&mall.add("away").await, &waiting).await;
    assert_eq!(task["result"]["ext"]["tenant"], "away");
    mall.host.shutdown().await;
}

async fn a_shutdown_waits_for_every_tenants_calls(url: &str) {
    let (mall, shop) = (Mall::open(url).await, Shop::new());
    let caller = mall.add_server("busy", server(&shop, "busy")).await;
    let meanwhile = async {
        shop.until_waiting(1).await;
        let shutdown = tokio::spawn(mall.host.clone().shutdown());
        let is_draining = async || (status(&caller).await == 503).then_some(());
        eventually("the drain to begin", is_draining).await;
        assert!(!shutdown.is_finished());
        shop.open_gate();
        shutdown.await.unwrap();
    };
    let (bought, ()) = tokio::join!(caller.call(INSIDE, doing("buy", "wait")), meanwhile);
    assert_eq!(verdict(&bought), "completed");
    let late = mall
        .host
        .add(Tenant::default(), server(&shop, "late"))
        .await;
    assert_eq!(late.unwrap_err().to_string(), "the host has been shut down");
}

async fn the_default_tenant_has_what_a_lone_server_stored(url: &str) {
    let lone = Replica::start_with(url, |server| server.job_concurrency(0)).await;
    let job = order("job", json!({"job": ["tenant"]}));
    let submitted = lone.acme.call(INSIDE, job.clone()).await;
    lone.stop().await;

    let mall = Mall::open(url).await;
    let default = server(&Shop::new(), "Shop");
    mall.host.add(Tenant::default(), default).await.unwrap();
    let caller = A2a::new(&mall.url, Some(TOKEN));
    assert_eq!(caller.call(INSIDE, job).await["replayed"], true);
    let task = until_finished(&caller, &submitted).await;
    assert_eq!(task["result"]["ext"]["tenant"], "");
    mall.host.shutdown().await;
}
