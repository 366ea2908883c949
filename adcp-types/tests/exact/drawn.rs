//! Properties that hold for seeded payloads of every task.

use adcp_types::Release;
use adcp_types::validation::{Document, Kind, Schema};
use adcp_types_codegen::Files;

use crate::draw::Drawer;
use crate::mutate::mutate;
use crate::oracle::Schemas;
use crate::{assert_none, same_json, trip_fault};

/// `ADCP_TEST_DRAWS` raises this for a longer search.
fn draws() -> usize {
    std::env::var("ADCP_TEST_DRAWS").map_or(20, |count| count.parse().unwrap())
}

#[test]
fn drawn_payloads_get_the_oracles_verdict_and_valid_ones_survive_a_trip() {
    let files = Files::latest().unwrap();
    let mut drawer = Drawer::new(&files, 3);
    let (mut faults, mut valid) = (Vec::new(), 0);
    for task in Release::LATEST.tasks() {
        let payloads = [
            (Kind::Request, Some(task.request_schema)),
            (Kind::Response, Some(task.response_schema)),
            (Kind::Working, task.working_schema),
            (Kind::InputRequired, task.input_required_schema),
        ];
        for (kind, path) in payloads
            .into_iter()
            .filter_map(|(kind, path)| Some((kind, path?)))
        {
            let schema = Schema::of(Release::LATEST, task.name, kind).unwrap();
            let oracle = Schemas::Imported(Release::LATEST).validator(path);
            for _ in 0..draws() {
                let drawn = drawer.payload(path, &schema);
                for payload in [
                    mutate(&drawn, &mut drawer.rng),
                    mutate(&drawn, &mut drawer.rng),
                    drawn,
                ] {
                    match (schema.validate(&payload), oracle.is_valid(&payload)) {
                        (Ok(()), true) => {
                            valid += 1;
                            faults.extend(trip_fault(task.name, kind, &payload));
                        }
                        // Decoding an invalid payload may fail, but must not panic.
                        (Err(issues), false) if !issues.is_empty() => {
                            drop(trip_fault(task.name, kind, &payload))
                        }
                        (verdict, _) => faults.push(format!("{path}: {verdict:?} for {payload}")),
                    }
                    let mut text = Vec::new();
                    Document::from_value(&payload).write(&mut text);
                    assert!(
                        same_json(&serde_json::from_slice(&text).unwrap(), &payload),
                        "{payload}"
                    );
                }
            }
        }
    }
    assert_none(&faults);
    assert!(valid > 100 * draws(), "only {valid} payloads were valid");
}

#[test]
fn every_schema_of_every_release_compiles() {
    for &release in Release::ALL {
        for path in release
            .paths()
            .filter(|path| path.contains("-request") || path.contains("-response"))
        {
            assert_eq!(
                Schema::verified(release, path).err(),
                None,
                "{release} {path}"
            );
        }
    }
}

#[test]
fn any_string_is_written_as_serde_json_writes_it() {
    let mut rng = fastrand::Rng::with_seed(5);
    for _ in 0..20_000 {
        let mut text: Vec<char> = (0..rng.usize(..40))
            .map(|_| {
                rng.choice(['a', '!', '#', '[', ']', ' ', 'é', '😀'])
                    .unwrap()
            })
            .collect();
        text.insert(rng.usize(..=text.len()), rng.char('\0'..='\u{80}'));
        let value = serde_json::Value::String(text.into_iter().collect());
        let mut written = Vec::new();
        Document::from_value(&value).write(&mut written);
        assert_eq!(String::from_utf8(written).unwrap(), value.to_string());
    }
}
