//! Submitted work that is finished from outside the agent.

use adcp_a2a_runtime::prelude::*;
use adcp_a2a_runtime::types::validation::{Kind, Schema};
use adcp_a2a_runtime::types::{CanSubmit, Payload};
use adcp_a2a_runtime::{CompletionError, OpenTask, Release, Webhooks};
use adcp_a2a_store::{NewTask, Store, TaskDetail, TaskKey};
use axum::routing::post;
use serde_json::{Value, json};

use crate::shop::*;

on_both!(
    a_task_is_completed_while_no_agent_runs,
    only_a_valid_result_of_the_right_task_is_taken,
    the_first_outcome_is_final,
);

type Order = OpenTask<tasks::CreateMediaBuy>;

async fn a_task_is_completed_while_no_agent_runs(url: &str) {
    let (sender, mut received) = tokio::sync::mpsc::unbounded_channel();
    let hook = post(async move |body: String| sender.send(body).unwrap());
    let receiver = serve(axum::Router::new().route("/hook", hook)).await;
    let with_webhooks = |server: Server<Shop>| server.sandbox().webhooks(Webhooks::new());
    let mut request = doing("a", "external");
    request["push_notification_config"] =
        json!({"url": format!("{receiver}/hook"), "operation_id": "op-1"});
    let shop = Replica::start_with(url, with_webhooks).await;
    let id = shop.submit(request.clone()).await;
    shop.submit(order("job", json!({"job": [""], "delay": 3600})))
        .await;
    shop.stop().await;

    let database = Database::open(url).await.unwrap();
    let [task] = <[Order; 1]>::try_from(Order::list(&database).await.unwrap()).unwrap();
    assert_eq!((task.task_id(), task.principal()), (id.as_str(), "acme"));
    assert_eq!(task.request().unwrap().to_json(), request);
    add_order(task.transaction(), "mb-signed").await;
    task.complete(typed(confirmation("mb-signed")))
        .await
        .unwrap();

    let shop = Replica::start_with(url, with_webhooks).await;
    let poll = shop.poll(&id).await;
    assert_eq!(
        (&poll["status"], &poll["has_webhook"]),
        (&json!("completed"), &json!(true))
    );
    assert_eq!(
        shop.orders().await,
        [poll["result"]["media_buy_id"].clone()]
    );
    let webhook = tokio::time::timeout(adcp_a2a_tests::agent::PATIENCE, received.recv()).await;
    let webhook: Value = serde_json::from_str(&webhook.unwrap().unwrap()).unwrap();
    assert_eq!(
        (&webhook["task_id"], &webhook["result"]),
        (&json!(id), &poll["result"])
    );
}

async fn only_a_valid_result_of_the_right_task_is_taken(url: &str) {
    let shop = Replica::start(url).await;
    let id = shop.submit(doing("a", "external")).await;
    assert!(matches!(
        Order::find(&shop.database, "absent").await,
        Err(CompletionError::NotFound)
    ));
    let mistyped = OpenTask::<tasks::UpdateMediaBuy>::find(&shop.database, &id).await;
    assert!(matches!(mistyped, Err(CompletionError::OtherTask(task)) if task == INSIDE));

    let task = Order::find(&shop.database, &id).await.unwrap();
    task.progress_text("With legal").await.unwrap();
    let too_much: adcp_a2a_runtime::types::CreateMediaBuyWorking =
        typed(json!({"percentage": 101}));
    assert!(matches!(
        task.progress(too_much).await,
        Err(CompletionError::Invalid(_))
    ));
    add_order(task.transaction(), "mb-1").await;
    let mut invalid = confirmation("mb-1");
    invalid["revision"] = 0.into();
    let error = task.complete(typed(invalid)).await.unwrap_err();
    assert!(error.to_string().contains("revision"), "{error}");

    let poll = shop.poll(&id).await;
    assert_eq!(
        (&poll["status"], &poll["progress"]),
        (&json!("working"), &json!({"current_step": "With legal"}))
    );
    assert!(shop.orders().await.is_empty());
}

