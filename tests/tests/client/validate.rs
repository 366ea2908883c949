//! `adcp-a2a validate`.

use serde_json::{Value, json};

use crate::support::{Ran, cli};

const REQUEST: &str = "{\n  \"buying_mode\": \"brief\",\n  \"brief\": \"Prêt-à-porter\"\n}\n";

async fn validate(payload: impl AsRef<[u8]>) -> Ran {
    cli(
        &[
            "validate",
            "--task",
            "get_products",
            "--kind",
            "request",
            "-",
        ],
        payload,
    )
    .await
}

fn lines(ran: &Ran) -> Vec<Value> {
    ran.stdout
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(bytes).collect()
}

#[tokio::test]
async fn the_exit_code_is_the_verdict_and_each_problem_has_its_path() {
    validate(REQUEST).await.exits(0);
    let ran = validate(r#"{"buying_mode":"bulk","pagination":{"max_results":0}}"#)
        .await
        .exits(1);
    let paths: Vec<_> = ran
        .stdout
        .lines()
        .map(|line| line.split(':').next().unwrap())
        .collect();
    assert!(
        paths.contains(&"/buying_mode") && paths.contains(&"/pagination/max_results"),
        "{paths:?}"
    );

    let ran = cli(
        &[
            "validate",
            "--json",
            "--task",
            "get_products",
            "--kind",
            "response",
            "-",
        ],
        "[]",
    )
    .await
    .exits(1);
    assert_eq!(
        (&ran.json()["valid"], &ran.json()["issues"][0]["keyword"]),
        (&json!(false), &json!("type"))
    );
}

#[tokio::test]
async fn what_cannot_be_judged_exits_2_with_the_cause() {
    validate("{\"buying_mode\": \n brief}")
        .await
        .exits(2)
        .says("line 2 column 2");
    validate("").await.exits(2).says("is empty");
    validate(b"{\"brief\":\"Pr\xeat\"}")
        .await
        .exits(2)
        .says("not UTF-8");
    validate(utf16("{}", u16::to_le_bytes))
        .await
        .exits(2)
        .says("not UTF-8");
    validate("[".repeat(100_000))
        .await
        .exits(2)
        .says("recursion limit");
    let with = async |task, kind, file| {
        cli(&["validate", "--task", task, "--kind", kind, file], "{}")
            .await
            .exits(2)
    };
    with("get_product", "request", "-")
        .await
        .says("did you mean get_products?");
    with("list_tasks", "submitted", "-")
        .await
        .says("no submitted schema");
    with("get_products", "request", "no/such/file.json")
        .await
        .says("could not read no/such/file.json");
}

#[tokio::test]
async fn a_file_reads_the_same_however_an_editor_has_saved_it() {
    let payload: Value = serde_json::from_str(REQUEST).unwrap();
    let line = json!({"task": "get_products", "kind": "request", "payload": payload});
    let marked = format!("\u{feff}{line}\r\n\r\n{line}");
    for bytes in [
        marked.clone().into_bytes(),
        utf16(&marked, u16::to_le_bytes),
        utf16(&marked, u16::to_be_bytes),
    ] {
        let ran = cli(&["validate", "--lines", "-"], bytes).await.exits(0);
        assert_eq!(
            lines(&ran),
            vec![json!({"valid": true, "issues": [], "decoded": payload}); 2]
        );
    }
    validate(utf16(&format!("\u{feff}{REQUEST}"), u16::to_le_bytes))
        .await
        .exits(0);
}

#[tokio::test]
async fn each_line_gets_a_line_and_decoded_has_been_through_the_type() {
    let line = |payload: &str| {
        format!("{{\"task\":\"get_products\",\"kind\":\"request\",\"payload\":{payload}}}\n")
    };
    let valid =
        line(r#"{"buying_mode":"wholesale","pagination":{"max_results":5.0},"next_year":1}"#);
    let invalid = line("null");
    cli(&["validate", "--lines", "-"], "\n")
        .await
        .exits(2)
        .says("is empty");
    cli(&["validate", "--lines", "-"], valid.clone() + &invalid)
        .await
        .exits(1);

    let file = [
        "not json\n",
        &valid,
        "{\"task\":\"nope\",\"kind\":\"request\",\"payload\":{}}\n",
        &invalid,
    ]
    .concat();
    let ran = cli(&["validate", "--lines", "-"], file)
        .await
        .exits(2)
        .says("line 1 is not JSON")
        .says("line 3");
    let lines = lines(&ran);
    assert_eq!(
        lines
            .iter()
            .map(|line| line["valid"].as_bool())
            .collect::<Vec<_>>(),
        [None, Some(true), None, Some(false)]
    );
    assert_eq!(
        lines[1]["decoded"],
        json!({"buying_mode": "wholesale", "pagination": {"max_results": 5}, "next_year": 1})
    );
    assert!(lines[3]["decoded"].is_null());
}

#[tokio::test]
#[ignore = "reads the corpus"]
async fn every_payload_of_the_corpus_gets_its_verdict() {
    for name in ["documentation", "storyboards", "generated"] {
        let path = adcp_a2a_tests::shared().join(format!("data/corpus/{name}.jsonl"));
        let verdicts = lines(&cli(&["validate", "--lines", path.to_str().unwrap()], "").await);
        let corpus = std::fs::read_to_string(&path).unwrap();
        assert_eq!(verdicts.len(), corpus.lines().count());
        for (line, verdict) in corpus.lines().zip(verdicts) {
            let expected: Value = serde_json::from_str(line).unwrap();
            assert_eq!(verdict["valid"], expected["valid"], "{line}");
            assert_eq!(
                verdict["decoded"].is_null(),
                expected["valid"] == false,
                "{line}"
            );
        }
    }
}
