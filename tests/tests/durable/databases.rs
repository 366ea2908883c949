//! Empty databases, and a PostgreSQL server that a test may stop.

use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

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

/// A PostgreSQL server of one test's own, on loopback.
pub(crate) struct Cluster {
    folder: TempDir,
    port: u16,
}

impl Cluster {
    /// Made, but not started.
    pub(crate) fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        std::fs::set_permissions(folder.path(), PermissionsExt::from_mode(0o777)).unwrap();
        let cluster = Self {
            folder,
            port: spare_port(),
        };
        succeed(
            cluster
                .command(program("initdb"))
                .args(["-N", "-A", "trust", "-U", "postgres", "data"]),
        );
        cluster
    }

    pub(crate) fn url(&self) -> String {
        format!("postgres://postgres@127.0.0.1:{}/postgres", self.port)
    }

    pub(crate) fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub(crate) fn start(&self, settings: &str) {
        let options = format!("-p {} -h 127.0.0.1 -k '' {settings}", self.port);
        succeed(self.control().args(["-l", "log", "-o", &options, "start"]));
    }

    /// Stops it as a crash would, without a checkpoint.
    pub(crate) fn crash(&self) {
        succeed(self.control().args(["-m", "immediate", "stop"]));
    }

    fn control(&self) -> Command {
        let mut command = self.command(program("pg_ctl"));
        command.args(["-D", "data", "-w"]);
        command
    }

    /// Runs a program as the server's user, in its folder. PostgreSQL refuses to run as root.
    pub(crate) fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let is_root = self.folder().metadata().unwrap().uid() == 0;
        let mut command = Command::new(if is_root { "runuser" } else { "env" });
        if is_root {
            command.args(["-u", "postgres", "--"]);
        }
        command.arg(program).current_dir(self.folder());
        command
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        drop(self.control().args(["-m", "immediate", "stop"]).output());
    }
}

/// A free port below those that the system hands out, so that it is still free after a restart.
fn spare_port() -> u16 {
    let ports =
        std::iter::repeat_with(|| 10_000 + (uuid::Uuid::new_v4().as_u128() % 20_000) as u16);
    let is_free = |port: &u16| std::net::TcpListener::bind(("127.0.0.1", *port)).is_ok();
    ports.take(100).find(is_free).expect("no port is free")
}

/// Debian keeps the server's programs off the `PATH`.
fn program(name: &str) -> PathBuf {
    let versions = std::fs::read_dir("/usr/lib/postgresql")
        .into_iter()
        .flatten()
        .flatten();
    let programs = versions.map(|version| version.path().join("bin").join(name));
    programs
        .filter(|path| path.exists())
        .max()
        .unwrap_or_else(|| name.into())
}

pub(crate) fn succeed(command: &mut Command) {
    let output = command.output().unwrap();
    assert!(
        output.status.success(),
        "{command:?}: {}",
        String::from_utf8_lossy(&output.stderr)
    );
}
