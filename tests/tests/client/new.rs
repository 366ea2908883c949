//! `adcp-a2a new`.

use std::fs;
use std::path::Path;

use adcp_a2a_tests::agent::Process;
use adcp_a2a_tests::{nested, workspace};
use serde_json::{Value, json};

use crate::support::{Ran, cli, program, run};

async fn new(folder: &Path, args: &[&str]) -> Ran {
    run(
        program("adcp-a2a")
            .arg("new")
            .args(args)
            .current_dir(folder),
        "",
    )
    .await
}

#[tokio::test]
async fn the_new_crate_builds_has_a_card_and_passes_its_test_and_the_check() {
    let folder = tempfile::tempdir().unwrap();
    new(
        folder.path(),
        &["my-agent", "--path", workspace().to_str().unwrap()],
    )
    .await
    .exits(0);
    let package = folder.path().join("my-agent");
    nested::lock_into(&package);

    let built = nested::succeed(&mut nested::cargo(&package, "build"));
    assert!(!String::from_utf8_lossy(&built.stderr).contains("warning: `my-agent`"));
    let card = fs::read(nested::cards("my-agent").join("agent-card.json")).unwrap();
    let card: Value = serde_json::from_slice(&card).unwrap();
    assert_eq!(
        (&card["name"], &card["skills"][1]["id"]),
        (&json!("my-agent"), &json!("get_products"))
    );
    let tested = nested::succeed(&mut nested::cargo(&package, "test"));
    assert!(String::from_utf8_lossy(&tested.stdout).contains("1 passed"));

    let agent = Process::start(
        std::process::Command::new(nested::artifacts().join("my-agent")).arg("127.0.0.1:0"),
    );
    cli(&["check", "--strict", &agent.url], "").await.exits(0);
    let products = cli(
        &["call", &agent.url, "get_products", "-"],
        r#"{"buying_mode":"wholesale"}"#,
    )
    .await;
    assert_eq!(
        products.exits(0).json()["products"][0]["product_id"],
        "run_of_site"
    );
    let manifest = fs::read_to_string(package.join("Cargo.toml")).unwrap();
    assert!(manifest.contains(r#"["media-buy", "strict"]"#));
}

#[tokio::test]
async fn the_dependency_is_a_version_or_a_git_url_that_stays_text() {
    let folder = tempfile::tempdir().unwrap();
    let sources = [
        (vec!["a"], r#"{ version = "0.1.0""#),
        (
            vec!["b", "--git", "file:///a \"b\"/{build}", "--rev", "v1"],
            r#"{ git = "file:///a \"b\"/{build}", rev = "v1""#,
        ),
    ];
    for (args, source) in sources {
        new(folder.path(), &args).await.exits(0);
        let manifest = fs::read_to_string(folder.path().join(args[0]).join("Cargo.toml")).unwrap();
        assert_eq!(manifest.matches(source).count(), 2, "{manifest}");
    }
}

#[tokio::test]
async fn nothing_is_overwritten_or_half_made() {
    let folder = tempfile::tempdir().unwrap();
    let mine = folder.path().join("mine/Cargo.toml");
    fs::create_dir(mine.parent().unwrap()).unwrap();
    fs::write(&mine, "mine").unwrap();
    new(folder.path(), &["mine"])
        .await
        .exits(2)
        .says("exists already");
    new(folder.path(), &["my agent"])
        .await
        .exits(2)
        .says("can't be a crate's name");
    new(folder.path(), &["tokio"])
        .await
        .exits(2)
        .says("is taken");
    new(folder.path(), &["other", "--path", "mine"])
        .await
        .exits(2)
        .says("not a checkout");
    assert_eq!(fs::read_to_string(mine).unwrap(), "mine");
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}
