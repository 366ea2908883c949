use std::fmt;
use std::ops::Range;

use crate::{Idempotency, TaskInfo};

/// An AdCP release whose schemas are compiled in. Older ones sit behind cargo features.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Release {
    /// AdCP 3.0, with the feature `adcp-3-0`.
    #[cfg(feature = "adcp-3-0")]
    V3_0,
    /// AdCP 3.1, with the feature `adcp-3-1`.
    #[cfg(feature = "adcp-3-1")]
    V3_1,
    /// AdCP 3.2.
    V3_2,
}

struct Embedded {
    version: &'static str,
    /// Every schema, one after the other.
    text: &'static str,
    /// Where each schema lies in `text`, sorted by path.
    index: &'static [(&'static str, Range<usize>)],
    tasks: &'static [TaskInfo],
}

#[cfg(feature = "adcp-3-0")]
static V3_0: Embedded = include!(concat!(env!("OUT_DIR"), "/3.0.rs"));
#[cfg(feature = "adcp-3-1")]
static V3_1: Embedded = include!(concat!(env!("OUT_DIR"), "/3.1.rs"));
static V3_2: Embedded = include!(concat!(env!("OUT_DIR"), "/3.2.rs"));

impl Release {
    /// The release that the Rust types are generated from.
    pub const LATEST: Self = Self::V3_2;

    /// Every release compiled in, oldest first.
    pub const ALL: &[Self] = &[
        #[cfg(feature = "adcp-3-0")]
        Self::V3_0,
        #[cfg(feature = "adcp-3-1")]
        Self::V3_1,
        Self::V3_2,
    ];

    /// The release as `adcp_version` spells it: `3.2`.
    pub const fn as_str(self) -> &'static str {
        match self {
            #[cfg(feature = "adcp-3-0")]
            Self::V3_0 => "3.0",
            #[cfg(feature = "adcp-3-1")]
            Self::V3_1 => "3.1",
            Self::V3_2 => "3.2",
        }
    }

    /// The version of the schemas: `3.2.7`.
    pub const fn full_version(self) -> &'static str {
        self.embedded().version
    }

    /// The release's tasks, sorted by name.
    pub const fn tasks(self) -> &'static [TaskInfo] {
        self.embedded().tasks
    }

    /// Finds a task by its name.
    pub const fn task(self, name: &str) -> Option<&'static TaskInfo> {
        let mut rest = self.tasks();
        while let [task, others @ ..] = rest {
            if same_bytes(task.name.as_bytes(), name.as_bytes()) {
                return Some(task);
            }
            rest = others;
        }
        None
    }

    /// The JSON of a schema. Its references are `core/x.json#/pointer` or `#/pointer`.
    #[doc(hidden)]
    pub fn file(self, path: &str) -> Option<&'static str> {
        let Embedded { text, index, .. } = self.embedded();
        let position = index.binary_search_by_key(&path, |(path, _)| path).ok()?;
        text.get(index[position].1.clone())
    }

    /// The paths of all of the release's schemas, sorted: `adagents.json`, `core/product.json`.
    pub fn paths(self) -> impl Iterator<Item = &'static str> {
        self.embedded().index.iter().map(|(path, _)| *path)
    }

    const fn embedded(self) -> &'static Embedded {
        match self {
            #[cfg(feature = "adcp-3-0")]
            Self::V3_0 => &V3_0,
            #[cfg(feature = "adcp-3-1")]
            Self::V3_1 => &V3_1,
            Self::V3_2 => &V3_2,
        }
    }
}

impl fmt::Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

/// `==` on slices is not `const`.
const fn same_bytes(a: &[u8], b: &[u8]) -> bool {
    if a.len() != b.len() {
        return false;
    }
    let mut index = 0;
    while index < a.len() && a[index] == b[index] {
        index += 1;
    }
    index == a.len()
}
