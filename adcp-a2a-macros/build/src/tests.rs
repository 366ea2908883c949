//! Packages on disk, read as a build would read them. `tests/tests/macros` runs real builds.

use std::fs;
use std::path::Path;
use std::time::{Duration, SystemTime};

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::cards::{Cards, Reading};
use crate::cfg::Configuration;
use crate::output::Output;
use crate::package::Package;

const SIGNATURE: &str = "(request: Request) -> Result<Response, AdcpError> { half typed }";

/// In the sources, `SKILL name;` stands for a skill that is described by its file's name.
fn read(files: &[(&str, &str)]) -> Reading {
    let directory = tempfile::tempdir().unwrap();
    fs::write(directory.path().join("Cargo.toml"), "[package]").unwrap();
    for (name, source) in files {
        let mut pieces = source.split("SKILL ");
        let mut source = pieces.next().unwrap().to_owned();
        for (head, rest) in pieces.map(|piece| piece.split_once(';').unwrap()) {
            source += &format!("#[doc = {name:?}] #[adcp_skill] {head}{SIGNATURE}{rest}");
        }
        let file = directory.path().join(name);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, source).unwrap();
    }
    let options = [("FEATURE", "on,also-on"), ("UNIX", "")];
    let configuration = Configuration(options.map(|(k, v)| (k.into(), v.into())).into());
    let package = Package::read(
        directory.keep(),
        "my-agent".into(),
        "1.2.3".into(),
        configuration,
    )
    .unwrap();
    let reading = Reading::of(&package);
    fs::remove_dir_all(package.directory).unwrap();
    reading
}

fn agent(name: &str, skills: &str) -> String {
    format!("/// Sells.\n#[adcp_agent(skills({skills}))]\nstruct {name};\n")
}

/// The file whose `get_adcp_capabilities` ends up in the card, when `path` lists it beside `root`.
fn origin(path: &str, root: &str, files: &[(&str, &str)]) -> Option<String> {
    let main = format!("{root}\n{}", agent("Seller", path));
    let reading = read(&[&[("src/main.rs", main.as_str())], files].concat());
    let card = reading.cards.get("agent-card.json")?;
    let mut descriptions = card
        .split("\"description\": \"")
        .filter_map(|rest| rest.split('"').next());
    descriptions
        .find(|text| text.ends_with(".rs"))
        .map(str::to_owned)
}

const PUBLIC: &str = "SKILL pub fn get_adcp_capabilities;";
const PRIVATE: &str = "SKILL fn get_adcp_capabilities;";

#[test]
fn module_files_are_found_where_rustc_finds_them() {
    let layouts: &[(&str, &[(&str, &str)])] = &[
        (
            "mod a;",
            &[("src/a.rs", "pub mod b;"), ("src/a/b.rs", PUBLIC)],
        ),
        (
            "mod a;",
            &[("src/a/mod.rs", "pub mod b;"), ("src/a/b/mod.rs", PUBLIC)],
        ),
        ("mod a { pub mod b; }", &[("src/a/b.rs", PUBLIC)]),
        (
            "mod a;",
            &[
                ("src/a.rs", "#[path = \"x.rs\"] pub mod b;"),
                ("src/x.rs", PUBLIC),
            ],
        ),
        (
            "#[path = \"../o/x.rs\"] mod a;",
            &[("o/x.rs", "pub mod b;"), ("o/b.rs", PUBLIC)],
        ),
        (
            "#[path = \"d\"] mod a { #[path = \"x.rs\"] pub mod b; }",
            &[("src/d/x.rs", PUBLIC)],
        ),
        (
            "mod a { #[cfg_attr(unix, path = \"u.rs\")] pub mod b; }",
            &[("src/a/u.rs", PUBLIC)],
        ),
        (
            "mod a { pub mod r#b { include!(\"i.rs\"); } }",
            &[("src/i.rs", PUBLIC)],
        ),
    ];
    for (root, files) in layouts {
        let expected = files.last().map(|(name, _)| (*name).to_owned());
        assert_eq!(
            origin("a::b::get_adcp_capabilities", root, files),
            expected,
            "{root}"
        );
    }
}

