//! From a handler's answer, in the latest release, to one of the release that the caller pinned.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{LazyLock, OnceLock};

use adcp_a2a_wire::envelope::STAMPED;
use adcp_types::validation::{Document, Issues, Kind, Schema};
use adcp_types::{AdcpError, ErrorCode, Recovery, Release, TaskStatus};
use serde_json::{Map, Value, json};

use super::place::{EACH, Place, Test, visit};
use super::products;
use super::rules::{Fit, OWN_STATUS, SHAPES};
use crate::contract::call::SkillCall;
use crate::contract::version::{release_named, supported};

/// Brings an answer into the shape of the call's earlier release, before its envelope and check.
pub(crate) fn downgrade(
    call: &SkillCall,
    kind: Kind,
    mut answer: Value,
) -> Result<Value, AdcpError> {
    if call.skill.task.is_none() {
        return Ok(answer);
    }
    // Check against the latest release first: converting drops values, which could hide a handler's
    // mistake.
    let mistakes = issues_in(call, Release::LATEST, kind, Document::from_value(&answer));
    if kind == Kind::Response {
        fit_response(call, &mut answer, mistakes.is_none());
    }
    // An answer may repeat what only the earlier release lets a request say.
    let is_refused =
        || issues_in(call, call.release, kind, Document::from_value(&answer)).is_some();
    match mistakes.filter(|_| is_refused()) {
        Some(issues) => Err(call.mistake(format!("the response breaks its schema: {issues}"))),
        None => Ok(answer),
    }
}

pub(super) fn fit_response(call: &SkillCall, response: &mut Value, may_drop: bool) {
    // Before 3.2, a verdict always named its plan.
    if let ("check_governance", Some(plan), Some(verdict)) = (
        call.skill.id,
        call.input.get("plan_id"),
        response.as_object_mut(),
    ) {
        verdict.entry("plan_id").or_insert_with(|| plan.clone());
    }
    respell(call.release, call.skill.id, response, may_drop);
}

/// Checks an answer that has no envelope yet.
pub(super) fn issues_in(
    call: &SkillCall,
    release: Release,
    kind: Kind,
    mut document: Document<'_>,
) -> Option<Issues> {
    let schema = call.skill.schema(release, kind)?;
    for name in STAMPED {
        document.remove(name);
    }
    if kind == Kind::Response
        && !document.contains("status")
        && takes_task_status(release, call.skill.id, schema)
    {
        document.set_str("status", "completed");
    }
    schema.check(&document).err()
}

/// Whether a response may say `"status": "completed"` of its task. Of a media buy in AdCP 3.0,
/// that would mean that its flight is over.
pub(crate) fn takes_task_status(release: Release, task: &str, schema: &Schema) -> bool {
    own_status(release, task).is_none() && schema.admits("status", &"completed".into())
}

/// The variant for 3.0 exists only with its feature.
fn is_3_0(release: Release) -> bool {
    release_named("3.0") == Some(release)
}

pub(super) fn own_status(release: Release, task: &str) -> Option<&'static str> {
    let (_, name) =
        is_3_0(release).then(|| OWN_STATUS.iter().find(|(known, _)| *known == task))??;
    Some(name)
}

pub(super) fn respell(release: Release, task: &str, response: &mut Value, may_drop: bool) {
    let lists_products = task == "get_products" && release < Release::LATEST;
    if lists_products {
        products::name_formats(response);
    }
    for step in steps(release, task)
        .iter()
        .filter(|step| may_drop || !matches!(step.fit, Fit::Offers))
    {
        step.apply(response);
    }
    if lists_products && may_drop {
        // A seller that names no formats would seem to have nothing, so 3.0 gets the error that says why.
        let is_unnamed = |product: &Value| is_3_0(release) && product.get("format_ids").is_none();
        products::retain(response, |it| {
            is_unnamed(it) || products::is_valid(release, it)
        });
    }
    if task == "get_plan_audit_logs" && is_3_0(release) {
        visit(response, "plans/*/entries/*", &mut |entry| {
            if let Some(verdict) = entry
                .as_object_mut()
                .and_then(|entry| entry.remove("verdict"))
            {
                entry["status"] = verdict;
            }
        });
    }
    if task == "get_media_buy_delivery" {
        add_common_currency(response);
    }
    // The later name stays beside the earlier one, so that a stored result can be read as either.
    // A status that the handler may not set stays too, for the envelope to refuse.
    if let (Some(name), Some(members)) = (own_status(release, task), response.as_object_mut())
        && !members
            .get("status")
            .and_then(|status| status.as_str()?.parse().ok())
            .is_some_and(|status| matches!(status, TaskStatus::Submitted | TaskStatus::Failed))
    {
        members.remove("status");
        members.extend(
            members
                .get(name)
                .map(|status| ("status".to_owned(), status.clone())),
        );
    }
}

#[cfg(feature = "media-buy")]
pub(crate) fn can_express_product(release: Release, product: Value) -> bool {
    let mut answer = json!({"products": [product]});
    respell(release, "get_products", &mut answer, true);
    products::is_valid(release, &answer["products"][0])
}

/// Whether the response's conversion reads several items of a list together.
pub(super) fn has_rule_across_items(task: &str) -> bool {
    task == "get_media_buy_delivery"
}