async fn the_first_outcome_is_final(url: &str) {
    let shop = Replica::start(url).await;
    for status in ["failed", "rejected", "canceled"] {
        let id = shop.submit(doing(status, "external")).await;
        let find = async || Order::find(&shop.database, &id).await;
        let (first, second) = (find().await.unwrap(), find().await.unwrap());
        let error = AdcpError::new(ErrorCode::PolicyViolation, "not here");
        match status {
            "failed" => first.fail(error).await.unwrap(),
            "rejected" => first.reject(error).await.unwrap(),
            _ => first.cancel().await.unwrap(),
        }
        add_order(second.transaction(), "mb-late").await;
        let late = second.complete(typed(confirmation("mb-late"))).await;
        assert!(matches!(late, Err(CompletionError::AlreadyFinished)));
        assert!(matches!(
            find().await,
            Err(CompletionError::AlreadyFinished)
        ));

        let poll = shop.poll(&id).await;
        assert_eq!(poll["status"], status);
        assert_eq!(
            poll["error"]["code"] == "POLICY_VIOLATION",
            status != "canceled"
        );
        assert!(shop.orders().await.is_empty());
    }
}

/// Fails a task of the type `T`, and says whether its poll has a result.
async fn fails_with_result<T: CanSubmit>(shop: &Replica) -> (&'static str, bool) {
    let name = T::INFO.name;
    let task = NewTask {
        key: &TaskKey {
            task_id: name.into(),
            principal: "acme".into(),
        },
        account: None,
        task_type: name,
        protocol: T::INFO.protocol,
        release: "3.2",
        retention: std::time::Duration::MAX,
        search: "",
        detail: &TaskDetail {
            request: "{}".into(),
            ..TaskDetail::default()
        },
        job: None,
    };
    let transaction = shop.database.transaction();
    Store::from(shop.database.clone())
        .insert_task(&transaction, &task)
        .await
        .unwrap();
    transaction.commit().await.unwrap();
    let task = OpenTask::<T>::find(&shop.database, name).await.unwrap();
    task.fail(AdcpError::new(ErrorCode::PolicyViolation, "not here"))
        .await
        .unwrap();

    let poll = shop.poll(name).await;
    let schema = |task| Schema::of(Release::LATEST, task, Kind::Response).unwrap();
    schema("get_task_status").validate(&poll).unwrap();
    assert_eq!(
        (&poll["status"], &poll["error"]["code"]),
        (&json!("failed"), &json!("POLICY_VIOLATION"))
    );
    if let Some(result) = poll.get("result") {
        schema(name).validate(result).unwrap();
        assert_eq!(result["errors"][0], poll["error"]);
    }
    (name, poll.get("result").is_some())
}

#[tokio::test]
async fn a_failed_task_of_any_type_polls_as_valid() {
    let shop = Replica::start("sqlite::memory:").await;
    macro_rules! each {
        ($($task:ident)*) => { [$(fails_with_result::<tasks::$task>(&shop).await),*] };
    }
    let tasks = each!(
        AcceptProposal BuildCreative BuyProducts ControlMediaBuy CreateMediaBuy DeclineProposals
        GetCreativeFeatures GetProducts GetSignals PreviewCreative RefineProposals RequestProposals
        SyncAudiences SyncCatalogs SyncCreatives UpdateMediaBuy
    );
    let without_result: Vec<_> = tasks
        .iter()
        .filter(|(_, has)| !has)
        .map(|(name, _)| *name)
        .collect();
    // Their response schemas have no room for a failure.
    assert_eq!(
        without_result,
        [
            "decline_proposals",
            "preview_creative",
            "refine_proposals",
            "request_proposals"
        ]
    );
    assert_eq!(
        shop.acme.call("list_tasks", json!({})).await["query_summary"]["total_matching"],
        16
    );
}
