//! The schedule of delivery reports, on a clock that the test sets.

use std::sync::Arc;

use adcp_a2a_kit::reports::{Correction, Reporter, Reports};
use adcp_a2a_runtime::events::Routine;
use adcp_a2a_runtime::tenants::{Host, Tenant};
use adcp_a2a_runtime::types::validation::Schema;
use adcp_a2a_runtime::{Database, Release, Webhooks};
use adcp_a2a_tests::agent::A2a;
use adcp_a2a_tests::outside::fresh_database;
use serde_json::{Value, json};
use tokio::sync::Barrier;

use super::hook::{Hook, SECRET, listen};
use super::station::*;
use crate::shop::{ACME, assert_refused, with};

/// Each report as its kind, its period, when it was made and when the next is expected.
async fn timeline(hook: &Hook, count: usize) -> Vec<String> {
    let schema = Schema::file(Release::LATEST, "core/mcp-webhook-payload.json").unwrap();
    let short = |time: &Value| time.as_str().map_or("never", |it| &it[5..16]).to_owned();
    let reports = hook.events(count).await.into_iter().zip(1..);
    let lines = reports.map(|(report, number)| {
        schema.validate(&report.body).unwrap();
        let result = &report.body["result"];
        assert_eq!(result["sequence_number"], number, "{result}");
        format!(
            "{} {}..{} at {}, next {}",
            result["notification_type"].as_str().unwrap(),
            short(&result["reporting_period"]["start"]),
            short(&result["reporting_period"]["end"]),
            short(&report.body["timestamp"]),
            short(&result["next_expected_at"]),
        )
    });
    lines.collect()
}

async fn reporting(station: &Station, frequency: &str) -> (OnAir, Hook) {
    let (air, hook) = (station.open().await, Hook::start().await);
    register(&air.acme, hook.reporting(frequency, "Bearer")).await;
    (air, hook)
}

#[tokio::test]
async fn each_period_is_reported_after_its_delay_and_then_the_whole_flight() {
    let station = Station::new("03-01T09:30", "03-03T12:00", product("UTC", 60));
    station.change(|it| it.products.push(product("UTC", 240)));
    let (air, hook) = reporting(&station, "daily").await;
    let times = ["03-02T03:59", "03-02T04:00", "03-02T04:01", "03-03T05:00"];
    for time in times
        .into_iter()
        .chain(["03-03T15:59", "03-03T16:00", "04-01T00:00"])
    {
        station.reach(time, &air.database).await;
    }
    let expected = [
        "scheduled 03-01T09:30..03-02T00:00 at 03-02T04:00, next 03-03T04:00",
        "scheduled 03-02T00:00..03-03T00:00 at 03-03T05:00, next 03-03T16:00",
        "scheduled 03-03T00:00..03-03T12:00 at 03-03T16:00, next 03-03T16:00",
        "final 03-01T09:30..03-03T12:00 at 03-03T16:00, next never",
    ];
    assert_eq!(timeline(&hook, 4).await, expected);
    let again = json!({"reporting_webhook": hook.reporting("daily", "Bearer")});
    assert_refused(
        &update(&air.acme, again).await,
        "INVALID_STATE",
        "reporting_webhook",
    );
}

#[tokio::test]
async fn periods_follow_the_products_time_zone_through_changes_of_the_clocks() {
    for (zone, frequency, bounds) in [
        // A day of 23 hours.
        (
            "America/New_York",
            "daily",
            ["03-08T12:00", "03-09T05:00", "03-10T04:00", "03-10T05:00"],
        ),
        // The clocks skip midnight.
        (
            "America/Havana",
            "daily",
            ["03-08T12:00", "03-09T05:00", "03-10T04:00", "03-10T05:00"],
        ),
        // One o'clock comes twice.
        (
            "America/New_York",
            "hourly",
            ["11-02T05:10", "11-02T06:00", "11-02T07:00", "11-02T07:30"],
        ),
        (
            "Asia/Kathmandu",
            "hourly",
            ["03-01T00:00", "03-01T00:15", "03-01T01:15", "03-01T02:00"],
        ),
        (
            "Europe/Berlin",
            "monthly",
            ["02-10T00:00", "02-28T23:00", "03-31T22:00", "04-02T00:00"],
        ),
    ] {
        let station = Station::new(bounds[0], bounds[3], product(zone, 0));
        let (air, hook) = reporting(&station, frequency).await;
        station.reach("12-31T00:00", &air.database).await;
        let lines = timeline(&hook, 4).await;
        for (line, pair) in lines.iter().zip(bounds.windows(2)) {
            let expected = format!("scheduled {}..{} ", pair[0], pair[1]);
            assert!(line.starts_with(&expected), "{zone}: {lines:#?}");
        }
        assert!(lines[3].starts_with("final"), "{zone}: {lines:#?}");
    }
}

