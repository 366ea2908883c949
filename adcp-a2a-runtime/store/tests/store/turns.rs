//! The order in which turns are given.

use std::pin::Pin;
use std::task::{Context, Poll, Waker};

use adcp_a2a_store::{Owner, Turn, Turns};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

type Asked = Pin<Box<dyn Future<Output = Turn>>>;

/// Polls by hand, so that nothing depends on a scheduler. An owner is written `tenant/caller`.
struct Line {
    turns: Turns,
    waiting: Vec<(&'static str, usize, Asked)>,
    holding: Vec<(&'static str, usize, Turn)>,
}

impl Line {
    fn new(capacity: usize, reserve: usize) -> Self {
        Self {
            turns: Turns::new(capacity, reserve),
            waiting: Vec::new(),
            holding: Vec::new(),
        }
    }

    fn ask(&mut self, name: &'static str, amount: usize) {
        let (turns, (tenant, caller)) = (self.turns.clone(), name.split_once('/').unwrap());
        let asked = async move { turns.take(&Owner::new(tenant, caller), amount).await };
        self.waiting.push((name, amount, Box::pin(asked)));
        self.poll();
    }

    fn poll(&mut self) {
        for (name, amount, mut asked) in std::mem::take(&mut self.waiting) {
            match asked.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
                Poll::Ready(turn) => self.holding.push((name, amount, turn)),
                Poll::Pending => self.waiting.push((name, amount, asked)),
            }
        }
    }

    fn holders(&self) -> Vec<&'static str> {
        self.holding.iter().map(|(name, ..)| *name).collect()
    }

    fn end_oldest(&mut self) -> &'static str {
        let name = self.holding.remove(0).0;
        self.poll();
        name
    }

    fn drain(&mut self) -> Vec<&'static str> {
        std::iter::from_fn(|| (!self.holding.is_empty()).then(|| self.end_oldest())).collect()
    }
}

#[test]
fn a_busy_caller_waits_behind_itself() {
    let mut line = Line::new(1, 0);
    for name in ["/alice", "/alice", "/alice", "/alice", "/bob", "/bob"] {
        line.ask(name, 1);
    }
    let expected = ["/alice", "/bob", "/alice", "/bob", "/alice", "/alice"];
    assert_eq!(line.drain(), expected);
}

#[test]
fn a_tenant_gains_nothing_by_having_many_callers() {
    let mut line = Line::new(1, 0);
    for name in ["big/a", "big/b", "big/c", "small/a", "small/a"] {
        line.ask(name, 1);
    }
    assert_eq!(
        line.drain(),
        ["big/a", "small/a", "big/b", "small/a", "big/c"]
    );
}

#[test]
fn the_reserve_is_for_callers_who_hold_nothing() {
    let mut line = Line::new(4, 1);
    for name in ["/alice"; 6].into_iter().chain(["/bob"; 2]) {
        line.ask(name, 1);
    }
    assert_eq!(line.holders(), ["/alice", "/alice", "/alice", "/bob"]);
    line.end_oldest();
    line.end_oldest();
    assert_eq!(line.holders(), ["/alice", "/bob", "/bob"]);
}

#[test]
fn a_large_amount_is_passed_only_by_those_who_hold_nothing() {
    let mut line = Line::new(100, 10);
    for (name, amount) in [("/alice", 50), ("/carol", 5000), ("/alice", 5), ("/bob", 5)] {
        line.ask(name, amount);
    }
    assert_eq!(line.holders(), ["/alice", "/bob"]);
    line.end_oldest();
    assert!(line.holders().contains(&"/carol"));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn no_unit_is_lost_or_given_twice_and_everybody_is_served(
        steps in prop::collection::vec((0..5_u8, 0..4_usize, 1..9_usize), 0..60),
    ) {
        let mut line = Line::new(10, 2);
        for (action, who, amount) in steps {
            match action {
                0 if who < line.holding.len() => drop(line.holding.remove(who)),
                1 if who < line.waiting.len() => drop(line.waiting.remove(who)),
                _ => line.ask(["/a", "/b", "t/a", "t/b"][who], amount),
            }
            line.poll();
            prop_assert!(line.holding.iter().map(|held| held.1).sum::<usize>() <= 10);
            prop_assert_eq!(line.turns.waiting(), line.waiting.len());
        }
        line.drain();
        prop_assert!(line.waiting.is_empty());
        let all = [("a", 8), ("b", 2), ("c", 1)]
            .map(|(name, amount)| line.turns.try_take(&Owner::new("", name), amount));
        prop_assert_eq!(all.each_ref().map(Option::is_some), [true, true, false]);
    }
}
