//! Short hashes, for ids and names that are stored.

use sha2::{Digest, Sha256};

/// The first `bytes` of the SHA-256 of `data`, in hexadecimal.
pub(crate) fn short(data: impl AsRef<[u8]>, bytes: usize) -> String {
    hexadecimal(&Sha256::digest(data)[..bytes])
}

pub(crate) fn hexadecimal(bytes: &[u8]) -> String {
    let digits = bytes.iter().flat_map(|byte| [byte >> 4, byte & 15]);
    digits
        .filter_map(|digit| char::from_digit(digit.into(), 16))
        .collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_short_hash_is_the_start_of_the_sha_256() {
        assert_eq!(super::short("abc", 12), "ba7816bf8f01cfea414140de");
    }
}
