//! A call copied as `curl` and as Rust.

use adcp_a2a_runtime::client::Client;
use adcp_a2a_runtime::prelude::*;
use serde_json::{Value, json};

use super::{Explorer, TOKEN};
use crate::mock::{Mock, completed, status};
use crate::support::{bought, no_products, run};

const AWKWARD: &str = r#"{"buying_mode": "brief", "brief": "it's $(echo no) `echo no` \\ \"{}\" \u00e9\/\b\u202e",
    "brnad": 1, "context": {"trace-id": 18446744073709551615, "type": [null, -1.5e-3, true], "": {}}}"#;

const REQUESTS: [(&str, &str); 5] = [
    ("get_products", AWKWARD),
    ("get_adcp_capabilities", "{}"),
    (
        "create_media_buy",
        r#"{"account": {"account_id": "a-1"}, "brand": {"domain": "acme.example"}, "start_time": "asap",
            "end_time": "2031-06-30T00:00:00Z",
            "packages": [{"product_id": "p", "pricing_option_id": "cpm", "budget": 5000, "own": true}]}"#,
    ),
    ("forecast", r##"{"tag": "#1", "seats": 10000000000}"##),
    ("forecast", "{\"mirrored\": \"\u{202e}\"}"),
];

/// The calls of `REQUESTS`, as the explorer writes them.
#[expect(unused_variables, reason = "a copy leaves its outcome to the user")]
async fn copied(client: &Client) -> Result<(), Box<dyn std::error::Error>> {
    include!("copied.rs.in");
    Ok(())
}

#[tokio::test]
async fn the_rust_compiles_and_makes_the_same_call() {
    let mock = Mock::new(|call| {
        completed(match call.skill() {
            "get_products" => no_products(),
            _ => bought(),
        })
    });
    let agent = mock.start().await;
    let explorer = Explorer::start(&agent.url, &[]).await;
    let mut code = String::new();
    for (skill, text) in REQUESTS {
        code += explorer.check(skill, text).await["rust"].as_str().unwrap();
    }
    assert_eq!(
        format!("{{\n{code}}}\n"),
        include_str!("copied.rs.in"),
        "{code}"
    );

    copied(&agent.client().await).await.unwrap();
    let typed: Value = serde_json::from_str(AWKWARD).unwrap();
    let calls = agent.calls();
    for member in ["brief", "brnad", "context"] {
        assert_eq!(calls[0].input()[member], typed[member]);
    }
    assert_eq!(calls[2].input()["seats"], json!(10_000_000_000_u64));
}

#[tokio::test]
#[ignore = "needs curl"]
async fn a_shell_sends_the_curl_command_as_it_was_typed() {
    let agent = Mock::new(|_| status(500)).start().await;
    let explorer = Explorer::start(&agent.url, &["-H", "X-Api-Key: another-secret"]).await;
    let verdict = explorer.check("get_products", AWKWARD).await;
    let command = verdict["curl"].as_str().unwrap();
    assert!(!command.contains(TOKEN), "{command}");
    let mut shell = tokio::process::Command::new("sh");
    shell.envs([
        ("ADCP_TOKEN", "mine"),
        ("ADCP_X_API_KEY", "a key"),
        ("no_proxy", "*"),
    ]);
    run(shell.args(["-c", command]), "").await.exits(0);
    let call = &agent.calls()[0];
    assert_eq!(call.header("authorization"), Some("Bearer mine"));
    assert_eq!(call.header("x-api-key"), Some("a key"));
    assert!(
        call.text.contains(&AWKWARD[..AWKWARD.len() - 1]),
        "{}",
        call.text
    );
}
