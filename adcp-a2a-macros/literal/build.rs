//! Writes the table of the generated types into `OUT_DIR`, so that no expansion has to work it out.

use std::path::Path;
use std::{env, fs};

use adcp_types_codegen::{Files, type_table};

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if let Err(cause) = run() {
        println!("cargo::error={cause}");
    }
}

fn run() -> Result<(), String> {
    let path = Path::new(&env::var_os("OUT_DIR").ok_or("OUT_DIR is not set")?).join("types.txt");
    let table = type_table(&Files::latest()?)?;
    fs::write(&path, table).map_err(|cause| format!("{}: {cause}", path.display()))
}
