//! What JSON takes in memory while the runtime works on it, told from its text.

use std::iter::Sum;

use adcp_a2a_wire::Shape;
use serde::Deserialize;
use serde_json::value::RawValue;

/// A request's text is copied for its fingerprint, its stored row, its search text and its answer.
const REQUEST_COPIES: usize = 4;
/// An answer is held as it was sealed, as it is stored, and in its transport's frame.
pub(crate) const ANSWER_COPIES: usize = 3;
/// An entry of the flat document that the validator walks, with the spare room of its vector.
const ENTRY_BYTES: usize = 64;

#[derive(Clone, Copy, Default)]
pub(crate) struct Cost {
    text: usize,
    /// The tree that the text is parsed into.
    tree: usize,
    /// The validator's document, and the typed value that is made from the tree.
    derived: usize,
}

impl Cost {
    pub(crate) fn new(text: usize, shape: Shape) -> Self {
        Self {
            text,
            tree: shape.tree_bytes,
            derived: shape.tree_bytes + shape.values * ENTRY_BYTES,
        }
    }

    pub(crate) fn of(json: &str) -> Self {
        Self::new(json.len(), Shape::of(json.as_bytes()))
    }

    /// For stored JSON whose `context` stays text.
    pub(crate) fn of_outline(json: &str) -> Self {
        #[derive(Deserialize)]
        struct Stored<'a> {
            #[serde(borrow)]
            context: &'a RawValue,
        }
        let context =
            serde_json::from_str::<Stored<'_>>(json).map(|stored| Self::of(stored.context.get()));
        let whole = Self::of(json);
        let tree = whole
            .tree
            .saturating_sub(context.map_or(0, |context| context.tree));
        Self { tree, ..whole }
    }

    /// The most that stored text of this length can cost, before it has been read.
    pub(crate) fn at_most(text: usize) -> usize {
        /// `{"":` and `}` make an object of one member.
        const DENSEST: usize = 150;
        text.saturating_mul(2 * DENSEST)
    }

    /// For a request whose `context` is parsed once, straight into the typed value.
    pub(crate) fn with_context(self, context: &str) -> Self {
        Self {
            derived: self.derived.saturating_sub(Self::of(context).derived),
            ..self
        }
    }

    /// While stored JSON is parsed and put in an answer.
    pub(crate) fn of_stored(self) -> usize {
        self.text * 2 + self.tree
    }

    /// While a request is only parsed.
    pub(crate) fn of_reading(self) -> usize {
        self.text * REQUEST_COPIES + self.tree
    }

    /// While it is the request of a running handler.
    pub(crate) fn of_call(self) -> usize {
        self.of_reading() + self.derived
    }
}

impl Sum for Cost {
    fn sum<I: Iterator<Item = Self>>(costs: I) -> Self {
        costs.fold(Self::default(), |sum, cost| Self {
            text: sum.text + cost.text,
            tree: sum.tree + cost.tree,
            derived: sum.derived + cost.derived,
        })
    }
}
