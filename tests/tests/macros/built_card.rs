//! The card that `cargo build` writes, in real builds.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use adcp_a2a_tests::nested::{self, succeed};
use adcp_a2a_tests::workspace;
use adcp_a2a_wire::profile;
use serde_json::Value;

use crate::support::{edit, fixture, read_json, skill_ids};

/// What cargo said of one build.
struct Build(Vec<Value>);

impl Build {
    fn run(command: &mut Command) -> Self {
        let output = command.arg("--message-format=json").output().unwrap();
        let messages = serde_json::Deserializer::from_slice(&output.stdout).into_iter();
        let build = Self(messages.map(Result::unwrap).collect());
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert_eq!(
            output.status.success(),
            build.errors().is_empty(),
            "{stderr}"
        );
        build
    }

    #[track_caller]
    fn succeeded(self) -> Self {
        assert_eq!(self.errors(), [] as [String; 0]);
        self
    }

    fn compiled_nothing(&self) -> bool {
        self.0.iter().all(|message| message["fresh"] != false)
    }

    /// Each error as `line:column: headline`.
    fn errors(&self) -> Vec<String> {
        let diagnostics = self.0.iter().map(|message| &message["message"]);
        let errors = diagnostics.filter(|diagnostic| diagnostic["level"] == "error");
        errors
            .flat_map(|error| errors_in(error["rendered"].as_str().unwrap()))
            .collect()
    }
}

fn errors_in(output: &str) -> Vec<String> {
    let mut lines = output.lines();
    let mut errors = Vec::new();
    while let Some(headline) = lines.find(|line| line.starts_with("error")) {
        let place = lines
            .find_map(|line| line.split_once(".rs:"))
            .unwrap_or_default()
            .1;
        errors.push(format!("{place}: {headline}"));
    }
    errors
}

/// The package of odd but legal input, whose builds follow one another.
struct OddInput(PathBuf);

impl OddInput {
    fn build(&self, features: &str) -> Build {
        Build::run(nested::cargo(&self.0, "build").args(["--features", features]))
    }

    fn card(&self, agent: &str) -> PathBuf {
        nested::cards("odd-input").join(format!("{agent}.agent-card.json"))
    }

    fn card_count(&self) -> usize {
        fs::read_dir(nested::cards("odd-input")).unwrap().count()
    }

    /// Builds, and gives the seller's card after comparing both cards with the served ones.
    #[track_caller]
    fn cards_after(&self, features: &str) -> Value {
        self.build(features).succeeded();
        let served = succeed(&mut Command::new(nested::artifacts().join("odd-input"))).stdout;
        let served: Vec<Value> = serde_json::Deserializer::from_slice(&served)
            .into_iter()
            .flatten()
            .collect();
        let built = ["Seller", "Studio"].map(|agent| read_json(&self.card(agent)));
        assert_eq!(served.len(), built.len());
        for (served, built) in served.iter().zip(&built) {
            profile::check_card(built).unwrap();
            for (member, value) in built.as_object().unwrap() {
                assert!(
                    member == "capabilities" || served[member] == *value,
                    "{member}: {served}"
                );
            }
            assert_eq!(
                served["capabilities"]["extensions"],
                built["capabilities"]["extensions"]
            );
        }
        assert!(
            self.build(features).compiled_nothing(),
            "a second build with `{features}` compiled"
        );
        built[0].clone()
    }
}

const WITHOUT_BUYS: [&str; 4] = [
    "get_adcp_capabilities",
    "get_products",
    "get_task_status",
    "list_tasks",
];

/// One test, because its steps share a package and each leans on the state that the last one left.
#[test]
fn odd_input_keeps_a_right_card_through_a_day_of_builds() {
    let package = OddInput(fixture("odd-input"));
    the_card_says_what_the_source_says(&package);
    the_card_follows_features_there_and_back(&package);
    a_deleted_or_edited_card_comes_back(&package);
    the_card_follows_an_edit(&package);
    a_mistake_leaves_no_card(&package);
    what_a_macro_hides_from_the_card_fails_the_build(&package);
    Build::run(nested::cargo(&package.0, "test").args(["--lib", "--no-run"])).succeeded();
}

fn the_card_says_what_the_source_says(package: &OddInput) {
    let card = package.cards_after("");
    assert_eq!(skill_ids(&card), WITHOUT_BUYS);
    assert_eq!(card["name"], "Odd & Co");
    assert_eq!(card["version"], "4.5.6");
    assert_eq!(
        card["description"],
        "Sells \"prêt-à-porter\" inventory.\n\nA second paragraph, with a \\ in it."
    );
    assert_eq!(
        card["supportedInterfaces"][0]["url"],
        "https://ads.example/sales/a2a/jsonrpc"
    );
    assert_eq!(card["skills"][0]["description"], "Says what\nis supported.");
    assert_eq!(card["skills"][1]["tags"], serde_json::json!(["media-buy"]));
    assert_eq!(package.card_count(), 2);
}

