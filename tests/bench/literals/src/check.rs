//! What 100 product literals add to `cargo check` of a crate outside this workspace.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::{Result, medians};

const PRODUCTS: usize = 100;

/// Each round has other values, so that the compiler can reuse nothing of a function.
fn product(index: usize, round: usize) -> String {
    let format = ["video_hosted", "video_vast", "image", "audio_hosted"][index % 4];
    let model = ["cpm", "cpc", "cpcv"][index % 3];
    format!(
        r#"
pub fn product_{index}(price: f64, expiry: Option<Timestamp>) -> Product {{
    adcp!(Product {{
        product_id: "product_{index}_{round}",
        name: "Product {index}",
        description: format!("Spots at {{price}}"),
        expires_at?: expiry,
        delivery_type: "guaranteed",
        channels: ["ctv", "olv"],
        publisher_properties: [{{ selection_type: "all", publisher_domain: "site{index}.example" }}],
        format_options: [{{ format_kind: "{format}", params: {{}} }}],
        pricing_options: [
            {{ pricing_model: "{model}", pricing_option_id: "usd", currency: "USD", fixed_price: price }},
        ],
        reporting_capabilities: {{
            available_reporting_frequencies: ["daily"],
            expected_delay_minutes: 60,
            timezone: "UTC",
            supports_webhooks: false,
            available_metrics: ["impressions", "spend"],
            date_range_support: "date_range",
        }},
    }})
}}
"#
    )
}

pub(crate) fn measure() -> Result<()> {
    let workspace = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../..");
    let workspace = workspace.canonicalize()?;
    let folder = tempfile::tempdir()?;
    let manifest = format!(
        "[package]\nname = \"timed\"\nedition = \"2024\"\n[lib]\npath = \"lib.rs\"\n[workspace]\n\
         [profile.dev]\ndebug = false\n[dependencies]\n\
         adcp-a2a-runtime = {{ path = {:?}, features = [\"media-buy\"] }}\n",
        workspace.join("adcp-a2a-runtime")
    );
    fs::write(folder.path().join("Cargo.toml"), manifest)?;
    fs::copy(
        workspace.join("Cargo.lock"),
        folder.path().join("Cargo.lock"),
    )?;

    let check = |products: usize, round: usize| -> Result<()> {
        let mut source =
            format!("pub use adcp_a2a_runtime::{{prelude::*, types::*}}; // {round}\n");
        source.extend((0..products).map(|index| product(index, round)));
        fs::write(folder.path().join("lib.rs"), source)?;
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args(["check", "--offline", "--quiet", "--target-dir"]);
        let cargo = cargo.arg(workspace.join("target")).current_dir(&folder);
        let passed = cargo.status()?.success();
        Ok(passed.then_some(()).ok_or("cargo check failed")?)
    };
    check(0, 0)?;
    let counts = [0, 1, PRODUCTS];
    let [none, one, all] = medians(7, |job, round| check(counts[job], round))?;
    println!(
        "cargo check: {none:.2} s with no literal, {one:.2} s with one, {all:.2} s with {PRODUCTS}"
    );
    println!(
        "{PRODUCTS} literals add {:.2} s (target: at most 1)",
        all - none
    );
    Ok(())
}
