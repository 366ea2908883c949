//! The ceiling on new idempotency keys, each of which takes room for a day.

use std::collections::{HashMap, VecDeque};
use std::sync::Mutex;
use std::time::Instant;

use adcp_a2a_store::ClaimId;
use adcp_types::{AdcpError, ErrorCode};

use crate::model::lock;

const MINUTE: u64 = 60;

/// How many new idempotency keys one caller may use for one account, on each replica.
///
/// Retries don't count. The defaults are those that AdCP suggests.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct KeyCeiling {
    /// Of tasks that require a key, in any minute. Default: 3,600.
    pub writes_per_minute: u32,
    /// Of tasks that require a key, in any ten seconds. Default: 3,000.
    pub writes_per_ten_seconds: u32,
    /// Of tasks whose key is optional, in any minute. Default: 18,000.
    pub reads_per_minute: u32,
    /// Of tasks whose key is optional, in any ten seconds. Default: 15,000.
    pub reads_per_ten_seconds: u32,
}

impl Default for KeyCeiling {
    fn default() -> Self {
        Self {
            writes_per_minute: 3_600,
            writes_per_ten_seconds: 3_000,
            reads_per_minute: 18_000,
            reads_per_ten_seconds: 15_000,
        }
    }
}

impl KeyCeiling {
    /// The two windows that apply, each as its name, its length in seconds and the keys that it
    /// allows.
    fn windows(&self, is_read: bool) -> [(&'static str, u64, u32); 2] {
        if is_read {
            [
                ("reads_per_minute", MINUTE, self.reads_per_minute),
                ("reads_per_ten_seconds", 10, self.reads_per_ten_seconds),
            ]
        } else {
            [
                ("writes_per_minute", MINUTE, self.writes_per_minute),
                ("writes_per_ten_seconds", 10, self.writes_per_ten_seconds),
            ]
        }
    }

    pub(super) fn has_zero(&self) -> bool {
        let windows = [self.windows(true), self.windows(false)];
        windows
            .iter()
            .flatten()
            .any(|(_, _, allowed)| *allowed == 0)
    }
}

/// The new keys of one scope in the last minute, as the second and its count, oldest first.
#[derive(Default)]
struct Recent(VecDeque<(u64, u32)>);

impl Recent {
    fn admit(&mut self, now: u64, windows: [(&str, u64, u32); 2]) -> Result<(), AdcpError> {
        while self
            .0
            .front()
            .is_some_and(|(second, _)| second + MINUTE <= now)
        {
            self.0.pop_front();
        }
        let full = windows.into_iter().filter_map(|(name, length, allowed)| {
            let inside = || {
                self.0
                    .iter()
                    .filter(move |(second, _)| second + length > now)
            };
            let used: u64 = inside().map(|(_, count)| u64::from(*count)).sum();
            let (oldest, _) = inside().next().filter(|_| used >= u64::from(allowed))?;
            Some((oldest + length - now, name, allowed))
        });
        if let Some((wait, name, allowed)) = full.max() {
            let message = format!("too many new idempotency keys (limit {name}: {allowed})");
            return Err(AdcpError::new(ErrorCode::RateLimited, message).with_retry_after(wait));
        }
        match self.0.back_mut() {
            Some((second, count)) if *second == now => *count += 1,
            _ => self.0.push_back((now, 1)),
        }
        Ok(())
    }
}

pub(super) struct Counter {
    started: Instant,
    scopes: Mutex<HashMap<(ClaimId, bool), Recent>>,
}

impl Default for Counter {
    fn default() -> Self {
        Self {
            started: Instant::now(),
            scopes: Mutex::default(),
        }
    }
}

impl Counter {
    /// Counts a new key, or refuses it. `scope` is the id of the empty key in its scope.
    pub(super) fn admit(
        &self,
        ceiling: &KeyCeiling,
        scope: ClaimId,
        is_read: bool,
    ) -> Result<(), AdcpError> {
        let mut scopes = lock(&self.scopes);
        let recent = scopes.entry((scope, is_read)).or_default();
        recent.admit(self.started.elapsed().as_secs(), ceiling.windows(is_read))
    }

    pub(super) fn forget_idle_scopes(&self) {
        let now = self.started.elapsed().as_secs();
        let is_recent = |(second, _): &(u64, u32)| second + MINUTE > now;
        lock(&self.scopes).retain(|_, recent| recent.0.back().is_some_and(is_recent));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_window_refuses_until_its_oldest_key_has_left_it() {
        let windows = [("minute", MINUTE, 3), ("burst", 10, 2)];
        let mut recent = Recent::default();
        for (second, wait) in [
            (0, None),
            (4, None),
            (4, Some(6)),
            (9, Some(1)),
            (10, None),
            (11, Some(49)),
            (60, None),
            (60, Some(4)),
        ] {
            let refusal = recent.admit(second, windows).err();
            let told = refusal.map(|error| error.to_json()["retry_after"].as_u64().unwrap());
            assert_eq!(told, wait, "at second {second}");
        }
    }
}
