//! The framework's records, where their guarantees rest on the database.

use std::time::Duration;

use adcp_a2a_store::*;
use serde_json::json;
use tokio::task::JoinSet;

on_both!(
    one_of_many_replicas_gets_a_claim,
    only_its_holder_finishes_or_releases_a_claim,
    purging_is_bounded_and_spares_what_is_open,
    each_job_is_leased_once_and_a_lost_lease_cannot_commit,
    a2a_tasks_are_versioned_scoped_and_paged,
    deliveries_are_leased_and_retried,
    nonces_receipts_and_keys_hold_across_replicas,
);

pub(crate) const HOUR: Duration = Duration::from_secs(3600);

async fn replicas(url: &str) -> [Store; 2] {
    [
        Store::from(crate::open(url).await.unwrap()),
        Store::from(crate::open(url).await.unwrap()),
    ]
}

pub(crate) fn new_claim(key: &str) -> NewClaim {
    NewClaim {
        id: ClaimId::new("acme", None, None, key),
        fingerprint: Fingerprint::of("buy", &json!({})).unwrap(),
        token: fencing_token(),
    }
}

pub(crate) fn claimant() -> Claimant {
    Claimant {
        principal: "acme".into(),
        account: None,
        task_type: "buy".into(),
        release: "3.2".into(),
        request: "{}".into(),
    }
}

async fn state(store: &Store, key: &str) -> Option<ClaimState> {
    store
        .claim(&new_claim(key).id)
        .await
        .unwrap()
        .map(|claim| claim.state)
}

pub(crate) async fn finish(store: &Store, claim: &NewClaim, inserted: bool) -> bool {
    let transaction = store.database().transaction();
    let finished = store
        .finish_claim(&transaction, claim, inserted, Some(b"{}"), HOUR)
        .await;
    transaction.commit().await.unwrap();
    finished.unwrap()
}

pub(crate) async fn add_task(store: &Store, id: &str) -> TaskKey {
    let key = TaskKey {
        task_id: id.into(),
        principal: "acme".into(),
    };
    let task = NewTask {
        key: &key,
        account: None,
        task_type: "buy",
        protocol: "media-buy",
        release: "3.2",
        retention: HOUR,
        search: "",
        detail: &TaskDetail::default(),
        job: Some(NewJob {
            name: "approve",
            data: "{}",
            delay: Duration::ZERO,
        }),
    };
    let transaction = store.database().transaction();
    store.insert_task(&transaction, &task).await.unwrap();
    transaction.commit().await.unwrap();
    key
}

pub(crate) async fn end_task(store: &Store, key: &TaskKey, lease: Option<i64>) -> bool {
    let end = TaskEnd {
        status: "completed",
        result: Some("{}"),
        error: None,
        search: "",
    };
    let transaction = store.database().transaction();
    let finished = store
        .finish_task(&transaction, key, lease, &end)
        .await
        .unwrap();
    transaction.commit().await.unwrap();
    finished
}

async fn one_of_many_replicas_gets_a_claim(url: &str) {
    let mut callers = JoinSet::new();
    for store in replicas(url).await.into_iter().cycle().take(16) {
        callers.spawn(async move {
            store
                .insert_claim(&new_claim("k"), HOUR, Some(&claimant()))
                .await
                .unwrap()
        });
    }
    assert_eq!(
        callers.join_all().await.iter().filter(|won| **won).count(),
        1
    );
}

async fn only_its_holder_finishes_or_releases_a_claim(url: &str) {
    let store = Store::from(crate::open(url).await.unwrap());
    let (holder, rival) = (new_claim("k"), new_claim("k"));
    assert!(
        store
            .insert_claim(&holder, HOUR, Some(&claimant()))
            .await
            .unwrap()
    );
    assert!(!store.release_claim(&rival.id, rival.token).await.unwrap());
    assert!(!finish(&store, &rival, true).await && !finish(&store, &rival, false).await);

    assert!(store.unresolved_claims().await.unwrap().is_empty());
    store
        .end_claim_lease(&holder.id, holder.token)
        .await
        .unwrap();
    assert_eq!(
        store.unresolved_claims().await.unwrap()[0].claimant,
        claimant()
    );

    assert!(finish(&store, &holder, true).await);
    assert!(!store.release_claim(&holder.id, holder.token).await.unwrap());
    let replay = ClaimState::Finished(Replay::Response(b"{}".to_vec()));
    assert_eq!(state(&store, "k").await, Some(replay));
}

