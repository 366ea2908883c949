//! Empty databases, and connections to them that go around the framework.

use tempfile::TempDir;

pub(crate) use crate::servers::{Cluster, succeed};

/// An empty database.
pub(crate) struct Scratch {
    pub(crate) url: String,
    name: String,
    _folder: Option<TempDir>,
}

impl Scratch {
    pub(crate) fn sqlite() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let url = format!("sqlite:{}", folder.path().join("ads.db").display());
        Self {
            url,
            name: String::new(),
            _folder: Some(folder),
        }
    }

    pub(crate) async fn postgres() -> Self {
        let (server, name) = (
            shared_server(),
            format!("durable_{}", uuid::Uuid::new_v4().simple()),
        );
        run_script(&server, &format!("CREATE DATABASE {name}")).await;
        let separator = if server.contains('?') { '&' } else { '?' };
        Self {
            url: format!("{server}{separator}dbname={name}"),
            name,
            _folder: None,
        }
    }

    pub(crate) async fn remove(self) {
        run_script(
            &shared_server(),
            &format!("DROP DATABASE {} WITH (FORCE)", self.name),
        )
        .await;
    }
}

fn shared_server() -> String {
    std::env::var("ADCP_TEST_POSTGRES").expect("ADCP_TEST_POSTGRES is not set")
}

/// A connection that goes around the framework, as another program's would.
pub(crate) enum Outsider {
    Sqlite(rusqlite::Connection),
    Postgres(tokio_postgres::Client),
}

impl Outsider {
    pub(crate) async fn connect(url: &str) -> Self {
        if let Some(path) = url.strip_prefix("sqlite:") {
            let connection = rusqlite::Connection::open(path).unwrap();
            connection
                .busy_timeout(adcp_a2a_tests::agent::PATIENCE)
                .unwrap();
            return Self::Sqlite(connection);
        }
        let (client, connection) = tokio_postgres::connect(url, tokio_postgres::NoTls)
            .await
            .unwrap();
        tokio::spawn(connection);
        Self::Postgres(client)
    }

    pub(crate) async fn run(&mut self, script: &str) {
        match self {
            Self::Sqlite(connection) => connection.execute_batch(script).unwrap(),
            Self::Postgres(client) => client.batch_execute(script).await.unwrap(),
        }
    }

    /// Keeps all others from writing a claim, until this connection is dropped.
    pub(crate) async fn lock(url: &str) -> Self {
        let mut outsider = Self::connect(url).await;
        let lock = match outsider {
            Self::Sqlite(_) => "BEGIN IMMEDIATE",
            Self::Postgres(_) => "BEGIN; LOCK adcp_claims IN EXCLUSIVE MODE",
        };
        outsider.run(lock).await;
        outsider
    }
}

pub(crate) async fn run_script(url: &str, script: &str) {
    Outsider::connect(url).await.run(script).await;
}