/// Before 3.2, a delivery report had one currency for all of its media buys.
fn add_common_currency(report: &mut Value) {
    let mut currencies = BTreeSet::new();
    for path in [
        "media_buy_deliveries/*/currency",
        "media_buy_deliveries/*/by_package/*/currency",
    ] {
        visit(report, path, &mut |currency| {
            currencies.extend(currency.as_str().map(str::to_owned))
        });
    }
    if let (Some(currency), true, Some(report)) = (
        currencies.pop_first(),
        currencies.is_empty(),
        report.as_object_mut(),
    ) {
        report.entry("currency").or_insert(currency.into());
    }
}

/// A rule, with what one release accepts at its place.
struct Step {
    fit: Fit,
    /// The path to the object or list that holds the value.
    holder: String,
    name: String,
    value: Test,
    item: Test,
}

fn steps(release: Release, task: &str) -> &'static [Step] {
    type Tasks = BTreeMap<&'static str, OnceLock<Vec<Step>>>;
    static RELEASES: LazyLock<BTreeMap<Release, Tasks>> = LazyLock::new(|| {
        let tasks = || {
            SHAPES
                .iter()
                .map(|(task, ..)| (*task, OnceLock::new()))
                .collect()
        };
        Release::ALL
            .iter()
            .map(|release| (*release, tasks()))
            .collect()
    });
    let (Some(info), Some(slot)) = (release.task(task), RELEASES[&release].get(task)) else {
        return &[];
    };
    slot.get_or_init(|| {
        let root = Place::root(release, info.response_schema);
        let shapes = SHAPES.iter().filter(|(known, ..)| *known == task);
        let rules = shapes.flat_map(|(_, at, shape)| {
            shape
                .iter()
                .map(move |(path, fit)| (format!("{at}{path}"), *fit))
        });
        rules
            .filter_map(|(path, fit)| Step::new(&root, &path, fit))
            .collect()
    })
}

impl Step {
    /// There is none where the release declares nothing, and so accepts anything.
    fn new(root: &Place, path: &str, fit: Fit) -> Option<Self> {
        let place = root.follow(path)?;
        let (holder, name) = path.rsplit_once('/').unwrap_or(("", path));
        Some(Self {
            fit,
            holder: holder.to_owned(),
            name: name.to_owned(),
            value: place.test(),
            item: place
                .step(EACH)
                .map(|items| items.test())
                .unwrap_or_default(),
        })
    }

    fn apply(&self, response: &mut Value) {
        visit(response, &self.holder, &mut |holder| match holder {
            Value::Array(items) if self.name == EACH => items.retain_mut(|item| self.fit(item)),
            Value::Object(members) if members.contains_key(&self.name) => {
                members.retain(|name, member| *name != self.name || self.fit(member));
            }
            _ => {}
        });
    }

    /// Returns whether the value stays.
    fn fit(&self, value: &mut Value) -> bool {
        if self.value.accepts(value) {
            return true;
        }
        match (self.fit, &mut *value) {
            (Fit::Offers, Value::Array(items)) => {
                items.retain(|item| self.item.accepts(item));
                return !items.is_empty() || self.value.accepts(value);
            }
            (Fit::Offers, Value::Object(claims)) => self.keep_claims(claims),
            (Fit::Remarks(names), Value::Object(members)) => {
                members.retain(|name, _| !names.contains(&name.as_str()))
            }
            (Fit::Null, Value::Null) => return false,
            // A flag can't say "only these", and `true` would promise all.
            (Fit::Flag, Value::Object(members)) => match members.remove("supported") {
                Some(flag) if members.is_empty() || flag == false => *value = flag,
                _ => return false,
            },
            (Fit::PostalArea, Value::Object(area)) => {
                if let (Some(Value::String(country)), Some(Value::String(system))) =
                    (area.remove("country"), area.get_mut("system"))
                {
                    *system = postal_system(&country, system);
                }
            }
            (Fit::PostalSystems, Value::Object(support)) => *support = self.postal_flags(support),
            _ => {}
        }
        true
    }

    fn postal_flags(&self, support: &Map<String, Value>) -> Map<String, Value> {
        let mut flags = support.clone();
        for (country, systems) in support {
            let systems = systems
                .as_array()
                .into_iter()
                .flatten()
                .filter_map(Value::as_str);
            flags.extend(systems.map(|system| (postal_system(country, system), true.into())));
        }
        self.keep_claims(&mut flags);
        flags
    }

    /// Keeps the members that the release accepts, each on its own.
    fn keep_claims(&self, claims: &mut Map<String, Value>) {
        claims.retain(|name, claim| self.value.accepts(&json!({name: claim})));
    }
}

fn postal_system(country: &str, system: &str) -> String {
    format!("{}_{system}", country.to_ascii_lowercase())
}

/// The error for an answer that is valid in the latest release, and not in the call's own.
pub(crate) fn unrepresentable(call: &SkillCall, issues: &Issues) -> AdcpError {
    let error = inexpressible(call, issues);
    if call.is_read() || call.skill.transactional {
        return error;
    }
    // A retry that pins another release counts as a new request, and the handler would act twice.
    error
        .with_recovery(Recovery::Terminal)
        .with_suggestion("the request may have taken effect: look that up under a later pin, and do not send it again")
}

pub(super) fn inexpressible(call: &SkillCall, issues: &Issues) -> AdcpError {
    let first = issues
        .iter()
        .next()
        .map(|issue| format!(", where {} {}", issue.field(), issue.message()));
    let message = format!(
        "the answer can't be expressed in AdCP {}{}",
        call.release,
        first.unwrap_or_default()
    );
    let error = AdcpError::new(ErrorCode::VersionUnsupported, message)
        .with_suggestion("pin a later release");
    if call.served.is_empty() {
        return error;
    }
    error.with_details(supported(&call.served))
}
