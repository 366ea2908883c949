//! Warms Node and Python until more calls no longer make a call cheaper.

use std::time::Duration;

use crate::Result;
use crate::load::Load;
use crate::report::digits;

/// The cost is steady when a stage has at least this part of the cost of the stage before last.
const STEADY: f64 = 0.95;

pub(crate) struct WarmUp {
    calls: usize,
    /// The CPU for a call in each stage.
    costs: Vec<f64>,
}

impl WarmUp {
    /// Each stage lasts twice as long as the last, as a compiler at run time gains ever more slowly.
    pub(crate) fn run(
        turn: Duration,
        most_stages: u32,
        load: impl Fn(Duration) -> Result<Load>,
    ) -> Result<Self> {
        let (mut calls, mut costs) = (0, Vec::new());
        for stage in 1..=most_stages {
            let load = load(turn * 2_u32.pow(stage))?;
            calls += load.calls;
            costs.push(load.cpu_micros);
            if is_steady(&costs) {
                break;
            }
        }
        Ok(Self { calls, costs })
    }

    /// A table's cells for the calls, each stage's cost, and whether that became steady.
    pub(crate) fn cells(&self) -> Vec<String> {
        let costs = self.costs.iter();
        let costs: Vec<_> = costs
            .map(|cost| format!("{cost:.*}", digits(*cost)))
            .collect();
        let verdict = if is_steady(&self.costs) {
            "yes"
        } else {
            "**no**"
        };
        vec![self.calls.to_string(), costs.join(", "), verdict.to_owned()]
    }
}

fn is_steady(costs: &[f64]) -> bool {
    matches!(costs, [.., earlier, _, last] if *last >= earlier * STEADY)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cost_that_still_falls_is_not_steady() {
        assert!(!is_steady(&[100.0, 100.0]));
        assert!(!is_steady(&[200.0, 100.0, 97.0, 94.0]));
        assert!(is_steady(&[200.0, 100.0, 97.0, 96.0]));
    }
}
