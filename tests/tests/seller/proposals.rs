//! Proposals, through their own tasks and through `get_products`.

use serde_json::{Value, json};

use crate::shop::*;

async fn draft(shop: &Shop, product_ids: &[&str]) -> Value {
    let request = json!({"brief": "Sports, for $20K.", "criteria": {"product_ids": product_ids}});
    let mut answer = shop.ask("request_proposals", request).await;
    assert_eq!(answer["outcome"], "proposed", "{answer}");
    answer["proposals"][0].take()
}

fn refinement(proposal: &Value, members: Value) -> Value {
    let refinement = with(
        json!({"proposal_id": proposal["proposal_id"], "action": "revise"}),
        members,
    );
    json!({"idempotency_key": key(), "refinements": [refinement]})
}

async fn refine(shop: &Shop, proposal: &Value, members: Value) -> Value {
    let request = refinement(proposal, members);
    shop.acme.call("refine_proposals", request).await
}

async fn finalize(shop: &Shop, draft: &Value) -> Value {
    refine(shop, draft, json!({"action": "finalize"})).await
}

pub(crate) async fn held(shop: &Shop, product_id: &str) -> Value {
    finalize(shop, &draft(shop, &[product_id]).await).await["results"][0]["proposal"].take()
}

async fn accept(shop: &Shop, proposal: &Value) -> Value {
    let request = json!({"proposal_id": proposal["proposal_id"], "proposal_terms_digest": proposal["terms_digest"]});
    shop.ask("accept_proposal", request).await
}

async fn decline(shop: &Shop, proposal: &Value) -> Value {
    let declines = json!([{"proposal_id": proposal["proposal_id"], "reason": "inventory_fit"}]);
    let request = json!({"idempotency_key": key(), "declines": declines});
    shop.acme.call("decline_proposals", request).await["results"][0]["outcome"].take()
}

/// A refinement of each kind and outcome, with the answer and the proposal that it began from.
pub(crate) async fn recorded_refinements(shop: &Shop) -> Vec<Value> {
    let source = draft(shop, &[DISPLAY, "harbor_video_standard"]).await;
    let budget = |max: u32, currency: &str| json!({"constraints": {"total_budget": {"max": max, "currency": currency}}});
    let mut records = Vec::new();
    for change in [
        budget(5000, "USD"),
        budget(5000, "EUR"),
        budget(50, "USD"),
        json!({"constraints": {"cpm": {"max": 10, "currency": "USD"}}}),
        json!({"constraints": {"impressions": {"min": 1_000_000}}}),
        json!({"constraints": {"flight": {"end_no_earlier_than": END}}}),
        json!({"product_changes": {DISPLAY: "omit"}}),
        json!({"product_changes": {"absent": "include"}}),
        json!({"alternatives": {"count": 2}}),
        json!({"action": "finalize"}),
    ] {
        let request = refinement(&source, change);
        let response = shop.acme.call("refine_proposals", request.clone()).await;
        records.push(json!({"source": source, "request": request, "response": response}));
    }
    records
}

#[tokio::test]
async fn a_draft_is_held_once_and_accepted_once() {
    let shop = Shop::open(&[]);
    let draft = draft(&shop, &[DISPLAY]).await;
    assert_refused(
        &accept(&shop, &draft).await,
        "PROPOSAL_NOT_COMMITTED",
        "proposal_id",
    );
    let hold = finalize(&shop, &draft).await["results"][0]["proposal"].take();
    assert_eq!(hold["terms_digest"], draft["terms_digest"]);
    let forged = with(
        hold.clone(),
        json!({"terms_digest": format!("sha256:{}", "a".repeat(43))}),
    );
    assert_refused(
        &accept(&shop, &forged).await,
        "INVALID_REQUEST",
        "proposal_terms_digest",
    );

    let other = with(account(), json!({"operator": "other.example"}));
    let elsewhere = json!({"account": other, "proposal_id": hold["proposal_id"], "proposal_terms_digest": hold["terms_digest"]});
    assert_refused(
        &shop.ask("accept_proposal", elsewhere).await,
        "PROPOSAL_NOT_FOUND",
        "proposal_id",
    );

    let buy = accept(&shop, &hold).await;
    assert_eq!(
        buy["accepted_proposal"]["media_buy_id"], buy["media_buy_id"],
        "{buy}"
    );
    assert_eq!(
        shop.read(&buy).await["packages"][0]["impressions"],
        2_500_000
    );
    assert_refused(&accept(&shop, &hold).await, "INVALID_STATE", "proposal_id");
    assert_refused(
        &finalize(&shop, &draft).await,
        "INVALID_STATE",
        "refinements[0].proposal_id",
    );
    assert_eq!(decline(&shop, &hold).await, "unable");

    let reserved = accept(&shop, &held(&shop, GUARANTEED).await).await;
    assert_eq!(shop.outcome(&reserved).await["result"]["revision"], 1);
}

