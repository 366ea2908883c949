//! Makes each page of the manual a doc comment, so that `cargo test` compiles its code.

use std::path::Path;
use std::{env, fs, io};

#[path = "../adcp-a2a-runtime/cli/src/tasks/handler.rs"]
mod handler;

/// An agent made of the handlers that `adcp-a2a tasks TASK` offers, which a test compiles.
fn pasted_handlers() -> String {
    let tasks = adcp_schemas::TASKS;
    let names: Vec<_> = tasks.iter().map(|task| task.name).collect();
    let handlers: String = tasks.iter().map(handler::handler).collect();
    let skills = names.join(", ");
    format!(
        "/// Has every task.\n#[adcp_agent(name = \"Pasted\", skills({skills}))]\npub(crate) struct Pasted;\n{handlers}"
    )
}

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=../docs");
    let mut pages = vec![Path::new("../README.md").canonicalize()?];
    for entry in fs::read_dir("../docs")? {
        pages.push(entry?.path().canonicalize()?);
    }
    pages.retain(|page| page.extension().is_some_and(|extension| extension == "md"));
    // Its blocks are edits to a new crate, which `tests/client/tutorial.rs` makes and compiles.
    pages.retain(|page| !page.ends_with("tutorial.md"));
    pages.sort();
    let modules = pages.iter().map(|page| {
        let name = page
            .file_stem()
            .unwrap_or_default()
            .to_string_lossy()
            .replace(['-', '.'], "_");
        format!(
            "#[doc = include_str!({page:?})]\nmod {}_page {{}}\n",
            name.to_lowercase()
        )
    });
    let out_dir = env::var_os("OUT_DIR").ok_or(io::ErrorKind::NotFound)?;
    fs::write(
        Path::new(&out_dir).join("pasted_handlers.rs"),
        pasted_handlers(),
    )?;
    fs::write(
        Path::new(&out_dir).join("manual.rs"),
        modules.collect::<String>(),
    )
}
