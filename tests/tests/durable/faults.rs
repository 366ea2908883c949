//! A database that is locked, full or gone gives transient errors, and then service resumes.

use adcp_a2a_runtime::{Database, UnresolvedClaim};
use adcp_a2a_tests::agent::eventually;
use serde_json::{Value, json};

use crate::databases::{Cluster, Outsider, Scratch, succeed};
use crate::shop::*;

on_both!(a_locked_database, stopping_drains_running_calls);

fn assert_transient(answer: &Value) {
    assert_eq!(verdict(answer), "SERVICE_UNAVAILABLE");
    assert_eq!(answer["adcp_error"]["recovery"], "transient");
}

async fn until_served(shop: &Replica, skill: &str, key: &str) -> Value {
    eventually("readiness", async || shop.is_ready().await.then_some(())).await;
    let retry = async || {
        Some(shop.acme.call(skill, doing(key, "")).await)
            .filter(|answer| verdict(answer) == "completed")
    };
    eventually("the retry to succeed", retry).await
}

async fn a_locked_database(url: &str) {
    let shop = Replica::start(url).await;
    let acted = shop.begin(ELSEWHERE, doing("acted", "wait no-write"));
    shop.until_waiting(1).await;

    let lock = Outsider::lock(url).await;
    shop.open_gate();
    let calls = [
        acted,
        shop.begin(ELSEWHERE, doing("new", "")),
        shop.begin(INSIDE, doing("inside", "no-write")),
    ];
    assert!(!shop.is_ready().await);
    for call in calls {
        assert_transient(&call.await.unwrap());
    }
    drop(lock);

    assert_eq!(
        until_served(&shop, ELSEWHERE, "acted").await["replayed"],
        true,
        "it must not act again"
    );
    assert_eq!(
        until_served(&shop, ELSEWHERE, "new").await.get("replayed"),
        None
    );
    assert_eq!(
        until_served(&shop, INSIDE, "inside").await.get("replayed"),
        None
    );
    assert!(
        UnresolvedClaim::list(&shop.database)
            .await
            .unwrap()
            .is_empty()
    );
}

#[tokio::test]
async fn a_full_database() {
    let scratch = Scratch::sqlite();
    let shop = Replica::start(&scratch.url).await;
    let limit = async |pages: u32| {
        shop.database
            .execute(&format!("PRAGMA max_page_count = {pages}"), &[])
            .await
            .unwrap()
    };
    // It can't be set below the present size, so this forbids growth.
    limit(1).await;
    let mut confirmed = Vec::new();
    let refused = loop {
        let key = confirmed.len().to_string();
        let answer = shop
            .acme
            .call(INSIDE, order(&key, json!({"note": "n".repeat(900)})))
            .await;
        if verdict(&answer) != "completed" {
            assert_transient(&answer);
            break key;
        }
        confirmed.push(answer["media_buy_id"].clone());
    };
    assert!(!shop.is_ready().await);
    confirmed.sort_by_key(Value::to_string);
    assert_eq!(shop.orders().await, confirmed);

    limit(1_000_000).await;
    assert_eq!(
        until_served(&shop, INSIDE, &refused).await.get("replayed"),
        None
    );
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs PostgreSQL's server programs"]
async fn an_unreachable_database() {
    let cluster = Cluster::new();
    let absent = Database::open(&cluster.url().replace("postgres@", "postgres:hunter2@"))
        .await
        .unwrap_err();
    assert!(
        absent.is_unavailable() && !absent.to_string().contains("hunter2"),
        "{absent}"
    );
    cluster.start("");
    let shop = Replica::start(&cluster.url()).await;
    let before = shop.acme.call(INSIDE, doing("before", "")).await;
    let task = shop.submit(doing("task", "external")).await;
    let acted = shop.begin(ELSEWHERE, doing("acted", "wait no-write"));
    let undone = shop.begin(INSIDE, doing("undone", "wait no-write"));
    shop.until_waiting(2).await;

    cluster.crash();
    shop.open_gate();
    assert_transient(&acted.await.unwrap());
    assert_transient(&undone.await.unwrap());
    assert_transient(&shop.acme.call(INSIDE, doing("before", "")).await);
    assert_transient(&shop.poll(&task).await);
    assert!(!shop.is_ready().await);

    cluster.start("");
    assert_eq!(
        until_served(&shop, INSIDE, "before").await["media_buy_id"],
        before["media_buy_id"]
    );
    assert_eq!(
        until_served(&shop, ELSEWHERE, "acted").await["replayed"],
        true
    );
    assert_eq!(
        until_served(&shop, INSIDE, "undone").await.get("replayed"),
        None
    );
    let job = shop.submit(order("job", json!({"job": ["", ""]}))).await;
    assert_eq!(shop.until_finished(&job).await["status"], "completed");
}

#[tokio::test]
#[ignore = "needs PostgreSQL's server programs and openssl"]
async fn postgres_is_reached_over_tls() {
    let cluster = Cluster::new();
    for name in ["data/server", "other"] {
        let request = format!(
            "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test \
             -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE \
             -keyout {name}.key -out {name}.crt"
        );
        succeed(cluster.command("openssl").args(request.split(' ')));
    }
    cluster.start("-c ssl=on");
    let folder = cluster.folder().display();
    for (parameters, is_encrypted) in [
        (String::new(), Some(true)),
        ("sslmode=disable".into(), Some(false)),
        (
            format!("sslmode=verify-full&sslrootcert={folder}/data/server.crt"),
            Some(true),
        ),
        (
            format!("sslmode=verify-full&sslrootcert={folder}/other.crt"),
            None,
        ),
        ("sslmode=verify-full".into(), None),
    ] {
        let found = match Database::open(&format!("{}?{parameters}", cluster.url())).await {
            Ok(database) => {
                let own = "SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()";
                Some(database.query_one(own, &[]).await.unwrap().get(0).unwrap())
            }
            Err(error) => {
                assert!(error.to_string().contains("certificate"), "{error}");
                None
            }
        };
        assert_eq!(found, is_encrypted, "{parameters}");
    }
}

async fn stopping_drains_running_calls(url: &str) {
    let shop = Replica::start(url).await;
    let task = shop.submit(order("job", json!({"job": ["wait"]}))).await;
    let call = shop.begin(ELSEWHERE, doing("a", "wait"));
    shop.until_waiting(2).await;
    let release = async {
        eventually("the drain to begin", async || {
            (!shop.is_ready().await).then_some(())
        })
        .await;
        shop.open_gate();
    };
    tokio::join!(shop.stop(), release);
    assert_eq!(shop.orders().await.len(), 2);
    assert_eq!(verdict(&call.await.unwrap()), "completed");
    assert_eq!(
        Replica::start(url).await.poll(&task).await["status"],
        "completed"
    );
}
