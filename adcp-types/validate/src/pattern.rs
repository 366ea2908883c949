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
    /// Linear in time and constant in memory, whatever the input.
    Automaton(regex::bytes::Regex),
    /// For what an automaton can't do, such as look-around.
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
            Some(Engine::Automaton(regex)) => regex.is_match(text.as_bytes()),
            Some(Engine::Backtracking(regex)) => regex.find(text).is_some(),
            None => false,
        }
    }

    fn engine(&self) -> Option<&Engine> {
        let compile = || match regex::bytes::Regex::new(&respell(self.source)) {
            Ok(regex) => Some(Engine::Automaton(regex)),
            Err(_) => regress::Regex::with_flags(self.source, "u")
                .or_else(|_| regress::Regex::new(self.source))
                .ok()
                .map(Engine::Backtracking),
        };
        self.engine.get_or_init(compile).as_ref()
    }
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
