//! A claim across replicas on PostgreSQL.

use adcp_a2a_tests::agent::eventually;

use crate::databases::{Scratch, run_script};
use crate::shop::*;

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs PostgreSQL at $ADCP_TEST_POSTGRES"]
async fn a_transactional_claim_holds_while_its_replica_is_connected() {
    let scratch = Scratch::postgres().await;
    let cut_off = Replica::start(&format!("{}&application_name=cut-off", scratch.url)).await;
    let other = Replica::start(&scratch.url).await;
    let first = cut_off.begin(INSIDE, doing("a", "wait"));
    cut_off.until_waiting(1).await;
    assert_eq!(
        verdict(&other.acme.call(INSIDE, doing("a", "")).await),
        "IDEMPOTENCY_IN_FLIGHT"
    );
    assert_eq!(other.runs(), 0);

    let cut = "SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity
               WHERE application_name = 'cut-off' AND datname = current_database()";
    run_script(&scratch.url, cut).await;
    let second = other.acme.call(INSIDE, doing("a", "")).await;
    assert_eq!(
        (verdict(&second), second.get("replayed")),
        ("completed", None)
    );

    eventually("it to reconnect", async || {
        cut_off.is_ready().await.then_some(())
    })
    .await;
    cut_off.open_gate();
    assert_eq!(first.await.unwrap()["media_buy_id"], second["media_buy_id"]);
    assert_eq!(other.orders().await, [second["media_buy_id"].clone()]);
    scratch.remove().await;
}
