//! Behind PgBouncer in transaction mode the limits hold, and nothing stays in the pool.

use std::time::Duration;

use adcp_a2a_store::{ClaimId, ClaimState, Database, Fingerprint, NewClaim, Store};
use tokio_postgres::{NoTls, SimpleQueryMessage};

use crate::servers::Bouncer;

const SETTINGS: &str = "SELECT concat_ws(' ', current_setting('synchronous_commit'),
    current_setting('transaction_isolation'), current_setting('statement_timeout'))";

const SESSION: &str = "SELECT concat('pid ', pg_backend_pid())
    UNION ALL SELECT concat(name, '=', setting) FROM pg_settings
        WHERE source = 'session' AND name <> 'application_name'
    UNION ALL SELECT statement FROM pg_prepared_statements
    UNION ALL SELECT 'a lock' FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()";

/// The first column of what another program would get.
pub(super) async fn ask(url: &str, sql: &str) -> Vec<String> {
    let (client, connection) = tokio_postgres::connect(url, NoTls).await.unwrap();
    tokio::spawn(connection);
    let messages = client.simple_query(sql).await.unwrap();
    let rows = messages.iter().filter_map(|message| match message {
        SimpleQueryMessage::Row(row) => row.get(0).map(str::to_owned),
        _ => None,
    });
    rows.collect()
}

/// Claims a key, and gives the number by which the process is known.
pub(super) async fn process_of(store: &Store) -> i64 {
    let claim = NewClaim {
        id: ClaimId::new("acme", None, None, &uuid::Uuid::new_v4().to_string()),
        fingerprint: Fingerprint::of("buy", &serde_json::json!({})).unwrap(),
        token: 1,
    };
    let lease = Duration::from_secs(60);
    assert!(store.insert_claim(&claim, lease, None).await.unwrap());
    match store.claim(&claim.id).await.unwrap().unwrap().state {
        ClaimState::Running { process, .. } => process.unwrap(),
        state => panic!("{state:?}"),
    }
}

#[tokio::test]
#[ignore = "needs PostgreSQL at $ADCP_TEST_POSTGRES, and PgBouncer"]
async fn the_one_session_of_a_pool_is_left_as_it_was_found() {
    crate::with_postgres(async |direct: &str| {
        let (_, name) = direct.rsplit_once("dbname=").unwrap();
        let defaults = format!(
            "ALTER DATABASE {name} SET synchronous_commit = off;
             ALTER DATABASE {name} SET default_transaction_isolation = 'serializable';
             CREATE TYPE mood AS ENUM ('calm'); CREATE TABLE notes (id BIGINT, mood mood)"
        );
        ask(direct, &defaults).await;
        let bouncer = Bouncer::start(direct, 1);
        let url = bouncer.url(direct);
        let before = ask(&url, SESSION).await;

        let database = Database::open(&url).await.unwrap();
        process_of(&Store::from(database.clone())).await;
        let transaction = database.transaction();
        transaction.lock("budget").await.unwrap();
        let inside = transaction.query_one(SETTINGS, &[]).await.unwrap();
        transaction.commit().await.unwrap();
        let alone = database.query_one(SETTINGS, &[]).await.unwrap();
        for row in [inside, alone] {
            assert_eq!(row.get::<String>(0).unwrap(), "on read committed 10s");
        }
        let hidden_write = "WITH new AS (INSERT INTO notes VALUES ($1) RETURNING id) TABLE new";
        database.query_one(hidden_write, &[&1]).await.unwrap();
        database.execute("VACUUM notes", &[]).await.unwrap();
        database.query("SELECT absent", &[]).await.unwrap_err();
        for _ in 0..2 {
            database.query("SELECT mood FROM notes", &[]).await.unwrap();
        }

        assert_eq!(ask(&url, SESSION).await, before);
        ask(&url, "INSERT INTO notes VALUES (2)").await;
    })
    .await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL at $ADCP_TEST_POSTGRES"]
async fn a_direct_connection_keeps_its_statements_unless_the_url_names_a_pooler() {
    crate::with_postgres(async |url: &str| {
        for (parameter, keeps) in [("", true), ("&pgbouncer=true", false)] {
            let database = Database::open(&format!("{url}{parameter}")).await.unwrap();
            let kept = "SELECT COUNT(*) > 0 FROM pg_prepared_statements";
            let row = database.query_one(kept, &[]).await.unwrap();
            assert_eq!(row.get::<bool>(0).unwrap(), keeps);
        }
    })
    .await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs PostgreSQL at $ADCP_TEST_POSTGRES, and PgBouncer"]
async fn pooled_and_direct_replicas_see_each_other_live_and_die() {
    crate::with_postgres(async |url: &str| {
        let bouncer = Bouncer::start(url, 2);
        let direct = Store::open(url).await.unwrap();
        let pooled = Store::open(&bouncer.url(url)).await.unwrap();
        let (locked, beating) = (process_of(&direct).await, process_of(&pooled).await);
        // Longer than one beat lasts.
        tokio::time::sleep(Duration::from_secs(5)).await;
        assert!(pooled.is_live_peer(locked).await.unwrap());
        assert!(direct.is_live_peer(beating).await.unwrap());

        drop(pooled);
        let death = async {
            while direct.is_live_peer(beating).await.unwrap() {
                tokio::time::sleep(Duration::from_millis(100)).await;
            }
        };
        tokio::time::timeout(Duration::from_secs(60), death)
            .await
            .unwrap();
    })
    .await;
}
