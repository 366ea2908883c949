//! A product's formats in both of AdCP's shapes: the `format_options` of 3.1 and later, and the
//! named `format_ids` that 3.0 needs. A seller writes one, and the other is derived.

mod narrowing;
mod registry;

use adcp_a2a_runtime::Release;
use adcp_a2a_runtime::types::{
    ErrorObject, ErrorObjectSource, Format, FormatReference, Payload, Product,
    ProductFormatDeclaration,
};
pub use narrowing::{Allowed, conflict};
use serde_json::{Value, json};

use crate::json::{self, into_map, items, members, text};

const DIVERGENT: &str = "FORMAT_DECLARATION_DIVERGENT";

/// The option that a named format stands for, if AdCP knows of one. It is linked to the name by
/// `v1_format_ref`.
///
/// It looks at the `canonical` annotation of the format's `definition` first, then in AdCP's
/// registry of names, and last at the definition's assets.
pub fn to_option(
    id: &FormatReference,
    definition: Option<&Format>,
) -> Option<ProductFormatDeclaration> {
    let (kind, params) = resolve(id, &json::of(definition))?;
    let option = json!({"format_kind": kind, "params": params, "v1_format_ref": [id]});
    ProductFormatDeclaration::from_json(&option).ok()
}

fn resolve(id: &FormatReference, definition: &Value) -> Option<(String, Value)> {
    let (annotation, name) = (&definition["canonical"], id.id.as_str());
    let (kind, mut params) = match annotation["kind"].as_str() {
        Some(kind) => {
            let params = definition["canonical_parameters"].get("params");
            (kind, params.cloned().unwrap_or(json!({})))
        }
        None => registry::by_name(name).or_else(|| registry::by_structure(definition))?,
    };
    let (id, size) = (id.to_json(), &definition["renders"][0]["dimensions"]);
    let density = id
        .get("pixel_ratio")
        .map_or(Value::Null, |ratio| json!([ratio]));
    for (name, value) in [
        ("width", &size["width"]),
        ("height", &size["height"]),
        ("asset_source", &annotation["asset_source"]),
        ("slots", &annotation["slots_override"]),
        ("width", &id["width"]),
        ("height", &id["height"]),
        ("duration_ms_exact", &id["duration_ms"]),
        ("pixel_ratios", &density),
    ] {
        if !value.is_null() {
            params[name] = value.clone();
        }
    }
    Some((kind.to_owned(), params))
}

/// The names that the options give themselves in `v1_format_ref`. No name is ever made up.
pub fn to_ids(options: &[ProductFormatDeclaration]) -> Vec<FormatReference> {
    let mut ids = Vec::new();
    for id in options.iter().filter_map(|it| it.v1_format_ref()).flatten() {
        if !ids.contains(id) {
            ids.push(id.clone());
        }
    }
    ids
}

/// Gives a product the shape that it lacks: `format_options` always, and `format_ids` for a
/// release before 3.2.
///
/// Returns the advisories that AdCP wants in the response's `errors`. `place` is the product's
/// path there, such as `products[3].`.
pub fn project(product: &mut Product, release: Release, place: &str) -> Vec<ErrorObject> {
    let advisories = match (&product.format_ids, &product.format_options) {
        (Some(ids), Some(options)) => divergence(ids, options),
        (Some(_), None) => add_options(product),
        (None, Some(options)) if release < Release::V3_2 => {
            let (ids, advisories) = (to_ids(options), losses(options));
            product.format_ids = (!ids.is_empty()).then_some(ids);
            // A buyer that gets no names reads the options, and loses nothing.
            product
                .format_ids
                .as_ref()
                .map_or(Vec::new(), |_| advisories)
        }
        (None, _) => Vec::new(),
    };
    let errors = advisories.into_iter().map(|mut it| {
        it.details["product_id"] = product.product_id.as_str().into();
        let mut error = ErrorObject::new(it.code, it.message);
        // The seller wrote both shapes that diverge. The other advisories are about the kit's work.
        if it.code == DIVERGENT {
            error.source = Some(ErrorObjectSource::Producer);
        } else {
            error.source = Some(ErrorObjectSource::Sdk);
            error.sdk_id =
                Some(concat!(env!("CARGO_PKG_NAME"), "@", env!("CARGO_PKG_VERSION")).into());
        }
        error.field = Some(
            format!("{place}{}", it.member)
                .trim_end_matches('.')
                .to_owned(),
        );
        error.details = Some(into_map(it.details));
        error
    });
    errors.collect()
}

