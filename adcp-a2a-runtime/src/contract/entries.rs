//! The entries of `sync_accounts` that fail alone. AdCP wants a wrong subscriber reported in its
//! account's result, even though the request then breaks its schema.

use adcp_types::validation::{Issue, Schema};
use adcp_types::{AdcpError, Release};
use serde_json::{Map, Value, json};

const TASK: &str = "sync_accounts";
const ENTRIES: &str = "accounts";
const SUBSCRIBERS: &str = "notification_configs";
/// A request has up to a thousand entries, so each is told only of its first mistakes.
const ISSUES_AN_ENTRY: usize = 5;
const SUBSCRIBERS_SCHEMA: &str =
    "account/sync-accounts-request.json#/properties/accounts/items/properties/notification_configs";

/// Entries that the handler doesn't see, in the order of the request.
pub(crate) struct SetAside(Vec<Failed>);

struct Failed {
    index: usize,
    entry: Value,
    error: AdcpError,
}

impl SetAside {
    /// Takes the subscribers from each entry in which they are wrong, so that the rest of the
    /// request can be checked.
    pub(super) fn find(task: &str, release: Release, input: &mut Value) -> Option<Self> {
        // The handler would delete the account of an entry that it didn't see.
        if task != TASK || input["delete_missing"] == true {
            return None;
        }
        // A release that has no subscribers takes the member for an unknown one.
        Schema::file(release, SUBSCRIBERS_SCHEMA)?;
        let schema = Schema::file(Release::LATEST, SUBSCRIBERS_SCHEMA)?;
        let entries = input.get_mut(ENTRIES)?.as_array_mut()?;
        let failed = entries.iter_mut().enumerate().filter_map(|(index, entry)| {
            let issues = schema.validate(entry.get(SUBSCRIBERS)?).err()?;
            let placed = |issue: &Issue| issue.clone().inside(SUBSCRIBERS);
            let failed = Failed {
                index,
                entry: entry.clone(),
                error: AdcpError::invalid(
                    &issues.iter().take(ISSUES_AN_ENTRY).map(placed).collect(),
                ),
            };
            entry.as_object_mut()?.remove(SUBSCRIBERS);
            Some(failed)
        });
        let failed: Vec<_> = failed.collect();
        (!failed.is_empty()).then_some(Self(failed))
    }

    pub(super) fn remove_from(&self, input: &mut Value) {
        if let Some(entries) = input[ENTRIES].as_array_mut() {
            for failed in self.0.iter().rev() {
                entries.remove(failed.index);
            }
        }
    }

    /// The request as it came, which is what its idempotency key stands for.
    pub(crate) fn whole_request(&self, input: &Value) -> Value {
        let mut request = input.clone();
        self.insert(&mut request, |failed| failed.entry.clone());
        request
    }

    /// Adds the failed entries' results to the handler's response.
    pub(crate) fn complete(&self, mut response: Value) -> Value {
        let results = response.get_mut(ENTRIES).and_then(Value::as_array_mut);
        let errors = results.into_iter().flatten();
        let errors = errors.filter_map(|result| result.get_mut("errors")?.as_array_mut());
        for field in errors.flatten().filter_map(|error| error.get_mut("field")) {
            if let Some(original) = field.as_str().and_then(|it| self.original_field(it)) {
                *field = original.into();
            }
        }
        self.insert(&mut response, Failed::result);
        response
    }

    /// The handler counts only the entries that it saw.
    pub(crate) fn renumber(&self, error: AdcpError) -> AdcpError {
        match error.field().and_then(|field| self.original_field(field)) {
            Some(field) => error.with_field(field),
            None => error,
        }
    }

    fn original_field(&self, field: &str) -> Option<String> {
        let rest = field.strip_prefix(ENTRIES)?.strip_prefix('[')?;
        let (seen, rest) = rest.split_once(']')?;
        let skip = |index: usize, failed: &Failed| {
            index.saturating_add(usize::from(failed.index <= index))
        };
        let index = self.0.iter().fold(seen.parse().ok()?, skip);
        Some(format!("{ENTRIES}[{index}]{rest}"))
    }

    fn insert(&self, holder: &mut Value, item: impl Fn(&Failed) -> Value) {
        if let Some(items) = holder.get_mut(ENTRIES).and_then(Value::as_array_mut) {
            for failed in &self.0 {
                items.insert(failed.index.min(items.len()), item(failed));
            }
        }
    }
}

impl Failed {
    fn result(&self) -> Value {
        let named = ["account", "brand", "operator"].into_iter();
        let named = named.filter_map(|name| Some((name.into(), self.entry.get(name)?.clone())));
        let mut result = Value::Object(named.collect::<Map<_, _>>());
        result["action"] = "failed".into();
        result["errors"] = json!([self.error.to_json()]);
        // An account that is named by reference keeps the status that it has.
        if result.get("account").is_none() {
            result["status"] = "rejected".into();
        }
        result
    }
}
