//! Ratios, and whether they meet their targets.

use crate::report::{Spread, table};

/// A ratio that is within this part of its target is a draw.
const DRAW: f64 = 0.1;

#[derive(Clone, Copy)]
pub(crate) enum Target {
    AtLeast(f64),
    AtMost(f64),
}

pub(crate) struct Ratio {
    name: String,
    spread: Spread,
    target: Option<Target>,
}

impl Ratio {
    /// Divides round by round, so that a change in the machine's speed falls on both sides.
    pub(crate) fn of(
        name: impl Into<String>,
        above: impl IntoIterator<Item = f64>,
        below: impl IntoIterator<Item = f64>,
    ) -> Self {
        let rounds = above.into_iter().zip(below);
        Self {
            name: name.into(),
            spread: Spread::of(rounds.map(|(above, below)| above / below)),
            target: None,
        }
    }

    pub(crate) fn target(mut self, target: Target) -> Self {
        self.target = Some(target);
        self
    }
}

impl Target {
    fn verdict(self, measured: f64) -> &'static str {
        let (bound, is_met) = match self {
            Self::AtLeast(bound) => (bound, measured >= bound),
            Self::AtMost(bound) => (bound, measured <= bound),
        };
        if (measured - bound).abs() <= bound * DRAW {
            "a draw"
        } else if is_met {
            "yes"
        } else {
            "**no**"
        }
    }
}

/// Prints the ratios that have a target, and then the others.
pub(crate) fn print(ratios: &[Ratio]) {
    let (mut targets, mut others) = (Vec::new(), Vec::new());
    for ratio in ratios {
        let mut row = vec![ratio.name.clone(), ratio.spread.to_string()];
        let Some(target) = ratio.target else {
            others.push(row);
            continue;
        };
        row.push(match target {
            Target::AtLeast(bound) => format!("at least {bound}"),
            Target::AtMost(bound) => format!("at most {bound}"),
        });
        row.push(target.verdict(ratio.spread.median).to_owned());
        targets.push(row);
    }
    if !targets.is_empty() {
        table(&["ratio", "measured", "target", "met"], targets);
    }
    if !others.is_empty() {
        table(&["ratio", "measured"], others);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tenth_on_either_side_of_a_target_is_a_draw() {
        let verdicts = |target: Target| [22.0, 23.0, 27.0, 28.0].map(|it| target.verdict(it));
        let expected = ["**no**", "a draw", "a draw", "yes"];
        assert_eq!(verdicts(Target::AtLeast(25.0)), expected);
        let expected = ["yes", "a draw", "a draw", "**no**"];
        assert_eq!(verdicts(Target::AtMost(25.0)), expected);
    }

    #[test]
    fn a_ratio_is_taken_within_each_round() {
        let ratio = Ratio::of("", [2.0, 30.0, 8.0], [1.0, 10.0, 1.0]);
        assert_eq!(ratio.spread.to_string(), "3.00 (2.00–8.00)");
    }
}
