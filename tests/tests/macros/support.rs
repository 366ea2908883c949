use std::fs;
use std::path::{Path, PathBuf};

use adcp_a2a_runtime::prelude::*;
use adcp_a2a_runtime::types::CapabilitiesSupportedProtocol;
use adcp_a2a_tests::agent::A2a;
use adcp_a2a_tests::{nested, workspace};
use serde_json::Value;
use tempfile::TempDir;
use tokio::net::TcpListener;

/// Says what the agent supports.
#[adcp_skill]
pub(crate) async fn get_adcp_capabilities(
    _: GetAdcpCapabilitiesRequest,
) -> Result<GetAdcpCapabilitiesResponse, AdcpError> {
    Ok(GetAdcpCapabilitiesResponse::for_protocols([
        CapabilitiesSupportedProtocol::MediaBuy,
    ]))
}

/// Serves until the test's runtime ends. The directory holds the database.
pub(crate) async fn serve(server: Server<impl Agent>) -> (A2a, TempDir) {
    let directory = tempfile::tempdir().unwrap();
    let database = format!("sqlite:{}", directory.path().join("agent.db").display());
    let router = server.database(database).router().await.unwrap();
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(async { axum::serve(listener, router).await });
    (A2a::new(&url, None), directory)
}

pub(crate) fn skill_ids(card: &Value) -> Vec<&str> {
    let skills = card["skills"].as_array().unwrap();
    skills
        .iter()
        .map(|skill| skill["id"].as_str().unwrap())
        .collect()
}

#[track_caller]
pub(crate) fn read_json(file: &Path) -> Value {
    serde_json::from_slice(&fs::read(file).unwrap()).unwrap()
}

/// A fresh copy of a package of `tests/fixtures`, so that no build writes into the source tree.
pub(crate) fn fixture(name: &str) -> PathBuf {
    let copy = nested::TARGET_DIR.with_file_name("fixtures").join(name);
    if copy.exists() {
        fs::remove_dir_all(&copy).unwrap();
    }
    copy_directory(&workspace().join("tests/fixtures").join(name), &copy);
    let root = workspace().display().to_string().replace('\\', "/");
    edit(&copy.join("Cargo.toml"), "../../..", &root);
    nested::lock_into(&copy);
    copy
}

pub(crate) fn copy_directory(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        let copy = to.join(entry.file_name());
        if entry.path().is_dir() {
            copy_directory(&entry.path(), &copy);
        } else {
            // Not `fs::copy`, which on some systems keeps the date, and so hides the file from cargo.
            fs::write(copy, fs::read(entry.path()).unwrap()).unwrap();
        }
    }
}

#[track_caller]
pub(crate) fn edit(file: &Path, old: &str, new: &str) {
    let text = fs::read_to_string(file).unwrap();
    assert!(text.contains(old), "{} lacks {old}", file.display());
    fs::write(file, text.replace(old, new)).unwrap();
}