#[tokio::test]
async fn the_buyer_is_told_once_of_each_late_report_and_gets_it_afterwards() {
    for trouble in [
        Numbers::Late,
        Numbers::Failing,
        Numbers::Panicking,
        Numbers::Invalid,
    ] {
        let station = Station::new("03-01T00:00", "03-03T00:00", product("UTC", 0));
        let (air, hook) = reporting(&station, "daily").await;
        station.change(|it| it.numbers = trouble);
        for time in [
            "03-02T00:00",
            "03-02T00:01",
            "03-03T00:00",
            "03-03T01:00",
            "03-03T02:00",
        ] {
            station.reach(time, &air.database).await;
        }
        station.change(|it| it.numbers = Numbers::In);
        station.reach("03-03T03:00", &air.database).await;
        let expected = [
            "delayed 03-01T00:00..03-02T00:00 at 03-02T00:00, next 03-02T00:01",
            "delayed 03-02T00:00..03-03T00:00 at 03-03T00:00, next 03-03T01:00",
            "delayed 03-01T00:00..03-03T00:00 at 03-03T01:00, next 03-03T02:00",
            "scheduled 03-01T00:00..03-02T00:00 at 03-03T03:00, next 03-03T03:00",
            "scheduled 03-02T00:00..03-03T00:00 at 03-03T03:00, next 03-03T03:00",
            "final 03-01T00:00..03-03T00:00 at 03-03T03:00, next never",
        ];
        assert_eq!(timeline(&hook, 6).await, expected);
        let row = &hook.events(6).await[0].body["result"]["media_buy_deliveries"][0];
        assert_eq!(
            (&row["status"], &row["totals"]),
            (&json!("reporting_delayed"), &json!({}))
        );
    }
}

#[tokio::test]
async fn a_changed_registration_holds_from_the_next_report_and_leaves_no_gap() {
    let station = Station::new("03-01T00:00", "03-02T12:00", product("UTC", 0));
    let (air, hook) = reporting(&station, "daily").await;
    station.reach("03-02T10:20", &air.database).await;
    register(&air.acme, hook.reporting("hourly", "HMAC-SHA256")).await;
    station.reach("03-02T12:00", &air.database).await;
    let expected = [
        "scheduled 03-01T00:00..03-02T00:00 at 03-02T10:20, next 03-02T12:00",
        "scheduled 03-02T00:00..03-02T10:00 at 03-02T12:00, next 03-02T12:00",
        "scheduled 03-02T10:00..03-02T11:00 at 03-02T12:00, next 03-02T12:00",
        "scheduled 03-02T11:00..03-02T12:00 at 03-02T12:00, next 03-02T12:00",
        "final 03-01T00:00..03-02T12:00 at 03-02T12:00, next never",
    ];
    assert_eq!(timeline(&hook, 5).await, expected);
    let [old, new, ..] = &hook.events(5).await[..] else {
        unreachable!()
    };
    assert!(old.url.ends_with("/daily") && new.url.ends_with("/hourly"));
    assert_eq!(old.headers["authorization"], format!("Bearer {SECRET}"));
    assert!(
        new.headers.contains_key("x-adcp-signature") && !new.headers.contains_key("authorization")
    );
}

