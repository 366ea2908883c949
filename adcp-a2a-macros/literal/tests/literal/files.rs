//! `include_adcp!`, on files as people save them.

use crate::messages;

fn include(target: &str, content: impl AsRef<[u8]>) -> Result<String, Vec<String>> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.json"), content).unwrap();
    let input = format!("::runtime, {target}, \"a.json\"").parse().unwrap();
    let expansion = adcp_a2a_literal::include(input, |_| true, &[folder.path().to_owned()]);
    expansion.map(|it| it.to_string()).map_err(messages)
}

#[test]
fn each_mistake_has_its_line_and_column_however_the_file_was_saved() {
    let text =
        "[\n  {\"domain\": \"a.example\"},\n  {\"brand_id\": \"é\", \"domain\": 7},\n\t{}\n]\n";
    let expected = [
        "a.json:3:16: `brand_id` must match ^[a-z0-9_]+$",
        "a.json:3:31: `domain` must be a string, not a number",
        "a.json:4:2: a BrandReference needs `domain`",
    ];
    for saved in [
        text,
        &text.replace('\n', "\r\n"),
        &format!("\u{feff}{text}"),
    ] {
        assert_eq!(include("Vec<BrandReference>", saved).unwrap_err(), expected);
    }
}

#[test]
fn a_member_given_twice_is_refused() {
    let errors = include("BrandReference", r#"{"domain": "a.b", "domain": "c.d"}"#);
    assert_eq!(
        errors.unwrap_err(),
        ["a.json:1:19: `domain` is given twice"]
    );
}

#[test]
fn a_file_that_is_not_the_json_asked_for_says_why() {
    let error = |target, content: &[u8]| include(target, content).unwrap_err().concat();
    assert_eq!(
        error("Product", b"{\n\"a\": 1,\n}"),
        "a.json is not JSON: trailing comma at line 3 column 1"
    );
    assert!(error("Product", b"").contains("EOF"));
    assert!(error("Product", b"\xff\xfe{\0}\0").contains("UTF-8"));
    assert!(error("Product", &[b'['; 5000]).contains("recursion limit"));
    assert_eq!(
        error("Product", b"[]"),
        "a.json:1:1: a Product must be an object, not an array"
    );
    assert_eq!(
        error("Vec<Product>", b"{}"),
        "a.json:1:1: the value must be an array"
    );
}

#[test]
fn a_mistake_that_a_long_file_repeats_is_counted() {
    let text = format!("[{}]", ["{}"; 500].join(","));
    let errors = include("Vec<BrandReference>", text).unwrap_err();
    assert_eq!(errors[20..], ["a.json has 480 more mistakes"]);
}

#[test]
fn the_text_is_embedded_and_not_expanded() {
    let expansion = include("BrandReference", r#"{"domain": "acme.example"}"#).unwrap();
    assert!(expansion.contains("include_str") && !expansion.contains("acme"));
}
