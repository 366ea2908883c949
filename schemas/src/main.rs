//! Imports an unpacked AdCP release: `cargo run -p adcp-schemas -- RELEASE_DIR [DESTINATION]`.

mod import;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

const USAGE: &str = "usage: cargo run -p adcp-schemas -- RELEASE_DIR [DESTINATION]

Keeps the facts of the AdCP release in RELEASE_DIR (the folder with manifest.json)
as DESTINATION/MAJOR.MINOR. DESTINATION is this project's schemas folder by default.";

fn main() -> ExitCode {
    let arguments: Vec<PathBuf> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    let result = match arguments.as_slice() {
        [flag] if flag == "--help" || flag == "-h" => Ok(USAGE.to_owned()),
        [source] => run(source, Path::new(env!("CARGO_MANIFEST_DIR"))),
        [source, destination] => run(source, destination),
        _ => Err(USAGE.to_owned()),
    };
    match result {
        Ok(report) => {
            println!("{report}");
            ExitCode::SUCCESS
        }
        Err(cause) => {
            eprintln!("{cause}");
            ExitCode::FAILURE
        }
    }
}

fn run(source: &Path, destination: &Path) -> Result<String, String> {
    let files = import::import(source, false)?;
    let version = files[import::TABLE]["version"].as_str().unwrap_or_default();
    let numbers: Result<Vec<u32>, _> = version.splitn(3, '.').take(2).map(str::parse).collect();
    let Ok([major, minor]) = numbers.as_deref() else {
        return Err(format!("the version {version:?} is not MAJOR.MINOR.PATCH"));
    };
    let folder = destination.join(format!("{major}.{minor}"));
    replace(&folder, &files).map_err(|cause| format!("{}: {cause}", folder.display()))?;
    let count = files.len() - 1;
    Ok(format!(
        "imported AdCP {version}: {count} schemas in {}",
        folder.display()
    ))
}

fn replace(folder: &Path, files: &import::Files) -> std::io::Result<()> {
    if folder.join(import::TABLE).exists() {
        fs::remove_dir_all(folder)?;
    } else if folder.exists() {
        return Err(std::io::Error::other(
            "exists, and is not an imported release",
        ));
    }
    for (path, schema) in files {
        let path = folder.join(path);
        fs::create_dir_all(path.parent().unwrap_or(folder))?;
        fs::write(path, format!("{schema:#}\n"))?;
    }
    Ok(())
}
