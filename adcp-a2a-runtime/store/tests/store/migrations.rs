//! Migrations, the framework's and the user's.

use adcp_a2a_store::Database;
use tokio::task::JoinSet;

on_both!(
    replicas_that_start_together_migrate_once,
    a_failed_migration_leaves_nothing,
    tables_from_a_newer_program_are_refused,
    a_newer_format_is_refused,
);

const STEPS: [&str; 2] = [
    "\u{feff}CREATE TABLE runs (step BIGINT);\r\nINSERT INTO runs VALUES (1);\r\n",
    "INSERT INTO runs VALUES (2)",
];

async fn runs(database: &Database) -> Vec<i64> {
    let rows = database
        .query("SELECT step FROM runs ORDER BY step", &[])
        .await;
    rows.unwrap()
        .iter()
        .map(|row| row.get(0).unwrap())
        .collect()
}

async fn replicas_that_start_together_migrate_once(url: &str) {
    let mut replicas = JoinSet::new();
    for _ in 0..6 {
        let url = url.to_owned();
        replicas.spawn(async move {
            let database = crate::open(&url).await.unwrap();
            database.migrate("app", &STEPS).await.unwrap();
            runs(&database).await
        });
    }
    assert_eq!(replicas.join_all().await, [[1, 2]; 6]);
}

async fn a_failed_migration_leaves_nothing(url: &str) {
    let database = crate::open(url).await.unwrap();
    database.migrate("app", &STEPS[..1]).await.unwrap();
    let broken = [STEPS[0], STEPS[1], "ALTER TABLE absent ADD x TEXT"];
    let error = database
        .migrate("app", &broken)
        .await
        .unwrap_err()
        .to_string();
    assert!(
        error.contains("migration 3 of `app`") && error.contains("absent"),
        "{error}"
    );
    assert_eq!(runs(&database).await, [1]);
    database.migrate("app", &STEPS).await.unwrap();
    assert_eq!(runs(&database).await, [1, 2]);
}

async fn tables_from_a_newer_program_are_refused(url: &str) {
    let database = crate::open(url).await.unwrap();
    database.migrate("app", &STEPS).await.unwrap();
    let error = database.migrate("app", &STEPS[..1]).await.unwrap_err();
    assert!(error.to_string().contains("at version 2"), "{error}");
}

async fn a_newer_format_is_refused(url: &str) {
    let database = crate::open(url).await.unwrap();
    let newer = "INSERT INTO adcp_migrations VALUES ('adcp-a2a', 3, 0)";
    database.execute(newer, &[]).await.unwrap();
    let error = crate::open(url).await.unwrap_err();
    assert!(error.to_string().contains("newer release"), "{error}");
}
