//! Tenants use the same ids and keys, and share nothing.

use std::time::Duration;

use adcp_a2a_store::*;

use crate::records::{HOUR, add_task, claimant, end_task, event, finish, new_claim};

on_both!(
    no_tenant_reaches_anothers_records,
    purging_goes_by_tenant,
    another_agents_name_is_reported,
);

const TENANTS: [&str; 3] = ["", "one.example", "o'two \0"];

async fn tenants(url: &str) -> [Store; 3] {
    let store = Store::from(crate::open(url).await.unwrap());
    TENANTS.map(|tenant| store.for_tenant(tenant).for_caller("acme"))
}

fn a2a_task(version: i64) -> A2aTask {
    A2aTask {
        id: "a".into(),
        principal: "acme".into(),
        context_id: "c".into(),
        state: 2,
        updated_at: 5,
        expires_at: after(HOUR),
        version,
        body: vec![1],
    }
}

/// One record of each kind, under ids that every tenant uses. Each has to be new.
async fn fill(store: &Store, doubt: &NewClaim) {
    assert!(finish(store, &new_claim("done"), false).await);
    let claimed = store
        .insert_claim(doubt, Duration::ZERO, Some(&claimant()))
        .await;
    assert!(claimed.unwrap());
    add_task(store, "t").await;
    let pushes = ["waits", "fails"].map(|receiver| Push {
        config_id: "p".into(),
        event: event(receiver),
    });
    assert!(
        store
            .save_a2a_change(a2a_task(1), &pushes, &[])
            .await
            .unwrap()
    );
    let due = store
        .due_deliveries(&[], &mut String::new(), 9)
        .await
        .unwrap();
    store
        .give_up_delivery(due[1].id, "409", HOUR)
        .await
        .unwrap();
    assert!(store.record_nonce("s", "n", after(HOUR)).await.unwrap());
    let receipt = store.claim_receipt("s", "k", b"hash", HOUR, HOUR).await;
    assert_eq!(receipt.unwrap(), Receipt::Claimed);
    let key = StoredKey {
        generation: 1,
        key_id: "kid".into(),
        secret: vec![9],
        signs_from: 0,
    };
    assert!(store.add_signing_key(key).await.unwrap());
}

/// How many records each way of reading finds.
async fn found(store: &Store) -> Result<Vec<usize>, DatabaseError> {
    let key = TaskKey {
        task_id: "t".into(),
        principal: "acme".into(),
    };
    let filter = TaskFilter {
        principal: "acme".into(),
        statuses: Some(vec!["submitted".into()]),
        ..TaskFilter::default()
    };
    let all = A2aFilter {
        limit: 9,
        ..A2aFilter::default()
    };
    Ok(vec![
        store.claim(&new_claim("done").id).await?.iter().count(),
        store
            .claim_bytes(&new_claim("done").id)
            .await?
            .iter()
            .count(),
        store.unresolved_claims().await?.len(),
        store
            .unresolved_claim(&new_claim("doubt").id)
            .await?
            .iter()
            .count(),
        store.count_unresolved_claims().await? as usize,
        store
            .unresolved_claim_page(Tenants::Own, None, 9)
            .await?
            .items
            .len(),
        store.task(&key, true, true).await?.iter().count(),
        store.task_bytes(&key).await?.iter().count(),
        store.task_by_id("t").await?.iter().count(),
        store
            .tally_tasks(&filter)
            .await?
            .iter()
            .map(|tally| tally.count as usize)
            .sum(),
        store
            .list_tasks(&filter, (TaskOrder::CreatedAt, true), None, 9)
            .await?
            .len(),
        store
            .open_task_page(Tenants::Own, None, 9)
            .await?
            .items
            .len(),
        store.due_jobs("approve", 9).await?.len(),
        store
            .a2a_task("acme", "a")
            .await?
            .iter()
            .filter(|task| task.version == 1)
            .count(),
        store.a2a_tasks("acme", all).await?.0.len(),
        store
            .due_deliveries(&[], &mut String::new(), 9)
            .await?
            .len(),
        store
            .failed_webhook_page(Tenants::Own, None, 9)
            .await?
            .items
            .len(),
        store.count_nonces("s").await? as usize,
        store.signing_keys().await?.len(),
    ])
}

async fn assert_finds(store: &Store, each: usize) {
    let found = found(store).await.unwrap();
    assert_eq!(found, vec![each; found.len()], "{:?}", store.tenant());
}

