//! What Python's `adcp` makes of our challenges, events, reports and refinements. It is one test,
//! because the SDK takes many seconds to import.

use std::process::Command;

use adcp_a2a_kit::reports::{Correction, Reports};
use adcp_a2a_tests::agent::{http, json_of};
use adcp_a2a_tests::{peers, shared, workspace};
use serde_json::{Value, json};

use super::hook::{Hook, Received, SECRET};
use super::station::*;
use super::subscriptions::{purged, send};
use crate::proposals::recorded_refinements;
use crate::shop::Shop;

fn message(sent: &Received, text: &str) -> Value {
    let headers = sent.headers.iter();
    let headers = headers.map(|(name, value)| (name.as_str(), value.to_str().unwrap()));
    json!({"url": sent.url, "headers": Value::from_iter(headers), "body": text})
}

/// The example's refinements, and then the first again with terms that its digest doesn't cover.
async fn refinements() -> Value {
    let shop = Shop::open(&[]);
    let mut records = recorded_refinements(&shop).await;
    let mut altered = records[0].clone();
    let terms = &mut altered["response"]["results"][0]["proposals"][0]["commercial_terms"];
    terms["total_budget"]["amount"] = 4999.into();
    records.push(altered);
    let declared = shop.acme.call("get_adcp_capabilities", json!({})).await;
    json!({"declared": declared["media_buy"]["proposal_refinement"], "records": records})
}

#[tokio::test]
#[ignore = "needs the official SDKs at ADCP_PEERS"]
async fn pythons_adcp_accepts_our_challenges_events_reports_and_refinements() {
    let (station, hook) = (Station::idle(), Hook::start().await);
    let air = station.open().await;
    subscribe(
        &air.acme,
        "a",
        json!([hook.subscriber("s", &["creative.purged"])]),
    )
    .await;
    subscribe_to_agent(
        &air.acme,
        json!([hook.subscriber("s", &["capabilities.changed"])]),
    )
    .await;
    send(&air.database, &purged("a", "Prêt")).await;
    register(&air.acme, hook.reporting("daily", "HMAC-SHA256")).await;
    station.change(|it| it.numbers = Numbers::Late);
    station.reach("01-02T00:00", &air.database).await;
    let (transaction, day) = (
        air.database.transaction(),
        at("01-01T00:00")..at("01-02T00:00"),
    );
    let (reports, row) = (Reports::new(&transaction, "acme"), delivery("mb_1", 7.0));
    reports
        .correct(Correction::Adjusted, day, &row, at("01-02T00:00"))
        .await
        .unwrap();
    transaction.commit().await.unwrap();
    station.change(|it| it.numbers = Numbers::In);
    station.reach("01-02T01:00", &air.database).await;

    let sent = [hook.challenges(), hook.events(5).await].concat();
    let whole = sent.iter().map(|it| message(it, &it.text));
    let altered = [&sent[0], &sent[6]].map(|it| message(it, &format!("{} ", it.text)));
    let jwks = http()
        .get(format!("{}/.well-known/jwks.json", air.url))
        .send();
    let jwks = json_of(jwks.await.unwrap()).await;
    let job = json!({
        "jwks": jwks,
        "secret": SECRET,
        "messages": Value::from_iter(whole.chain(altered)),
        "refinements": refinements().await,
    });
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, job.to_string()).unwrap();
    let output = Command::new(shared().join("peers/offline.sh"))
        .arg(peers().join("adcp/venv/bin/python"))
        .arg(workspace().join("tests/tests/seller/events/receive.py"))
        .arg(file.path())
        .output()
        .unwrap();
    let [verdicts, log] = [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
    let expected = [
        "challenge for a",
        "challenge for agent",
        "purged Prêt",
        "delayed 1",
        "adjusted 2",
        "scheduled 3",
        "final 4",
        "webhook_signature_digest_mismatch",
        "signature_legacy_failed",
        "revised",
        "partial",
        "unable",
        "revised",
        "revised",
        "revised",
        "revised",
        "partial",
        "revised",
        "finalized",
        "terms_digest",
    ];
    assert_eq!(Vec::from_iter(verdicts.lines()), expected, "{log}");
}
