//! The id of a configured product: that of the listed product, a mark, and a digest of its terms.

use crate::hash;

const MARK: &str = ".custom-";
const DIGEST_BYTES: usize = 16;

pub(super) fn digest(text: &str) -> String {
    hash::short(text, DIGEST_BYTES)
}

pub(super) fn join(listed: &str, digest: &str) -> String {
    format!("{listed}{MARK}{digest}")
}

/// The listed product's id and the digest, if the id has that form.
pub(in crate::catalog) fn split(id: &str) -> Option<(&str, &str)> {
    id.rsplit_once(MARK).filter(|(_, digest)| {
        digest.len() == 2 * DIGEST_BYTES && digest.bytes().all(|it| it.is_ascii_hexdigit())
    })
}