#[test]
fn paths_lead_through_imports_to_the_right_one_of_two() {
    let files = [
        ("src/right.rs", PUBLIC),
        ("src/wrong.rs", PUBLIC),
        ("src/private.rs", PRIVATE),
    ];
    for (path, imports) in [
        ("crate::right::get_adcp_capabilities", ""),
        ("about", "use right::get_adcp_capabilities as about;"),
        (
            "r::get_adcp_capabilities",
            "use crate::{right::{self as r}};",
        ),
        (
            "get_adcp_capabilities",
            "use wrong::*; use right::get_adcp_capabilities;",
        ),
        (
            "get_adcp_capabilities",
            "use private::*; use other_crate::*; use right::*;",
        ),
        (
            "self::a::get_adcp_capabilities",
            "use a::*; mod a { use super::*; pub use super::right::*; }",
        ),
        (
            "me::right::get_adcp_capabilities",
            "extern crate self as me;",
        ),
        (
            "x",
            "#[cfg(windows)] use wrong::get_adcp_capabilities as x; use right::get_adcp_capabilities as x;",
        ),
    ] {
        let root = format!("mod wrong; mod private; mod right; {imports}");
        assert_eq!(
            origin(path, &root, &files).as_deref(),
            Some("src/right.rs"),
            "{imports}"
        );
    }
}

#[test]
fn a_binary_lists_the_skills_of_its_library() {
    let found = origin(
        "my_agent::get_adcp_capabilities",
        "",
        &[("src/lib.rs", PUBLIC)],
    );
    assert_eq!(found.as_deref(), Some("src/lib.rs"));

    let files = [
        ("Cargo.toml", "[lib]\nname = 'ads'\npath = 'l.rs'"),
        ("l.rs", PUBLIC),
    ];
    assert_eq!(
        origin("::ads::get_adcp_capabilities", "", &files).as_deref(),
        Some("l.rs")
    );
}

#[test]
fn conditions_are_those_of_the_build() {
    for (condition, holds) in [
        ("feature = \"also-on\"", true),
        ("feature = \"also_on\"", false),
        (
            "all(unix, not(test), any(windows, feature = \"on\"),)",
            true,
        ),
        ("any()", false),
        ("true", true),
        ("false", false),
    ] {
        let entries = format!("get_adcp_capabilities, #[cfg({condition})] get_products");
        let main = format!(
            "{PRIVATE} #[cfg({condition})] SKILL fn get_products; {}",
            agent("Seller", &entries)
        );
        let cards = read(&[("src/main.rs", &main)]).cards;
        assert_eq!(
            cards["agent-card.json"].contains("get_products"),
            holds,
            "{condition}"
        );
    }
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let clean = format!(
        "{PRIVATE}\n/** One\ntwo. */\n{}",
        agent("Seller", "get_adcp_capabilities")
    );
    let expected = read(&[("src/main.rs", &clean)]).cards;
    assert_eq!(expected.len(), 1);
    for saved in [
        clean.replace('\n', "\r\n"),
        format!("\u{feff}{clean}"),
        format!("#!/bin/it's\n{clean}"),
    ] {
        assert_eq!(
            read(&[("src/main.rs", &saved)]).cards,
            expected,
            "{saved:?}"
        );
    }
}

#[test]
fn several_agents_are_told_apart_by_their_files_names() {
    let binary = |name| format!("{PRIVATE} {}", agent(name, "get_adcp_capabilities"));
    let manifest =
        "[[bin]]\nname = 'off'\nrequired-features = ['off']\n[[bin]]\nname = 'x'\npath = 'x.rs'";
    let reading = read(&[
        ("Cargo.toml", manifest),
        ("x.rs", &binary("Studio")),
        ("src/bin/off.rs", &binary("Off")),
        ("src/bin/east.rs", &binary("Seller")),
        ("src/bin/far-west/main.rs", &binary("Seller")),
    ]);
    let names: Vec<_> = reading.cards.keys().collect();
    assert_eq!(
        names,
        [
            "Studio.agent-card.json",
            "east.Seller.agent-card.json",
            "far_west.Seller.agent-card.json"
        ]
    );
}

