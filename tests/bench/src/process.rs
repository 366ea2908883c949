//! A child process, and what it has cost.

use std::fs;
use std::net::SocketAddr;
use std::process::{Child, Command, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use crate::Result;
use crate::http::Connection;

/// The unit of CPU time in `/proc`, which Linux fixes for programs.
const TICK: Duration = Duration::from_millis(10);

pub(crate) struct Server {
    child: Child,
    pub(crate) address: SocketAddr,
}

impl Server {
    /// Returns once the server accepts connections.
    pub(crate) fn start((mut command, address): (Command, SocketAddr)) -> Result<Self> {
        let log = tempfile::NamedTempFile::new()?;
        let child = command.stdout(Stdio::null()).stderr(log.reopen()?).spawn();
        let program = command.get_program().display();
        let child = child.map_err(|cause| format!("{program}: {cause}"))?;
        let (mut server, started) = (Self { child, address }, Instant::now());
        while Connection::open(address).is_err() {
            if server.child.try_wait()?.is_some() || started.elapsed() > Duration::from_secs(180) {
                let log = fs::read_to_string(log)?;
                return Err(format!("{program} did not start:\n{log}").into());
            }
            sleep(Duration::from_millis(1));
        }
        Ok(server)
    }

    /// Keeps it off the cores. An idle Node would collect its garbage in another server's turn.
    pub(crate) fn pause(&self) -> Result<()> {
        self.signal("-STOP")
    }

    pub(crate) fn resume(&self) -> Result<()> {
        self.signal("-CONT")
    }

    fn signal(&self, signal: &str) -> Result<()> {
        complete(Command::new("kill").args([signal, &self.child.id().to_string()]))
    }

    /// User and system time of all its threads so far.
    pub(crate) fn cpu(&self) -> Result<Duration> {
        let stat = fs::read_to_string(format!("/proc/{}/stat", self.child.id()))?;
        let fields = stat
            .rsplit(')')
            .next()
            .unwrap_or_default()
            .split_whitespace();
        let ticks: std::result::Result<u32, _> =
            fields.skip(11).take(2).map(str::parse::<u32>).sum();
        Ok(TICK * ticks?)
    }

    pub(crate) fn peak_megabytes(&self) -> Result<f64> {
        Ok(megabytes(self.child.id(), "VmHWM:").ok_or("the server has ended")?)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// Runs `command` to its end, which must be a success.
pub(crate) fn complete(command: &mut Command) -> Result<()> {
    let status = command.status();
    let program = command.get_program().display();
    match status {
        Ok(status) if status.success() => Ok(()),
        Ok(status) => Err(format!("{program} failed with {status}").into()),
        Err(cause) => Err(format!("{program}: {cause}").into()),
    }
}

/// The memory that `pid` and its descendants hold now.
pub(crate) fn tree_megabytes(pid: u32) -> f64 {
    let threads = fs::read_dir(format!("/proc/{pid}/task"))
        .into_iter()
        .flatten()
        .flatten();
    let children: String = threads
        .filter_map(|thread| fs::read_to_string(thread.path().join("children")).ok())
        .collect();
    let below: f64 = children
        .split_whitespace()
        .filter_map(|child| child.parse().ok())
        .map(tree_megabytes)
        .sum();
    megabytes(pid, "VmRSS:").unwrap_or(0.0) + below
}

fn megabytes(pid: u32, field: &str) -> Option<f64> {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    let kibibytes: f64 = status
        .split_once(field)?
        .1
        .split_whitespace()
        .next()?
        .parse()
        .ok()?;
    Some(kibibytes * 1024.0 / 1e6)
}
