//! The command line, and the catalog file.

use std::io::{BufRead, BufReader};
use std::process::{Command, Output, Stdio};

use adcp_a2a_tests::agent::{A2a, binary};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::shop::*;

fn run(directory: &TempDir, arguments: &[&str]) -> Output {
    let mut command = Command::new(binary("example-seller"));
    command
        .args(arguments)
        .current_dir(directory)
        .output()
        .unwrap()
}

fn error_of(directory: &TempDir, arguments: &[&str]) -> String {
    let output = run(directory, arguments);
    assert!(!output.status.success());
    String::from_utf8(output.stderr).unwrap()
}

/// It has no `format_ids`.
pub(crate) fn product(id: &str) -> Value {
    json!({
        "product_id": id,
        "name": "Café video",
        "description": "Pre-roll.",
        "publisher_properties": [{"publisher_domain": "cafe.example", "selection_type": "all"}],
        "format_options": [{"format_kind": "image", "params": {"width": 300, "height": 250}}],
        "delivery_type": "non_guaranteed",
        "pricing_options": [{"pricing_option_id": "cpm_usd", "pricing_model": "cpm", "currency": "USD", "fixed_price": 2.5}],
        "reporting_capabilities": {
            "available_reporting_frequencies": ["daily"],
            "expected_delay_minutes": 0,
            "timezone": "UTC",
            "supports_webhooks": false,
            "available_metrics": ["impressions"],
            "date_range_support": "date_range",
        },
    })
}

pub(crate) fn selling(catalog: impl AsRef<[u8]>) -> Shop {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, catalog).unwrap();
    Shop::open(&["--catalog", file.path().to_str().unwrap()])
}

#[test]
fn the_card_is_printed_and_no_file_is_made() {
    let directory = tempfile::tempdir().unwrap();
    let card = |arguments: &[&str]| -> Value {
        serde_json::from_slice(
            &run(&directory, &[&["--print-agent-card"], arguments].concat()).stdout,
        )
        .unwrap()
    };
    let url = |card: Value| card["supportedInterfaces"][0]["url"].clone();
    assert_eq!(url(card(&[])), "http://127.0.0.1:8080/a2a/jsonrpc");
    assert_eq!(
        url(card(&["--public-url", "https://ads.example/sales/"])),
        "https://ads.example/sales/a2a/jsonrpc"
    );
    let has_controller = |card: Value| {
        card["skills"]
            .to_string()
            .contains("comply_test_controller")
    };
    assert!(!has_controller(card(&[])) && has_controller(card(&["--sandbox"])));
    assert_eq!(std::fs::read_dir(&directory).unwrap().count(), 0);
}

#[tokio::test]
async fn without_a_token_it_makes_one() {
    let directory = tempfile::tempdir().unwrap();
    let mut command = Command::new(binary("example-seller"));
    command
        .args(["--listen", "127.0.0.1:0"])
        .current_dir(&directory);
    let mut child = command
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let after = |lines: &mut dyn BufRead, words: &str| {
        lines
            .lines()
            .map_while(Result::ok)
            .find_map(|line| Some(line.split_once(words)?.1.to_owned()))
    };
    let token = after(
        &mut BufReader::new(child.stdout.as_mut().unwrap()),
        "bearer token: ",
    );
    let url = after(
        &mut BufReader::new(child.stderr.as_mut().unwrap()),
        "listening on ",
    )
    .unwrap_or_default();
    let send = async |token: Option<&str>| {
        let params =
            adcp_a2a_tests::agent::message("get_products", json!({"buying_mode": "wholesale"}));
        let sent = A2a::new(&url, token)
            .rpc_request("SendMessage", params)
            .send()
            .await;
        sent.map(|response| response.status().as_u16()).ok()
    };
    let statuses = [send(token.as_deref()).await, send(None).await];
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!(statuses, [Some(200), Some(401)]);
    assert!(directory.path().join("seller.db").exists());
}

#[test]
fn a_wrong_flag_is_named() {
    let directory = tempfile::tempdir().unwrap();
    for (arguments, words) in [
        (&["--listen", "0.0.0.0:0"][..], "--token"),
        (&["--listen", "127.0.0.1"], "can't listen on 127.0.0.1"),
        (&["--token", "only-a-secret"], "PRINCIPAL=TOKEN"),
        (&["--approval-delay=-1"], "--approval-delay"),
        (
            &["--listen", "127.0.0.1:0", "--database", "mysql:ads"],
            "sqlite:PATH",
        ),
        (&["--catalog", "absent.json"], "absent.json"),
    ] {
        let error = error_of(&directory, arguments);
        assert!(
            error.contains(words) && !error.contains("only-a-secret"),
            "{error}"
        );
    }
}

#[test]
fn a_wrong_catalog_names_the_product_and_the_member() {
    let directory = tempfile::tempdir().unwrap();
    let mut lowercase = product("b");
    lowercase["pricing_options"][0]["currency"] = "usd".into();
    let option = &product("a")["pricing_options"][0];
    let repeated = with(product("a"), json!({"pricing_options": [option, option]}));
    for (text, words) in [
        (
            json!([product("a"), lowercase]).to_string(),
            r#"product 2 ("b"): pricing_options[0].currency"#,
        ),
        (
            json!([product("a"), product("a")]).to_string(),
            r#"product 2 ("a"): product_id: product 1 has the same"#,
        ),
        (
            json!([repeated]).to_string(),
            "pricing_options[1].pricing_option_id",
        ),
        (json!([7]).to_string(), "product 1: "),
        (
            json!([product("")]).to_string(),
            "product_id: must not be empty",
        ),
        (json!({"name": "a"}).to_string(), "must be an array"),
        (
            json!({"product_id": "a"}).to_string(),
            r#"product 1 ("a"): "#,
        ),
        ("[\n{},\n]".to_owned(), "line 3"),
    ] {
        std::fs::write(directory.path().join("catalog.json"), text).unwrap();
        let error = error_of(
            &directory,
            &["--catalog", "catalog.json", "--print-agent-card"],
        );
        assert!(error.contains(words), "{error}");
    }
    std::fs::write(directory.path().join("catalog.json"), b"[\"Caf\xe9\"]").unwrap();
    let error = error_of(
        &directory,
        &["--catalog", "catalog.json", "--print-agent-card"],
    );
    assert!(error.contains("save it as UTF-8"), "{error}");
}

#[tokio::test]
async fn a_catalog_reads_the_same_however_it_was_saved() {
    let catalog = json!([product("a")]);
    let text = format!("\u{feff}{catalog:#}").replace('\n', "\r\n");
    let utf16 = |bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect();
    for saved in [
        text.clone().into_bytes(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
    ] {
        let found = selling(saved)
            .ask("get_products", json!({"buying_mode": "wholesale"}))
            .await;
        assert_eq!(found["products"], catalog);
    }
}
