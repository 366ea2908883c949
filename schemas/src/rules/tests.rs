use serde_json::{Value, json};

use crate::{Release, rules};

fn words(schema: Value, required: &[&str]) -> Vec<String> {
    let unions = ["anyOf", "oneOf"].map(|keyword| rules::of_union(&schema, keyword, required));
    let all = unions
        .into_iter()
        .flatten()
        .chain(rules::of(&schema, required));
    all.map(|rule| rule.text).collect()
}

#[test]
fn each_branch_of_a_conditional_says_when_it_applies() {
    let schema = json!({
        "if": {"properties": {"unchanged": {"const": true}}, "required": ["unchanged"]},
        "then": {"not": {"required": ["products"]}},
        "else": {
            "if": {"properties": {"status": {"enum": ["failed", "rejected"]}}},
            "then": {"required": ["errors"]},
            "else": {"required": ["status", "products", "scope"]},
        },
    });
    assert_eq!(
        rules::of(&schema, &["status"])[2].members,
        ["products", "scope"]
    );
    assert_eq!(
        words(schema, &["status"]),
        [
            "`products` must be absent when `unchanged` is `true`.",
            "`errors` is required when `status` is `failed` or `rejected`, unless `unchanged` is `true`.",
            "`products` and `scope` are required unless `unchanged` is `true` or `status` is `failed` or `rejected`.",
        ]
    );
}

#[test]
fn a_condition_on_an_optional_member_holds_without_it() {
    let schema = json!({
        "if": {"properties": {"mode": {"const": "fixed"}}},
        "then": {"properties": {"count": {"maximum": 1}}},
    });
    assert_eq!(
        words(schema, &[]),
        ["`count` can only be at most 1 when `mode` is absent or `fixed`."]
    );
}

#[test]
fn choices_and_dependencies_name_their_members() {
    let either = json!([{"required": ["a"]}, {"required": ["b"]}]);
    let schema = json!({
        "anyOf": either,
        "oneOf": either,
        "not": {"required": ["a", "c"]},
        "dependencies": {"c": ["d"]},
    });
    assert_eq!(
        words(schema, &[]),
        [
            "`a` or `b` is required.",
            "Exactly one of `a` and `b` is required.",
            "`a` and `c` must not both be set.",
            "`d` is required when `c` is set.",
        ]
    );
}

#[test]
fn a_rule_reaches_into_members_and_items() {
    let item = json!({"properties": {"kind": {"const": "catalog"}}, "required": ["kind"]});
    let schema = json!({
        "if": {"properties": {"needs": {"contains": item}}, "required": ["needs"]},
        "then": {"properties": {"feed": {"required": ["url"]}}},
    });
    assert_eq!(
        words(schema, &[]),
        [
            "`feed.url` is required when `needs` is a list with an item whose `kind` is `catalog` and `feed` is set."
        ]
    );
}

#[test]
fn every_conditional_of_the_release_gets_words() {
    let mut count = 0;
    for path in Release::LATEST.paths() {
        let root: Value = serde_json::from_str(Release::LATEST.file(path).unwrap()).unwrap();
        let mut pending = vec![&root];
        while let Some(json) = pending.pop() {
            let demands = |branch: &str| json[branch].get("required").is_some();
            if json.get("if").is_some() && (demands("then") || demands("else")) {
                count += 1;
                assert_ne!(rules::of(json, &[]), [], "{path}: {json}");
            }
            pending.extend(json.as_array().into_iter().flatten());
            pending.extend(json.as_object().into_iter().flat_map(|all| all.values()));
        }
    }
    assert!(count > 300, "{count}");
}
