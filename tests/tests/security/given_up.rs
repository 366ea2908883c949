//! Webhooks that could not be delivered.

use adcp_a2a_store::{Store, Tenants};
use axum::http::StatusCode;
use axum::response::IntoResponse;
use serde_json::json;

use crate::agent::{Seller, later, products};
use crate::hook::Hook;

#[tokio::test]
async fn a_refused_webhook_is_kept_with_its_task_caller_and_answer_and_can_be_sent_again() {
    let answers = [StatusCode::CONFLICT, StatusCode::OK];
    let hook = Hook::answering(move |earlier| Some(answers[earlier].into_response())).await;
    let seller = Seller::with_webhooks().await;
    let task = seller.submit(later(json!({"url": hook.url}))).await;
    task.complete(products(json!({}))).await.unwrap();
    let first = hook.request(0).await;
    seller.wait_for_empty_outbox().await;

    let store = Store::from(seller.database.clone());
    let page = store
        .failed_webhook_page(Tenants::All, None, 10)
        .await
        .unwrap();
    let [failed] = &page.items[..] else {
        panic!("{:?}", page.items);
    };
    assert_eq!(failed.task_id.as_deref(), first.json()["task_id"].as_str());
    assert_eq!(
        (&*failed.principal, &*failed.last_answer),
        ("acme", "HTTP 409")
    );
    assert!(store.resend_webhook(failed.id).await.unwrap());
    assert_eq!(hook.request(1).await.body, first.body);
}
