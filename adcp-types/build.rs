//! Generates the types of the enabled protocols into `OUT_DIR`.

use std::path::Path;
use std::{env, fs};

use adcp_types_codegen::{Files, generate};

fn main() {
    // The schemas arrive through a build dependency, which cargo tracks itself.
    println!("cargo::rerun-if-changed=build.rs");
    if let Err(cause) = run() {
        println!("cargo::error={cause}");
    }
}

fn run() -> Result<(), String> {
    let enabled = |feature: &str| {
        let name = feature.to_uppercase().replace('-', "_");
        env::var_os(format!("CARGO_FEATURE_{name}")).is_some()
    };
    let out_dir = env::var_os("OUT_DIR").ok_or("OUT_DIR is not set")?;
    for (name, source) in generate(&Files::latest()?, enabled)? {
        let path = Path::new(&out_dir).join(name);
        if fs::read_to_string(&path).ok().as_ref() != Some(&source) {
            fs::write(&path, source).map_err(|cause| format!("{}: {cause}", path.display()))?;
        }
    }
    Ok(())
}
