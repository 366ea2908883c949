//! `adcp-a2a new`.

use std::fs;
use std::path::Path;
use std::process::Command;

use adcp_a2a_tests::agent::{Process, binary, http, json_of};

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

/// Each protocol, with the tasks that AdCP's page "Required tasks by protocol" demands of its agent.
const REQUIRED: [(&str, &str); 9] = [
    ("brand", "get_brand_identity"),
    (
        "collection",
        "create_collection_list get_collection_list update_collection_list list_collection_lists delete_collection_list",
    ),
    (
        "content-standards",
        "create_content_standards get_content_standards list_content_standards update_content_standards",
    ),
    ("creative", "list_creatives sync_creatives"),
    (
        "governance",
        "sync_plans check_governance report_plan_outcome get_plan_audit_logs",
    ),
    (
        "media-buy",
        "get_products create_media_buy update_media_buy get_media_buys get_media_buy_delivery provide_performance_feedback sync_creatives sync_accounts list_accounts",
    ),
    (
        "property",
        "create_property_list get_property_list update_property_list list_property_lists delete_property_list",
    ),
    ("signals", "get_signals activate_signal"),
    (
        "sponsored-intelligence",
        "si_initiate_session si_send_message si_terminate_session",
    ),
];

fn scaffold(protocol: &str) -> Command {
    let mut command = Command::new(binary("scaffolds"));
    command.envs([("PROTOCOL", protocol), ("ADCP_ADDRESS", "127.0.0.1:0")]);
    command
}

#[tokio::test]
async fn each_agent_has_its_required_tasks_obeys_its_environment_and_passes_the_check() {
    for (protocol, tasks) in REQUIRED {
        let agent = Process::start(scaffold(protocol).envs([
            ("ADCP_TOKENS", "acme=first-token, globex=second=token"),
            ("ADCP_DATABASE", "sqlite:mine.db"),
        ]));
        assert!(agent.directory.path().join("mine.db").is_file());
        let card = http().get(format!("{}/.well-known/agent-card.json", agent.url));
        let card = json_of(card.send().await.unwrap()).await;
        for task in tasks.split(' ') {
            let mut skills = card["skills"].as_array().unwrap().iter();
            assert!(skills.any(|skill| skill["id"] == task), "{task}");
        }
        let check = ["check", "--strict", &agent.url, "--token", "second=token"];
        cli(&check, "").await.exits(0);
        let stranger = ["call", &agent.url, "list_tasks", "--token", "third-token"];
        assert_ne!(cli(&stranger, "").await.code, 0, "{protocol}");
    }
}

#[test]
fn an_agent_refuses_to_start_unprotected_and_never_repeats_a_token() {
    for (variable, value, reason) in [
        ("ADCP_TOKENS", "secret", "ADCP_TOKENS takes NAME=TOKEN"),
        ("ADCP_TOKENS", "", "ADCP_TOKENS takes NAME=TOKEN"),
        ("ADCP_DATABASE", "mysql://me:secret@db", "ADCP_DATABASE"),
    ] {
        let mut command = scaffold("brand");
        command.env("ADCP_DATABASE", "sqlite::memory:");
        let output = command.env(variable, value).output().unwrap();
        let said = String::from_utf8(output.stderr).unwrap();
        assert!(said.contains(reason) && !said.contains("secret"), "{said}");
    }
}

/// `.ci/features` compiles each of these crates with its own features.
#[tokio::test]
async fn each_crate_has_its_name_its_feature_and_all_its_modules() {
    let folder = tempfile::tempdir().unwrap();
    for (protocol, _) in REQUIRED {
        let spelling = protocol.replace('-', "_");
        let made = new(
            folder.path(),
            &[protocol, "--protocol", &spelling, "--json"],
        )
        .await;
        let files = made.exits(0).json()["files"].take();
        let read = |path| fs::read_to_string(folder.path().join(protocol).join(path)).unwrap();
        assert!(read("Cargo.toml").contains(&format!("features = [\"{protocol}\"")));
        let main = read("src/main.rs");
        assert!(main.contains(&format!("name = \"{protocol}\"")) && !main.contains("#[path"));
        let modules = main
            .lines()
            .filter_map(|line| line.strip_prefix("mod ")?.strip_suffix(';'));
        let mut wanted: Vec<_> = modules
            .chain(["main"])
            .map(|it| format!("src/{it}.rs"))
            .collect();
        let mut written: Vec<String> = serde_json::from_value(files).unwrap();
        written.retain(|path| path.starts_with("src/"));
        wanted.sort();
        written.sort();
        assert_eq!(written, wanted);
    }
}

#[tokio::test]
async fn bash_completes_a_protocol() {
    let script = cli(&["completions", "bash"], "").await.exits(0).stdout;
    let ask = r#"
        COMP_WORDS=(adcp-a2a new --protocol sig) COMP_CWORD=3
        "$(complete -p adcp-a2a | sed 's/.*-F \([^ ]*\).*/\1/')" adcp-a2a sig --protocol
        echo "${COMPREPLY[@]}""#;
    let completed = run(&mut tokio::process::Command::new("bash"), script + ask).await;
    assert_eq!(completed.exits(0).stdout, "signals\n");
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
        assert_eq!(manifest.matches(source).count(), 3, "{manifest}");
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
    new(folder.path(), &["other", "--protocol", "signal"])
        .await
        .exits(2)
        .says("signals");
    assert_eq!(fs::read_to_string(mine).unwrap(), "mine");
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}
