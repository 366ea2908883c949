//! Walks the generated source.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use adcp_types_codegen::{Files, generate};
use serde_json::{Value, json};

pub(crate) static SOURCE: LazyLock<String> = LazyLock::new(|| source(&Files::latest().unwrap()));

fn source(files: &Files) -> String {
    generate(files, |_| true).unwrap().into_values().collect()
}

/// Each type, and each of its fields, variants and functions, as `(type, declaration)`.
fn declarations(source: &str) -> BTreeSet<(&str, &str)> {
    let (mut owner, mut in_enum) = ("", false);
    let mut found = BTreeSet::new();
    for line in source.lines() {
        if let Some(rest) = line
            .strip_prefix("pub struct ")
            .or(line.strip_prefix("pub enum "))
        {
            owner = rest.split([' ', '(']).next().unwrap();
            in_enum = line.starts_with("pub enum ");
            found.insert((owner, ""));
        } else if let Some(module) = line.strip_prefix("    pub mod ") {
            owner = module;
        } else if line.starts_with("        pub type ") {
            found.insert((owner, line.trim()));
        } else if line == "}" {
            in_enum = false;
        } else if line.starts_with("    pub ") && !line.starts_with("    pub use")
            || in_enum && !line.contains("///")
        {
            found.insert((owner, line.trim().trim_end_matches([',', '{'])));
        }
    }
    found
}

#[test]
fn names_are_made_of_words() {
    let declarations = declarations(&SOURCE);
    assert!(
        declarations
            .iter()
            .filter(|(_, declaration)| declaration.is_empty())
            .count()
            > 2000
    );
    for (name, declaration) in declarations {
        assert!(!name.ends_with(|c: char| c.is_ascii_digit()), "{name}");
        for text in [name, declaration] {
            let mut rests = ["Variant", "Definition", "Unusual", "Subtype"]
                .iter()
                .flat_map(|word| text.split(word).skip(1));
            assert!(
                !rests.any(|rest| rest.starts_with(|c: char| c.is_ascii_digit())),
                "{name}: {declaration}"
            );
        }
        let is_unnamed_arm = declaration.starts_with("Other(") && declaration != "Other(String)";
        assert!(
            !is_unnamed_arm && !declaration.starts_with("Another"),
            "{name}: {declaration}"
        );
    }
}

#[test]
fn places_of_the_same_shape_keep_their_own_names() {
    let declarations = declarations(&SOURCE);
    for color in ["primary", "secondary"] {
        let expected = format!(
            "pub {color}: Option<Box<GetBrandIdentitySuccessColors{}{}>>",
            color[..1].to_uppercase(),
            &color[1..]
        );
        assert!(
            declarations.contains(&("GetBrandIdentitySuccessColors", expected.as_str())),
            "{expected}"
        );
    }
}

/// `extra`, `ext` and `context` are open everywhere, and are not listed.
#[test]
fn untyped_json_appears_only_in_the_listed_places() {
    let is_untyped = |declaration: &str| {
        let content = declaration
            .split_once([':', '('])
            .map_or("", |(_, content)| content);
        content
            .split(|c: char| !c.is_alphanumeric())
            .any(|word| word == "Value" || word == "Map")
    };
    // `__written` is hidden, and holds what a literal wrote for a fixed member.
    let everywhere = [
        "pub fn ",
        "pub extra:",
        "pub ext:",
        "pub context:",
        "pub __written:",
    ];
    let places: String = (declarations(&SOURCE).into_iter())
        .filter(|(_, declaration)| {
            is_untyped(declaration)
                && !everywhere
                    .iter()
                    .any(|start| declaration.starts_with(start))
        })
        .map(|(owner, declaration)| format!("{owner} {}\n", declaration.trim_start_matches("pub ")))
        .collect();
    expectorate::assert_contents("tests/exact/open_places.txt", &places);
}

