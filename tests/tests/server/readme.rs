//! The README says what is so.

use std::fs::read_to_string;
use std::process::Command;

use adcp_a2a_tests::agent::Process;
use adcp_a2a_tests::workspace;
use serde_json::Value;

/// The README's code block that holds `text`, without its fences.
fn block_with(text: &str) -> String {
    let readme = read_to_string(workspace().join("README.md")).unwrap();
    let block = readme
        .split("```")
        .skip(1)
        .step_by(2)
        .find(|block| block.contains(text));
    block.unwrap().split_once('\n').unwrap().1.to_owned()
}

/// The README breaks fewer lines than rustfmt does, to fit on one screen.
fn without_layout(code: &str) -> String {
    let code: String = code.split_whitespace().collect();
    code.replace(",)", ")").replace(",}", "}")
}

#[test]
fn its_agent_is_the_minimal_example() {
    let example = read_to_string(workspace().join("examples/minimal/src/main.rs")).unwrap();
    assert_eq!(
        without_layout(&block_with("#[adcp_agent")),
        without_layout(example.split_once("\n\n").unwrap().1)
    );
}

#[test]
fn its_error_is_what_the_compiler_says() {
    let agent = read_to_string(workspace().join("examples/minimal/src/main.rs")).unwrap();
    let lines = agent
        .lines()
        .filter(|line| !line.contains("format_options"));
    // Only the runtime is at hand, so tokio's attribute gives way.
    let agent = lines
        .collect::<Vec<_>>()
        .join("\n")
        .replace("#[tokio::main]", "pub");
    let folder = tempfile::tempdir().unwrap();
    let source = folder.path().join("main.rs");
    std::fs::write(&source, agent).unwrap();
    let output = adcp_a2a_tests::rustc::command(&source)
        .arg("--crate-type=lib")
        .output()
        .unwrap();
    let said = String::from_utf8(output.stderr).unwrap();
    let said = said.replace(folder.path().to_str().unwrap(), "src");
    assert!(said.starts_with(&block_with("error: a Product")), "{said}");
}

#[test]
#[ignore = "needs curl"]
fn its_curl_call_gets_products() {
    let seller = Process::seller(&["--token", "reader=a-token-for-the-readme"]);
    let call = block_with("curl ").replace("http://127.0.0.1:8080", &seller.url);
    let output = Command::new("sh")
        .args(["-c", &call])
        .env("TOKEN", "a-token-for-the-readme")
        .output()
        .unwrap();
    let answer: Value = serde_json::from_slice(&output.stdout).unwrap();
    let products = &answer["result"]["task"]["artifacts"][0]["parts"][0]["data"]["products"];
    assert!(products[0]["product_id"].is_string(), "{answer}");
}
