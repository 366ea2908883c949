//! A value that is kept as its JSON text, and remembers what schemas have said of it.

use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering};

use serde_json::Value;

use super::{Document, Json};
use crate::node::{Node, Types};

/// A value meets one or two schemas in each place where it is put.
const REMEMBERED: usize = 4;

/// JSON that never changes. In a document it is one entry, which is written by copying its text.
pub struct Written {
    text: Box<str>,
    pub(crate) kind: Types,
    /// Each is a node's id with its verdict in the lowest bit, or zero while it is free.
    verdicts: [AtomicU64; REMEMBERED],
}

impl Written {
    /// Writes the document. It gives `None` if the text would not read back as the same value,
    /// as happens when it is nested deeper than serde_json reads.
    pub fn new(document: &Document<'_>) -> Option<Self> {
        let mut bytes = Vec::new();
        document.write(&mut bytes);
        let written = Self {
            text: str::from_utf8(&bytes).ok()?.into(),
            kind: Types::of(document.root()),
            verdicts: Default::default(),
        };
        written
            .inspect(|json| json == document.root())
            .then_some(written)
    }

    /// The compact JSON.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Reads the text again.
    pub fn to_value(&self) -> Value {
        serde_json::from_str(&self.text).unwrap_or_default()
    }

    /// Runs `look` on the value with all its contents.
    pub(crate) fn inspect<T>(&self, look: impl FnOnce(Json<'_>) -> T) -> T {
        look(Document::from_value(&self.to_value()).root())
    }

    /// Whether `node` accepts the value. Neither can change, so the answer is worked out once.
    pub(crate) fn passes(&self, node: &Node) -> bool {
        let mut known = self.verdicts.iter().map(|it| it.load(Ordering::Relaxed));
        if let Some(verdict) = known.find(|it| *it != 0 && it >> 1 == node.id) {
            return verdict & 1 == 1;
        }
        let is_valid = self.inspect(|json| node.accepts(json));
        self.remember(node, is_valid);
        is_valid
    }

    pub(crate) fn remember(&self, node: &Node, is_valid: bool) {
        let verdict = node.id << 1 | u64::from(is_valid);
        for slot in self.verdicts.iter().filter(|_| node.id != Node::NO_ID) {
            match slot.compare_exchange(0, verdict, Ordering::Relaxed, Ordering::Relaxed) {
                Err(other) if other != verdict => {}
                _ => return,
            }
        }
    }
}

/// Hides credentials, as [`Json`] does.
impl fmt::Debug for Written {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.inspect(|json| json.fmt(f))
    }
}

/// Written values that take the place of one field of a typed value.
#[derive(Clone, Debug)]
pub struct Insert<'a> {
    /// The field's [`place_of`].
    pub place: (usize, usize),
    /// The items of a list, or the one value of any other field.
    pub values: Vec<&'a Written>,
    /// Whether the field is a list.
    pub is_list: bool,
}

/// Tells a field apart from all others of a value that stays where it is. The size is needed
/// because a struct begins at the same address as its first field.
pub fn place_of<T: ?Sized>(field: &T) -> (usize, usize) {
    (std::ptr::from_ref(field).addr(), size_of_val(field))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::Schema;

    fn draw(rng: &mut fastrand::Rng) -> Value {
        match rng.u8(..5) {
            0 => json!({"id": rng.u8(..3)}),
            1 => json!({"id": rng.u8(..3), "main": rng.bool()}),
            2 => json!({"id": "a\"b"}),
            3 => json!([rng.u8(..2), 0.5]),
            _ => json!(rng.u8(..3)),
        }
    }

    #[test]
    fn a_list_of_written_values_is_judged_and_written_as_the_plain_one() {
        let item = json!({"type": "object", "properties": {"id": {"type": "integer"}}});
        let lists = [
            json!({"items": {"$ref": "#/definitions/item"}}),
            json!({"items": {"$ref": "#/definitions/item", "required": ["main"]}}),
            json!({"items": {"oneOf": [{"required": ["main"]}, {"type": "object"}]}}),
            json!({"items": {"enum": [1, {"id": 1}, [0, 0.5]]}}),
            json!({"items": {"type": "integer", "minimum": 1}}),
            json!({"uniqueItems": true}),
            json!({"contains": {"type": "object", "required": ["main"]}}),
            json!({"not": {"const": [{"id": 1}]}, "maxItems": 3}),
        ];
        let schemas = lists.map(|list| {
            let schema = json!({"definitions": {"item": item}, "properties": {"list": list}});
            Schema::compile(schema).unwrap()
        });
        let mut rng = fastrand::Rng::with_seed(17);
        let mut seen = [[0; 2]; 8];
        for _ in 0..1500 {
            let count = if rng.u8(..10) == 0 {
                14
            } else {
                rng.usize(..4)
            };
            let items: Vec<Value> = (0..count).map(|_| draw(&mut rng)).collect();
            let write = |item| Written::new(&Document::from_value(item)).unwrap();
            let written: Vec<Written> = items.iter().map(write).collect();
            let plain = json!({"a": 1, "list": items, "z": 2});
            let frame = json!({"a": 1, "list": [], "z": 2});
            let mut document = Document::from_value(&frame);
            document.set_items("list", &written.iter().collect::<Vec<_>>());

            let mut bytes = Vec::new();
            document.write(&mut bytes);
            assert_eq!(bytes, serde_json::to_vec(&plain).unwrap());
            // The second time, the verdicts are remembered ones.
            for (number, schema) in schemas.iter().enumerate().flat_map(|it| [it, it]) {
                let expected = schema.validate(&plain);
                assert_eq!(schema.check(&document), expected, "{number}: {plain}");
                seen[number][usize::from(expected.is_ok())] += 1;
            }
        }
        assert!(seen.as_flattened().iter().all(|count| *count > 0));
    }

    #[test]
    fn a_value_too_deep_to_read_back_is_refused() {
        let deep = (0..200).fold(json!(1), |inner, _| json!([inner]));
        assert!(Written::new(&Document::from_value(&deep)).is_none());
    }
}
