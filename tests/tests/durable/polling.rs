//! `get_task_status` and `list_tasks`.

use adcp_a2a_runtime::prelude::*;
use adcp_a2a_runtime::{OpenTask, Webhooks};
use adcp_a2a_tests::agent::{message, rpc_body};
use serde_json::{Value, json};

use crate::shop::*;

on_both!(
    anothers_task_is_a_task_that_never_was,
    a_poll_has_the_history_and_the_first_context,
    lists_are_filtered,
    lists_are_sorted_and_paged,
);

async fn complete(shop: &Replica, id: &str, media_buy_id: &str) {
    let task = OpenTask::<tasks::CreateMediaBuy>::find(&shop.database, id)
        .await
        .unwrap();
    task.complete(typed(confirmation(media_buy_id)))
        .await
        .unwrap();
}

async fn anothers_task_is_a_task_that_never_was(url: &str) {
    let shop = Replica::start(url).await;
    let id = shop.submit(doing("a", "external")).await;
    let never = shop
        .rival
        .call("get_task_status", json!({"task_id": "t-\0-9"}))
        .await;
    assert_eq!(verdict(&never), "REFERENCE_NOT_FOUND");
    let of = |account: &str| json!({"task_id": id, "account": {"account_id": account}});
    assert_eq!(
        shop.rival
            .call("get_task_status", json!({"task_id": id}))
            .await,
        never
    );
    assert_eq!(shop.rival.call("get_task_status", of("main")).await, never);
    assert_eq!(shop.acme.call("get_task_status", of("second")).await, never);
    assert_eq!(
        shop.acme.call("get_task_status", of("main")).await["status"],
        "submitted"
    );

    let listed = shop
        .rival
        .call("list_tasks", json!({"filters": {"task_ids": [id]}}))
        .await;
    assert_eq!(
        (&listed["tasks"], &listed["query_summary"]["total_matching"]),
        (&json!([]), &json!(0))
    );
}

