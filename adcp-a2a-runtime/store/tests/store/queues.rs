//! What workers and operators ask about jobs and events.

use std::time::Duration;

use adcp_a2a_store::*;

use crate::records::{HOUR, add_task, claimant, event, new_claim};

on_both!(
    each_callers_queue_is_found_once,
    a_live_receiver_is_found_behind_any_backlog,
    deleting_a_push_config_drops_its_pushes_alone,
    a_failed_webhook_is_kept_and_can_be_sent_again,
    lists_are_paged_across_tenants,
);

async fn open(url: &str) -> Store {
    crate::open(url).await.unwrap().into()
}

async fn due(store: &Store) -> Vec<DueEvent> {
    store
        .due_deliveries(&[], &mut String::new(), 99)
        .await
        .unwrap()
}

async fn each_callers_queue_is_found_once(url: &str) {
    let store = open(url).await;
    let owners = [("", ""), ("", "a"), ("t", "a"), ("t", "b"), ("u", "a")];
    let owners = owners.map(|(tenant, caller)| Owner::new(tenant, caller));
    for (owner, due_at) in owners.iter().zip(1..) {
        let own = store.for_owner(owner);
        own.enqueue(vec![event("x"), event("y"), event("z")])
            .await
            .unwrap();
        own.retry_delivery(due(&own).await[1].id, due_at)
            .await
            .unwrap();
    }
    let mut backlogs = store.outbox_backlogs().await.unwrap();
    backlogs.sort_by_key(|backlog| backlog.due_at);
    let expected = owners
        .into_iter()
        .zip(1..)
        .map(|(owner, due_at)| Backlog { owner, due_at });
    assert_eq!(backlogs, expected.collect::<Vec<_>>());

    let traced = store
        .for_tenant("t")
        .for_caller("acme")
        .traced(Some("00-trace"));
    let key = add_task(&traced, "first").await;
    add_task(&traced, "second").await;
    assert_eq!(store.job_backlogs("another").await.unwrap(), []);
    let backlogs = store.job_backlogs("approve").await.unwrap();
    assert_eq!((backlogs.len(), &backlogs[0].owner), (1, traced.owner()));
    let jobs = traced.due_jobs("approve", 9).await.unwrap();
    assert_eq!((jobs.len(), jobs[0].bytes), (2, "{}".len()));
    let job = traced.lease_job(&key, HOUR).await.unwrap().unwrap();
    assert_eq!(job.task.traceparent.as_deref(), Some("00-trace"));
    assert!(traced.lease_job(&key, HOUR).await.unwrap().is_none());
    assert_eq!(traced.due_jobs("approve", 9).await.unwrap().len(), 1);
}

async fn a_live_receiver_is_found_behind_any_backlog(url: &str) {
    let store = open(url).await.for_caller("alice");
    let long: String = (0..200).map(|_| uuid::Uuid::new_v4().to_string()).collect();
    let dead = (0..300).flat_map(|n| [event(&format!("dead:{n}/1")), event("live/stuck")]);
    let resting = (0..300).map(|n| event(&format!("host-{n}/1")));
    let events = dead.chain(resting).chain([event(&format!("dead:{long}"))]);
    store.enqueue(events.collect()).await.unwrap();
    let rest = "UPDATE adcp_outbox
                SET due_at = CASE WHEN receiver LIKE 'host-%' THEN due_at * 2 ELSE 0 END";
    store.database().execute(rest, &[]).await.unwrap();
    store.enqueue(vec![event("live/well")]).await.unwrap();

    let (busy, mut cursor) = (["dead:".to_owned(), "live/stuck".to_owned()], String::new());
    let mut picks = Vec::new();
    while picks.is_empty() || !cursor.is_empty() {
        picks.push(store.due_deliveries(&busy, &mut cursor, 8).await.unwrap());
    }
    let found: Vec<_> = picks
        .iter()
        .flatten()
        .map(|event| (&*event.receiver, event.bytes))
        .collect();
    assert_eq!(found, [("live/well", 2)]);
    assert_eq!(
        picks.len(),
        4,
        "each reads 128 rows at most, and jumps over what is busy"
    );
}

