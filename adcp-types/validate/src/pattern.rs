//! JSON Schema's patterns, which are ECMA-262 regular expressions.

use std::collections::BTreeMap;
use std::sync::{Mutex, OnceLock, PoisonError};

/// A pattern, compiled at its first use and shared by every schema that has it.
#[derive(Debug)]
pub struct Pattern {
    source: &'static str,
    engine: OnceLock<Option<Engine>>,
}

#[derive(Debug)]
enum Engine {
    /// Each must give its verdict. Linear in time and constant in memory, whatever the input.
    Automata(Vec<(regex::bytes::Regex, bool)>),
    /// For what automata can't do, such as a look-ahead in the middle.
    Backtracking(regress::Regex),
}

impl Pattern {
    /// A pattern that is not compiled yet.
    pub const fn new(source: &'static str) -> Self {
        Self {
            source,
            engine: OnceLock::new(),
        }
    }

    /// Patterns come from schemas, which are part of the program, so keeping them all is bounded.
    pub(crate) fn shared(source: &str) -> &'static Self {
        static ALL: Mutex<BTreeMap<&str, &Pattern>> = Mutex::new(BTreeMap::new());
        let mut all = ALL.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(pattern) = all.get(source) {
            return pattern;
        }
        let pattern: &Self = Box::leak(Box::new(Self::new(source.to_owned().leak())));
        all.insert(pattern.source, pattern);
        pattern
    }

    pub(crate) fn source(&self) -> &str {
        self.source
    }

    pub(crate) fn is_well_formed(&self) -> bool {
        self.engine().is_some()
    }

    /// Whether the pattern matches anywhere in `text`. A malformed one matches nothing.
    pub fn is_match(&self, text: &str) -> bool {
        match self.engine() {
            Some(Engine::Automata(all)) => all
                .iter()
                .all(|(regex, verdict)| regex.is_match(text.as_bytes()) == *verdict),
            Some(Engine::Backtracking(regex)) => regex.find(text).is_some(),
            None => false,
        }
    }

    fn engine(&self) -> Option<&Engine> {
        let automaton = |(source, verdict): (String, bool)| {
            regex::bytes::Regex::new(&respell(&source)).map(|regex| (regex, verdict))
        };
        let compile = || match split_look_aheads(self.source)
            .into_iter()
            .map(automaton)
            .collect()
        {
            Ok(automata) => Some(Engine::Automata(automata)),
            Err(_) => regress::Regex::with_flags(self.source, "u")
                .or_else(|_| regress::Regex::new(self.source))
                .ok()
                .map(Engine::Backtracking),
        };
        self.engine.get_or_init(compile).as_ref()
    }
}

/// `^P(?!A)(?=B)C` holds where `^P(?:A)` fails and both `^P(?:B)` and `^PC` match, if `P` is plain
/// text. AdCP's pattern for public URLs has this form, and backtracking through it would take
/// memory for every label of a host name.
fn split_look_aheads(source: &str) -> Vec<(String, bool)> {
    let whole = || vec![(source.to_owned(), true)];
    let Some(body) = source.strip_prefix('^') else {
        return whole();
    };
    let mut rest =
        body.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == ':' || c == '/');
    let prefix = &source[..source.len() - rest.len()];
    let mut tests = Vec::new();
    while let Some(group) = rest.strip_prefix("(?=").or(rest.strip_prefix("(?!")) {
        let Some(end) = find_outside_groups(group, ')') else {
            return whole();
        };
        tests.push((
            format!("{prefix}(?:{})", &group[..end]),
            rest.starts_with("(?="),
        ));
        rest = &group[end + 1..];
    }
    if find_outside_groups(rest, '|').is_some() || rest.starts_with(['?', '*', '+', '{']) {
        return whole();
    }
    tests.push((format!("{prefix}{rest}"), true));
    tests
}

fn find_outside_groups(source: &str, wanted: char) -> Option<usize> {
    let (mut depth, mut in_class) = (0, false);
    let mut characters = source.char_indices();
    while let Some((index, character)) = characters.next() {
        match character {
            '\\' => drop(characters.next()),
            _ if in_class => in_class = character != ']',
            _ if character == wanted && depth == 0 => return Some(index),
            '[' => in_class = true,
            '(' => depth += 1,
            ')' => depth -= 1,
            _ => {}
        }
    }
    None
}

/// Spells out what the regex crate would read differently from ECMA-262.
fn respell(source: &str) -> String {
    const SPACE: &str = r"\t-\r \xA0\u1680\u2000-\u200A\u2028\u2029\u202F\u205F\u3000\uFEFF";
    let mut respelled = String::new();
    let mut in_class = false;
    let mut characters = source.chars();
    while let Some(character) = characters.next() {
        match character {
            '\\' => {
                let escaped = characters.next().unwrap_or('\\');
                let class = match escaped.to_ascii_lowercase() {
                    'd' => "0-9",
                    'w' => "0-9A-Za-z_",
                    's' => SPACE,
                    _ => {
                        respelled.extend(['\\', escaped]);
                        continue;
                    }
                };
                let negation = if escaped.is_ascii_uppercase() {
                    "^"
                } else {
                    ""
                };
                respelled.extend(["[", negation, class, "]"]);
            }
            '.' if !in_class => respelled.push_str(r"[^\n\r\u2028\u2029]"),
            '[' | '&' | '~' if in_class => respelled.extend(['\\', character]),
            _ => {
                in_class = character == '[' || (in_class && character != ']');
                respelled.push(character);
            }
        }
    }
    respelled
}

#[cfg(test)]
mod tests {
    use super::*;

    const PIECES: &[&str] = &[
        "(?=a)",
        "(?!b|$)",
        "(?![(|]*a)",
        r"(?!\))",
        "(?=(a|1)b)",
        "a",
        "b+",
        "|",
        r"\d",
        r"\S",
        ".",
        "[^a]",
        "$",
        "(a|b)*",
    ];

    #[test]
    fn automata_match_what_an_ecma_262_engine_matches() {
        let mut rng = fastrand::Rng::with_seed(262);
        for _ in 0..400 {
            let pieces: String = (0..rng.usize(1..5))
                .filter_map(|_| rng.choice(PIECES).copied())
                .collect();
            let source = format!("{}{pieces}", rng.choice(["^", "^a", ""]).unwrap());
            let reference = regress::Regex::with_flags(&source, "u").unwrap();
            let pattern = Pattern::new(source.leak());
            for _ in 0..50 {
                let text: String = (0..rng.usize(..5))
                    .filter_map(|_| rng.choice(['a', 'b', '1', ')', '|', ' ', '\n', '٣']))
                    .collect();
                assert_eq!(
                    pattern.is_match(&text),
                    reference.find(&text).is_some(),
                    "{} on {text:?}",
                    pattern.source
                );
            }
        }
    }

    #[test]
    fn leading_look_aheads_need_no_backtracking() {
        let pattern = Pattern::new(
            r"^https://(?![^/]*@)(?!localhost(?:[:/]|$))(?:[a-z]+\.)+[a-z]{2,}(?:/|$)",
        );
        assert!(matches!(pattern.engine(), Some(Engine::Automata(all)) if all.len() == 3));
    }
}