struct Advisory {
    code: &'static str,
    message: &'static str,
    member: String,
    details: Value,
}

fn add_options(product: &mut Product) -> Vec<Advisory> {
    let (mut options, mut failures) = (Vec::new(), Vec::new());
    for (index, id) in product.format_ids.iter().flatten().enumerate() {
        match to_option(id, None) {
            Some(option) => options.push(option),
            None => failures.push(Advisory {
                code: "FORMAT_PROJECTION_FAILED",
                message: "no format option is known for this named format",
                member: format!("format_ids[{index}]"),
                details: json!({"format_id": id, "resolution_failure": "no_registry_match"}),
            }),
        }
    }
    // Some of the options would pass for all that the product takes, so AdCP wants none.
    product.format_options = (failures.is_empty() && !options.is_empty()).then_some(options);
    failures
}

/// What a buyer that reads only the derived names doesn't see.
fn losses(options: &[ProductFormatDeclaration]) -> Vec<Advisory> {
    let loss = |(index, option): (usize, &ProductFormatDeclaration)| {
        let (json, member) = (option.to_json(), format!("format_options[{index}]"));
        let Some(ids) = option.v1_format_ref() else {
            let family = registry::FAMILIES
                .iter()
                .find(|(_, kind)| json["format_kind"] == *kind)?;
            return (json["canonical_formats_only"] != true).then(|| Advisory {
                code: "FORMAT_DECLARATION_V1_AMBIGUOUS",
                message: "without a v1_format_ref, this option has no name in format_ids",
                member,
                details: json!({"format_kind": family.1, "registry_matches": [{"asset_types": [family.0]}]}),
            });
        };
        let sizes = items(&json["params"]["sizes"]);
        let (covered, dropped): (Vec<_>, Vec<_>) = sizes.clone().partition(|size| {
            let (width, height) = (size["width"].as_u64(), size["height"].as_u64());
            let in_name = format!("{}x{}", size["width"], size["height"]);
            let is_named =
                |id: &FormatReference| id.id.split(['_', '-']).any(|part| part == in_name);
            ids.iter()
                .any(|id| (id.width, id.height) == (width, height) || is_named(id))
        });
        (ids.len() < sizes.len()).then(|| Advisory {
            code: "FORMAT_DECLARATION_V1_LOSSY_MULTI_SIZE",
            message: "format_ids names only some of this option's sizes",
            member,
            details: json!({"declared_sizes": sizes.as_slice(), "covered_sizes": covered, "dropped_sizes": dropped}),
        })
    };
    options.iter().enumerate().filter_map(loss).collect()
}

/// A name whose meaning is known must agree with the option that links to it, or else with any.
/// Where every option has links, each name must be among them.
fn divergence(ids: &[FormatReference], options: &[ProductFormatDeclaration]) -> Vec<Advisory> {
    let reason = |id: &FormatReference| {
        let links_elsewhere = |option: &ProductFormatDeclaration| {
            option
                .v1_format_ref()
                .is_some_and(|ids| ids.iter().all(|it| it.id != id.id))
        };
        let Some((kind, params)) = resolve(id, &Value::Null) else {
            let is_stray = options.iter().all(links_elsewhere);
            return is_stray.then(|| format!("no option links to {}", id.id));
        };
        let allowed = members(&params)
            .filter(|(name, _)| *name != "slots")
            .map(|(name, value)| {
                let allowed = value.as_array().cloned().map(Allowed::AnyOf);
                (
                    name.to_owned(),
                    allowed.unwrap_or_else(|| Allowed::Exactly(value.clone())),
                )
            });
        let allowed: Vec<_> = allowed.collect();
        let is_linked =
            |it: &&ProductFormatDeclaration| it.v1_format_ref().is_some_and(|ids| ids.contains(id));
        let has_link = options.iter().any(|it| is_linked(&it));
        let mut differs = "format_kind";
        for option in options.iter().filter(|it| !has_link || is_linked(it)) {
            let mut option = option.to_json();
            if text(&option["format_kind"]) == kind {
                differs = conflict(&allowed, &into_map(option["params"].take()))?;
            }
        }
        Some(format!("{} has another {differs}", id.id))
    };
    let advisory = ids.iter().find_map(reason).map(|reason| {
        let kinds: Vec<_> = options.iter().map(|it| it.format_kind()).collect();
        Advisory {
            code: DIVERGENT,
            message: "format_ids and format_options disagree; go by format_options",
            member: String::new(),
            details: json!({"format_ids": ids, "format_options_summary": kinds, "divergence_reason": reason}),
        }
    });
    advisory.into_iter().collect()
}