fn grow(schema: &mut Value) {
    for keyword in ["properties", "definitions"] {
        schema
            .get_mut(keyword)
            .and_then(Value::as_object_mut)
            .into_iter()
            .flatten()
            .for_each(|(_, child)| grow(child));
    }
    schema
        .get_mut("oneOf")
        .and_then(Value::as_array_mut)
        .into_iter()
        .flatten()
        .for_each(grow);
    schema.get_mut("items").into_iter().for_each(grow);
    let is_object = schema["type"] == "object";
    if let Some(members) = schema
        .get_mut("properties")
        .and_then(Value::as_object_mut)
        .filter(|members| is_object && !members.is_empty())
    {
        members.insert("added_later".to_owned(), json!({"type": "string"}));
    }
    if let Some(values) = schema
        .get_mut("enum")
        .and_then(Value::as_array_mut)
        .filter(|values| values[0].is_string())
    {
        values.insert(0, json!("added_later"));
    }
}

#[test]
fn a_release_that_adds_members_and_values_everywhere_keeps_every_declaration() {
    let mut files = Files::latest().unwrap();
    files.0.values_mut().for_each(grow);
    let later = source(&files);
    assert!(later.matches("pub added_later").count() > 1000);
    let (before, after) = (declarations(&SOURCE), declarations(&later));
    let lost: Vec<String> = before
        .difference(&after)
        .map(|lost| format!("{lost:?}"))
        .collect();
    crate::assert_none(&lost);

    // Only these keep a user's literals and matches from listing every member.
    let types = SOURCE.lines().zip(SOURCE.lines().skip(1));
    for (attribute, line) in
        types.filter(|(_, line)| line.starts_with("pub struct") || line.starts_with("pub enum"))
    {
        assert!(
            attribute == "#[non_exhaustive]" || line.ends_with("(String);"),
            "{line}"
        );
    }
}

#[test]
fn features_select_types_and_change_none() {
    let files = Files::latest().unwrap();
    let signals: String = generate(&files, |feature| feature == "signals")
        .unwrap()
        .into_values()
        .collect();
    let (some, all) = (declarations(&signals), declarations(&SOURCE));
    assert!(
        some.contains(&("GetSignalsRequest", "")) && !some.contains(&("GetProductsRequest", ""))
    );
    assert!(
        some.iter()
            .filter(|(_, declaration)| !declaration.starts_with("pub struct"))
            .all(|declaration| all.contains(declaration))
    );
}

#[test]
fn a_broken_schema_is_named() {
    let mut files = Files::latest().unwrap();
    files.0.remove("core/ext.json");
    assert!(
        generate(&files, |_| true)
            .unwrap_err()
            .ends_with(".json: the reference core/ext.json leads nowhere")
    );
}

#[test]
fn documents_add_one_module_to_the_root_and_change_no_type() {
    let files = Files::latest().unwrap();
    let without = generate(&files, |feature| feature != "documents").unwrap();
    assert!(!without["mod.rs"].contains("document"));
    for (name, source) in without
        .iter()
        .filter(|(name, _)| name.ends_with("_types.rs"))
    {
        assert!(SOURCE.contains(source), "{name}");
    }
    assert!(SOURCE.contains("pub mod documents") && !SOURCE.contains("pub use document_types"));
}

#[test]
fn rustdoc_gives_a_members_meaning_and_its_rules() {
    let response = SOURCE
        .split("pub struct GetProductsResponse {")
        .nth(1)
        .unwrap();
    let (before, _) = response.split_once("\n    pub products:").unwrap();
    let documentation = before.lines().last().unwrap();
    let meaning = adcp_schemas::meaning("media-buy/get-products-response.json", "products");
    assert!(documentation.contains(meaning.unwrap()), "{documentation}");
    assert!(
        documentation.contains("are required unless `unchanged` is `true`"),
        "{documentation}"
    );
    assert!(SOURCE.contains("\n/// - `format_ids` or `format_options` is required.\n"));
    assert!(!SOURCE.contains("` member.\n"));
}

#[test]
fn a_status_converts_only_into_one_of_the_same_subject() {
    let converts = |from: &str, to: &str| SOURCE.contains(&format!("status_into!({from}, {to},"));
    assert!(converts("AccountStatus", "ListAccountsRequestStatus"));
    assert!(!converts("OpportunityContextStatus", "GopType"));
    assert!(!converts(
        "RightsConstraintApprovalStatus",
        "CatalogItemStatus"
    ));
}
