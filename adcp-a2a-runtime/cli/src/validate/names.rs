//! Finds the schema that a user means by a name.

use adcp_schemas::Release;

use crate::failure::Failure;

/// What people call the payload of a task's webhook.
const WEBHOOK: (&str, &str) = ("webhook", "core/mcp-webhook-payload.json");

/// The path of the schema with this path, or with this file name in any case and spelling.
pub(super) fn find(release: Release, name: &str) -> Result<&'static str, Failure> {
    let wanted = letters(name);
    let named = |spelling: fn(&str) -> &str| {
        let paths = release.paths();
        paths
            .filter(|path| letters(spelling(path)) == wanted)
            .collect::<Vec<_>>()
    };
    let mut found = named(|path| path);
    if found.is_empty() {
        found = named(file_name);
    }
    if found.is_empty() && wanted == WEBHOOK.0 {
        found.extend(release.paths().find(|path| *path == WEBHOOK.1));
    }
    match found[..] {
        [] => Err(unknown(release, name, &wanted)),
        [path] => Ok(path),
        _ => Err(Failure::usage(format!(
            "{name:?} may be {}; give one of these paths",
            found.join(" or ")
        ))),
    }
}

fn unknown(release: Release, name: &str, wanted: &str) -> Failure {
    let likeness = |path| strsim::normalized_damerau_levenshtein(wanted, &letters(file_name(path)));
    let nearest = (release.paths().map(|path| (likeness(path), path)))
        .filter(|(likeness, _)| *likeness > 0.55)
        .max_by(|a, b| a.0.total_cmp(&b.0));
    let suggestion = nearest.map(|(_, path)| format!("; did you mean {path}?"));
    Failure::usage(format!(
        "AdCP {release} has no schema {name:?}{}",
        suggestion.unwrap_or_default()
    ))
    .with_hint("a schema is named by its file, such as product, adagents.json or core/package.json")
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// `core/brand-ref.json` is `corebrandref`, so that `BrandRef` and `brand_ref` match its file name.
fn letters(name: &str) -> String {
    let letters = name
        .to_lowercase()
        .replace(|c: char| !c.is_alphanumeric(), "");
    letters.strip_suffix("json").unwrap_or(&letters).to_owned()
}
