//! `adagents.json`, `brand.json` and the webhooks' bodies.

use std::path::PathBuf;

use adcp_schemas::DOCUMENTS;
use adcp_types::documents::*;
use adcp_types::validation::{Schema, Validate};
use adcp_types::{Impairment, Payload, Release};
use adcp_types_codegen::Files;
use serde_json::{Value, json};

use crate::draw::Drawer;
use crate::mutate::mutate;
use crate::oracle::Schemas;
use crate::{assert_none, same_json};

/// Whether a valid document comes back from its type unchanged, and valid.
type Trip = fn(&Value) -> bool;

fn trip<T: Validate>(json: &Value) -> bool {
    T::from_json(json)
        .is_ok_and(|typed| typed.validate().is_ok() && same_json(&typed.to_json(), json))
}

/// In the order of `DOCUMENTS`.
const TRIPS: [Trip; 24] = [
    trip::<AdagentsJson>,
    trip::<BrandJson>,
    trip::<RevocationNotification>,
    trip::<CollectionListChangedWebhook>,
    trip::<ArtifactWebhookPayload>,
    trip::<AccountChangeRecordedWebhook>,
    trip::<AccountStatusChangedWebhook>,
    trip::<AgentWebhookChallenge>,
    trip::<CapabilitiesChangedWebhook>,
    trip::<Impairment>,
    trip::<IndicatorsChangedWebhook>,
    trip::<McpWebhookPayload>,
    trip::<PrincipalChangedWebhook>,
    trip::<ReportingDeliveryReadyWebhook>,
    trip::<ReportingLedgerChangedWebhook>,
    trip::<ReportingStatusChangedWebhook>,
    trip::<WebhookChallengeResponse>,
    trip::<WebhookChallenge>,
    trip::<WholesaleFeedWebhook>,
    trip::<CreativeAssignmentChangedWebhook>,
    trip::<CreativePurgedWebhook>,
    trip::<CreativeStatusChangedWebhook>,
    trip::<MediaBuyDeliveryWebhookResult>,
    trip::<PropertyListChangedWebhook>,
];

/// Compares our verdict with the oracle's, and counts the valid documents.
fn check(
    schemas: &Schemas,
    mut documents: impl FnMut(&'static str, &Schema) -> Vec<Value>,
) -> usize {
    assert_eq!(DOCUMENTS.len(), TRIPS.len());
    let (mut faults, mut valid) = (Vec::new(), 0);
    for (path, trip) in DOCUMENTS.iter().zip(TRIPS) {
        let schema = Schema::file(Release::LATEST, path).unwrap();
        let oracle = schemas.validator(path);
        for document in documents(path, &schema) {
            match (schema.validate(&document), oracle.is_valid(&document)) {
                (Ok(()), true) if trip(&document) => valid += 1,
                (Err(_), false) => {}
                (verdict, _) => faults.push(format!("{path}: {verdict:?} for {document}")),
            }
        }
    }
    assert_none(&faults);
    valid
}

#[test]
fn drawn_documents_get_the_oracles_verdict_and_valid_ones_survive_a_trip() {
    let files = Files::latest().unwrap();
    let mut drawer = Drawer::new(&files, 13);
    let valid = check(&Schemas::Imported(Release::LATEST), |path, schema| {
        let pairs = (0..30).map(|_| {
            let drawn = drawer.payload(path, schema);
            [mutate(&drawn, &mut drawer.rng), drawn]
        });
        pairs.flatten().collect()
    });
    assert!(valid > 400, "{valid}");
}

fn upstream() -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("../../shared/data/adcp-3.2.7")
}

#[test]
#[ignore = "reads the upstream release"]
fn upstreams_examples_get_the_verdict_of_upstreams_schemas() {
    let mut rng = fastrand::Rng::with_seed(17);
    let valid = check(&Schemas::Upstream(upstream()), |path, _| {
        let schema: Value =
            serde_json::from_slice(&std::fs::read(upstream().join(path)).unwrap()).unwrap();
        let mut documents = Vec::new();
        for example in schema["examples"].as_array().into_iter().flatten() {
            let example = example.get("data").unwrap_or(example);
            documents.push(example.clone());
            documents.extend((0..20).map(|_| mutate(example, &mut rng)));
        }
        documents
    });
    assert!(valid > 50, "{valid}");
}

#[test]
#[ignore = "reads the upstream release"]
fn every_webhook_of_the_release_is_a_document() {
    // This one is a buyer's registration, not a body.
    let known = [DOCUMENTS, &["core/reporting-webhook.json"]].concat();
    let folders = std::fs::read_dir(upstream()).unwrap();
    let files = folders.flat_map(|folder| {
        std::fs::read_dir(folder.unwrap().path())
            .into_iter()
            .flatten()
    });
    let endings = [
        "-webhook.json",
        "-webhook-payload.json",
        "-notification.json",
    ];
    let mut webhooks: Vec<PathBuf> = files.map(|file| file.unwrap().path()).collect();
    webhooks.retain(|path| {
        endings
            .iter()
            .any(|ending| path.to_string_lossy().ends_with(ending))
    });
    assert!(webhooks.len() > 15);
    webhooks.retain(|path| !known.iter().any(|known| path.ends_with(known)));
    assert_eq!(webhooks, [] as [PathBuf; 0]);
}

#[test]
fn every_releases_documents_compile() {
    for &release in Release::ALL {
        assert!(
            release
                .file("adagents.json")
                .and(release.file("brand.json"))
                .is_some()
        );
        for path in DOCUMENTS.iter().filter(|path| release.file(path).is_some()) {
            assert_eq!(
                Schema::verified(release, path).err(),
                None,
                "{release} {path}"
            );
        }
    }
}

#[test]
fn a_publishers_file_names_its_agents() {
    let file = AdagentsJson::from_json(&json!({
        "authorized_agents": [{
            "url": "https://sales.example",
            "authorized_for": "Sports",
            "authorization_type": "property_tags",
            "property_tags": ["sports"],
        }],
    }))
    .unwrap();
    assert_eq!(file.validate(), Ok(()));
    let agents = &file.as_inline().unwrap().authorized_agents;
    assert_eq!(agents[0].url(), Some("https://sales.example"));
}
