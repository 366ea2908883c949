//! Guesses at what a misspelt name was meant to be.

/// The candidate nearest to `word`, and whether it is near enough to be a slip of the hand.
pub fn nearest<'a>(
    word: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<(&'a str, bool)> {
    let word = word.to_lowercase();
    let (distance, candidate) = candidates
        .into_iter()
        .map(|it| (strsim::osa_distance(&word, &it.to_lowercase()), it))
        .min()?;
    Some((candidate, distance <= word.len().div_ceil(3)))
}

#[cfg(test)]
mod tests {
    use super::nearest;

    fn nearest_task(word: &str) -> Option<(&'static str, bool)> {
        nearest(word, adcp_schemas::TASKS.iter().map(|task| task.name))
    }

    #[test]
    fn a_slip_finds_its_task() {
        for slip in ["get_product", "get_prodcuts", "getProducts", "get-products"] {
            assert_eq!(nearest_task(slip), Some(("get_products", true)), "{slip}");
        }
    }

    #[test]
    fn an_unrelated_word_is_not_a_slip() {
        assert!(matches!(nearest_task("forecast_weather"), Some((_, false))));
    }
}
