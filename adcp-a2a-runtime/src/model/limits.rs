//! What the server takes from callers, and how much of it.

use std::time::Duration;

use super::start_error::StartError;

const KIB: usize = 1024;
const MIB: usize = 1024 * KIB;
/// serde_json refuses to go deeper.
const DEEPEST_NESTING: usize = 127;

/// The server's limits. A refusal names the field that caused it.
///
/// ```
/// use adcp_a2a_runtime::Limits;
///
/// let mut limits = Limits::default();
/// limits.body_bytes = 16 * 1024 * 1024;
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// The size of a request's body. Default: 4 MiB.
    pub body_bytes: usize,
    /// The memory that requests, answers and jobs hold in all, as text and once parsed. Each caller
    /// gets a share, and callers without credentials a small one. Default: 96 MiB.
    pub buffered_bytes: usize,
    /// The size of a request's line and headers. Default: 64 KiB.
    pub header_bytes: usize,
    /// The parts of a message. Default: 16.
    pub parts: usize,
    /// The depth of JSON, counted from a method's parameters; at most 127. Default: 64.
    pub nesting: usize,
    /// The JSON objects in a body, each of which costs far more memory than its text. Default: 100,000.
    pub objects: usize,
    /// The JSON values of any kind in a body. Default: 500,000.
    pub values: usize,
    /// From a request's first byte to the end of its headers. Default: 10 s.
    pub header_time: Duration,
    /// From the end of the headers to the end of the body. Default: 30 s.
    pub body_time: Duration,
    /// How long a reader may take nothing of a response. Default: 30 s.
    pub write_time: Duration,
    /// How long a connection stays open between requests. Default: 180 s.
    pub idle_time: Duration,
    /// How long a handler may run. Default: 60 s.
    pub handler_time: Duration,
    /// How long a shutdown waits for running calls. Default: 65 s.
    pub drain_time: Duration,
    /// Open connections. Default: 4,096.
    pub connections: usize,
    /// Open connections from one address; not applied behind a trusted proxy. Default: 2,048.
    pub connections_per_address: usize,
    /// A caller's running calls. Default: 1,024.
    pub calls_per_caller: usize,
    /// A caller's open streams. Default: 256.
    pub streams_per_caller: usize,
    /// A caller's requests a second, in bursts of up to ten seconds' worth. Default: 2,000.
    pub rate_per_caller: Option<u32>,
    /// The push configs of one A2A Task. Default: 10.
    pub push_configs: usize,
    /// The memory that holds finished reads for `GetTask`; the oldest go first. Default: 8 MiB.
    pub task_cache_bytes: usize,
    /// How long an A2A Task is kept after its last change. Default: 1 h.
    pub task_time: Duration,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            body_bytes: 4 * MIB,
            buffered_bytes: 96 * MIB,
            header_bytes: 64 * KIB,
            parts: 16,
            nesting: 64,
            objects: 100_000,
            values: 500_000,
            header_time: Duration::from_secs(10),
            body_time: Duration::from_secs(30),
            write_time: Duration::from_secs(30),
            idle_time: Duration::from_secs(180),
            handler_time: Duration::from_secs(60),
            drain_time: Duration::from_secs(65),
            connections: 4096,
            connections_per_address: 2048,
            calls_per_caller: 1024,
            streams_per_caller: 256,
            rate_per_caller: Some(2000),
            push_configs: 10,
            task_cache_bytes: 8 * MIB,
            task_time: Duration::from_secs(3600),
        }
    }
}

impl Limits {
    pub(crate) fn checked(self) -> Result<Self, StartError> {
        if self.nesting > DEEPEST_NESTING {
            let message = format!("limits.nesting can be at most {DEEPEST_NESTING}");
            return Err(StartError::new(message));
        }
        if self.rate_per_caller == Some(0) {
            let message = "limits.rate_per_caller must be positive; None turns it off";
            return Err(StartError::new(message));
        }
        Ok(self.within_clock())
    }

    pub(crate) fn within_clock(mut self) -> Self {
        // `Duration::MAX` means never, but overflows when added to a clock.
        let never = Duration::from_secs(10 * 365 * 86_400);
        for time in [
            &mut self.header_time,
            &mut self.body_time,
            &mut self.write_time,
            &mut self.idle_time,
            &mut self.handler_time,
            &mut self.drain_time,
            &mut self.task_time,
        ] {
            *time = never.min(*time);
        }
        self
    }
}
