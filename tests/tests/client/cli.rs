//! `adcp-a2a card`, `call` and `tasks`.

use serde_json::{Value, json};

use crate::mock::{
    Mock, completed, cut_off, failed, poll, result, status, stream, task, unfinished,
};
use crate::submitted::slow_seller;
use crate::support::{
    WHOLESALE, bought, cli, closed_port, no_products, order, program, run, submitted,
};

/// The handler of every task, as `adcp-a2a tasks TASK` prints it, in one agent.
mod pasted {
    use adcp_a2a_runtime::prelude::*;

    include!(concat!(env!("OUT_DIR"), "/pasted_handlers.rs"));
}

#[tokio::test]
async fn card_shows_the_skills_and_obeys_no_escape_sequence() {
    let mock = Mock::new(|_| status(500))
        .with(|mock| mock.card["description"] = json!("Sells\u{1b}[2J ads"));
    let agent = mock.start().await;
    let shown = cli(&["card", &agent.url], "").await.exits(0).stdout;
    assert!(shown.starts_with("Mock 1.0.0\nSells [2J ads\n"), "{shown}");
    assert!(
        shown.contains("create_media_buy       A skill.")
            && shown.contains(&format!("{}/rpc", agent.url)),
        "{shown}"
    );
    assert_eq!(
        cli(&["card", &agent.url, "--json"], "")
            .await
            .exits(0)
            .json()["name"],
        "Mock"
    );
}

#[tokio::test]
async fn card_says_what_is_wrong() {
    let agent = Mock::new(|_| status(500))
        .with(|mock| mock.card["capabilities"] = json!({}))
        .start()
        .await;
    cli(&["card", &agent.url], "")
        .await
        .exits(1)
        .says("extension_not_advertised");
    cli(&["card", &format!("{}/rpc", agent.url)], "")
        .await
        .exits(3)
        .says("give the agent's base URL");
    cli(&["card", "127.0.0.1:1"], "")
        .await
        .exits(2)
        .says("http://");
    let not_tls = cli(&["card", &agent.url.replace("http:", "https:")], "")
        .await
        .exits(3)
        .says("could not connect");
    assert!(!not_tls.stderr.contains("running"), "{}", not_tls.stderr);

    let (_socket, url) = closed_port();
    let ran = cli(&["--json", "card", &url], "")
        .await
        .exits(3)
        .says("is the agent running");
    assert!(
        ran.json()["error"]["message"]
            .as_str()
            .unwrap()
            .starts_with("could not connect")
    );
}

#[tokio::test]
async fn call_reads_a_file_or_standard_input_and_takes_the_token_from_either_place() {
    let agent = Mock::new(|_| completed(no_products())).start().await;
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, format!("\u{feff}{WHOLESALE}\r\n")).unwrap();
    let from_file = cli(
        &[
            "call",
            &agent.url,
            "get_products",
            file.path().to_str().unwrap(),
            "--token",
            "flag",
        ],
        "",
    )
    .await;
    assert_eq!(from_file.exits(0).json(), no_products());
    let mut command = program("adcp-a2a");
    let piped = run(
        command
            .args(["call", &agent.url, "get_products", "-", "--json"])
            .env("ADCP_TOKEN", "env"),
        WHOLESALE,
    )
    .await;
    assert_eq!(piped.exits(0).stdout, format!("{}\n", no_products()));

    let calls = agent.calls();
    assert_eq!(
        [
            calls[0].header("authorization"),
            calls[1].header("authorization")
        ],
        [Some("Bearer flag"), Some("Bearer env")]
    );
    assert_eq!(
        cli(&["call", &agent.url, "get_adcp_capabilities"], "")
            .await
            .exits(0)
            .json()["adcp"]["major_versions"],
        json!([3])
    );
}

#[tokio::test]
async fn call_explains_each_failure_and_exits_accordingly() {
    let mock = Mock::new(|call| match call.earlier {
        0 => failed(json!({"code": "BUDGET_TOO_LOW", "message": "Spend more."})),
        1 => status(401),
        2 => completed(json!({"status": "completed", "products": 7})),
        _ => cut_off(),
    });
    let agent = mock.start().await;
    let call = async |task, input: &str| {
        cli(&["call", &agent.url, task, "-", "--tries", "1"], input).await
    };
    call("get_prodcuts", WHOLESALE)
        .await
        .exits(2)
        .says("did you mean get_products?");
    call("get_products", "[]")
        .await
        .exits(2)
        .says("must be a JSON object");
    call("get_products", "{}")
        .await
        .exits(1)
        .says("/buying_mode");
    assert!(agent.calls().is_empty());

    let refused = call("get_products", WHOLESALE)
        .await
        .exits(1)
        .says("BUDGET_TOO_LOW: Spend more.");
    assert_eq!(refused.json()["adcp_error"]["recovery"], "correctable");
    call("get_products", WHOLESALE)
        .await
        .exits(1)
        .says("--token");
    call("get_products", WHOLESALE)
        .await
        .exits(3)
        .says("/products");
    let lost = call("create_media_buy", &order(100).to_string())
        .await
        .exits(3);
    lost.says(&format!(
        "--idempotency-key {}",
        agent.calls()[3].input()["idempotency_key"]
            .as_str()
            .unwrap()
    ));
}

#[tokio::test]
async fn call_prints_a_submitted_answer_or_waits_for_its_result() {
    let agent = slow_seller().start().await;
    let order = order(100).to_string();
    let waited = cli(
        &["call", &agent.url, "create_media_buy", "-", "--wait"],
        &order,
    )
    .await;
    assert_eq!(waited.exits(0).says("submitted as op-7").json(), bought());
    let at_once = cli(&["call", &agent.url, "create_media_buy", "-"], &order).await;
    assert_eq!(at_once.exits(0).says("--resume op-7").json(), submitted());
    assert_eq!(
        cli(
            &["call", &agent.url, "create_media_buy", "--resume", "op-7"],
            ""
        )
        .await
        .exits(0)
        .json(),
        bought()
    );
}

