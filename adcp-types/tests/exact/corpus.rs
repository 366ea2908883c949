//! AdCP's own examples and payloads drawn from its schemas, labelled by python-jsonschema.

use std::collections::BTreeMap;
use std::path::PathBuf;

use adcp_types::Release;
use adcp_types::validation::{Kind, Schema};
use fastrand::Rng;
use serde_json::Value;

use crate::mutate::mutate;
use crate::oracle::Schemas;
use crate::{assert_none, trip_fault, validate};

fn data() -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("../../shared/data")
}

/// Payloads, each with its label.
type Cases = Vec<(bool, Value)>;

/// Each task's requests and responses.
fn corpus() -> Vec<(String, Kind, Cases)> {
    let mut groups: BTreeMap<(String, bool), Cases> = BTreeMap::new();
    for name in ["documentation", "storyboards", "generated"] {
        let text = std::fs::read_to_string(data().join(format!("corpus/{name}.jsonl"))).unwrap();
        for line in text.lines() {
            let mut case: Value = serde_json::from_str(line).unwrap();
            let key = (
                case["task"].as_str().unwrap().to_owned(),
                case["kind"] == "request",
            );
            groups
                .entry(key)
                .or_default()
                .push((case["valid"] == true, case["payload"].take()));
        }
    }
    assert!(groups.values().map(Vec::len).sum::<usize>() > 3900);
    let kind = |is_request| {
        if is_request {
            Kind::Request
        } else {
            Kind::Response
        }
    };
    groups
        .into_iter()
        .map(|((task, is_request), cases)| (task, kind(is_request), cases))
        .collect()
}

#[test]
#[ignore = "reads the shared corpus"]
fn every_payload_gets_its_label_and_valid_ones_survive_a_trip() {
    let mut faults = Vec::new();
    for (task, kind, cases) in corpus() {
        for (valid, payload) in cases {
            match validate(&task, kind, &payload) {
                Ok(()) if valid => faults.extend(trip_fault(&task, kind, &payload)),
                Err(issues) if !valid && !issues.is_empty() => {}
                verdict => faults.push(format!("{task} {kind:?}: {verdict:?} for {payload}")),
            }
        }
    }
    assert_none(&faults);
}

#[test]
#[ignore = "reads the shared corpus and releases"]
fn the_validator_agrees_with_jsonschema_on_the_corpus_and_its_mutations() {
    let mut rng = Rng::with_seed(8);
    let mut faults = Vec::new();
    let corpus = corpus();
    for &release in Release::ALL {
        let upstream = Schemas::Upstream(data().join(format!("adcp-{}", release.full_version())));
        let mutations = if release == Release::LATEST { 20 } else { 4 };
        for (task, kind, cases) in &corpus {
            let Some(info) = release.task(task) else {
                continue;
            };
            let oracle = upstream.validator(if *kind == Kind::Request {
                info.request_schema
            } else {
                info.response_schema
            });
            let schema = Schema::of(release, task, *kind).unwrap();
            for (_, original) in cases {
                for round in 0..=mutations {
                    let payload = if round == 0 {
                        original.clone()
                    } else {
                        mutate(original, &mut rng)
                    };
                    match (schema.validate(&payload), oracle.validate(&payload)) {
                        (Ok(()), Ok(())) if release == Release::LATEST => {
                            faults.extend(trip_fault(task, *kind, &payload))
                        }
                        (Ok(()), Ok(())) => {}
                        (Err(issues), Err(_)) if !issues.is_empty() => {}
                        (ours, theirs) => {
                            let theirs = theirs.map_err(|error| error.to_string());
                            faults.push(format!(
                                "{release} {task} {kind:?}: {ours:?} against {theirs:?}"
                            ));
                        }
                    }
                }
            }
        }
    }
    assert_none(&faults);
}
