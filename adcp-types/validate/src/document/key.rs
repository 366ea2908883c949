/// A member's name with its hash, which generated code computes at compile time.
///
/// Only schemas' names are ever put in a table, so a caller who picks colliding names slows nothing.
#[derive(Clone, Copy, Debug)]
pub struct Key<'a> {
    pub(crate) name: &'a str,
    pub(crate) hash: u32,
}

impl<'a> Key<'a> {
    /// The key of an array's item or of the root.
    pub const NONE: Self = Self { name: "", hash: 0 };

    /// Hashes `name` with FNV-1a.
    pub const fn new(name: &'a str) -> Self {
        let bytes = name.as_bytes();
        let (mut hash, mut index) = (0x811c_9dc5_u32, 0);
        while index < bytes.len() {
            hash = (hash ^ bytes[index] as u32).wrapping_mul(0x0100_0193);
            index += 1;
        }
        Self {
            name,
            hash: hash ^ (hash >> 15),
        }
    }

    /// The member's name.
    #[inline]
    pub const fn name(self) -> &'a str {
        self.name
    }

    /// The one bit that stands for this name in an object's summary.
    #[inline]
    pub const fn bit(self) -> u64 {
        1 << (self.hash >> 26)
    }
}

impl PartialEq for Key<'_> {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.hash == other.hash && self.name == other.name
    }
}
