//! One caller's dead receivers delay no other caller's webhooks.

use adcp_a2a_runtime::{OpenTask, Webhooks, types::tasks::GetProducts};
use adcp_a2a_store::{OutboxEvent, Store};
use adcp_a2a_tests::agent::{A2a, eventually};
use serde_json::json;

use crate::agent::{Seller, later, memory, products};
use crate::hook::Hook;

#[tokio::test]
async fn receivers_that_hang_on_many_ports_hold_one_hosts_share() {
    let seller = Seller::start(memory().await, |server| {
        server
            .bearer_token("bob", "bobs-token")
            .webhooks(Webhooks::new().allow_loopback())
    })
    .await;
    let mut dead = Vec::new();
    for _ in 0..8 {
        dead.push(Hook::answering(|_| None).await);
    }
    let events = dead
        .iter()
        .cycle()
        .zip(0..1200)
        .map(|(hook, number)| OutboxEvent {
            receiver: format!("{}/{number:08x}", hook.url.trim_start_matches("http://")),
            target: json!({"url": format!("{}/{number}", hook.url), "mode": "signed"}).to_string(),
            body: b"{}".to_vec(),
        });
    let acmes = Store::from(seller.database.clone()).for_caller("acme");
    acmes.enqueue(events.collect()).await.unwrap();
    let attempts = || dead.iter().map(Hook::count).sum::<usize>();
    eventually("the attempts to begin", async || {
        (attempts() >= 39).then_some(())
    })
    .await;

    // Bob's receiver is on the same host.
    let (bob, live) = (
        A2a::new(&seller.acme.url, Some("bobs-token")),
        Hook::accepting().await,
    );
    let answer = bob
        .call("get_products", later(json!({"url": live.url})))
        .await;
    let task = OpenTask::<GetProducts>::find(&seller.database, answer["task_id"].as_str().unwrap());
    task.await
        .unwrap()
        .complete(products(json!({})))
        .await
        .unwrap();
    assert_eq!(live.request(0).await.json()["task_id"], answer["task_id"]);
    assert_eq!(attempts(), 39);
}
