//! `list_creative_formats`, for older buyers. AdCP wants it derived from the products.

use std::collections::HashSet;

use adcp_a2a_runtime::AdcpError;
use adcp_a2a_runtime::types::{ListCreativeFormatsRequest, ListCreativeFormatsResponse};
use serde_json::{Value, json};

use super::Catalog;
use super::facts::named_format;
use crate::json::{self, items, text, typed};
use crate::paging::{self, PAGE_BYTES};

/// A derived format says nothing of these, so none meets such a filter.
const UNSTATED: [&str; 5] = [
    "wcag_level",
    "disclosure_positions",
    "disclosure_persistence",
    "input_format_ids",
    "output_format_ids",
];

impl Catalog {
    /// Answers `list_creative_formats` with the named formats of the products, each with the kind,
    /// the size and the main asset of its option.
    ///
    /// # Errors
    ///
    /// The cursor is unknown.
    pub fn list_creative_formats(
        &self,
        request: &ListCreativeFormatsRequest,
    ) -> Result<ListCreativeFormatsResponse, AdcpError> {
        let (catalog, wanted) = (self.clone(), json::of(Some(request)));
        let stock = catalog.stock();
        let all = stock.named_formats.get_or_init(|| {
            let (mut all, mut seen) = (Vec::new(), HashSet::new());
            for product in stock.iter().filter_map(|offer| catalog.get(offer.id())) {
                for option in product
                    .format_options
                    .iter()
                    .flatten()
                    .map(|it| json::of(Some(it)))
                {
                    let names = items(&option["v1_format_ref"]);
                    all.extend(
                        names
                            .filter(|id| seen.insert(id.to_string()))
                            .map(|id| describe(id, &option)),
                    );
                }
            }
            all
        });
        let ids: HashSet<_> = items(&wanted["format_ids"]).map(named_format).collect();
        let types: HashSet<_> = items(&wanted["asset_types"]).map(text).collect();
        let name = text(&wanted["name_search"]).to_lowercase();
        let is_wanted = |format: &&Value| {
            (ids.is_empty() || ids.contains(&named_format(&format["format_id"])))
                && (types.is_empty() || types.contains(text(&format["assets"][0]["asset_type"])))
                && text(&format["name"]).to_lowercase().contains(&name)
                && fits(&format["renders"][0]["dimensions"], &wanted)
                && UNSTATED.iter().all(|it| wanted[it].is_null())
        };
        let found: Vec<_> = all.iter().filter(is_wanted).collect();

        let pagination = request.pagination.as_deref();
        let start: usize = paging::position(pagination)?.unwrap_or_default();
        let mut bytes = 0;
        let has_room = |format: &&&Value| {
            let before = bytes;
            bytes += paging::weight(&format.to_string());
            before < PAGE_BYTES
        };
        let page = found.iter().skip(start).take(paging::size(pagination));
        let page: Vec<_> = page.take_while(has_room).collect();
        let next = Some(start + page.len()).filter(|end| *end < found.len());
        let pagination = paging::response(next)?.with_total_count(found.len() as u64);
        typed(json!({"status": "completed", "formats": page, "pagination": pagination}))
    }
}

fn describe(id: &Value, option: &Value) -> Value {
    let kind = text(&option["format_kind"]);
    let name = option.get("display_name").unwrap_or(&id["id"]);
    let mut format = json!({"format_id": id, "name": name});
    if let Some(size) = [id, &option["params"]]
        .into_iter()
        .find(|it| it["width"].is_number())
    {
        let dimensions = json!({"width": size["width"], "height": size["height"]});
        format["renders"] = json!([{"role": "primary", "dimensions": dimensions}]);
    }
    // An option with slots of its own may take other assets than its kind does.
    let asset = ["image", "video", "audio"]
        .into_iter()
        .find(|it| kind.trim_end_matches("_hosted") == *it);
    if let Some(asset) = asset.filter(|_| option["params"]["slots"].is_null()) {
        format["canonical"] = json!({"kind": kind});
        format["assets"] = json!([{"item_type": "individual", "asset_id": format!("{asset}_main"), "asset_type": asset, "required": true}]);
    }
    format
}

/// A format without a size meets no filter on size, and counts as responsive.
fn fits(size: &Value, wanted: &Value) -> bool {
    let is_within = |side: &str| {
        let bound = |end: &str| wanted[format!("{end}_{side}")].as_f64();
        let length = size[side].as_f64();
        bound("min").is_none_or(|min| length.is_some_and(|it| it >= min))
            && bound("max").is_none_or(|max| length.is_some_and(|it| it <= max))
    };
    is_within("width")
        && is_within("height")
        && wanted["is_responsive"]
            .as_bool()
            .is_none_or(|it| it == size.is_null())
}
