//! PostgreSQL and PgBouncer servers that a test starts, and may stop.

use std::net::TcpStream;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use tempfile::TempDir;

/// A PostgreSQL server of one test's own, on loopback.
pub(crate) struct Cluster {
    folder: TempDir,
    pub(crate) port: u16,
}

impl Cluster {
    /// Made, but not started.
    pub(crate) fn new() -> Self {
        let cluster = Self {
            folder: open_folder(),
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

    /// Runs a program as the server's user, in its folder.
    pub(crate) fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        unprivileged(self.folder(), program)
    }
}

/// PgBouncer in transaction mode, in front of every database of one server.
pub(crate) struct Bouncer {
    folder: TempDir,
    port: u16,
}

impl Bouncer {
    /// Each database gets `size` connections to the server of `url`.
    pub(crate) fn start(url: &str, size: usize) -> Self {
        let server: tokio_postgres::Config = url.parse().unwrap();
        let (folder, port) = (open_folder(), spare_port());
        let settings = format!(
            "[databases]\n* = host=127.0.0.1 port={} user=postgres\n\
             [pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n\
             auth_type = any\npool_mode = transaction\ndefault_pool_size = {size}\n\
             max_client_conn = 500\nserver_round_robin = 1\nlogfile = log\npidfile = pid\n",
            server.get_ports()[0]
        );
        std::fs::write(folder.path().join("pgbouncer.ini"), settings).unwrap();
        let mut command = unprivileged(folder.path(), program("pgbouncer"));
        succeed(command.args(["--daemon", "--quiet", "pgbouncer.ini"]));
        let started = Instant::now();
        while TcpStream::connect(("127.0.0.1", port)).is_err() {
            assert!(started.elapsed().as_secs() < 60, "PgBouncer did not start");
            std::thread::sleep(Duration::from_millis(10));
        }
        Self { folder, port }
    }

    /// The URL that reaches the database of `direct` through the pooler.
    pub(crate) fn url(&self, direct: &str) -> String {
        let direct: tokio_postgres::Config = direct.parse().unwrap();
        let name = direct.get_dbname().unwrap();
        format!("postgres://postgres@127.0.0.1:{}/{name}", self.port)
    }
}

impl Drop for Bouncer {
    fn drop(&mut self) {
        let mut kill = unprivileged(self.folder.path(), "sh");
        drop(kill.args(["-c", "kill -KILL $(cat pid)"]).output());
    }
}

fn open_folder() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    std::fs::set_permissions(folder.path(), PermissionsExt::from_mode(0o777)).unwrap();
    folder
}

/// PostgreSQL and PgBouncer refuse to run as root.
fn unprivileged(folder: &Path, program: impl AsRef<std::ffi::OsStr>) -> Command {
    let is_root = folder.metadata().unwrap().uid() == 0;
    let mut command = Command::new(if is_root { "runuser" } else { "env" });
    if is_root {
        command.args(["-u", "postgres", "--"]);
    }
    command.arg(program).current_dir(folder);
    command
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
        .chain([Path::new("/usr/sbin").join(name)])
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
