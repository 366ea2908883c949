//! Who is shown that a handler's response is invalid.

use adcp_a2a_runtime::client::Client;
use adcp_a2a_runtime::{Recovery, Server};
use adcp_a2a_tests::agent::A2a;

use crate::shop::{ELSEWHERE, INSIDE, Shop, doing, serve, verdict};

#[tokio::test]
async fn a_test_in_process_learns_the_member_and_the_rule_and_a_buyer_does_not() {
    let shop = Shop::new();
    let server = Server::from_shared(shop.clone()).database("sqlite::memory:");
    let server = server.migrations("shop", &["CREATE TABLE orders (id TEXT PRIMARY KEY)"]);
    let router = server.router().await.unwrap();
    let client = Client::in_process(router.clone()).connect().await.unwrap();
    let buyer = A2a::new(&serve(router).await, None);
    for skill in [INSIDE, ELSEWHERE] {
        let (input, runs) = (doing(skill, "invalid"), shop.runs());
        let failure = client.call_json(skill, input).await.unwrap_err();
        let error = failure.as_adcp().unwrap();
        assert!(
            error.message().contains("/revision: must be at least 1"),
            "{error}"
        );
        assert_eq!(error.recovery(), Recovery::Terminal);
        assert_eq!(shop.runs(), runs + 1);

        let answer = buyer
            .call(skill, doing(&format!("far-{skill}"), "invalid"))
            .await;
        assert_eq!(verdict(&answer), "SERVICE_UNAVAILABLE");
        assert!(!answer.to_string().contains("revision"), "{answer}");
    }
}