fn the_card_follows_features_there_and_back(package: &OddInput) {
    for _ in 0..2 {
        let card = package.cards_after("buys");
        let added: Vec<_> = skill_ids(&card)
            .into_iter()
            .filter(|id| !WITHOUT_BUYS.contains(id))
            .collect();
        assert_eq!(
            added,
            ["get_media_buys", "update_media_buy", "create_media_buy"]
        );
        assert_eq!(skill_ids(&package.cards_after("")), WITHOUT_BUYS);
    }
}

fn a_deleted_or_edited_card_comes_back(package: &OddInput) {
    let right = read_json(&package.card("Seller"));
    fs::remove_file(package.card("Seller")).unwrap();
    assert_eq!(package.cards_after(""), right);
    fs::write(package.card("Seller"), "{}").unwrap();
    assert_eq!(package.cards_after(""), right);
    fs::remove_dir_all(nested::cards("odd-input")).unwrap();
    assert_eq!(package.cards_after(""), right);
}

fn the_card_follows_an_edit(package: &OddInput) {
    edit(
        &package.0.join("src/elsewhere/inventory.rs"),
        "Lives in",
        "Now lives in",
    );
    let card = package.cards_after("");
    assert_eq!(
        card["skills"][1]["description"],
        "Now lives in a module with `#[path]`."
    );
}

fn a_mistake_leaves_no_card(package: &OddInput) {
    for _ in 0..2 {
        let errors = package.build("misspelt").errors();
        assert!(
            matches!(&errors[..], [error] if error.contains("did you mean `description`?")),
            "{errors:?}"
        );
        assert_eq!(package.card_count(), 0);
        package.cards_after("");
    }
}

fn what_a_macro_hides_from_the_card_fails_the_build(package: &OddInput) {
    for (feature, message) in [
        (
            "generated-skill",
            "the Agent Card from build.rs lacks the skill `list_products`",
        ),
        (
            "generated-agent",
            "build.rs wrote no Agent Card that matches this agent",
        ),
    ] {
        let errors = package.build(feature).errors();
        assert!(
            matches!(&errors[..], [error] if error.contains(message)),
            "{errors:?}"
        );
    }
}

#[test]
fn the_card_goes_to_whichever_target_directory_is_in_use() {
    let package = fixture("card-only");
    let check = |command: &mut Command, target: &Path| {
        let card = target.join("adcp/card-only/agent-card.json");
        drop(fs::remove_file(&card));
        let build = Build::run(command.args(["--bin", "empty"])).succeeded();
        assert_eq!(read_json(&card)["name"], "Seller");
        let out_dir = build
            .0
            .iter()
            .rev()
            .find_map(|message| message["out_dir"].as_str())
            .unwrap();
        assert_eq!(
            read_json(&Path::new(out_dir).join("agent-card.json")),
            read_json(&card)
        );
    };
    let target = &*nested::TARGET_DIR;
    let unused = package.join("unused");

    check(&mut nested::cargo_for_host(&package, "build"), target);
    let mut by_flag = nested::cargo_for_host(&package, "build");
    check(
        by_flag
            .env("CARGO_TARGET_DIR", &unused)
            .arg("--target-dir")
            .arg(target),
        target,
    );
    check(
        &mut nested::cargo(&package, "build"),
        &target.join(&*nested::HOST),
    );

    let mut in_package: Vec<_> = fs::read_dir(&package)
        .unwrap()
        .map(|entry| entry.unwrap().file_name())
        .collect();
    in_package.sort();
    assert_eq!(in_package, ["Cargo.lock", "Cargo.toml", "build.rs", "src"]);
}

#[test]
fn every_error_is_the_same_in_a_crate_with_the_build_script() {
    let package = fixture("one-mistake");
    let manifest = fs::read_to_string(package.join("Cargo.toml")).unwrap();
    let files = fs::read_dir(workspace().join("tests/ui/fail"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let cases: Vec<_> = files
        .filter(|file| file.extension().is_some_and(|kind| kind == "rs"))
        .collect();
    assert!(cases.len() >= 40);
    for case in cases {
        let binary = format!("[[bin]]\nname = 'case'\npath = '{}'\n", case.display());
        fs::write(package.join("Cargo.toml"), format!("{manifest}{binary}")).unwrap();
        let without_script = errors_in(&fs::read_to_string(case.with_extension("stderr")).unwrap());
        let with_script = Build::run(&mut nested::cargo(&package, "build")).errors();
        assert_eq!(with_script, without_script, "{}", case.display());
    }
}