async fn purging_is_bounded_and_spares_what_is_open(url: &str) {
    let store = Store::from(crate::open(url).await.unwrap());
    for key in ["a", "b", "c"] {
        assert!(finish(&store, &new_claim(key), false).await);
    }
    let doubt = store
        .insert_claim(&new_claim("doubt"), HOUR, Some(&claimant()))
        .await;
    assert!(doubt.unwrap());
    let (open, done) = (
        add_task(&store, "open").await,
        add_task(&store, "done").await,
    );
    assert!(end_task(&store, &done, None).await);
    assert!(
        store
            .record_nonce("signer", "n", after(HOUR))
            .await
            .unwrap()
    );

    assert_eq!(store.purge(after(HOUR / 2), 2).await.unwrap(), 0);
    let later = after(2 * HOUR);
    assert_eq!(
        store.purge(later, 2).await.unwrap(),
        4,
        "two replays, a task and a nonce"
    );
    assert_eq!(store.purge(later, 2).await.unwrap(), 1);
    assert_eq!(store.purge(later, 2).await.unwrap(), 0);
    assert_eq!(state(&store, "a").await, Some(ClaimState::Expired));
    assert_eq!(store.task(&done, false, false).await.unwrap(), None);

    assert_eq!(store.purge(after(10_000 * HOUR), 100).await.unwrap(), 3);
    assert_eq!(state(&store, "a").await, None);
    assert!(matches!(
        state(&store, "doubt").await,
        Some(ClaimState::Running { .. })
    ));
    assert!(store.task(&open, false, false).await.unwrap().is_some());
}

async fn each_job_is_leased_once_and_a_lost_lease_cannot_commit(url: &str) {
    let stores = replicas(url).await;
    for id in 0..12 {
        add_task(&stores[0], &format!("t{id:02}")).await;
    }
    assert!(
        stores[0]
            .lease_jobs("another", 9, HOUR)
            .await
            .unwrap()
            .is_empty()
    );
    let mut workers = JoinSet::new();
    for store in stores.clone().into_iter().cycle().take(6) {
        workers.spawn(async move { store.lease_jobs("approve", 3, HOUR).await.unwrap() });
    }
    let batches = workers.join_all().await;
    assert!(batches.iter().all(|batch| batch.len() <= 3));
    let jobs: Vec<_> = batches.into_iter().flatten().collect();
    let ids: std::collections::HashSet<_> = jobs.iter().map(|job| &job.task.key.task_id).collect();
    assert_eq!((jobs.len(), ids.len()), (12, 12));

    let [first, second] = &stores;
    let (key, lost) = (&jobs[0].task.key, jobs[0].lease);
    assert!(first.renew_lease(key, lost, Duration::ZERO).await.unwrap());
    let taken = second.lease_jobs("approve", 9, HOUR).await.unwrap();
    assert_eq!(
        (taken.len(), &taken[0].task.key, taken[0].attempt),
        (1, key, 2)
    );
    assert!(!first.renew_lease(key, lost, HOUR).await.unwrap());
    assert!(!first.report_progress(key, Some(lost), "{}").await.unwrap());
    assert!(!end_task(first, key, Some(lost)).await);
    assert!(end_task(second, key, Some(taken[0].lease)).await);
    assert!(
        !end_task(second, key, None).await,
        "the first outcome is final"
    );
}

pub(crate) fn event(receiver: &str) -> OutboxEvent {
    OutboxEvent {
        receiver: receiver.into(),
        target: "{}".into(),
        body: vec![0, 255],
    }
}

