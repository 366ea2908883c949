//! A kind of traffic, and what came of sending it.

use std::time::{Duration, Instant};

use futures_util::future::{LocalBoxFuture, join_all};
use serde_json::Value;
use tokio::time::sleep;

pub(crate) type Verdict = Result<(), String>;

pub(crate) struct Kind<Sender> {
    pub(crate) name: &'static str,
    pub(crate) callers: usize,
    /// Each caller's rest between two calls.
    pub(crate) pause: Duration,
    pub(crate) send: fn(&Sender) -> LocalBoxFuture<'_, Verdict>,
}

/// Makes `KINDS` from the methods of a sender: how many send each at once, and their pause in milliseconds.
macro_rules! kinds {
    ($sender:ty { $($send:ident: $callers:literal every $milliseconds:literal,)* }) => {
        pub(crate) const KINDS: &[$crate::kind::Kind<$sender>] = &[$($crate::kind::Kind {
            name: stringify!($send),
            callers: $callers,
            pause: std::time::Duration::from_millis($milliseconds),
            send: |sender| Box::pin(sender.$send()),
        },)*];
    };
}
pub(crate) use kinds;

/// Sends every kind until `end`, prints a line for each, and tells whether all were rightly answered.
pub(crate) async fn drive<Sender>(kinds: &[Kind<Sender>], sender: &Sender, end: Instant) -> bool {
    let caller = async |kind: &Kind<Sender>| {
        let mut verdicts = Vec::new();
        while let Ok(verdict) = tokio::time::timeout_at(end.into(), (kind.send)(sender)).await {
            verdicts.push(verdict);
            sleep(
                kind.pause
                    .min(end.saturating_duration_since(Instant::now())),
            )
            .await;
            if Instant::now() >= end {
                break;
            }
        }
        verdicts
    };
    let all = kinds
        .iter()
        .map(|kind| join_all((0..kind.callers).map(|_| caller(kind))));
    let mut is_right = true;
    for (kind, verdicts) in kinds.iter().zip(join_all(all).await) {
        let verdicts = verdicts.concat();
        let faults: Vec<_> = verdicts
            .iter()
            .filter_map(|verdict| verdict.as_ref().err())
            .collect();
        let first = faults.first().map_or("", |fault| fault.as_str());
        println!(
            "{:<24} {:>7} sent {:>5} wrong  {first}",
            kind.name,
            verdicts.len(),
            faults.len()
        );
        is_right &= faults.is_empty() && !verdicts.is_empty();
    }
    is_right
}

pub(crate) fn expect(is_right: bool, answer: &Value) -> Verdict {
    is_right
        .then_some(())
        .ok_or_else(|| answer.to_string().chars().take(300).collect())
}
