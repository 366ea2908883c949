//! The client, through the command line, against agents on the official SDKs.

use std::path::Path;

use adcp_a2a_runtime::client::{Client, Protocol};
use adcp_a2a_runtime::types::{CreateMediaBuyResponse, GetProductsResponse, Payload};
use adcp_a2a_tests::agent::binary;
use adcp_a2a_tests::{peers, shared, workspace};
use serde_json::Value;

use crate::support::{Ran, bought, no_products, order, run, wholesale};

/// Any port is free in the network namespace that each test gets.
const PORT: &str = "4001";

/// Starts `server` where only loopback exists, and runs `script` once it answers. The script
/// has `call ARGS...`, and prints a line of JSON for each call.
async fn against(server: &[&Path], script: &str) -> (Vec<Value>, Ran) {
    let script = format!(
        r#""$@" >&2 & server=$!
        trap 'kill -KILL $server' EXIT
        URL=http://127.0.0.1:{PORT}
        tries=0
        until "$CLI" card "$URL" >/dev/null 2>&1; do
            kill -0 $server && [ $((tries += 1)) -lt 300 ] || exit 1
            sleep 1
        done
        call() {{ "$CLI" call --json "$URL" "$@"; }}
        {script}"#
    );
    let mut command = tokio::process::Command::new(shared().join("peers/offline.sh"));
    command
        .args(["sh", "-ec", &script, "sh"])
        .args(server)
        .env("CLI", binary("adcp-a2a"))
        .env("TESTS", std::env::current_exe().unwrap());
    let ran = run(command.env_remove("ADCP_TOKEN"), "").await.exits(0);
    (
        ran.stdout
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect(),
        ran,
    )
}

#[tokio::test]
#[ignore = "needs the official A2A SDK for JavaScript"]
async fn a_profile_agent_on_the_official_a2a_sdk_is_called_streamed_and_polled() {
    let server = workspace().join("tests/tests/client/peers/profile_server.mjs");
    let script = format!(
        r#"echo '{{"buying_mode":"wholesale"}}' | call get_products - --stream
        echo '{}' | call create_media_buy - --wait
        call create_media_buy --resume op-8 || [ $? = 1 ]"#,
        order(100)
    );
    let (answers, ran) = against(
        &[
            "node".as_ref(),
            &server,
            &peers().join("a2a"),
            PORT.as_ref(),
        ],
        &script,
    )
    .await;
    ran.says(r#""percentage":50"#);
    assert_eq!(answers[0], no_products());
    assert_eq!(
        CreateMediaBuyResponse::from_json(&answers[1])
            .unwrap()
            .to_json(),
        bought()
    );
    assert_eq!(answers[2]["adcp_error"]["code"], "REFERENCE_NOT_FOUND");
}

async fn gets_products_from(interpreter: &Path, seller: &str) {
    let script = r#"for flag in --a2a-0-3 ""; do
            echo '{"buying_mode":"brief","brief":"Sports video"}' | call get_products - $flag
        done"#;
    let server = [
        interpreter,
        &peers().join(seller),
        PORT.as_ref(),
        "3".as_ref(),
    ];
    let (answers, _) = against(&server, script).await;
    let products = GetProductsResponse::from_json(&answers[0])
        .unwrap()
        .products
        .unwrap();
    assert_eq!(products.len(), 3);
    assert!(products[2].product_id.as_str().ends_with("_2"));
    let over_the_best = GetProductsResponse::from_json(&answers[1]).unwrap();
    assert_eq!(over_the_best.products.unwrap().len(), 3);
}

#[tokio::test]
#[ignore = "needs the official AdCP SDK for TypeScript"]
async fn products_come_from_the_official_typescript_seller() {
    gets_products_from("node".as_ref(), "adcp/seller.mjs").await;
}

#[tokio::test]
#[ignore = "needs the official AdCP SDK for Python"]
async fn products_come_from_the_official_python_seller() {
    gets_products_from(&peers().join("adcp/venv/bin/python"), "adcp/seller.py").await;
}

/// Calls the seller with the command line, and then with the library. For that this test binary runs
/// again, as the seller is in a network namespace of its own.
async fn gets_products_over_mcp(interpreter: &Path, seller: &str, test: &str) {
    if let Ok(url) = std::env::var("SELLER_URL") {
        let client = Client::builder(url)
            .any_transport()
            .connect()
            .await
            .unwrap();
        assert_eq!(client.protocol(), Protocol::Mcp);
        let response = client.call(wholesale()).await.unwrap().completed().unwrap();
        return assert_eq!(response.products.unwrap().len(), 1);
    }
    let script = format!(
        r#"echo '{{"buying_mode":"brief","brief":"Sports video"}}' | call get_products -
        SELLER_URL=$URL/mcp "$TESTS" --ignored --exact interop::{test} >&2"#
    );
    let seller = workspace().join("tests/tests/client/peers").join(seller);
    let server = [interpreter, &seller, &peers().join("adcp"), PORT.as_ref()];
    let (answers, ran) = against(&server, &script).await;
    ran.says("1 passed");
    assert_eq!(
        answers[0]["products"][0]["product_id"],
        "harbor_sports_video"
    );
}

#[tokio::test]
#[ignore = "needs the official AdCP SDK for TypeScript"]
async fn the_typescript_seller_is_reached_over_mcp() {
    let test = "the_typescript_seller_is_reached_over_mcp";
    gets_products_over_mcp("node".as_ref(), "mcp_seller.mjs", test).await;
}

#[tokio::test]
#[ignore = "needs the official AdCP SDK for Python"]
async fn the_python_seller_is_reached_over_mcp() {
    let (python, test) = (
        peers().join("adcp/venv/bin/python"),
        "the_python_seller_is_reached_over_mcp",
    );
    gets_products_over_mcp(&python, "mcp_seller.py", test).await;
}
