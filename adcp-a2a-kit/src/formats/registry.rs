//! What AdCP's registry (`v1-canonical-mapping.json`, 1.5.1) knows of named formats.

use serde_json::{Value, json};

use crate::json::items;

const DISPLAY_SIZES: [(u32, u32); 13] = [
    (300, 250),
    (728, 90),
    (320, 50),
    (300, 600),
    (160, 600),
    (970, 250),
    (250, 250),
    (200, 200),
    (300, 50),
    (320, 480),
    (320, 400),
    (320, 320),
    (320, 250),
];
const HIGH_DENSITY_SIZES: [(u32, u32); 7] = [
    (300, 250),
    (728, 90),
    (320, 50),
    (160, 600),
    (336, 280),
    (300, 600),
    (970, 250),
];

/// The type of a format's main asset, and the kind that it makes the format. The first match counts.
pub(super) const FAMILIES: [(&str, &str); 6] = [
    ("vast", "video_vast"),
    ("daast", "audio_daast"),
    ("zip", "html5"),
    ("video", "video_hosted"),
    ("audio", "audio_hosted"),
    ("url", "display_tag"),
];

/// The kind and the parameters that an id stands for.
pub(super) fn by_name(id: &str) -> Option<(&'static str, Value)> {
    let lasting = |seconds: u32| json!({"duration_ms_exact": seconds * 1000});
    Some(match id {
        "display_image" | "display_static" => ("image", json!({})),
        "video_30s" | "video_pre_roll_30s" => ("video_hosted", lasting(30)),
        "video_15s" | "video_pre_roll_15s" => ("video_hosted", lasting(15)),
        "video_16x9_30s" => (
            "video_hosted",
            json!({"aspect_ratio": "16:9", "duration_ms_exact": 30_000}),
        ),
        "video_640x480" => ("video_hosted", sized((640, 480))),
        "video_300x250" => ("video_hosted", sized((300, 250))),
        "video_640x360_vast" => ("video_vast", sized((640, 360))),
        "audio_15s" => ("audio_hosted", lasting(15)),
        _ => ("image", display(id.strip_prefix("display_")?)?),
    })
}

fn display(name: &str) -> Option<Value> {
    let (size, densities) = name
        .split_once("_image_")
        .map_or((name, None), |(size, rest)| (size, Some(rest)));
    let listed = if densities.is_some() {
        &HIGH_DENSITY_SIZES[..]
    } else {
        &DISPLAY_SIZES
    };
    let mut params = sized(
        *listed
            .iter()
            .find(|(width, height)| size == format!("{width}x{height}"))?,
    );
    match densities {
        None => {}
        Some("2x") => params["pixel_ratios"] = json!([2]),
        Some("1x_2x") => {
            params["pixel_ratios"] = json!([1, 2]);
            params["slots"] = json!([{
                "asset_group_id": "image_main",
                "asset_type": "image",
                "required": true,
                "min": 2,
                "max": 2,
                "pixel_ratios": [1, 2],
                "required_pixel_ratios": [1, 2],
            }]);
        }
        Some(_) => return None,
    }
    Some(params)
}

fn sized((width, height): (u32, u32)) -> Value {
    json!({"width": width, "height": height})
}

/// The kind and the parameters that a format's assets suggest.
pub(super) fn by_structure(definition: &Value) -> Option<(&'static str, Value)> {
    let assets = || items(&definition["assets"]);
    // Nearly every format has a URL to click on, so a URL is the creative only when it is alone.
    let is_main = |kind: &str| kind != "url" || assets().all(|asset| asset["asset_type"] == "url");
    let (asset, kind) = FAMILIES
        .into_iter()
        .filter(|(kind, _)| is_main(kind))
        .find_map(|(wanted, kind)| {
            Some((assets().find(|asset| asset["asset_type"] == wanted)?, kind))
        })?;
    let params = match (kind, asset["requirements"]["vast_version"].as_str()) {
        ("video_vast", Some(version)) if version < "4" => json!({"vast_version": "3.0"}),
        ("video_vast", Some(_)) => json!({"vast_version": "4.2"}),
        ("audio_daast", _) => json!({"daast_version": "1.1"}),
        _ => json!({}),
    };
    Some((kind, params))
}
