//! Small mistakes around an answer, which only the profile's interface refuses.

use adcp_a2a_runtime::client::ClientError;
use adcp_a2a_runtime::types::Release;
use serde_json::json;

use crate::mock::{Mock, completed, result, task};
use crate::other_sellers::without_profile;
use crate::support::{Completes, bought, buy, no_products, wholesale};

#[tokio::test]
async fn a_slip_in_the_task_does_not_cost_the_buy() {
    let slips = [
        ("/status", json!("completed")),
        (
            "/status",
            json!({"state": "completed", "message": "Booked.", "timestamp": 1_800_000_000}),
        ),
        ("/artifacts/0/artifactId", json!(1)),
        (
            "/artifacts/0/parts/0",
            json!({"text": "Booked.", "data": bought(), "metadata": ""}),
        ),
    ];
    for (pointer, slip) in slips {
        let mut task = task("COMPLETED", bought());
        *task.pointer_mut(pointer).unwrap() = slip;
        let seller = || {
            let task = task.clone();
            Mock::new(move |_| result(json!({"task": task})))
        };
        let plain = seller().with(without_profile).start().await;
        plain.any_client().await.call(buy(100)).await.completes();
        let strict = seller().start().await;
        let outcome = strict.any_client().await.call(buy(100)).await;
        assert!(
            matches!(outcome, Err(ClientError::Protocol(_))),
            "{outcome:?}"
        );
    }
}

#[tokio::test]
async fn a_release_that_is_listed_with_its_patch_is_spoken() {
    let mock = Mock::new(|_| completed(no_products())).with(without_profile);
    let mock =
        mock.with(|mock| mock.capabilities["adcp"]["supported_versions"] = json!(["3.1.27"]));
    let agent = mock.start().await;
    let client = agent.any_client().await;
    assert_eq!(
        (client.release(), client.capability_issues().len()),
        (Release::V3_1, 1)
    );
    client.call(wholesale()).await.completes();
    assert_eq!(agent.calls()[0].arguments()["adcp_version"], "3.1");
}
