//! Which failures are tried again, and when.

use std::time::Duration;

use adcp_a2a_wire::{Backoff, ErrorKind};
use adcp_types::Recovery;
use tokio::time::Instant;

use crate::error::ClientError;

const LONGEST_BACKOFF: Duration = Duration::from_secs(60);

/// How often and how patiently a transient failure is retried. The default is AdCP's advice: three
/// tries within 300 s, the first pause 2 s. Pauses double up to 60 s and vary by a quarter, and an
/// agent's `retry_after` is never undercut.
#[derive(Clone, Copy, Debug)]
pub struct RetryPolicy {
    tries: u32,
    first_pause: Duration,
    budget: Duration,
}

impl Default for RetryPolicy {
    fn default() -> Self {
        Self {
            tries: 3,
            first_pause: Duration::from_secs(2),
            budget: Duration::from_secs(300),
        }
    }
}

impl RetryPolicy {
    /// Tries each call once.
    pub fn none() -> Self {
        Self::default().with_tries(1)
    }

    /// Sets the number of tries, the first included.
    #[must_use]
    pub fn with_tries(self, tries: u32) -> Self {
        Self { tries, ..self }
    }

    /// Sets the pause before the second try.
    #[must_use]
    pub fn with_first_pause(self, first_pause: Duration) -> Self {
        Self {
            first_pause,
            ..self
        }
    }

    /// Sets the time after which no further try begins.
    #[must_use]
    pub fn with_budget(self, budget: Duration) -> Self {
        Self { budget, ..self }
    }

    /// An agent forgets a key after its replay time, and a retry would then run again.
    pub(crate) fn within(self, replay_ttl: Option<Duration>) -> Self {
        self.with_budget(replay_ttl.map_or(self.budget, |ttl| ttl.min(self.budget)))
    }

    /// Starts counting the tries of a call. One that is not `repeatable` is retried only when the
    /// agent can't have run it.
    pub(crate) fn begin(self, repeatable: bool) -> Tries {
        Tries {
            policy: self,
            repeatable,
            started: Instant::now(),
            failures: 0,
            may_have_run: false,
        }
    }

    /// Tries a read until it succeeds or the tries are used up.
    pub(crate) async fn read<T, F>(self, attempt: impl Fn() -> F) -> Result<T, ClientError>
    where
        F: Future<Output = Result<T, ClientError>>,
    {
        let mut tries = self.begin(true);
        loop {
            let error = match attempt().await {
                Ok(result) => return Ok(result),
                Err(error) => error,
            };
            tries.pause_after(error).await?;
        }
    }
}

pub(crate) struct Tries {
    policy: RetryPolicy,
    repeatable: bool,
    started: Instant,
    failures: u32,
    may_have_run: bool,
}

impl Tries {
    /// Waits until the next try is due, or gives the error back if there is to be none.
    pub(crate) async fn pause_after(&mut self, error: ClientError) -> Result<(), ClientError> {
        let Some(pause) = self.pause(&error) else {
            return Err(match error {
                // These errors promise that nothing was sent.
                ClientError::Connect { .. } | ClientError::Token(_) if self.may_have_run => {
                    ClientError::Interrupted(error.into())
                }
                error => error,
            });
        };
        tokio::time::sleep(pause).await;
        Ok(())
    }

    fn pause(&mut self, error: &ClientError) -> Option<Duration> {
        self.failures += 1;
        let transient = Transient::of(error)?;
        self.may_have_run |= transient.may_have_run;
        let backoff = Backoff::around(self.policy.first_pause, LONGEST_BACKOFF);
        let random = uuid::Uuid::new_v4().as_bytes()[0];
        let pause = transient
            .retry_after
            .unwrap_or(backoff.pause(self.failures, random));
        let is_due = self.failures < self.policy.tries
            && (self.repeatable || !transient.may_have_run)
            && self.started.elapsed() + pause <= self.policy.budget;
        is_due.then_some(pause)
    }
}

/// A failure that may pass.
pub(crate) struct Transient {
    pub(crate) retry_after: Option<Duration>,
    may_have_run: bool,
}

impl Transient {
    pub(crate) fn of(error: &ClientError) -> Option<Self> {
        let (may_have_run, retry_after) = match error {
            ClientError::Adcp(error) if error.recovery() == Recovery::Transient => {
                let retry_after = error.retry_after().map(Duration::from_secs);
                (error.code().as_str() != "RATE_LIMITED", retry_after)
            }
            ClientError::Http {
                status: status @ (408 | 429 | 500 | 502..=504),
                retry_after,
                ..
            } => (*status != 429, *retry_after),
            ClientError::Connect { .. } => (false, None),
            ClientError::Token(cause) => (false, Self::of(cause.downcast_ref()?)?.retry_after),
            ClientError::Interrupted(_) | ClientError::Timeout(_) => (true, None),
            _ if error.is_a2a(ErrorKind::RateLimited) => (false, None),
            _ if error.is_a2a(ErrorKind::Internal) || error.is_a2a(ErrorKind::Unavailable) => {
                (true, None)
            }
            _ => return None,
        };
        let clamp = |wait: Duration| wait.clamp(Duration::from_secs(1), Duration::from_secs(3600));
        Some(Self {
            retry_after: retry_after.map(clamp),
            may_have_run,
        })
    }
}

/// The pauses between polls: short at first, since most work is quick, and then up to ten seconds.
pub(crate) fn poll_pauses() -> impl Iterator<Item = Duration> {
    std::iter::successors(Some(Duration::from_millis(200)), |pause| {
        Some(pause.mul_f64(1.5).min(Duration::from_secs(10)))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    fn adcp(error: serde_json::Value) -> ClientError {
        ClientError::Adcp(adcp_types::AdcpError::from_json(&error).unwrap())
    }

    #[test]
    fn pauses_double_up_to_a_minute_and_vary_by_a_quarter() {
        let mut tries = RetryPolicy::default().with_tries(8).begin(true);
        let error = adcp(json!({"code": "SERVICE_UNAVAILABLE"}));
        for seconds in [2.0, 4.0, 8.0, 16.0, 32.0, 60.0, 60.0] {
            let pause = tries.pause(&error).unwrap().as_secs_f64();
            assert!(
                (seconds * 0.75..=seconds * 1.25).contains(&pause),
                "{pause} for {seconds}"
            );
        }
        assert_eq!(tries.pause(&error), None);
    }

    #[test]
    fn retry_after_is_rounded_up_and_clamped() {
        let patient = RetryPolicy::default().with_budget(Duration::MAX);
        for (given, expected) in [(0.0, 1), (1.2, 2), (45.0, 45), (86400.0, 3600)] {
            let error = adcp(json!({"code": "RATE_LIMITED", "retry_after": given}));
            assert_eq!(
                patient.begin(true).pause(&error),
                Some(Duration::from_secs(expected))
            );
        }
    }

    #[test]
    fn no_try_begins_past_the_budget_or_the_replay_time() {
        let error = adcp(json!({"code": "RATE_LIMITED", "retry_after": 301}));
        assert_eq!(RetryPolicy::default().begin(true).pause(&error), None);
        let patient = RetryPolicy::default().with_budget(Duration::MAX);
        assert_eq!(
            patient
                .within(Some(Duration::from_secs(300)))
                .begin(true)
                .pause(&error),
            None
        );
    }
}