async fn deleting_a_push_config_drops_its_pushes_alone(url: &str) {
    let store = open(url).await.for_caller("acme");
    let task = |id: &str, version| A2aTask {
        id: id.into(),
        principal: "acme".into(),
        context_id: "c".into(),
        state: 2,
        updated_at: 5,
        expires_at: i64::MAX,
        version,
        body: vec![],
    };
    for id in ["a", "b"] {
        let pushes = ["gone", "kept"].map(|config| Push {
            config_id: config.into(),
            event: event(&format!("{id} {config}")),
        });
        assert!(
            store
                .save_a2a_change(task(id, 1), &pushes, &[])
                .await
                .unwrap()
        );
    }
    let in_flight = due(&store).await[0].id;
    let stale = store
        .save_a2a_change(task("a", 3), &[], &["kept".into()])
        .await;
    assert!(!stale.unwrap());
    assert!(
        store
            .save_a2a_change(task("a", 2), &[], &["gone".into()])
            .await
            .unwrap()
    );
    store.retry_delivery(in_flight, 0).await.unwrap();
    store
        .give_up_delivery(in_flight, "500", HOUR)
        .await
        .unwrap();

    let left: Vec<_> = due(&store)
        .await
        .into_iter()
        .map(|event| event.receiver)
        .collect();
    assert_eq!(left, ["a kept", "b gone", "b kept"]);
    assert_eq!(store.failed_webhook_totals().await.unwrap(), []);
}

async fn a_failed_webhook_is_kept_and_can_be_sent_again(url: &str) {
    for tenant in ["", "t"] {
        let store = open(url).await.for_tenant(tenant).for_caller("acme");
        let (key, transaction) = (
            add_task(&store, "task").await,
            store.database().transaction(),
        );
        let traced = store.traced(Some("00-trace"));
        traced
            .enqueue_for(&transaction, &event("buyer"), &key)
            .await
            .unwrap();
        transaction.commit().await.unwrap();
        let lease = async || {
            store
                .lease_delivery(due(&store).await[0].id, HOUR)
                .await
                .unwrap()
                .unwrap()
        };
        let first = lease().await;
        assert_eq!(first.traceparent.as_deref(), Some("00-trace"));
        store
            .give_up_delivery(first.id, "HTTP 409", HOUR)
            .await
            .unwrap();

        let failed = store
            .failed_webhook_page(Tenants::All, None, 9)
            .await
            .unwrap()
            .items
            .remove(0);
        assert_eq!(
            (
                &*failed.tenant,
                &*failed.principal,
                failed.task_id.as_deref(),
                &*failed.last_answer,
                failed.attempts
            ),
            (tenant, "acme", Some("task"), "HTTP 409", 1)
        );
        assert_eq!(store.outbox_totals().await.unwrap(), []);
        let (one, other) = tokio::join!(
            store.resend_webhook(failed.id),
            store.resend_webhook(failed.id)
        );
        assert_ne!(one.unwrap(), other.unwrap());
        let again = lease().await;
        assert_eq!(
            again,
            Delivery {
                id: again.id,
                created_at: again.created_at,
                ..first
            }
        );
        store.finish_delivery(again.id).await.unwrap();
        assert_eq!(store.outbox_totals().await.unwrap(), []);
    }
}

async fn lists_are_paged_across_tenants(url: &str) {
    let store = open(url).await;
    for own in ["", "t", "u"].map(|tenant| store.for_tenant(tenant)) {
        for id in ["a", "b", "c"] {
            add_task(&own, id).await;
            let claimed = own
                .insert_claim(&new_claim(id), Duration::ZERO, Some(&claimant()))
                .await;
            assert!(claimed.unwrap());
        }
    }
    let same_time = "UPDATE adcp_tenant_tasks SET created_at = 7";
    store.database().execute(same_time, &[]).await.unwrap();

    let (mut tasks, mut after) = (Vec::new(), None);
    while tasks.is_empty() || after.is_some() {
        let page = store
            .open_task_page(Tenants::All, after.as_deref(), 2)
            .await
            .unwrap();
        tasks.extend(
            page.items
                .iter()
                .map(|task| format!("{}{}", task.tenant, task.key.task_id)),
        );
        after = page.next;
    }
    assert_eq!(tasks, ["ta", "tb", "tc", "ua", "ub", "uc", "a", "b", "c"]);

    let first = store
        .unresolved_claim_page(Tenants::All, None, 5)
        .await
        .unwrap();
    let rest = store
        .unresolved_claim_page(Tenants::All, first.next.as_deref(), 4)
        .await
        .unwrap();
    assert_eq!(
        (first.items.len(), rest.items.len(), rest.next),
        (5, 4, None)
    );
    for entry in rest.items {
        assert!(!first.items.contains(&entry));
        let id: ClaimId = entry.id.to_string().parse().unwrap();
        let claim = store
            .for_tenant(&entry.tenant)
            .unresolved_claim(&id)
            .await
            .unwrap();
        assert_eq!(claim.unwrap().claimant, claimant());
    }
    for bad in ["", "[1]", "[1, null, 2]"] {
        let error = store
            .unresolved_claim_page(Tenants::All, Some(bad), 4)
            .await
            .unwrap_err();
        assert!(error.to_string().contains("cursor"), "{error}");
        assert!(bad.parse::<ClaimId>().is_err());
    }
}
