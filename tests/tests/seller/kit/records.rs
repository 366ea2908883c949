//! The kit's stored records, on its own tables and with no server.

use adcp_a2a_kit::buys::{self, ACTIONS, MediaBuy};
use adcp_a2a_kit::creatives::{self, Creative};
use adcp_a2a_kit::delivery::{self, Counts, Delivery};
use adcp_a2a_kit::records::{self, Filter, Records};
use adcp_a2a_kit::sync::{Round, entry_result};
use adcp_a2a_kit::{accounts, notifications, reports};
use adcp_a2a_runtime::checked::Assembled;
use adcp_a2a_runtime::types::documents::AccountStatusChangedWebhookReasonCode::Other;
use adcp_a2a_runtime::types::{Account, AccountStatus, CreativeStatus};
use adcp_a2a_runtime::{Database, ErrorCode};
use tempfile::TempDir;

use super::buys::{active_account, ordered};
use super::*;
use crate::shop::{assert_refused, creative, each, keyed};

async fn database() -> (Database, TempDir) {
    let directory = tempfile::tempdir().unwrap();
    let url = format!("sqlite:{}", directory.path().join("kit.db").display());
    (migrated(&url).await, directory)
}

async fn migrated(url: &str) -> Database {
    let database = Database::open(url).await.unwrap();
    for (name, steps) in [
        ("records", records::MIGRATIONS),
        ("notifications", notifications::MIGRATIONS),
        ("reports", reports::MIGRATIONS),
    ] {
        database.migrate(name, steps).await.unwrap();
    }
    database
}

#[tokio::test]
async fn a_record_is_its_callers_and_its_accounts() {
    let (database, _directory) = database().await;
    let transaction = database.transaction();
    let own = Records::new(&database, &transaction, "acme");
    own.put(&active_account()).await.unwrap();
    for (records, is_found) in [
        (own.within("acct"), true),
        (own.within("other"), false),
        (own.within("other").across_accounts(), true),
        (Records::new(&database, &transaction, "rival"), false),
    ] {
        let found = records.get::<Account>("acct").await.unwrap();
        assert_eq!(found.is_some(), is_found);
    }
}

#[tokio::test]
async fn an_account_takes_only_adcps_steps() {
    let (database, _directory) = database().await;
    let transaction = database.transaction();
    let records = &Records::new(&database, &transaction, "acme");
    let account = &mut active_account();
    let closing = accounts::change_status(records, account, AccountStatus::Closed, Other);
    closing.await.unwrap();
    let reopening = accounts::change_status(records, account, AccountStatus::Active, Other);
    assert_eq!(
        *reopening.await.unwrap_err().code(),
        ErrorCode::InvalidState
    );
    transaction.commit().await.unwrap();

    let transaction = database.transaction();
    let records = &Records::new(&database, &transaction, "acme");
    let listed = accounts::list(records, &typed(json!({"status": "closed"}))).await;
    let listed = checked("list_accounts", listed.map(Assembled::new));
    assert_eq!(each(&listed["accounts"], "account_id"), json!(["acct"]));
}

#[tokio::test]
async fn a_buy_waits_for_the_sellers_review_and_then_reports_its_delivery() {
    let (database, _directory) = database().await;
    review_and_deliver(database).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn the_kits_tables_work_on_postgres() {
    let url = adcp_a2a_tests::outside::fresh_database().await;
    review_and_deliver(migrated(&url).await).await;
}

async fn review_and_deliver(database: Database) {
    let transaction = database.transaction();
    let records = &Records::new(&database, &transaction, "acme");
    let mut buy = ordered(json!([{"budget": 100}, {"budget": 300}])).unwrap();
    buy.save(records, "created").await.unwrap();
    let to = |line: &buys::Line| json!({"creative_id": "a", "package_id": line.package.package_id});
    let assignments: Vec<_> = buy.lines.iter().map(to).collect();
    let request = json!({"creatives": [creative("a")], "assignments": assignments});
    let request = typed(keyed(request));
    let review = |_: &_| Ok(CreativeStatus::PendingReview);
    let results = creatives::sync(records, "acct", &request, review).await;
    buys::assign(records, &request, &mut results.unwrap())
        .await
        .unwrap();
    let status = async || {
        let found = MediaBuy::find(records, buy.id.as_str()).await.unwrap();
        found.unwrap().status().as_str()
    };
    assert_eq!(status().await, "pending_creatives");

    let mut stored: Creative = records.get("a").await.unwrap().unwrap();
    let skipping = stored.change_status(records, CreativeStatus::Suspended, None);
    assert_eq!(*skipping.await.unwrap_err().code(), ErrorCode::InvalidState);
    let approving = stored.change_status(records, CreativeStatus::Approved, None);
    approving.await.unwrap();
    assert_eq!(status().await, "active");

    let mut counts = Counts::default();
    (counts.impressions, counts.spend) = (1000.0, 0.4);
    let mut delivered = Delivery::of(records, &buy).await.unwrap();
    delivered.add(&buy, &"2030-01-01".parse().unwrap(), counts);
    let first = &buy.lines[0].package.package_id;
    delivered.add_to_package(first, &"2030-01-02".parse().unwrap(), counts);
    records.put(&delivered).await.unwrap();
    transaction.commit().await.unwrap();

    let transaction = database.transaction();
    let records = &Records::new(&database, &transaction, "acme");
    let request = typed(json!({}));
    let listed = buys::list(records, &request, Release::LATEST, |_| ACTIONS.to_vec()).await;
    let listed = checked("get_media_buys", listed.map(Assembled::new));
    assert_eq!(each(&listed["media_buys"], "total_budget"), json!([400]));
    for (request, spend) in [
        (json!({}), json!([0.5, 0.3])),
        (json!({"start_date": "2030-01-02"}), json!([0.4, 0])),
    ] {
        let report = delivery::answer(records, &typed(request)).await;
        let report = checked("get_media_buy_delivery", report.map(Assembled::new));
        let packages = &report["media_buy_deliveries"][0]["by_package"];
        assert_eq!(each(packages, "spend"), spend);
    }
    let backwards = typed(json!({"start_date": "2030-01-02", "end_date": "2030-01-01"}));
    let refused = checked(
        "get_media_buy_delivery",
        delivery::answer(records, &backwards)
            .await
            .map(Assembled::new),
    );
    assert_refused(&refused, "VALIDATION_ERROR", "start_date");
}

#[tokio::test]
async fn a_round_numbers_its_entries_and_finds_what_none_named() {
    let (database, _directory) = database().await;
    let transaction = database.transaction();
    let records = &Records::new(&database, &transaction, "acme");
    let stored = ["a", "b"].map(|id| Account::new(id, id, AccountStatus::Active));
    records.add(&stored).await.unwrap();
    let mut round = Round::<Account>::begin(records, "accounts").await.unwrap();
    let places = ["new", "a"].map(|id| round.enter(id).unwrap());
    assert_eq!(places, ["accounts[0].", "accounts[1]."]);
    assert_eq!(round.missing(Filter::default()).await.unwrap(), stored[1..]);
    records.add_workload(9 << 20);
    assert_eq!(round.enter("c").unwrap_err().field(), Some("accounts"));
}

#[test]
fn only_an_entrys_own_fault_fails_alone() {
    let own = AdcpError::new(ErrorCode::InvalidRequest, "wrong");
    assert_eq!(entry_result(Err(own), |_| "failed").unwrap(), "failed");
    assert!(entry_result(Err(AdcpError::internal("no database")), |_| "failed").is_err());
}
