//! Reduces an unpacked upstream release to its facts. Shared by the import command and `build.rs`.

mod facts;
mod table;

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::Value;

/// The file of an imported release that holds its tasks, error codes and specialisms.
pub(crate) const TABLE: &str = "release.json";

/// Schemas that the runtime uses although no task refers to them. Older releases lack some.
const OTHER_ROOTS: &[&str] = &[
    "core/error.json",
    "core/protocol-envelope.json",
    "core/version-envelope.json",
    "enums/specialism.json",
    "error-details/version-unsupported.json",
];

/// What agents publish or post outside a task: two well-known files, and the webhooks' bodies.
/// Older releases lack some.
pub(crate) const DOCUMENTS: &[&str] = &[
    "adagents.json",
    "brand.json",
    "brand/revocation-notification.json",
    "collection/collection-list-changed-webhook.json",
    "content-standards/artifact-webhook-payload.json",
    "core/account-change-recorded-webhook.json",
    "core/account-status-changed-webhook.json",
    "core/agent-webhook-challenge.json",
    "core/capabilities-changed-webhook.json",
    "core/impairment.json",
    "core/indicators-changed-webhook.json",
    "core/mcp-webhook-payload.json",
    "core/principal-changed-webhook.json",
    "core/reporting-delivery-ready-webhook.json",
    "core/reporting-ledger-changed-webhook.json",
    "core/reporting-status-changed-webhook.json",
    "core/webhook-challenge-response.json",
    "core/webhook-challenge.json",
    "core/wholesale-feed-webhook.json",
    "creative/creative-assignment-changed-webhook.json",
    "creative/creative-purged-webhook.json",
    "creative/creative-status-changed-webhook.json",
    "media-buy/media-buy-delivery-webhook-result.json",
    "property/property-list-changed-webhook.json",
];

/// Every file of an imported release, by its path from the release's root.
pub(crate) type Files = BTreeMap<String, Value>;

/// Reads the release in `source`. Of its prose, only descriptions can be kept.
pub(crate) fn import(source: &Path, keep_descriptions: bool) -> Result<Files, String> {
    let manifest = read_json(&source.join("manifest.json"))?;
    let mut pending = table::task_schemas(&manifest);
    let others = OTHER_ROOTS.iter().chain(DOCUMENTS);
    let others = others.filter(|path| source.join(path).exists());
    pending.extend(others.map(|path| path.to_string()));

    let mut files = Files::new();
    while let Some(path) = pending.pop() {
        if files.contains_key(&path) {
            continue;
        }
        if path.split('/').any(|segment| matches!(segment, "" | "..")) {
            return Err(format!("the schema {path} lies outside the release"));
        }
        let mut schema = read_json(&source.join(&path))?;
        facts::reduce(&mut schema, &path, keep_descriptions, &mut pending);
        files.insert(path, schema);
    }
    let table = table::build(&manifest, &files)
        .map_err(|cause| format!("{}: {cause}", source.join("manifest.json").display()))?;
    files.insert(TABLE.to_owned(), table);
    Ok(files)
}

pub(crate) fn read_json(path: &Path) -> Result<Value, String> {
    let text = std::fs::read_to_string(path)
        .map_err(|cause| format!("can't read {}: {cause}", path.display()))?;
    serde_json::from_str(text.trim_start_matches('\u{feff}'))
        .map_err(|cause| format!("{} is not JSON: {cause}", path.display()))
}
