//! How a product runs a range of ages. `ability` is always what [`ability`] gives for it.

use serde_json::{Value, json};

use crate::json::items;

/// Stands for a `max` that is left out. AdCP's oldest age is 150.
const NO_MAX: u64 = 1000;

/// The modes that make a range of parts: the mode, the list of its parts, the member that names a
/// part, and the member of the resolution that lists those names.
const UNIONS: [[&str; 4]; 2] = [
    [
        "enumerated_intervals",
        "intervals",
        "interval_id",
        "interval_ids",
    ],
    ["signals", "signals", "signal_ref", "signal_refs"],
];

/// The first and last age of a range.
type Span = (u64, u64);

/// A product's `demographic_targeting.age`, with those of its signals that stand for ages.
pub(crate) fn ability(product: &Value) -> Value {
    let mut ability = product["demographic_targeting"]["age"].clone();
    if has_mode(&ability, "signals") {
        ability["signals"] = items(&product["signal_targeting_options"])
            .filter(|it| it["demographic_predicate"]["age"].is_object())
            .map(|it| json!({"age": it["demographic_predicate"]["age"], "signal_ref": it["signal_ref"]}))
            .collect();
    }
    ability
}

pub(super) fn span(range: &Value) -> Span {
    (
        range["min"].as_u64().unwrap_or(0),
        range["max"].as_u64().unwrap_or(NO_MAX),
    )
}

/// A package's `targeting_resolution.demographics`, if the product runs exactly the overlay's ages.
pub(super) fn resolution(ability: &Value, overlay: &Value) -> Option<Value> {
    let wanted = &overlay["demographics"]["age"];
    let mut applied = json!({"include_unknown": wanted["include_unknown"]});
    for bound in ["min", "max"] {
        if let Some(age) = wanted.get(bound) {
            applied[bound] = age.clone();
        }
    }
    let mut resolution = json!({
        "requested": overlay["demographics"],
        "applied": {"age": applied},
        "equivalent": true,
        "execution": execution(ability, wanted)?,
    });
    if wanted["accepted_bases"].is_null() {
        return Some(resolution);
    }
    let restriction = &overlay["age_restriction"];
    let allows = |list: &Value, item: &Value| list.is_null() || items(list).any(|it| it == item);
    let methods: Vec<_> = items(&ability["supported_verification_methods"])
        .filter(|it| allows(&wanted["accepted_verification_methods"], it))
        .filter(|it| allows(&restriction["accepted_methods"], it))
        .collect();
    let bases: Vec<_> = items(&ability["supported_bases"])
        .filter(|it| allows(&wanted["accepted_bases"], it))
        .filter(|it| match it.as_str() {
            Some("verified") => !methods.is_empty(),
            _ => restriction["verification_required"] != true,
        })
        .collect();
    if bases.iter().any(|it| **it == "verified") {
        resolution["applied_verification_methods"] = json!(methods);
    }
    resolution["applied_bases"] = json!(bases);
    (!bases.is_empty()).then_some(resolution)
}

/// The widest part of the `wanted` ages that the product can run, unless it runs them all.
pub(crate) fn narrowed(ability: &Value, wanted: &Value) -> Option<Value> {
    if !wanted.is_object() || execution(ability, wanted).is_some() {
        return None;
    }
    let (first, last) = span(wanted);
    let bound = |name: &str| ability[name].as_u64().unwrap_or(0);
    let (least, most) = (bound("min_supported_age"), bound("max_supported_age"));
    let mut spans = vec![
        (first, last),
        (first.max(least), last),
        (first, last.min(most)),
        (first.max(least), last.min(most)),
    ];
    for [_, parts, ..] in UNIONS {
        spans.extend(
            runs(&ability[parts], (first, last))
                .into_iter()
                .map(|it| it.0),
        );
    }
    let ranges = spans.into_iter().map(|(min, max)| {
        let mut range = wanted.clone();
        if min != first {
            range["min"] = min.into();
        }
        if max != last {
            range["max"] = max.into();
        }
        if ability["unknown_handling"] == "always_excluded" {
            range["include_unknown"] = false.into();
        }
        range
    });
    ranges
        .filter(|range| execution(ability, range).is_some())
        .max_by_key(|range| span(range).1 - span(range).0)
}

/// Whether the product can treat people of unknown age as the `wanted` range says.
pub(super) fn handles_unknown(ability: &Value, wanted: &Value) -> bool {
    let contradiction = match wanted["include_unknown"].as_bool() {
        Some(true) => "always_excluded",
        _ => "always_included",
    };
    ability["unknown_handling"] != contradiction
}

fn execution(ability: &Value, wanted: &Value) -> Option<Value> {
    let (first, last) = span(wanted);
    if !wanted.is_object() || first > last || !handles_unknown(ability, wanted) {
        return None;
    }
    let supported = ability["min_supported_age"].as_u64()..=ability["max_supported_age"].as_u64();
    let takes = |bound: &str, unbounded: &str| match wanted[bound].as_u64() {
        None => ability[unbounded] == true,
        age => supported.contains(&age),
    };
    if has_mode(ability, "continuous_bounds")
        && takes("min", "supports_unbounded_min")
        && takes("max", "supports_unbounded_max")
    {
        return Some(json!({"type": "continuous_bounds"}));
    }
    let mut unions = UNIONS
        .into_iter()
        .filter(|[mode, ..]| has_mode(ability, mode));
    unions.find_map(|[mode, parts, name, names]| {
        let mut runs = runs(&ability[parts], (first, last)).into_iter();
        let (_, used) = runs.find(|(covered, _)| *covered == (first, last))?;
        let used: Vec<_> = used.into_iter().map(|it| &it[name]).collect();
        Some(json!({"type": mode, names: used}))
    })
}

/// The parts that lie `within` a span, joined where they leave no gap.
fn runs(parts: &Value, within: Span) -> Vec<(Span, Vec<&Value>)> {
    let mut parts: Vec<_> = items(parts)
        .map(|it| (span(&it["age"]), it))
        .filter(|((first, last), _)| within.0 <= *first && *last <= within.1)
        .collect();
    parts.sort_by_key(|(span, _)| *span);
    let mut runs: Vec<(Span, Vec<&Value>)> = Vec::new();
    for ((first, last), part) in parts {
        match runs.last_mut() {
            Some(((_, end), used)) if first <= end.saturating_add(1) => {
                *end = last.max(*end);
                used.push(part);
            }
            _ => runs.push(((first, last), vec![part])),
        }
    }
    runs
}

fn has_mode(ability: &Value, mode: &str) -> bool {
    items(&ability["execution_modes"]).any(|it| it == mode)
}
