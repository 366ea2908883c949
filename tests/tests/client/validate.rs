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

fn product(id: &str) -> Value {
    json!({
        "product_id": id, "name": "News", "description": "Banners", "delivery_type": "guaranteed",
        "publisher_properties": [{"selection_type": "all", "publisher_domain": "news.example"}],
        "format_options": [{"format_kind": "image", "params": {"width": 300, "height": 250}}],
        "pricing_options": [{"pricing_model": "cpm", "pricing_option_id": "usd", "currency": "USD", "fixed_price": 9}],
        "reporting_capabilities": {
            "available_reporting_frequencies": ["daily"], "expected_delay_minutes": 60, "timezone": "Europe/Paris",
            "supports_webhooks": false, "available_metrics": ["impressions"], "date_range_support": "date_range",
        },
        "ext": {"acme": {"currency": "points"}},
    })
}

fn line_of(text: &str, words: &str) -> usize {
    let lines: Vec<_> = text.lines().collect();
    lines.iter().rposition(|line| line.contains(words)).unwrap() + 1
}

#[tokio::test]
async fn a_catalog_is_one_product_a_list_or_a_saved_answer() {
    let list = json!([product("a"), product("b")]);
    for (file, documents) in [(product("a"), 1), (json!({"products": list}), 2), (list, 2)] {
        for name in ["product", "Product", "core/product.json"] {
            let args = ["validate", "--json", "--strict", "--schema", name, "-"];
            let report = cli(&args, file.to_string()).await.exits(0).json();
            assert_eq!(report["documents"], documents);
        }
    }
    let with = async |name, file| {
        cli(&["validate", "--schema", name, "-"], file)
            .await
            .exits(2)
    };
    with("product", "[]").await.says("empty list");
    with("prodcut", "{}")
        .await
        .says("did you mean core/product.json?");
    with("product", "{\"name\":1,\n\"name\":2}")
        .await
        .says("the member /name is given twice, at line 2");
}

#[tokio::test]
async fn a_catalogs_mistakes_are_reported_with_their_lines() {
    let second = format!("{:#}", product("twin"))
        .replace("fixed_price", "fixed_prise")
        .replace("USD", "UDS")
        .replace("Europe/Paris", "Mars/Olympus");
    let text = format!("[{:#},\n{second}]", product("twin")).replace('\n', "\r\n");
    let ran = cli(&["validate", "--json", "--schema", "product", "-"], &text)
        .await
        .exits(0);
    let report = ran.json();
    let found: Vec<_> = (report["warnings"].as_array().unwrap().iter())
        .map(|warning| json!([warning["pointer"], warning["line"]]))
        .collect();
    let expected = [
        ("/1/pricing_options/0/currency", "UDS"),
        ("/1/pricing_options/0/fixed_prise", "fixed_prise"),
        ("/1/product_id", "twin"),
        ("/1/reporting_capabilities/timezone", "Mars"),
    ];
    assert_eq!(
        found,
        expected.map(|(pointer, words)| json!([pointer, line_of(&text, words)]))
    );

    let strict = cli(&["validate", "--strict", "--schema", "product", "-"], &text)
        .await
        .exits(1);
    assert!(
        strict.stdout.contains("did you mean fixed_price?"),
        "{}",
        strict.stdout
    );
    let answer = format!(r#"{{"status":"completed","cache_scope":"public","products":{text}}}"#);
    let args = [
        "validate",
        "--task",
        "get_products",
        "--kind",
        "response",
        "-",
    ];
    cli(&args, answer)
        .await
        .exits(0)
        .says("\"Mars/Olympus\" is not an IANA time zone");
}

#[tokio::test]
async fn an_error_in_a_document_has_its_line_and_column() {
    let text = "[\n {\"interval\": 1, \"unit\": \"days\"},\n {\"unit\": \"dàys\", \"interval\": 0},\n {\"unit\": \"days\"}]";
    let ran = cli(&["validate", "--schema", "duration", "-"], text)
        .await
        .exits(1);
    let places: Vec<_> = ran
        .stdout
        .lines()
        .filter_map(|line| line.split_once(": error: "))
        .map(|(place, _)| place)
        .collect();
    assert_eq!(
        places,
        [
            "standard input:3:11",
            "standard input:3:31",
            "standard input:4:2"
        ]
    );
}