async fn a2a_tasks_are_versioned_scoped_and_paged(url: &str) {
    let store = Store::from(crate::open(url).await.unwrap());
    let task = |id: &str, version| A2aTask {
        id: id.into(),
        principal: "acme".into(),
        context_id: "c".into(),
        state: 2,
        updated_at: 5,
        expires_at: if id == "expired" { 1 } else { i64::MAX },
        version,
        body: vec![1],
    };
    for id in ["a", "B", "c", "expired"] {
        assert!(store.save_a2a_task(task(id, 1), vec![]).await.unwrap());
    }
    assert!(
        store
            .save_a2a_task(task("a", 2), vec![event("won")])
            .await
            .unwrap()
    );
    assert!(
        !store
            .save_a2a_task(task("a", 2), vec![event("lost")])
            .await
            .unwrap()
    );
    let pushes = store.lease_deliveries(&[], 9, HOUR).await.unwrap();
    assert_eq!(
        pushes.iter().map(|push| &push.receiver).collect::<Vec<_>>(),
        ["won"]
    );
    assert_eq!(
        store.a2a_task("acme", "a").await.unwrap(),
        Some(task("a", 2))
    );
    assert_eq!(store.a2a_task("rival", "a").await.unwrap(), None);
    assert_eq!(store.a2a_task("acme", "expired").await.unwrap(), None);

    let filter = A2aFilter {
        context_id: Some("c".into()),
        state: Some(2),
        updated_since: Some(5),
        before: Some((5, "c".into())),
        limit: 9,
    };
    let page = store.a2a_tasks("acme", filter).await.unwrap();
    assert_eq!(page, (vec![task("a", 2), task("B", 1)], 3, false));

    let mut large = task("B", 2);
    large.body = vec![0; PAGE_BYTES];
    assert!(store.save_a2a_task(large, vec![]).await.unwrap());
    let mut last = task("A", 1);
    last.updated_at = 4;
    assert!(store.save_a2a_task(last, vec![]).await.unwrap());
    let all = A2aFilter {
        limit: 9,
        ..A2aFilter::default()
    };
    let (tasks, total, was_cut) = store.a2a_tasks("acme", all).await.unwrap();
    assert_eq!((tasks.len(), total, was_cut), (3, 4, true));
}

async fn deliveries_are_leased_and_retried(url: &str) {
    let [first, second] = replicas(url).await;
    first
        .enqueue(vec![event("dead"), event("alive")])
        .await
        .unwrap();
    first.outbox_changed().await;
    let alive = first
        .lease_deliveries(&["de".into(), "%".into(), "live".into()], 9, HOUR)
        .await
        .unwrap();
    assert_eq!(
        (alive.len(), &*alive[0].receiver, &alive[0].body),
        (1, "alive", &vec![0, 255])
    );
    let dead = second.lease_deliveries(&[], 9, HOUR).await.unwrap();
    assert_eq!((dead.len(), &*dead[0].receiver), (1, "dead"));

    first.finish_delivery(alive[0].id).await.unwrap();
    for delivery in [&alive[0], &dead[0]] {
        second.retry_delivery(delivery.id, 0).await.unwrap();
    }
    let again = first.lease_deliveries(&[], 9, HOUR).await.unwrap();
    assert_eq!(
        (again.len(), again[0].id, again[0].attempts),
        (1, dead[0].id, 2)
    );
}

async fn nonces_receipts_and_keys_hold_across_replicas(url: &str) {
    let [first, second] = replicas(url).await;
    assert!(first.record_nonce("s", "n", 1).await.unwrap());
    assert!(
        first.record_nonce("s", "n", i64::MAX).await.unwrap(),
        "the first has expired"
    );
    assert!(!second.record_nonce("s", "n", i64::MAX).await.unwrap());
    assert!(second.record_nonce("other", "n", i64::MAX).await.unwrap());
    assert_eq!(second.count_nonces("s").await.unwrap(), 1);

    let claim = async |body: &[u8]| {
        second
            .claim_receipt("s", "k", body, HOUR, HOUR)
            .await
            .unwrap()
    };
    assert_eq!(claim(b"a").await, Receipt::Claimed);
    assert_eq!(claim(b"a").await, Receipt::InProgress);
    first.release_receipt("s", "k").await.unwrap();
    assert_eq!(claim(b"b").await, Receipt::Changed);
    assert_eq!(claim(b"a").await, Receipt::Claimed);
    first.finish_receipt("s", "k").await.unwrap();
    assert_eq!(claim(b"a").await, Receipt::Finished);

    let key = |id: &str| StoredKey {
        generation: 1,
        key_id: id.into(),
        secret: vec![9],
        signs_from: 0,
    };
    assert!(first.add_signing_key(key("won")).await.unwrap());
    assert!(!second.add_signing_key(key("lost")).await.unwrap());
    assert_eq!(second.signing_keys().await.unwrap(), [key("won")]);
    assert!(second.delete_signing_key("won").await.unwrap());
    assert_eq!(first.signing_keys().await.unwrap(), []);
}