#[tokio::test]
async fn call_gives_up_waiting_at_its_timeout() {
    let agent = Mock::new(|_| completed(poll("working", json!({}))))
        .start()
        .await;
    let args = [
        "call",
        &agent.url,
        "create_media_buy",
        "--resume",
        "op-7",
        "--timeout",
        "5",
    ];
    cli(&args, "")
        .await
        .exits(4)
        .says("wait again with --resume op-7");
}

#[tokio::test]
async fn call_streams_progress_beside_the_response() {
    let events = [
        json!({"task": unfinished("WORKING", json!({"percentage": 40, "current_step": "matching"}))}),
        json!({"task": task("COMPLETED", no_products())}),
    ];
    let agent = Mock::new(move |_| stream(&events)).start().await;
    let ran = cli(
        &["call", &agent.url, "get_products", "-", "--stream"],
        WHOLESALE,
    )
    .await;
    assert_eq!(
        ran.exits(0).says("working  40%  matching").json(),
        no_products()
    );
}

#[tokio::test]
async fn call_answers_a_question_in_a_second_run() {
    let paused = unfinished("INPUT_REQUIRED", json!({"reason": "APPROVAL_REQUIRED"}));
    let mock = Mock::new(move |call| match call.earlier {
        0 => result(json!({"task": paused})),
        1 => result(paused.clone()),
        _ => completed(bought()),
    });
    let agent = mock.start().await;
    let args = [
        "call",
        &agent.url,
        "create_media_buy",
        "-",
        "--continue",
        "a2a-1",
    ];
    let asked = cli(&args[..4], order(2_000_000).to_string())
        .await
        .exits(4)
        .says("--continue a2a-1");
    assert_eq!(
        asked.json(),
        json!({"status": "input-required", "reason": "APPROVAL_REQUIRED", "a2a_task_id": "a2a-1"})
    );
    assert_eq!(
        cli(&args, order(100).to_string()).await.exits(0).json(),
        bought()
    );
    assert_eq!(agent.calls()[2].message()["contextId"], "context-1");
}

#[tokio::test]
async fn tasks_shows_members_and_feature() {
    let shown = cli(&["tasks", "create_media_buy", "--json"], "")
        .await
        .exits(0)
        .json();
    assert_eq!(
        (&shown["feature"], &shown["can_submit"]),
        (&json!("media-buy"), &json!(true))
    );
    let members = shown["request"]["members"].as_array().unwrap();
    assert!(
        members.contains(&json!({"name": "end_time", "required": true, "type": "date-time"})),
        "{members:?}"
    );
    assert!(
        members.contains(&json!({"name": "adcp_version", "required": false, "type": "string"})),
        "{members:?}"
    );
    cli(&["tasks", "create-media-buy"], "")
        .await
        .exits(2)
        .says("did you mean create_media_buy?");
}

#[tokio::test]
async fn tasks_shows_meanings_and_rules() {
    let response = "media-buy/get-products-response.json";
    let meaning = adcp_schemas::meaning(response, "cache_scope").unwrap();
    let text = cli(&["tasks", "get_products"], "").await.exits(0).stdout;
    assert!(text.contains(&format!("\n      {meaning}\n")), "{text}");
    let rule = "- `products` and `cache_scope` are required unless `unchanged` is `true`";
    assert!(text.contains(rule), "{text}");

    let shown = cli(&["tasks", "Product", "--json"], "")
        .await
        .exits(0)
        .json();
    assert_eq!(
        shown["rules"][0],
        "`format_ids` or `format_options` is required."
    );
    assert!(shown["meanings"]["pricing_options"].is_string(), "{shown}");

    let text = cli(&["tasks", "sync_accounts"], "").await.exits(0).stdout;
    assert!(
        text.contains("- SyncAccountsError: `errors` is required."),
        "{text}"
    );
}

#[tokio::test]
async fn tasks_shows_a_type_that_a_task_names() {
    for name in ["Property List", "PropertyList"] {
        let shown = cli(&["tasks", name, "--json"], "").await.exits(0).json();
        let members = shown["members"].as_array().unwrap();
        let id = json!({"name": "list_id", "required": true, "type": "string"});
        assert!(members.contains(&id), "{shown}");
    }
    let shown = cli(&["tasks", "Delivery Type", "--json"], "")
        .await
        .exits(0)
        .json();
    assert_eq!(shown["values"], json!(["guaranteed", "non_guaranteed"]));
}

#[tokio::test]
async fn every_task_is_listed_and_its_handler_is_one_that_compiles() {
    let compiled = include_str!(concat!(env!("OUT_DIR"), "/pasted_handlers.rs"));
    let tasks: Vec<Value> =
        serde_json::from_value(cli(&["tasks", "--json"], "").await.exits(0).json()).unwrap();
    assert_eq!(tasks.len(), 78);
    assert_eq!(
        <pasted::Pasted as adcp_a2a_runtime::Agent>::INFO
            .skills
            .len(),
        78
    );
    for task in tasks {
        let name = task["name"].as_str().unwrap();
        let shown = cli(&["tasks", name], "").await.exits(0).stdout;
        let handler = &shown[shown.find("/// ").unwrap()..];
        assert!(
            handler.contains(&format!("fn {name}(")) && compiled.contains(handler),
            "{shown}"
        );
    }
}