async fn a_poll_has_the_history_and_the_first_context(url: &str) {
    let shop = Replica::start_with(url, |server| server.sandbox().webhooks(Webhooks::new())).await;
    let secret = "a-secret-of-thirty-two-characters";
    let mut request = order("a", json!("CONTEXT"));
    request["push_notification_config"] = json!({
        "url": serve(axum::Router::new()).await,
        "token": secret,
        "authentication": {"schemes": ["Bearer"], "credentials": secret},
    });
    let context = r#"{"z":{"b":7,"a":123456789012345678901234567890},"do":"external"}"#;
    let body = rpc_body("SendMessage", message(INSIDE, request)).replace(r#""CONTEXT""#, context);
    shop.acme
        .request(reqwest::Method::POST, "/a2a/jsonrpc")
        .body(body)
        .send()
        .await
        .unwrap();
    let listed = shop
        .acme
        .call("list_tasks", json!({"include_history": true}))
        .await;
    assert_eq!(listed["tasks"][0]["history"].as_array().unwrap().len(), 2);
    let id = listed["tasks"][0]["task_id"].as_str().unwrap();
    complete(&shop, id, "mb-1").await;

    let plain = shop
        .acme
        .call("get_task_status", json!({"task_id": id}))
        .await;
    assert_eq!(
        (
            plain.get("result"),
            plain.get("history"),
            plain.get("context")
        ),
        (None, None, None)
    );
    let whole = json!({"task_id": id, "include_result": true, "include_history": true, "context": {"poll": 1}});
    let text = shop
        .acme
        .rpc_request("SendMessage", message("get_task_status", whole.clone()))
        .send();
    let text = text.await.unwrap().text().await.unwrap();
    assert!(text.contains(context) && !text.contains(secret), "{text}");

    let poll = shop.acme.call("get_task_status", whole).await;
    assert_eq!(poll["context"], json!({"poll": 1}));
    let [request, submitted, result] = poll["history"].as_array().unwrap().as_slice() else {
        panic!("{poll}")
    };
    assert_eq!(
        (&request["type"], &request["data"]["proposal_id"]),
        (&json!("request"), &json!("spring"))
    );
    assert_eq!(
        (&submitted["type"], &submitted["data"]["message"]),
        (&json!("response"), &json!("Awaiting a signature"))
    );
    assert_eq!(
        (&result["timestamp"], &result["data"]),
        (&poll["completed_at"], &poll["result"])
    );
}

/// Five tasks made at the seconds 0 to 4 of 1970, and updated at 9 to 5. The odd ones are updates
/// in a second account, and the last is completed.
async fn five_tasks(shop: &Replica) -> Vec<String> {
    let mut ids = Vec::new();
    for n in 0..5_i64 {
        let mut request = order(
            &n.to_string(),
            json!({"do": "external", "campaign": format!("100%_\"{n}")}),
        );
        let (skill, account) = if n % 2 == 0 {
            (INSIDE, "main")
        } else {
            (ELSEWHERE, "second")
        };
        request["account"]["account_id"] = json!(account);
        let id = shop.acme.call(skill, request).await["task_id"]
            .as_str()
            .unwrap()
            .to_owned();
        if n == 4 {
            complete(shop, &id, "mb-last").await;
        }
        let date = "UPDATE adcp_tasks SET created_at = $2, updated_at = $3 WHERE task_id = $1";
        shop.database
            .execute(date, &[&id, &(n * 1000), &((9 - n) * 1000)])
            .await
            .unwrap();
        ids.push(id);
    }
    ids
}

fn places(ids: &[String], list: &Value) -> Vec<usize> {
    let tasks = list["tasks"].as_array().unwrap_or_else(|| panic!("{list}"));
    tasks
        .iter()
        .map(|task| ids.iter().position(|id| task["task_id"] == *id).unwrap())
        .collect()
}

async fn lists_are_filtered(url: &str) {
    let shop = Replica::start(url).await;
    let ids = five_tasks(&shop).await;
    for (filters, expected) in [
        (json!({}), &[4, 3, 2, 1, 0][..]),
        (json!({"status": "completed"}), &[4]),
        (
            json!({"statuses": ["submitted", "failed"], "task_type": INSIDE}),
            &[2, 0],
        ),
        (
            json!({"status": "completed", "statuses": ["submitted"]}),
            &[],
        ),
        (
            json!({"task_types": [ELSEWHERE], "protocol": "media-buy"}),
            &[3, 1],
        ),
        (json!({"protocols": ["signals"]}), &[]),
        (json!({"task_ids": [ids[1], ids[4], "absent"]}), &[4, 1]),
        (
            json!({"created_after": "1970-01-01T01:00:01+01:00", "created_before": "1970-01-01T00:00:03.0001Z"}),
            &[3, 2],
        ),
        (
            json!({"updated_after": "1970-01-01T00:00:06.5Z", "updated_before": "1970-01-01T00:00:09Z"}),
            &[2, 1],
        ),
        (json!({"context_contains": "%_\"3"}), &[3]),
        (json!({"context_contains": "1%3"}), &[]),
        (json!({"context_contains": "mb-last"}), &[4]),
        (json!({"has_webhook": true}), &[]),
        (json!({"has_webhook": false, "status": "completed"}), &[4]),
    ] {
        let list = shop
            .acme
            .call("list_tasks", json!({"filters": filters}))
            .await;
        assert_eq!(places(&ids, &list), expected, "{filters}");
        assert_eq!(
            list["pagination"],
            json!({"has_more": false, "total_count": expected.len()})
        );
        let applied = list["query_summary"]["filters_applied"].as_array().unwrap();
        assert_eq!(applied.len(), filters.as_object().unwrap().len());
    }
    let request = json!({"account": {"account_id": "main"}, "pagination": {"max_results": 1}});
    let list = shop.acme.call("list_tasks", request).await;
    assert_eq!(list["tasks"][0]["domain"], "media-buy");
    assert_eq!(
        list["query_summary"],
        json!({
            "total_matching": 3,
            "returned": 1,
            "domain_breakdown": {"media-buy": 3},
            "status_breakdown": {"completed": 1, "submitted": 2},
            "filters_applied": [],
            "sort_applied": {"field": "created_at", "direction": "desc"},
        })
    );
}

async fn lists_are_sorted_and_paged(url: &str) {
    let shop = Replica::start(url).await;
    let ids = five_tasks(&shop).await;
    for (field, mut expected) in [
        ("created_at", [0, 1, 2, 3, 4]),
        ("updated_at", [4, 3, 2, 1, 0]),
        ("status", [4, 0, 1, 2, 3]),
        ("task_type", [0, 2, 4, 1, 3]),
        ("protocol", [0, 1, 2, 3, 4]),
    ] {
        for direction in ["asc", "desc"] {
            let mut request = json!({"sort": {"field": field, "direction": direction}, "pagination": {"max_results": 2}});
            let mut seen = Vec::new();
            for has_more in [true, true, false] {
                let page = shop.acme.call("list_tasks", request.clone()).await;
                seen.extend(places(&ids, &page));
                assert_eq!(page["pagination"]["has_more"], has_more);
                assert_eq!(page["pagination"].get("cursor").is_some(), has_more);
                request["pagination"]["cursor"] = page["pagination"]["cursor"].clone();
            }
            assert_eq!(seen, expected, "{field} {direction}");
            expected.reverse();
        }
    }
    let page = shop
        .acme
        .call("list_tasks", json!({"pagination": {"max_results": 1}}))
        .await;
    for cursor in [json!("nonsense"), page["pagination"]["cursor"].clone()] {
        let request = json!({"sort": {"field": "status"}, "pagination": {"cursor": cursor}});
        let refused = shop.acme.call("list_tasks", request).await;
        assert_eq!(
            (verdict(&refused), &refused["adcp_error"]["field"]),
            ("INVALID_REQUEST", &json!("pagination.cursor"))
        );
    }
}

#[tokio::test]
async fn a_page_of_large_histories_ends_early() {
    let shop = Replica::start("sqlite::memory:").await;
    for key in ["a", "b", "c"] {
        // The context is in the request, and again in the answer.
        shop.submit(order(
            key,
            json!({"do": "external", "note": "n".repeat(2_200_000)}),
        ))
        .await;
    }
    let mut request = json!({"include_history": true});
    for (length, has_more) in [(2, true), (1, false)] {
        let page = shop.acme.call("list_tasks", request.clone()).await;
        assert_eq!(page["tasks"].as_array().unwrap().len(), length);
        assert_eq!(page["pagination"]["has_more"], has_more);
        request["pagination"] = json!({"cursor": page["pagination"]["cursor"]});
    }
}
