//! libpq's password file and service file.

use std::fs;
use std::path::{Path, PathBuf};

use crate::DatabaseError;

/// The parameters under `[name]`, in the first of `files` that has such a section.
pub(super) fn service(
    files: impl Iterator<Item = PathBuf>,
    name: &str,
) -> Result<Vec<(String, String)>, DatabaseError> {
    let heading = format!("[{name}]");
    for file in files.filter(|file| file.exists()) {
        let failed = |error| DatabaseError::other(error).during(file.display());
        let text = fs::read_to_string(&file).map_err(|error| failed(error.to_string()))?;
        let mut lines = text.trim_start_matches('\u{feff}').lines().map(str::trim);
        if !lines.any(|line| line == heading) {
            continue;
        }
        let section = lines.take_while(|line| !line.starts_with('['));
        let section = section.filter(|line| !line.is_empty() && !line.starts_with('#'));
        let pairs = section.map(|line| match line.split_once('=') {
            Some((key, value)) => Ok((key.to_owned(), value.to_owned())),
            None => Err(failed(format!("a line under {heading} has no `=`"))),
        });
        return pairs.collect();
    }
    Err(DatabaseError::other(format_args!(
        "no service file defines the service `{name}`"
    )))
}

/// The password on the first line of `file` that matches a host, port, database and user.
pub(super) fn password(file: &Path, wanted: [&str; 4]) -> Option<String> {
    let text = fs::read_to_string(file).ok()?;
    if is_open_to_others(file, 0o077) {
        let file = file.display();
        tracing::warn!(%file, "the password file is not used, as its mode is not 0600");
        return None;
    }
    let mut lines = text.trim_start_matches('\u{feff}').lines().map(fields);
    lines.find_map(|fields| {
        let mut pairs = fields.iter().zip(wanted);
        let matches = pairs.all(|(field, wanted)| field == "*" || field == wanted);
        fields.get(4).filter(|_| matches).cloned()
    })
}

/// Splits at each `:` that has no backslash before it.
fn fields(line: &str) -> Vec<String> {
    let (mut fields, mut field) = (Vec::new(), String::new());
    let mut characters = line.chars();
    while let Some(character) = characters.next() {
        match character {
            ':' => fields.push(std::mem::take(&mut field)),
            '\\' => field.push(characters.next().unwrap_or('\\')),
            other => field.push(other),
        }
    }
    fields.push(field);
    fields
}

/// Whether the file's mode has any of the `forbidden` bits.
#[cfg(unix)]
pub(super) fn is_open_to_others(file: &Path, forbidden: u32) -> bool {
    use std::os::unix::fs::MetadataExt;
    fs::metadata(file).is_ok_and(|metadata| metadata.mode() & forbidden != 0)
}

#[cfg(not(unix))]
pub(super) fn is_open_to_others(_: &Path, _: u32) -> bool {
    false
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn escaped_fields_come_back(fields in prop::collection::vec(r"[a:\\é]{0,4}", 1..6)) {
            let escape = |field: &String| field.replace('\\', r"\\").replace(':', r"\:");
            let line: Vec<_> = fields.iter().map(escape).collect();
            prop_assert_eq!(super::fields(&line.join(":")), fields);
        }
    }
}
