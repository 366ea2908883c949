//! Effects outside the database, and a database that is gone.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use adcp_a2a_runtime::prelude::*;
use adcp_a2a_runtime::{Limits, UnresolvedClaim};
use adcp_a2a_tests::agent::{A2a, eventually, message, rpc_body};
use serde_json::json;
use tokio::sync::Semaphore;
use tower::ServiceExt;

use crate::databases::Scratch;
use crate::shop::*;

on_both!(
    any_error_after_an_outside_effect_holds_the_key,
    a_handler_that_runs_on_keeps_its_claim_and_its_share,
);

async fn any_error_after_an_outside_effect_holds_the_key(url: &str) {
    let shop = Replica::start(url).await;
    for (steps, first, retry) in [
        (
            "outside busy",
            "SERVICE_UNAVAILABLE",
            "IDEMPOTENCY_IN_FLIGHT",
        ),
        (
            "outside refuse",
            "SERVICE_UNAVAILABLE",
            "IDEMPOTENCY_IN_FLIGHT",
        ),
        (
            "outside ask",
            "SERVICE_UNAVAILABLE",
            "IDEMPOTENCY_IN_FLIGHT",
        ),
        ("outside turned-down refuse", "BUDGET_TOO_LOW", "completed"),
        ("refuse outside", "BUDGET_TOO_LOW", "completed"),
        ("outside", "completed", "completed"),
    ] {
        let key = steps.replace(' ', "-");
        let answers = [
            shop.acme.call(ELSEWHERE, doing(&key, steps)).await,
            shop.acme.call(ELSEWHERE, doing(&key, "")).await,
        ];
        assert_eq!(answers.each_ref().map(verdict), [first, retry], "{steps}");
    }
    assert_eq!(
        UnresolvedClaim::list(&shop.database).await.unwrap().len(),
        3
    );
}

/// Books with an ad server whose client blocks.
#[adcp_agent(name = "Desk", skills(crate::shop::get_adcp_capabilities, acme_book))]
struct Desk {
    started: AtomicUsize,
    ad_server: Semaphore,
}

#[derive(serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
struct Booking {
    product_id: String,
}

/// Blocks until the ad server answers.
#[adcp_skill(custom, mutating)]
fn acme_book(cx: Context<Desk>, booking: Booking) -> Result<Booking, AdcpError> {
    cx.started.fetch_add(1, SeqCst);
    drop(tokio::runtime::Handle::current().block_on(cx.ad_server.acquire()));
    Ok(booking)
}

/// Lets the handlers end when it is dropped, so that a failed test doesn't hang.
struct AdServer(Arc<Desk>);

impl Drop for AdServer {
    fn drop(&mut self) {
        self.0.ad_server.close();
    }
}

async fn desk(url: &str, limits: Limits) -> (AdServer, axum::Router) {
    let desk = Arc::new(Desk {
        started: 0.into(),
        ad_server: Semaphore::new(0),
    });
    let server = Server::from_shared(Arc::clone(&desk))
        .bearer_token("desk-buyer", "token")
        .bearer_token("other", "other-token");
    (
        AdServer(desk),
        server.limits(limits).database(url).router().await.unwrap(),
    )
}

fn booking(number: usize) -> serde_json::Value {
    json!({"idempotency_key": format!("booking-{number:016}"), "product_id": "ctv"})
}

async fn a_handler_that_runs_on_keeps_its_claim_and_its_share(url: &str) {
    let mut limits = Limits::default();
    (limits.handler_time, limits.calls_per_caller) = (Duration::from_millis(500), 1);
    let (ad_server, router) = desk(url, limits).await;
    let acme = A2a::new(&serve(router).await, Some("token"));
    let database = Database::open(url).await.unwrap();
    let listed = async || UnresolvedClaim::list(&database).await.unwrap().len();
    let lease = async || -> i64 {
        let row = database
            .query_one("SELECT lease_until FROM adcp_claims", &[])
            .await;
        row.unwrap().get(0).unwrap()
    };

    assert_eq!(
        verdict(&acme.call("acme_book", booking(0)).await),
        "SERVICE_UNAVAILABLE"
    );
    assert_eq!(listed().await, 0);
    assert_eq!(
        verdict(&acme.call("acme_book", booking(1)).await),
        "RATE_LIMITED"
    );
    let first = lease().await;
    eventually("the lease to be renewed", async || {
        (lease().await > first).then_some(())
    })
    .await;

    let renewed = lease().await;
    drop(ad_server);
    eventually("the claim to be listed", async || {
        (listed().await == 1).then_some(())
    })
    .await;
    assert!(
        lease().await < renewed,
        "it was listed only when its lease ran out"
    );
    assert_eq!(
        verdict(&acme.call("acme_book", booking(1)).await),
        "completed"
    );
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn one_caller_cannot_take_every_thread() {
    let scratch = Scratch::sqlite();
    let (ad_server, router) = desk(&scratch.url, Limits::default()).await;
    // More than Tokio has threads. They go to the router, as a socket each might pass `ulimit -n`.
    for number in 0..520 {
        let body = rpc_body("SendMessage", message("acme_book", booking(number)));
        let request = axum::http::Request::post("/a2a/jsonrpc")
            .header("host", "localhost")
            .header("authorization", "Bearer token")
            .header("content-type", "application/json")
            .header("a2a-version", "1.0")
            .header("a2a-extensions", adcp_a2a_wire::PROFILE_URI);
        tokio::spawn(
            router
                .clone()
                .oneshot(request.body(axum::body::Body::from(body)).unwrap()),
        );
    }
    let database = Database::open(&scratch.url).await.unwrap();
    let all_claimed = async || {
        let claims = database
            .query("SELECT 1 FROM adcp_claims", &[])
            .await
            .unwrap();
        (claims.len() == 520).then_some(())
    };
    eventually("every call to reach its handler", all_claimed).await;

    let other = A2a::new(&serve(router).await, Some("other-token"));
    assert_eq!(
        verdict(&other.call("get_adcp_capabilities", json!({})).await),
        "completed"
    );
    assert!(ad_server.0.started.load(SeqCst) <= 384);
}

#[cfg(unix)]
#[tokio::test]
async fn no_buy_is_confirmed_once_the_database_file_is_gone() {
    for suffix in ["", "-wal"] {
        let scratch = Scratch::sqlite();
        let shop = Replica::start(&scratch.url).await;
        assert_eq!(
            verdict(&shop.acme.call(INSIDE, doing("before", "")).await),
            "completed"
        );
        std::fs::remove_file(scratch.url.replace("sqlite:", "") + suffix).unwrap();
        for (skill, key) in [(INSIDE, "before"), (INSIDE, "after"), (ELSEWHERE, "later")] {
            let answer = shop.acme.call(skill, doing(key, "")).await;
            assert_eq!(verdict(&answer), "SERVICE_UNAVAILABLE", "{key}");
        }
        assert!(!shop.is_ready().await);
    }
}
