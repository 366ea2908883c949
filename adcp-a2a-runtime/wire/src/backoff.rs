//! The pause between attempts, for the client's retries, jobs and webhooks.

use std::time::Duration;

/// Pauses that double after each failure, and vary so that callers don't all return at once.
#[derive(Clone, Copy, Debug)]
pub struct Backoff {
    first: Duration,
    longest: Duration,
    /// The factors that the random bytes 0 and 255 give.
    jitter: (f64, f64),
}

impl Backoff {
    /// Each pause varies by a quarter either way.
    pub const fn around(first: Duration, longest: Duration) -> Self {
        Self {
            first,
            longest,
            jitter: (0.75, 1.25),
        }
    }

    /// Each pause is shortened by up to a quarter, so none exceeds `longest`.
    pub const fn up_to(first: Duration, longest: Duration) -> Self {
        Self {
            first,
            longest,
            jitter: (1.0, 0.75),
        }
    }

    /// The pause after this many failures, counted from 1.
    pub fn pause(self, failures: u32, random: u8) -> Duration {
        let doubled = self
            .first
            .saturating_mul(2_u32.saturating_pow(failures.saturating_sub(1)));
        let (from, to) = self.jitter;
        doubled
            .min(self.longest)
            .mul_f64(from + (to - from) * f64::from(random) / 255.0)
    }
}
