//! Somebody else's key set, fetched when needed and never too often.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use futures_util::future::BoxFuture;

use crate::Reason;

/// When a cached key set is fetched again.
#[derive(Clone, Copy, Debug)]
pub struct Refresh {
    /// The age at which it is fetched again, and so how long a withdrawn key keeps working.
    pub after: Duration,
    /// The age at which it is dropped, if every fetch since has failed.
    pub give_up_after: Duration,
    /// The least time between fetches caused by unknown keys, and after a failed fetch.
    pub cooldown: Duration,
}

impl Default for Refresh {
    fn default() -> Self {
        Self {
            after: Duration::from_secs(5 * 60),
            give_up_after: Duration::from_secs(30 * 60),
            cooldown: Duration::from_secs(30),
        }
    }
}

type Fetch<T> = Box<dyn Fn() -> BoxFuture<'static, Result<T, Reason>> + Send + Sync>;

pub(crate) struct Cache<T> {
    fetch: Fetch<T>,
    refresh: Refresh,
    state: Arc<Mutex<State<T>>>,
    /// Held during a fetch, so that concurrent callers share one.
    fetching: Arc<tokio::sync::Mutex<()>>,
}

struct State<T> {
    value: Option<(Instant, Arc<T>)>,
    failure: Option<(Instant, Reason)>,
    refetched_at: Option<Instant>,
}

impl<T: Send + Sync + 'static> Cache<T> {
    pub(crate) fn new(
        refresh: Refresh,
        fetch: impl Fn() -> BoxFuture<'static, Result<T, Reason>> + Send + Sync + 'static,
    ) -> Self {
        let state = Arc::new(Mutex::new(State {
            value: None,
            failure: None,
            refetched_at: None,
        }));
        Self {
            fetch: Box::new(fetch),
            refresh,
            state,
            fetching: Arc::default(),
        }
    }

    /// The value last fetched, however old.
    #[cfg(feature = "discovery")]
    pub(crate) fn peek(&self) -> Option<Arc<T>> {
        lock(&self.state)
            .value
            .as_ref()
            .map(|(_, value)| value.clone())
    }

    /// The current value, fetched once more if it isn't `sufficient` and the cooldown allows.
    pub(crate) async fn get(&self, sufficient: impl Fn(&T) -> bool) -> Result<Arc<T>, Reason> {
        if let Some(value) = self
            .younger_than(self.refresh.after)
            .filter(|value| sufficient(value))
        {
            return Ok(value);
        }
        let asked_at = Instant::now();
        let turn = self.fetching.clone().lock_owned().await;
        if self.begin_fetch(asked_at) {
            let (fetch, state) = ((self.fetch)(), self.state.clone());
            // Spawned, so that a caller who hangs up can't spend the cooldown on nothing.
            let task = tokio::spawn(async move {
                let outcome = fetch.await;
                let mut state = lock(&state);
                state.failure = outcome
                    .as_ref()
                    .err()
                    .map(|&reason| (Instant::now(), reason));
                if let Ok(value) = outcome {
                    state.value = Some((Instant::now(), Arc::new(value)));
                }
                drop(turn);
            });
            task.await.map_err(|_| Reason::Unavailable)?;
        }
        let failure = lock(&self.state).failure.map(|(_, reason)| reason);
        match (self.younger_than(self.refresh.give_up_after), failure) {
            // An old set stands in during an outage, but not once its owner has disowned it.
            (Some(value), Some(reason)) if reason.is_undecided() && sufficient(&value) => Ok(value),
            (Some(value), None) => Ok(value),
            (_, failure) => Err(failure.unwrap_or(Reason::JwksUnavailable)),
        }
    }

    fn younger_than(&self, age: Duration) -> Option<Arc<T>> {
        let state = lock(&self.state);
        state
            .value
            .as_ref()
            .filter(|(at, _)| at.elapsed() < age)
            .map(|(_, value)| value.clone())
    }

    /// Decides whether to fetch now, and starts the cooldown if it is for an unknown key.
    fn begin_fetch(&self, asked_at: Instant) -> bool {
        let mut state = lock(&self.state);
        let is_recent = |at: Instant| at.elapsed() < self.refresh.cooldown;
        if state.failure.is_some_and(|(at, _)| is_recent(at)) {
            return false;
        }
        match state.value {
            Some((at, _)) if at >= asked_at => false,
            Some((at, _)) if at.elapsed() < self.refresh.after => {
                let is_allowed = !state.refetched_at.is_some_and(is_recent);
                if is_allowed {
                    state.refetched_at = Some(Instant::now());
                }
                is_allowed
            }
            _ => true,
        }
    }
}

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
