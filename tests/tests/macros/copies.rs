//! `examples/minimal`, in the workspace and as a user would have it.

use std::fs;
use std::path::Path;
use std::process::Command;

use adcp_a2a_tests::agent::{A2a, Process, binary, http, json_of};
use adcp_a2a_tests::nested::{self, succeed};
use adcp_a2a_tests::workspace;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{copy_directory, edit, read_json, skill_ids};

async fn serves_its_built_card_and_a_product(binary: &Path, built: &Path) {
    let built = read_json(&built.join("agent-card.json"));
    assert_eq!(
        skill_ids(&built),
        [
            "get_adcp_capabilities",
            "get_products",
            "get_task_status",
            "list_tasks"
        ]
    );

    let agent = Process::start(Command::new(binary).arg("127.0.0.1:0"));
    let card = http().get(format!("{}/.well-known/agent-card.json", agent.url));
    assert_eq!(
        json_of(card.send().await.unwrap()).await["skills"],
        built["skills"]
    );

    let request = json!({"buying_mode": "brief", "brief": "evening CTV"});
    let response = A2a::new(&agent.url, None)
        .call("get_products", request)
        .await;
    assert_eq!(
        response["products"][0]["product_id"], "ctv_prime",
        "{response}"
    );
    assert_eq!(
        fs::read_dir(&agent.directory).unwrap().count(),
        0,
        "it left a file"
    );
}

/// Copies the example, and replaces the `path` of its two dependencies with `source`.
fn copy_with(name: &str, source: &str, more: &str) -> TempDir {
    let copy = tempfile::tempdir().unwrap();
    copy_directory(&workspace().join("examples/minimal"), copy.path());
    let manifest = copy.path().join("Cargo.toml");
    edit(&manifest, "example-minimal", name);
    edit(&manifest, r#"path = "../../adcp-a2a-runtime""#, source);
    edit(
        &manifest,
        r#"path = "../../adcp-a2a-macros/build" }"#,
        &format!("{source} }}\n{more}"),
    );
    nested::lock_into(copy.path());
    copy
}

async fn builds_and_serves(name: &str, copy: &Path) {
    drop(fs::remove_dir_all(nested::cards(name)));
    succeed(&mut nested::cargo(copy, "build"));
    serves_its_built_card_and_a_product(&nested::artifacts().join(name), &nested::cards(name))
        .await;
}

#[tokio::test]
async fn in_the_workspace() {
    let binary = binary("example-minimal");
    let cards = binary
        .ancestors()
        .nth(2)
        .unwrap()
        .join("adcp/example-minimal");
    serves_its_built_card_and_a_product(&binary, &cards).await;
}

#[tokio::test]
#[ignore = "compiles the framework again, from the last commit of a git checkout"]
async fn from_a_git_url() {
    let copy = copy_with(
        "minimal-from-git",
        &format!("git = 'file://{}'", workspace().display()),
        "",
    );
    // Offline, cargo would not clone even from this machine.
    succeed(
        Command::new(env!("CARGO"))
            .args(["fetch", "--target", &nested::HOST])
            .current_dir(&copy),
    );
    builds_and_serves("minimal-from-git", copy.path()).await;
}

#[tokio::test]
#[ignore = "compiles the framework again"]
async fn from_packaged_crates() {
    let crates = tempfile::tempdir().unwrap();
    let packages = published_packages();
    let mut package = nested::cargo_for_host(&workspace(), "package");
    package
        .args(["--no-verify", "--allow-dirty", "--exclude-lockfile"])
        .env("CARGO_TARGET_DIR", crates.path());
    succeed(package.args(packages.iter().map(|name| format!("--package={name}"))));

    let version = env!("CARGO_PKG_VERSION");
    let mut patches = String::from("[patch.crates-io]\n");
    for name in packages {
        let archive = format!("package/{name}-{version}.crate");
        succeed(
            Command::new("tar")
                .args(["-xzf", &archive])
                .current_dir(&crates),
        );
        let unpacked = crates.path().join(format!("{name}-{version}"));
        patches += &format!("{name} = {{ path = '{}' }}\n", unpacked.display());
    }
    let copy = copy_with(
        "minimal-from-crates",
        &format!("version = '{version}'"),
        &patches,
    );
    builds_and_serves("minimal-from-crates", copy.path()).await;
}

fn published_packages() -> Vec<String> {
    let mut metadata = nested::cargo_for_host(&workspace(), "metadata");
    let metadata = succeed(metadata.args(["--no-deps", "--format-version=1"])).stdout;
    let metadata: Value = serde_json::from_slice(&metadata).unwrap();
    let packages = metadata["packages"].as_array().unwrap().iter();
    let published = packages.filter(|package| package["publish"].is_null());
    published
        .map(|package| package["name"].as_str().unwrap().to_owned())
        .collect()
}
