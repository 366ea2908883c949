//! Each caller's share of the server: requests a second, running calls and open streams.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use super::limits::Limits;
use super::refusal::Refusal;
use super::sync::lock;

const BURST_SECONDS: f64 = 10.0;
const FIRST_SWEEP: usize = 1024;

/// Whose share a request is counted against.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Holder {
    Principal(Arc<str>),
    /// Anonymous callers are told apart by their address, where it is known.
    Address(Option<std::net::IpAddr>),
}

#[derive(Default)]
pub(crate) struct Quotas(Mutex<Table>);

#[derive(Default)]
struct Table {
    quotas: HashMap<Holder, Quota>,
    size_after_sweep: usize,
}

#[derive(Clone, Debug)]
pub(crate) struct Quota(Arc<Mutex<Usage>>);

#[derive(Debug)]
struct Usage {
    /// Recent requests, draining at the permitted rate.
    backlog: f64,
    last_request: Instant,
    held: [usize; 2],
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Held {
    Call,
    Stream,
}

/// One running call or open stream, given back when dropped.
#[derive(Debug)]
pub(crate) struct Permit(Quota, Held);

impl Quotas {
    pub(crate) fn of(&self, holder: Holder) -> Quota {
        let mut table = lock(&self.0);
        if table.quotas.len() > FIRST_SWEEP.max(2 * table.size_after_sweep) {
            table.quotas.retain(|_, quota| !quota.is_idle());
            table.size_after_sweep = table.quotas.len();
        }
        table
            .quotas
            .entry(holder)
            .or_insert_with(Quota::new)
            .clone()
    }
}

impl Quota {
    fn new() -> Self {
        Self(Arc::new(Mutex::new(Usage {
            backlog: 0.0,
            last_request: Instant::now(),
            held: [0; 2],
        })))
    }

    fn is_idle(&self) -> bool {
        Arc::strong_count(&self.0) == 1
            && lock(&self.0).last_request.elapsed().as_secs_f64() > BURST_SECONDS
    }

    /// Counts one request against the rate.
    pub(crate) fn count_request(&self, limits: &Limits) -> Result<(), Refusal> {
        limits
            .rate_per_caller
            .map_or(Ok(()), |rate| self.count_at(Instant::now(), rate))
    }

    fn count_at(&self, now: Instant, rate: u32) -> Result<(), Refusal> {
        let mut usage = lock(&self.0);
        let drained = now.duration_since(usage.last_request).as_secs_f64() * f64::from(rate);
        usage.backlog = (usage.backlog - drained).max(0.0);
        usage.last_request = usage.last_request.max(now);
        if usage.backlog + 1.0 > f64::from(rate) * BURST_SECONDS {
            let message = format!("more than {rate} requests a second (limit rate_per_caller)");
            return Err(Refusal::rate_limited(message));
        }
        usage.backlog += 1.0;
        Ok(())
    }

    pub(crate) fn hold(&self, held: Held, limits: &Limits) -> Result<Permit, Refusal> {
        let (most, what) = match held {
            Held::Call => (
                limits.calls_per_caller,
                "running calls (limit calls_per_caller)",
            ),
            Held::Stream => (
                limits.streams_per_caller,
                "open streams (limit streams_per_caller)",
            ),
        };
        let count = &mut lock(&self.0).held[held as usize];
        if *count >= most {
            return Err(Refusal::rate_limited(format!("more than {most} {what}")));
        }
        *count += 1;
        Ok(Permit(self.clone(), held))
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        lock(&self.0.0).held[self.1 as usize] -= 1;
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn a_burst_of_ten_seconds_passes_and_then_the_rate_holds() {
        let quota = Quota::new();
        let start = Instant::now();
        let passed = |at| (0..100).filter(|_| quota.count_at(at, 5).is_ok()).count();
        assert_eq!(passed(start), 50);
        assert_eq!(passed(start + Duration::from_secs(2)), 10);
        assert_eq!(passed(start + Duration::from_secs(3600)), 50);
    }
}
