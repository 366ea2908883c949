//! Markdown tables of what was measured.

use std::fmt;

/// A figure over several rounds.
#[derive(Clone, Copy)]
pub(crate) struct Spread {
    pub(crate) median: f64,
    least: f64,
    most: f64,
}

impl Spread {
    pub(crate) fn of(values: impl IntoIterator<Item = f64>) -> Self {
        let mut values: Vec<f64> = values.into_iter().collect();
        values.sort_by(f64::total_cmp);
        let at = |index: usize| values.get(index).copied().unwrap_or(f64::NAN);
        let last = values.len().saturating_sub(1);
        Self {
            median: (at(last / 2) + at(last.div_ceil(2))) / 2.0,
            least: at(0),
            most: at(last),
        }
    }
}

impl fmt::Display for Spread {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            median,
            least,
            most,
        } = *self;
        let digits = digits(median);
        if least == most {
            return write!(f, "{median:.digits$}");
        }
        write!(f, "{median:.digits$} ({least:.digits$}–{most:.digits$})")
    }
}

/// The decimals that show about three significant digits.
pub(crate) fn digits(value: f64) -> usize {
    [100.0, 10.0]
        .iter()
        .filter(|limit| value < **limit && value != 0.0)
        .count()
}

pub(crate) fn table(headings: &[&str], rows: impl IntoIterator<Item = Vec<String>>) {
    println!(
        "\n| {} |\n|{}",
        headings.join(" | "),
        " --- |".repeat(headings.len())
    );
    for mut row in rows {
        row.resize(headings.len(), String::new());
        println!("| {} |", row.join(" | "));
    }
}