pub(crate) async fn two_replicas_accept_once(first: &Shop, second: &Shop) {
    for _ in 0..5 {
        let hold = held(first, DISPLAY).await;
        let answers = <[_; 2]>::from(tokio::join!(accept(first, &hold), accept(second, &hold)));
        let mut codes = answers.map(|it| it["adcp_error"]["code"].to_string());
        codes.sort();
        assert_eq!(codes, [r#""INVALID_STATE""#, "null"]);
    }
}

#[tokio::test]
async fn a_hold_keeps_its_price_until_it_lapses_or_is_declined() {
    let shop = Shop::open(&["--sandbox"]);
    let draft = draft(&shop, &[DISPLAY]).await;
    let lapsed = finalize(&shop, &draft).await["results"][0]["proposal"].take();
    let expiry = json!({"operation": "expire_proposal", "proposal_id": lapsed["proposal_id"]});
    shop.control("compact_product_lifecycle_probe", expiry)
        .await;
    assert_refused(
        &accept(&shop, &lapsed).await,
        "PROPOSAL_EXPIRED",
        "proposal_id",
    );

    let declined = finalize(&shop, &draft).await["results"][0]["proposal"].take();
    assert_eq!(decline(&shop, &declined).await, "declined");
    assert_refused(
        &accept(&shop, &declined).await,
        "INVALID_STATE",
        "proposal_id",
    );

    let hold = finalize(&shop, &draft).await["results"][0]["proposal"].take();
    // The seeded product replaces this one, and has none of its prices.
    shop.control("seed_product", json!({"product_id": DISPLAY}))
        .await;
    let buy = accept(&shop, &hold).await;
    let report = shop
        .ask(
            "get_media_buy_delivery",
            json!({"media_buy_ids": [buy["media_buy_id"]]}),
        )
        .await;
    assert_eq!(
        report["media_buy_deliveries"][0]["by_package"][0]["rate"],
        8
    );
}

#[tokio::test]
async fn a_revision_reports_what_it_misses() {
    let shop = Shop::open(&[]);
    let draft = draft(&shop, &[DISPLAY, "harbor_video_standard"]).await;
    let bound = |name: &str, max: u32, currency: &str| json!({"constraints": {name: {"max": max, "currency": currency}}});
    let unmet = json!("constraint_unsatisfiable");
    for (change, outcome, reason, products) in [
        (
            bound("total_budget", 5000, "USD"),
            "revised",
            Value::Null,
            2,
        ),
        (
            bound("total_budget", 5000, "EUR"),
            "partial",
            unmet.clone(),
            2,
        ),
        (bound("total_budget", 50, "USD"), "unable", unmet.clone(), 0),
        (
            json!({"constraints": {"impressions": {"min": 1_805_555}}}),
            "revised",
            Value::Null,
            2,
        ),
        (
            json!({"constraints": {"impressions": {"min": 1_805_556}}}),
            "partial",
            unmet.clone(),
            2,
        ),
        (bound("cpm", 10, "USD"), "revised", Value::Null, 1),
        (
            json!({"constraints": {"flight": {"end_no_earlier_than": END}}}),
            "revised",
            Value::Null,
            2,
        ),
        (
            json!({"product_changes": {DISPLAY: "omit"}}),
            "revised",
            Value::Null,
            1,
        ),
        (
            json!({"product_changes": {"absent": "include"}}),
            "partial",
            unmet,
            2,
        ),
        (
            json!({"alternatives": {"count": 3}}),
            "partial",
            json!("alternatives_unavailable"),
            2,
        ),
        (
            json!({"ask": "Make it sparkle"}),
            "partial",
            json!("uninterpreted"),
            2,
        ),
    ] {
        let result = refine(&shop, &draft, change.clone()).await["results"][0].take();
        let purchases = result["proposals"][0]["commercial_terms"]["purchases"].as_array();
        let found = (
            &result["outcome"],
            &result["reason_code"],
            purchases.map_or(0, Vec::len),
        );
        assert_eq!(found, (&json!(outcome), &reason, products), "{change}");
    }
    let reach = refine(&shop, &draft, json!({"ask": "More reach"})).await;
    let purchases = &reach["results"][0]["proposals"][0]["commercial_terms"]["purchases"];
    assert_eq!(each(purchases, "budget"), json!([13_846.15, 6153.85]));
    let criteria = json!({"criteria": {"product_ids": [DISPLAY]}});
    assert_refused(
        &refine(&shop, &draft, criteria).await,
        "UNSUPPORTED_FEATURE",
        "refinements[0].criteria",
    );
}

#[tokio::test]
async fn an_amendment_applies_only_to_the_revision_that_it_was_drafted_for() {
    let shop = Shop::open(&[]);
    let original = held(&shop, DISPLAY).await;
    let buy = accept(&shop, &original).await;
    let amendment = async |min: u32| {
        let more = json!({"constraints": {"total_budget": {"min": min, "currency": "USD"}}});
        let draft = refine(&shop, &original, more).await["results"][0]["proposals"][0].take();
        finalize(&shop, &draft).await["results"][0]["proposal"].take()
    };
    let (first, stale) = (amendment(25_000).await, amendment(30_000).await);
    assert_eq!(accept(&shop, &first).await["revision"], 2);
    assert_refused(&accept(&shop, &stale).await, "CONFLICT", "proposal_id");
    let now = shop.read(&buy).await;
    assert_eq!(
        (&now["total_budget"], &now["accepted_proposal_id"]),
        (&json!(25_000), &first["proposal_id"])
    );
}

#[tokio::test]
async fn get_products_proposes_finalizes_all_or_none_and_a_buy_scales_the_shares() {
    let shop = Shop::open(&[]);
    let ask = async |input: Value| {
        shop.acme
            .call("get_products", with(json!({"account": account()}), input))
            .await
    };
    let brief = |brief: &str| ask(json!({"buying_mode": "brief", "brief": brief}));
    assert_eq!(brief("Sports video").await.get("proposals"), None);
    let proposal = brief("Sports video, USD 30,000").await["proposals"][0].take();
    assert_eq!(
        each(&proposal["allocations"], "allocation_percentage"),
        json!([33.33, 33.34, 33.33])
    );

    let entry = |id: &Value| json!({"scope": "proposal", "proposal_id": id, "action": "finalize"});
    let (id, refine) = (&proposal["proposal_id"], |entries: Value| {
        ask(json!({"buying_mode": "refine", "refine": entries}))
    });
    let mixed = refine(json!([entry(id), {"scope": "request", "ask": "More"}])).await;
    assert_refused(&mixed, "INVALID_REQUEST", "refine[1]");
    let broken = refine(json!([entry(id), entry(&json!("absent"))])).await;
    assert_refused(&broken, "PROPOSAL_NOT_FOUND", "refine[1].proposal_id");
    let buy = |amount: u32| {
        let mut order = with(
            order(json!([])),
            json!({"proposal_id": id, "total_budget": {"amount": amount, "currency": "USD"}}),
        );
        order.as_object_mut().unwrap().remove("packages");
        shop.ask("create_media_buy", order)
    };
    assert_refused(&buy(3000).await, "PROPOSAL_NOT_COMMITTED", "proposal_id");

    let finalized = refine(json!([entry(id)])).await;
    assert_eq!(finalized["proposals"][0]["proposal_status"], "committed");
    assert_eq!(
        each(&finalized["refinement_applied"], "proposal_id"),
        json!([id])
    );
    // Neither a refusal nor a question uses the proposal up.
    assert_refused(&buy(30).await, "BUDGET_TOO_LOW", "purchases[0].budget");
    assert_eq!(buy(3_000_000).await["reason"], "APPROVAL_REQUIRED");
    assert_eq!(
        each(&buy(3000).await["packages"], "budget"),
        json!([1000, 1000, 1000])
    );
    assert_refused(&buy(3000).await, "INVALID_STATE", "proposal_id");
}

#[tokio::test]
async fn a_caller_has_at_most_a_hundred_holds() {
    let shop = Shop::open(&[]);
    let first = held(&shop, DISPLAY).await;
    for _ in 1..100 {
        assert_eq!(held(&shop, DISPLAY).await["proposal_status"], "committed");
    }
    let draft = draft(&shop, &[DISPLAY]).await;
    assert_eq!(
        finalize(&shop, &draft).await["results"][0]["reason_code"],
        "hold_unavailable"
    );
    decline(&shop, &first).await;
    assert_eq!(
        finalize(&shop, &draft).await["results"][0]["outcome"],
        "finalized"
    );
}

#[tokio::test]
async fn large_targeting_is_not_multiplied() {
    let shop = Shop::open(&[]);
    let request = |count: u32| {
        let values: Vec<_> = (10_000..10_000 + count).map(|it| it.to_string()).collect();
        let overlay =
            json!({"geo_postal_areas": [{"country": "US", "system": "zip", "values": values}]});
        shop.ask(
            "request_proposals",
            json!({"brief": "Sports, for $20K.", "criteria": {"targeting_overlay": overlay}}),
        )
    };
    assert_eq!(request(9000).await["outcome"], "rejected");
    let mut refinements = Vec::new();
    for _ in 0..15 {
        let id = request(8000).await["proposals"][0]["proposal_id"].take();
        refinements
            .push(json!({"proposal_id": id, "action": "revise", "alternatives": {"count": 3}}));
    }
    let all = json!({"idempotency_key": key(), "refinements": refinements});
    assert_refused(
        &shop.acme.call("refine_proposals", all).await,
        "INVALID_REQUEST",
        "",
    );
}

pub(crate) async fn old_drafts_are_forgotten(shop: &Shop) {
    let (old, hold) = (draft(shop, &[DISPLAY]).await, held(shop, DISPLAY).await);
    let three = [DISPLAY, "harbor_video_standard", "harbor_video_auction"];
    // Each request makes three drafts.
    for _ in 0..334 {
        draft(shop, &three).await;
    }
    assert_refused(
        &finalize(shop, &old).await,
        "PROPOSAL_NOT_FOUND",
        "refinements[0].proposal_id",
    );
    assert_eq!(accept(shop, &hold).await["revision"], 1);
}