#[test]
fn a_mistake_that_the_compiler_reports_leaves_no_card_and_no_check() {
    let sound = format!("{PRIVATE} {}", agent("Seller", "get_adcp_capabilities"));
    for mistake in [
        "SKILL fn get_prodcuts;",
        "mod missing;",
        "fn open() {",
        "#[path = \"main.rs\"] mod again;",
    ] {
        let reading = read(&[("src/main.rs", &format!("{sound} {mistake}"))]);
        assert!(
            reading.cards.is_empty() && reading.built.is_none(),
            "{mistake}"
        );
    }
}

#[test]
fn an_agent_that_cannot_be_followed_leaves_no_card_but_is_checked() {
    for skills in [
        "get_adcp_capabilities, from_a_macro",
        "get_adcp_capabilities, get_adcp_capabilities",
        "",
    ] {
        let reading = read(&[(
            "src/main.rs",
            &format!("{PRIVATE} {}", agent("Seller", skills)),
        )]);
        assert!(
            reading.cards.is_empty() && reading.built.is_some(),
            "{skills}"
        );
    }
}

fn modified(path: &Path) -> SystemTime {
    fs::metadata(path).unwrap().modified().unwrap()
}

#[test]
fn only_changes_are_written_and_they_are_dated_to_the_start_of_the_run() {
    let root = tempfile::tempdir().unwrap();
    let out_dir = root
        .path()
        .join("build/target/debug/build/my-agent-0123/out");
    fs::create_dir_all(&out_dir).unwrap();
    let run = |second, cards: &[(&str, &str)]| {
        let started = SystemTime::UNIX_EPOCH + Duration::from_secs(second);
        let stamp = fs::File::create(out_dir.with_file_name("invoked.timestamp")).unwrap();
        stamp.set_modified(started).unwrap();
        let cards: Cards = cards
            .iter()
            .map(|(name, json)| ((*name).into(), (*json).into()))
            .collect();
        Output::new(out_dir.clone(), "my-agent")
            .unwrap()
            .replace(&cards)
            .unwrap();
        started
    };
    let card = root
        .path()
        .join("build/target/adcp/my-agent/agent-card.json");

    let first = run(1_000_000_000, &[("agent-card.json", "1")]);
    run(1_000_000_010, &[("agent-card.json", "1")]);
    assert_eq!(modified(&card), first);

    let changed = run(1_000_000_020, &[("agent-card.json", "2")]);
    assert_eq!(modified(&card), changed);
    assert_eq!(
        fs::read_to_string(out_dir.join("agent-card.json")).unwrap(),
        "2"
    );

    run(1_000_000_030, &[("A.agent-card.json", "3")]);
    assert!(!card.exists() && card.with_file_name("A.agent-card.json").exists());
}

const NOISE: &[&str] = &[
    ",",
    ";",
    "=",
    "::",
    "#",
    "!",
    "()",
    "{}",
    "[]",
    "<",
    ">",
    "\"\"",
    "\"x\"",
    "1",
    "self",
    "fn",
    "mod a",
    "use",
    "task",
    "custom",
    "skills",
    "crate",
    "provider(url)",
    "#[cfg(not())]",
    "#[cfg_attr()]",
    "*",
    "&",
    "'a",
];

proptest! {
    #![proptest_config(Config { cases: 300, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    /// Whatever is typed wherever, the reader returns, and any card that it leaves is checked.
    #[test]
    fn no_edit_breaks_the_reader(edits in prop::collection::vec((any::<prop::sample::Index>(), prop::sample::select(NOISE)), 1..4)) {
        let source = "use a :: * ; #[doc=\"d\"] #[adcp_agent( name = \"n\" , skills( get_adcp_capabilities ) , \
            specialisms( ) )] struct S ; mod a { #[doc=\"d\"] #[adcp_skill( tags( \"t\" ) , transactional )] \
            pub async fn get_adcp_capabilities ( cx : C , r : R ) -> T { } }";
        let mut words: Vec<&str> = source.split(' ').collect();
        for (place, noise) in edits {
            words.insert(place.index(words.len()), noise);
        }
        let reading = read(&[("src/main.rs", &words.join(" "))]);
        for card in reading.cards.values() {
            prop_assert!(reading.built.is_some() && card.contains("\"get_adcp_capabilities\""));
        }
    }
}
