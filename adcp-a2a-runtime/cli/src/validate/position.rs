//! Finds where a JSON pointer lies in a file.

use std::collections::HashMap;

use serde_json::value::RawValue;

/// The lines and columns of a file that is known to be JSON.
pub(super) struct Positions<'a> {
    text: &'a str,
    line_starts: Vec<usize>,
    /// The children of each container that a pointer has led through, by its offset.
    opened: HashMap<usize, HashMap<String, &'a RawValue>>,
}

impl<'a> Positions<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        let later_lines = text.match_indices('\n').map(|(end, _)| end + 1);
        Self {
            text,
            line_starts: std::iter::once(0).chain(later_lines).collect(),
            opened: HashMap::new(),
        }
    }

    /// The offset of the value at `pointer`. A missing member has that of the object that lacks it.
    pub(super) fn offset(&mut self, pointer: &str) -> usize {
        let offset = |value: &str| value.as_ptr().addr() - self.text.as_ptr().addr();
        let mut value = self.text.trim_start();
        for segment in pointer.split('/').skip(1) {
            let children = self
                .opened
                .entry(offset(value))
                .or_insert_with(|| children(value));
            match children.get(&segment.replace("~1", "/").replace("~0", "~")) {
                Some(child) => value = child.get(),
                None => break,
            }
        }
        offset(value)
    }

    /// The line and the column of an offset, both from 1.
    pub(super) fn line_and_column(&self, offset: usize) -> (usize, usize) {
        let line = self.line_starts.partition_point(|start| *start <= offset);
        let before = &self.text[self.line_starts[line - 1]..offset];
        (line, before.chars().count() + 1)
    }
}

fn children(json: &str) -> HashMap<String, &RawValue> {
    match serde_json::from_str::<Vec<&RawValue>>(json) {
        Ok(items) => (0_usize..)
            .map(|index| index.to_string())
            .zip(items)
            .collect(),
        Err(_) => serde_json::from_str(json).unwrap_or_default(),
    }
}
