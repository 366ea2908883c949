//! Every payload of the shared corpus, through the macro.

use std::path::Path;

use adcp_schemas::Release;
use adcp_types_validate::Schema;
use serde_json::json;

use crate::expand;
use crate::payloads::{Case, corpus};

fn cases(valid: bool) -> impl Iterator<Item = Case> {
    let shared = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared");
    let all = corpus(&shared).into_iter();
    all.filter(move |case| case.valid == valid)
}

#[track_caller]
fn assert_none(faults: impl Iterator<Item = String>) {
    let faults: Vec<String> = faults.map(|it| it.chars().take(500).collect()).collect();
    let shown = faults[..faults.len().min(40)].join("\n");
    assert!(faults.is_empty(), "{} faults:\n{shown}", faults.len());
}

fn refusal(literal: String) -> Option<String> {
    Some(format!("{:?} for {literal}", expand(&literal).err()?))
}

#[test]
#[ignore = "reads the shared corpus"]
fn every_valid_payload_expands() {
    assert_none(cases(true).filter_map(|case| refusal(case.literal())));
}

#[test]
#[ignore = "reads the shared corpus"]
fn every_valid_payload_expands_with_expressions_for_its_leaves() {
    assert_none(cases(true).filter_map(|case| refusal(case.with_expressions())));
}

#[test]
#[ignore = "reads the shared corpus"]
fn no_invalid_payload_expands_unless_it_lacks_only_what_is_filled_in() {
    let expanded = cases(false).filter(|case| expand(&case.literal()).is_ok());
    let unexcused = expanded.filter(|case| !is_valid_once_filled(case));
    assert_none(unexcused.map(|case| case.literal()));
}

fn is_valid_once_filled(case: &Case) -> bool {
    let mut tasks = adcp_schemas::TASKS.iter();
    let schema = tasks.find_map(|task| match case.type_name.strip_prefix(task.type_name)? {
        "Request" => Some(task.request_schema),
        "Response" => Some(task.response_schema),
        _ => None,
    });
    let schema = Schema::file(Release::LATEST, schema.unwrap()).unwrap();
    ["completed", "failed"].into_iter().any(|status| {
        let mut payload = case.payload.clone();
        let members = payload.as_object_mut().unwrap();
        let mut fill = |key: &str, value| _ = members.entry(key).or_insert(value);
        if case.type_name.ends_with("Request") {
            fill("idempotency_key", json!("0123456789abcdef0123"));
        } else {
            fill("status", json!(status));
        }
        if case.type_name == "GetAdcpCapabilitiesResponse" {
            let adcp = json!({"major_versions": [3], "idempotency": {"supported": false}});
            fill("adcp", adcp);
        }
        schema.validate(&payload).is_ok()
    })
}
