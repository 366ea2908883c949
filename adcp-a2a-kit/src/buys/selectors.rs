//! The three ways in which a package can choose among its product's formats. Where it uses several,
//! they must choose the same ones.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use adcp_a2a_runtime::prelude::*;
use adcp_a2a_runtime::types::{
    FormatReference, PackageRequest, Payload, Product, ProductFormatDeclaration,
};
use serde_json::{Value, json};

use crate::formats;
use crate::json::items;
use crate::refusals::refusal;

/// Places in the product's `format_options`, or `None` if it doesn't offer all that was chosen.
type Chosen = Option<BTreeSet<usize>>;

const DURATION: &str = "duration_ms_exact";
const DURATIONS: &str = "duration_ms_range";
/// The parameters that have one value.
const FIXED: [&str; 3] = ["width", "height", DURATION];

pub(super) fn check(
    product: &Product,
    request: &PackageRequest,
    place: &str,
) -> Result<(), AdcpError> {
    let options = product.format_options.as_deref().unwrap_or_default();
    let not_taken = |member: &str| {
        let (field, message) = (
            format!("{place}{member}"),
            "the product doesn't take this format",
        );
        refusal(ErrorCode::UnsupportedFeature, field, message)
    };
    let mut routes = Vec::new();
    if let Some(references) = &request.format_option_refs {
        let ids = references.iter().map(|it| it.format_option_id());
        let chosen = join(ids.map(|id| choose(options, |it| it.format_option_id() == id)));
        let member = "format_option_refs";
        routes.push((member, Some(chosen.ok_or_else(|| not_taken(member))?)));
    }
    if let Some(kind) = &request.format_kind {
        let selector = json!({"format_kind": kind, "params": request.params});
        let is_meant = |option: &ProductFormatDeclaration| {
            let option = option.to_json();
            agree(&selector, &option) && !is_too_broad(&selector["params"], &option["params"])
        };
        routes.push(("format_kind", choose(options, is_meant)));
    }
    if let Some(ids) = &request.format_ids {
        let each: Option<Vec<_>> = ids.iter().map(|id| by_name(product, id)).collect();
        let each = each.ok_or_else(|| not_taken("format_ids"))?;
        routes.push(("format_ids", join(each.into_iter())));
    }

    let Some((member, first)) = routes.first() else {
        return Ok(());
    };
    if let Some((other, _)) = routes.iter().find(|(_, chosen)| chosen != first) {
        let message = format!("{member} and {other} choose different formats");
        let error = refusal(
            ErrorCode::ConflictingSelectors,
            place.trim_end_matches('.'),
            message,
        );
        return Err(error.with_suggestion("send only one of them"));
    }
    first.as_ref().map(drop).ok_or_else(|| not_taken(member))
}

/// What a named format chooses, unless neither the product nor AdCP knows the name.
fn by_name(product: &Product, id: &FormatReference) -> Option<Chosen> {
    let options = product.format_options.as_deref().unwrap_or_default();
    let has_name =
        |ids: Option<&[FormatReference]>| ids.into_iter().flatten().any(|it| it.id == id.id);
    if let Some(linked) = choose(options, |it| has_name(it.v1_format_ref())) {
        return Some(Some(linked));
    }
    let meaning = formats::to_option(id, None).map(|it| it.to_json());
    let chosen = meaning.map(|meaning| choose(options, |it| agree(&meaning, &it.to_json())));
    if has_name(product.format_ids.as_deref()) {
        return Some(Some(chosen.flatten().unwrap_or_default()));
    }
    chosen
}

/// Whether an option is of a selector's kind, and allows the size and durations that it states.
fn agree(selector: &Value, option: &Value) -> bool {
    let (wanted, offered) = (&selector["params"], &option["params"]);
    let allows = |offered: &Value, name: &str| {
        let both = wanted[name].as_f64().zip(offered[name].as_f64());
        both.is_none_or(|(wanted, offered)| wanted == offered)
    };
    let is_within = |name: &str, least: &Value, most: &Value| {
        let range = bounds(least, most);
        wanted[name].as_f64().is_none_or(|it| range.contains(&it))
    };
    let (sizes, durations) = (&offered["sizes"], &offered[DURATIONS]);
    let has_durations = wanted[DURATIONS].is_null() || {
        let [wanted, offered] = [&wanted[DURATIONS], durations].map(|it| bounds(&it[0], &it[1]));
        offered.contains(wanted.start()) && offered.contains(wanted.end())
    };
    selector["format_kind"] == option["format_kind"]
        && FIXED.iter().all(|name| allows(offered, name))
        && (sizes.is_null() || items(sizes).any(|it| allows(it, "width") && allows(it, "height")))
        && is_within("width", &offered["min_width"], &offered["max_width"])
        && is_within("height", &offered["min_height"], &offered["max_height"])
        && is_within(DURATION, &durations[0], &durations[1])
        && has_durations
}

fn bounds(least: &Value, most: &Value) -> RangeInclusive<f64> {
    least.as_f64().unwrap_or(0.0)..=most.as_f64().unwrap_or(f64::MAX)
}

/// A selector must state each size and duration that an option limits.
fn is_too_broad(wanted: &Value, offered: &Value) -> bool {
    let is_open = |name: &str| wanted[name].is_null() && !offered[name].is_null();
    FIXED.into_iter().any(is_open) || (is_open(DURATIONS) && wanted[DURATION].is_null())
}

fn choose(
    options: &[ProductFormatDeclaration],
    is_meant: impl Fn(&ProductFormatDeclaration) -> bool,
) -> Chosen {
    let places: BTreeSet<_> = (0..options.len())
        .filter(|it| is_meant(&options[*it]))
        .collect();
    (!places.is_empty()).then_some(places)
}

fn join(each: impl Iterator<Item = Chosen>) -> Chosen {
    let each: Option<Vec<_>> = each.collect();
    Some(each?.into_iter().flatten().collect())
}
