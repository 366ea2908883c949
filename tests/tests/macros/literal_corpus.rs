//! Compiles the corpus's valid payloads as literals, and compares what they build with their JSON.
//!
//! The invalid ones are refused in the macro's own tests.

#[path = "../../../adcp-a2a-macros/literal/tests/literal/payloads.rs"]
mod payloads;

use std::fs;
use std::process::Command;

use adcp_a2a_tests::{nested, rustc, shared};
use payloads::Case;

const PER_PROGRAM: usize = 400;

const HEAD: &str = r#"
use adcp_a2a_runtime::serde::de::DeserializeOwned;
use adcp_a2a_runtime::types::validation::Document;
use adcp_a2a_runtime::{prelude::*, serde_json, types::*};

#[allow(dead_code)]
fn leaf<T: DeserializeOwned>(json: &str) -> T {
    // A document turns 56.0 into the integer that it is.
    let value = Document::from_value(&serde_json::from_str(json).unwrap()).to_value();
    serde_json::from_value(value).unwrap_or_else(|_| std::panic::resume_unwind(Box::new(OtherArm)))
}

/// Where only an expression's value tells two arms apart, the macro's arm may have no such value.
struct OtherArm;

fn run(case: fn()) {
    match std::panic::catch_unwind(case) {
        Err(panic) if panic.is::<OtherArm>() => println!("other arm"),
        ended => ended.unwrap(),
    }
}

fn compare(built: &dyn Payload, json: &str) {
    // A document compares numbers by value.
    let expected: serde_json::Value = serde_json::from_str(json).unwrap();
    let equal = built.to_document().root() == Document::from_value(&expected).root();
    assert!(equal, "{json} was built as {}", built.to_json());
    println!("equal");
}
"#;

/// Gives the number of payloads that compile, but have a leaf that the chosen arm can't hold.
fn compile_and_compare(write: fn(&Case) -> String) -> usize {
    let mut cases = payloads::corpus(&shared());
    cases.retain(|case| case.valid);
    assert!(cases.len() > 2700);
    let folder = tempfile::tempdir().unwrap();
    let source = folder.path().join("corpus.rs");
    let mut in_other_arms = 0;
    for cases in cases.chunks(PER_PROGRAM) {
        let (mut functions, mut calls) = (String::new(), String::new());
        for (index, case) in cases.iter().enumerate() {
            let (literal, json) = (write(case), case.payload.to_string());
            functions +=
                &format!("fn case_{index}() {{ compare(&adcp!({literal}), {json:?}); }}\n");
            calls += &format!("run(case_{index});\n");
        }
        fs::write(
            &source,
            format!("{HEAD}{functions}fn main() {{\n{calls}}}\n"),
        )
        .unwrap();
        nested::succeed(rustc::command(&source).arg("--error-format=short"));
        let output = nested::succeed(&mut Command::new(source.with_extension("")));
        let printed = String::from_utf8(output.stdout).unwrap();
        let count = |verdict| printed.lines().filter(|line| *line == verdict).count();
        assert_eq!(count("equal") + count("other arm"), cases.len());
        in_other_arms += count("other arm");
    }
    in_other_arms
}

#[test]
#[ignore = "reads the shared corpus"]
fn a_valid_payload_as_a_literal_gives_equal_json() {
    assert_eq!(compile_and_compare(Case::literal), 0);
}

#[test]
#[ignore = "reads the shared corpus"]
fn a_valid_payload_with_expressions_for_its_leaves_gives_equal_json() {
    // Three buys have an available action that only the later of two like forms can name.
    assert_eq!(compile_and_compare(Case::with_expressions), 3);
}