async fn no_tenant_reaches_anothers_records(url: &str) {
    let (stores, doubt) = (tenants(url).await, new_claim("doubt"));
    for store in &stores {
        assert_finds(store, 0).await;
        fill(store, &doubt).await;
    }

    // A fourth tries every change, with the others' ids and tokens.
    let stranger = stores[0].for_tenant("stranger").for_caller("acme");
    let key = stores[1].task_by_id("t").await.unwrap().unwrap().key;
    assert!(!finish(&stranger, &doubt, true).await);
    assert!(
        !stranger
            .release_claim(&doubt.id, doubt.token)
            .await
            .unwrap()
    );
    stranger
        .renew_claim_lease(&doubt.id, doubt.token, HOUR)
        .await
        .unwrap();
    assert!(stranger.lease_job(&key, HOUR).await.unwrap().is_none());
    assert!(!stranger.report_progress(&key, None, "{}").await.unwrap());
    assert!(!end_task(&stranger, &key, None).await);
    let transaction = stranger.database().transaction();
    stranger.delete_task(&transaction, &key).await.unwrap();
    transaction.commit().await.unwrap();
    assert!(!stranger.save_a2a_task(a2a_task(2), vec![]).await.unwrap());
    for id in 1..9 {
        assert!(stranger.lease_delivery(id, HOUR).await.unwrap().is_none());
        stranger.retry_delivery(id, i64::MAX).await.unwrap();
        stranger.give_up_delivery(id, "", HOUR).await.unwrap();
        stranger.finish_delivery(id).await.unwrap();
        assert!(stranger.failed_webhook(id).await.unwrap().is_none());
        assert!(!stranger.resend_webhook(id).await.unwrap());
    }
    stranger.finish_receipt("s", "k").await.unwrap();
    assert!(!stranger.delete_signing_key("kid").await.unwrap());
    assert_finds(&stranger, 0).await;
    let deleted = ["p".to_owned()];
    assert!(
        stranger
            .save_a2a_change(a2a_task(1), &[], &deleted)
            .await
            .unwrap()
    );
    assert_eq!(stranger.purge(after(9 * HOUR), 99).await.unwrap(), 1);

    for store in &stores {
        assert_finds(store, 1).await;
        let receipt = store.claim_receipt("s", "k", b"hash", HOUR, HOUR).await;
        assert_eq!(receipt.unwrap(), Receipt::InProgress);
        assert!(store.lease_job(&key, HOUR).await.unwrap().is_some());
    }
    for totals in [
        stranger.open_task_totals().await,
        stranger.outbox_totals().await,
        stranger.unresolved_claim_totals().await,
        stranger.failed_webhook_totals().await,
        stranger.signing_key_totals().await,
    ] {
        let totals = totals.unwrap();
        let counted = |tenant| {
            totals
                .iter()
                .any(|total| total.tenant == tenant && total.count == 1)
        };
        assert!(
            totals.len() == 3 && TENANTS.into_iter().all(counted),
            "{totals:?}"
        );
    }
}

async fn purging_goes_by_tenant(url: &str) {
    let [default, served, removed] = tenants(url).await;
    for store in [&served, &removed] {
        fill(store, &new_claim("doubt")).await;
    }
    assert_eq!(default.tenants_to_purge(now()).await.unwrap(), [""]);
    let later = after(2 * HOUR);
    assert_eq!(default.tenants_to_purge(later).await.unwrap().len(), 3);
    assert_eq!(default.purge(later, 99).await.unwrap(), 0);
    assert_eq!(
        served.purge(later, 99).await.unwrap(),
        5,
        "a replay, an A2A Task, a nonce, a receipt and a failed webhook"
    );
    let mut left = default.tenants_to_purge(later).await.unwrap();
    left.sort();
    assert_eq!(left, ["", removed.tenant()]);
    assert_finds(&removed, 1).await;
}

async fn another_agents_name_is_reported(url: &str) {
    let [default, other, _] = tenants(url).await;
    for (store, name, earlier) in [
        (&default, "Shop", None),
        (&default, "Shop", None),
        (&other, "Stall", None),
        (&default, "Stall", Some("Shop")),
        (&default, "Shop", Some("Stall")),
    ] {
        assert_eq!(store.record_agent(name).await.unwrap().as_deref(), earlier);
    }
}