#[tokio::test]
async fn reports_begin_with_the_current_period_and_follow_an_extension_and_a_cancellation() {
    let station = Station::new("02-01T00:00", "03-01T18:00", product("UTC", 0));
    station.change(|it| it.now = at("03-01T08:00"));
    let (air, hook) = reporting(&station, "daily").await;
    station.change(|it| it.flight.end = at("03-09T00:00"));
    update(&air.acme, json!({})).await;
    station.reach("03-02T06:00", &air.database).await;
    update(&air.rival, json!({"canceled": true})).await;
    station.reach("03-02T07:00", &air.database).await;
    update(&air.acme, json!({"canceled": true})).await;
    station.reach("03-02T07:00", &air.database).await;
    let expected = [
        "scheduled 03-01T00:00..03-02T00:00 at 03-02T06:00, next 03-03T00:00",
        "scheduled 03-02T00:00..03-02T07:00 at 03-02T07:00, next 03-02T07:00",
        "final 02-01T00:00..03-02T07:00 at 03-02T07:00, next never",
    ];
    assert_eq!(timeline(&hook, 3).await, expected);
}

#[tokio::test]
async fn a_buy_canceled_before_its_start_gets_only_the_final_report() {
    let station = Station::new("03-05T00:00", "03-09T00:00", product("UTC", 0));
    station.change(|it| it.now = at("03-01T08:00"));
    let (air, hook) = reporting(&station, "daily").await;
    update(&air.acme, json!({"canceled": true})).await;
    station.reach("03-01T08:00", &air.database).await;
    let expected = ["final 03-01T08:00..03-01T08:00 at 03-01T08:00, next never"];
    assert_eq!(timeline(&hook, 1).await, expected);
}

#[tokio::test]
async fn a_correction_takes_the_next_number_and_none_follows_the_final_report() {
    let station = Station::new("03-01T00:00", "03-02T06:00", product("UTC", 0));
    let (air, hook) = reporting(&station, "daily").await;
    for (time, is_sent) in [("03-02T01:00", true), ("03-02T06:00", false)] {
        station.reach(time, &air.database).await;
        let (transaction, day) = (
            air.database.transaction(),
            at("03-01T00:00")..at("03-02T00:00"),
        );
        let (reports, row) = (Reports::new(&transaction, "acme"), delivery("mb_1", 7.0));
        let correcting = reports.correct(Correction::Adjusted, day, &row, at(time));
        assert_eq!(correcting.await.unwrap(), is_sent);
        transaction.commit().await.unwrap();
    }
    let expected = "adjusted 03-01T00:00..03-02T00:00 at 03-02T01:00, next 03-02T06:00";
    assert_eq!(timeline(&hook, 4).await[1], expected);
    let row = &hook.events(4).await[1].body["result"]["media_buy_deliveries"][0];
    assert_eq!(
        (&row["is_adjusted"], &row["totals"]["impressions"]),
        (&json!(true), &json!(7))
    );
}

#[tokio::test]
async fn a_report_has_the_requested_metrics_and_echoes_what_was_registered() {
    let (station, hook) = (Station::idle(), Hook::start().await);
    let air = station.open().await;
    let more = json!({
        "requested_metrics": ["clicks", "viewable_rate"],
        "token": "the-buyers-own-token",
        "operation_id": "op-7",
    });
    let webhook = with(hook.reporting("daily", "Bearer"), more);
    update(
        &air.acme,
        json!({"reporting_webhook": webhook, "context": {"trace": "é"}}),
    )
    .await;
    station.reach("01-02T00:00", &air.database).await;
    let body = &hook.events(2).await[0].body;
    let echoed = ["token", "operation_id", "context"].map(|name| &body[name]);
    assert_eq!(
        json!(echoed),
        json!(["the-buyers-own-token", "op-7", {"trace": "é"}])
    );
    let row = &body["result"]["media_buy_deliveries"][0];
    let totals = json!({"impressions": 1440, "spend": 2, "clicks": 3, "viewability": {"viewable_rate": 0.5}});
    assert_eq!(row["totals"], totals);
    let package = json!({"package_id": "p", "pricing_model": "cpm", "rate": 1, "currency": "EUR", "spend": 2, "clicks": 3});
    assert_eq!(row["by_package"], json!([package]));
}

