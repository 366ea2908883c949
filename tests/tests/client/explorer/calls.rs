//! What reaches the agent, and what the editor is told.

use adcp_a2a_tests::agent::Process;
use serde_json::json;

use super::{Explorer, KEY, TOKEN};
use crate::mock::{Mock, completed, poll, rpc_error, status};
use crate::support::{bought, order, submitted};

/// Each of these would change if it were parsed and written again.
const CONTEXT: &str = r#"{ "z": 123456789012345678901234567890, "y": 9007199254740993,
    "a": [1.10, 1E3, "\u00e9\/"] }"#;

#[tokio::test]
async fn the_text_reaches_any_kind_of_agent_unchanged() {
    let seller = Process::seller(&["--token", &format!("buyer={TOKEN}")]);
    let text = format!("{{\n  \"context\": {CONTEXT}, \"buying_mode\": \"wholesale\"}}");
    for (flags, protocol) in [
        (&[][..], "A2A 1.0 with the AdCP profile"),
        (&["--binding", "http-json"], "A2A 1.0 with the AdCP profile"),
        (&["--a2a-0-3"], "A2A 0.3"),
        (&["--binding", "mcp"], "MCP"),
    ] {
        let explorer = Explorer::start(&seller.url, flags).await;
        assert_eq!(explorer.agent().await["protocol"], protocol);
        let events = explorer.send("get_products", &text, KEY).await;
        let exchange = events.iter().find(|it| it["event"] == "exchange").unwrap();
        let sent = exchange["request_body"].as_str().unwrap();
        assert!(sent.contains(text.trim_end_matches('}')), "{sent}");
        let answer = events.last().unwrap()["response"].as_str().unwrap();
        assert!(
            answer.contains("harbor_ctv_primetime") && answer.contains("9007199254740993"),
            "{answer}"
        );
    }
}

#[tokio::test]
async fn what_an_older_agent_lacks_is_left_out_with_a_warning() {
    let mock = Mock::new(|_| status(400));
    let mock = mock.with(|mock| mock.capabilities["adcp"]["supported_versions"] = json!(["3.0"]));
    let agent = mock.start().await;
    let explorer = Explorer::start(&agent.url, &[]).await;
    let text = format!(
        r#"{{"buying_mode": "wholesale", "if_wholesale_feed_version": "7", "context": {CONTEXT}}}"#
    );
    let verdict = explorer.check("get_products", &text).await;
    assert_eq!(
        verdict["warnings"][0]["pointer"], "/if_wholesale_feed_version",
        "{verdict}"
    );
    explorer.send("get_products", &text, KEY).await;
    let sent = &agent.calls()[0].text;
    assert!(
        sent.contains(CONTEXT) && !sent.contains("feed_version"),
        "{sent}"
    );
}

#[tokio::test]
async fn a_check_sends_nothing_and_each_try_of_a_call_has_its_key() {
    let mock = Mock::new(|call| {
        if call.earlier < 2 {
            status(503)
        } else {
            completed(bought())
        }
    });
    let agent = mock
        .with(|mock| mock.card["capabilities"]["streaming"] = json!(false))
        .start()
        .await;
    let explorer = Explorer::start(&agent.url, &["--tries", "2"]).await;
    let mut buy = order(100);
    let verdict = explorer.check("create_media_buy", &buy.to_string()).await;
    assert_eq!(
        [&verdict["changes_data"], &verdict["adds_key"]],
        [true, true]
    );
    assert!(agent.calls().is_empty());

    let events = explorer
        .send("create_media_buy", &buy.to_string(), KEY)
        .await;
    assert_eq!(events.last().unwrap()["may_have_run"], true, "{events:?}");
    buy["idempotency_key"] = json!("the-users-own-key-1");
    explorer
        .send("create_media_buy", &buy.to_string(), KEY)
        .await;
    let calls = agent.calls();
    let keys: Vec<_> = calls
        .iter()
        .map(|call| &call.input()["idempotency_key"])
        .collect();
    assert_eq!(keys, [KEY, KEY, "the-users-own-key-1"]);
}

#[tokio::test]
async fn a_buy_is_in_doubt_until_the_agent_says_how_it_ended() {
    let mock = Mock::new(|call| match call.earlier {
        0 => rpc_error(-32603),
        1 | 3 => completed(submitted()),
        2 => rpc_error(-32602),
        _ => completed(poll("canceled", json!({}))),
    });
    let mock = mock.with(|mock| mock.card["capabilities"]["streaming"] = json!(false));
    let agent = mock.start().await;
    let explorer = Explorer::start(&agent.url, &["--tries", "1"]).await;
    let buy = order(100).to_string();
    for (cause, is_in_doubt) in [("-32603", true), ("-32602", true), ("cancel", false)] {
        let events = explorer.send("create_media_buy", &buy, KEY).await;
        let end = events.last().unwrap();
        assert!(end["message"].as_str().unwrap().contains(cause), "{end}");
        assert_eq!(end["may_have_run"], is_in_doubt, "{end}");
    }
}

#[tokio::test]
async fn each_finding_has_its_line() {
    let agent = Mock::new(|_| status(500)).start().await;
    let explorer = Explorer::start(&agent.url, &[]).await;
    let deep = "[".repeat(10_000);
    for (text, kind, line, words) in [
        ("{\n\n\"buying_mode\": \"breif\"}", "errors", 3, "brief"),
        (
            "{\"buying_mode\": \"wholesale\",\n\"brnad\": {}}",
            "warnings",
            2,
            "did you mean brand?",
        ),
        ("{\n\"a\": 1\n\"b\": 2}", "errors", 3, "expected `,`"),
        ("{\"a\": 1, \"a\": 2}", "errors", 1, "a"),
        ("[]", "errors", 1, "must be a JSON object"),
        ("", "errors", 1, "EOF"),
        (&deep, "errors", 1, ""),
    ] {
        let verdict = explorer.check("get_products", text).await;
        let finding = &verdict[kind][0];
        assert_eq!(finding["line"], line, "{verdict}");
        assert!(
            finding["message"].as_str().unwrap().contains(words),
            "{verdict}"
        );
    }
}
