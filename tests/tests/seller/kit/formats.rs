use adcp_a2a_kit::formats::{self, Allowed};
use adcp_a2a_runtime::types::{Format, Product};
use serde_json::{Value, json};

use super::*;
use crate::flags::product;
use crate::shop::each;

fn name(id: &str) -> Value {
    json!({"agent_url": "https://creative.adcontextprotocol.org", "id": id})
}

/// The kind and the parameters that a name stands for.
fn option(id: Value, definition: Option<Value>) -> Value {
    let format =
        definition.map(|it| typed::<Format>(with(json!({"format_id": id, "name": "n"}), it)));
    formats::to_option(&typed(id), format.as_ref()).map_or(Value::Null, |option| {
        let option = option.to_json();
        let schema = Schema::file(Release::LATEST, "core/product-format-declaration.json");
        schema.unwrap().validate(&option).unwrap();
        json!([option["format_kind"], option["params"]])
    })
}

/// A product with only these formats as a release sees it, and its advisories.
fn projected(formats: Value, release: Release) -> (Value, Value) {
    let mut product = product("a");
    product.as_object_mut().unwrap().remove("format_options");
    let mut product: Product = typed(with(product, formats));
    let advisories = formats::project(&mut product, release, "products[2].");
    let schema = Schema::file(release, "core/error.json").unwrap();
    let advisories = advisories
        .iter()
        .map(Payload::to_json)
        .inspect(|it| schema.validate(it).unwrap());
    (product.to_json(), advisories.collect())
}

#[test]
fn names_become_options_only_when_all_are_known() {
    let (known, advisories) = projected(json!({"format_ids": [name("audio_15s")]}), Release::V3_2);
    assert_eq!(
        known["format_options"][0]["params"],
        json!({"duration_ms_exact": 15_000})
    );
    assert_eq!(advisories, json!([]));
    let ids = json!({"format_ids": [name("audio_15s"), name("video_pre_roll")]});
    let (unknown, advisories) = projected(ids, Release::V3_2);
    assert_eq!(unknown.get("format_options"), None);
    assert_eq!(
        each(&advisories, "code"),
        json!(["FORMAT_PROJECTION_FAILED"])
    );
    assert_eq!(advisories[0]["field"], "products[2].format_ids[1]");
    assert_eq!(advisories[0]["details"]["product_id"], "a");
}

#[test]
fn an_earlier_release_gets_the_linked_names_and_hears_what_they_lose() {
    let sizes = [
        json!({"width": 300, "height": 250}),
        json!({"width": 728, "height": 90}),
    ];
    let options = json!({"format_options": [
        {"format_kind": "image", "params": {"sizes": sizes}, "v1_format_ref": [name("display_300x250")]},
        {"format_kind": "video_vast", "params": {}},
        {"format_kind": "html5", "params": {}, "canonical_formats_only": true},
    ]});
    let (older, advisories) = projected(options.clone(), Release::V3_0);
    assert_eq!(older["format_ids"], json!([name("display_300x250")]));
    assert_eq!(
        each(&advisories, "code"),
        json!([
            "FORMAT_DECLARATION_V1_LOSSY_MULTI_SIZE",
            "FORMAT_DECLARATION_V1_AMBIGUOUS"
        ])
    );
    assert_eq!(advisories[0]["details"]["dropped_sizes"], json!([sizes[1]]));
    let (latest, advisories) = projected(options, Release::V3_2);
    assert_eq!((latest.get("format_ids"), advisories), (None, json!([])));
}

#[test]
fn two_shapes_that_disagree_are_reported() {
    for (id, codes) in [
        ("display_300x250", json!([])),
        ("display_728x90", json!(["FORMAT_DECLARATION_DIVERGENT"])),
        ("video_30s", json!(["FORMAT_DECLARATION_DIVERGENT"])),
        ("the_sellers_own", json!([])),
    ] {
        let both =
            json!({"format_ids": [name(id)], "format_options": product("a")["format_options"]});
        assert_eq!(
            each(&projected(both, Release::V3_2).1, "code"),
            codes,
            "{id}"
        );
    }
}

#[test]
fn a_name_that_no_option_links_to_is_the_producers_divergence() {
    let mut options = product("a")["format_options"].take();
    options[0]["v1_format_ref"] = json!([name("linked")]);
    for (id, sources) in [("linked", json!([])), ("stray", json!(["producer"]))] {
        let both = json!({"format_ids": [name(id)], "format_options": options});
        assert_eq!(each(&projected(both, Release::V3_2).1, "source"), sources);
    }
}

#[test]
fn a_definitions_assets_name_its_family() {
    let asset = |kind: &str| json!({"item_type": "individual", "asset_id": kind, "asset_type": kind, "required": true});
    for (assets, expected) in [
        (json!([asset("url"), asset("zip")]), json!(["html5", {}])),
        (json!([asset("url")]), json!(["display_tag", {}])),
        (json!([asset("text"), asset("url")]), Value::Null),
    ] {
        assert_eq!(
            option(name("own"), Some(json!({"assets": assets}))),
            expected
        );
    }
}

fn vectors(file: &str, list: &str) -> Vec<Value> {
    let text = std::fs::read(adcp_a2a_tests::shared().join("data/vectors").join(file)).unwrap();
    let vectors = serde_json::from_slice::<Value>(&text).unwrap()[list].take();
    serde_json::from_value::<Vec<_>>(vectors)
        .ok()
        .filter(|all| !all.is_empty())
        .unwrap()
}

#[test]
#[ignore = "needs AdCP's test vectors"]
fn the_mapping_vectors_pass() {
    const FILE: &str = "v1-canonical-mapping.json";
    for vector in [
        vectors(FILE, "vectors"),
        vectors(FILE, "resolution_precedence_vectors"),
    ]
    .concat()
    {
        let definition = vector.get("seller_canonical").map(|canonical| {
            json!({"canonical": canonical, "renders": [{"role": "primary", "dimensions": vector["requirements"]}]})
        });
        let expected = vector["expected_v2"].as_object().map_or(Value::Null, |it| {
            json!([it["canonical"], it.get("parameters").unwrap_or(&json!({}))])
        });
        assert_eq!(
            option(name(vector["format_id"].as_str().unwrap()), definition),
            expected,
            "{vector}"
        );
    }
    for vector in vectors(
        "canonical-image-pixel-ratio.json",
        "legacy_projection_vectors",
    ) {
        let expected = json!([
            vector["expected"]["format_kind"],
            vector["expected"]["params"]
        ]);
        assert_eq!(option(vector["format_id"].clone(), None), expected);
    }
    for vector in vectors(FILE, "narrowing_vectors") {
        let allowed = |(name, it): (&String, &Value)| {
            let allowed = match it["kind"].as_str().unwrap() {
                "exact" => Allowed::Exactly(it["value"].clone()),
                "range" => {
                    Allowed::Between(it["min"].as_f64().unwrap(), it["max"].as_f64().unwrap())
                }
                _ => Allowed::AnyOf(it["values"].as_array().unwrap().clone()),
            };
            (name.clone(), allowed)
        };
        let format: Vec<_> = vector["v1_baseline"]
            .as_object()
            .unwrap()
            .iter()
            .map(allowed)
            .collect();
        let conflict = formats::conflict(&format, vector["v2_params"].as_object().unwrap());
        assert_eq!(
            conflict,
            vector["expected"]["conflict"].as_str(),
            "{vector}"
        );
    }
}