#[tokio::test]
async fn a_webhook_that_the_guard_or_a_product_rules_out_is_refused() {
    let (station, hook) = (Station::idle(), Hook::start().await);
    let request = json!({"reporting_webhook": hook.reporting("hourly", "Bearer")});
    let guarded = OnAir::start(station.server().webhooks(Webhooks::new()), &memory().await).await;
    let answer = update(&guarded.acme, request.clone()).await;
    assert_refused(&answer, "INVALID_REQUEST", "reporting_webhook.url");

    let air = station.open().await;
    let [mut silent, mut slow] = [0; 2].map(|_| product("UTC", 0));
    silent.supports_webhooks = false;
    slow.available_reporting_frequencies.remove(0);
    for (other, field) in [
        (silent, "reporting_webhook"),
        (slow, "reporting_webhook.reporting_frequency"),
        (product("Asia/Tokyo", 0), "reporting_webhook"),
        (product("Eastern", 0), "reporting_webhook"),
    ] {
        station.change(|it| it.products = vec![product("UTC", 0), other]);
        assert_refused(
            &update(&air.acme, request.clone()).await,
            "UNSUPPORTED_FEATURE",
            field,
        );
    }
}

/// One replica stalls for longer than its lease, so that another makes the same report.
async fn a_report_is_made_once_across_replicas_and_restarts(url: &str) {
    let station = Station::new("03-01T00:00", "03-03T00:00", product("UTC", 0));
    let (hook, database) = (Hook::start().await, Database::open(url).await.unwrap());
    let first = OnAir::start(station.server(), &database).await;
    register(&first.acme, hook.reporting("daily", "Bearer")).await;
    first.running.shutdown().await;

    let barrier = Arc::new(Barrier::new(2));
    let stalling = Arc::clone(&barrier);
    let stalled = station.on_its_clock(Reporter::new(move |station, wanted| {
        let barrier = Arc::clone(&stalling);
        async move {
            barrier.wait().await;
            barrier.wait().await;
            measure(station, wanted).await
        }
    }));
    station.change(|it| it.now = at("03-02T00:00"));
    let agent = Arc::new(station.clone());
    let other = async {
        barrier.wait().await;
        station.reach("03-02T00:05", &database).await;
        barrier.wait().await;
    };
    tokio::join!(stalled.run(&agent, &database), other)
        .0
        .unwrap();

    station.change(|it| it.now = at("03-03T00:00"));
    let mut replicas = Vec::new();
    for _ in 0..3 {
        let server = station
            .server()
            .routine(station.on_its_clock(Reporter::new(measure)));
        replicas.push(OnAir::start(server, &database).await);
    }
    let expected = [
        "scheduled 03-01T00:00..03-02T00:00 at 03-02T00:05, next 03-03T00:00",
        "scheduled 03-02T00:00..03-03T00:00 at 03-03T00:00, next 03-03T00:00",
        "final 03-01T00:00..03-03T00:00 at 03-03T00:00, next never",
    ];
    assert_eq!(timeline(&hook, 3).await, expected);
}

#[tokio::test]
async fn a_report_is_made_once_on_sqlite() {
    let folder = tempfile::tempdir().unwrap();
    let url = format!("sqlite:{}/station.db", folder.path().display());
    a_report_is_made_once_across_replicas_and_restarts(&url).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_report_is_made_once_on_postgres() {
    a_report_is_made_once_across_replicas_and_restarts(&fresh_database().await).await;
}

#[tokio::test]
async fn each_tenant_has_its_own_reports_for_a_buy_of_the_same_id() {
    let (station, host) = (Station::idle(), Host::new(memory().await));
    let ((listener, url), router) = (listen().await, host.router());
    tokio::spawn(async move { axum::serve(listener, router).await });
    let mut hooks = Vec::new();
    for (tenant, frequency, count) in [("a", "daily", 2), ("b", "hourly", 25)] {
        let server = station
            .server()
            .routine(station.on_its_clock(Reporter::new(measure)));
        let place = Tenant::new(tenant).path(format!("/{tenant}"));
        host.add(place, server).await.unwrap();
        let (hook, caller) = (
            Hook::start().await,
            A2a::new(&format!("{url}/{tenant}"), Some(ACME)),
        );
        register(&caller, hook.reporting(frequency, "Bearer")).await;
        hooks.push((hook, count));
    }
    station.change(|it| it.now = at("01-02T00:00"));
    for (hook, count) in hooks {
        let last = timeline(&hook, count).await.split_off(count - 1);
        assert_eq!(
            last,
            ["final 01-01T00:00..01-02T00:00 at 01-02T00:00, next never"]
        );
    }
}
