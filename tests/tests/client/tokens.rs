//! Tokens that are refreshed, and the command line's other credentials.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use adcp_a2a_runtime::client::{ClientCredentials, ClientError, Token};
use axum::http::{HeaderMap, StatusCode};
use futures_util::future::join_all;
use serde_json::json;

use crate::mock::{Mock, Running, completed, status};
use crate::support::{Completes, WHOLESALE, bought, buy, cli, no_products, wholesale};

fn tokens_sent(agent: &Running) -> Vec<String> {
    let calls = agent.calls();
    calls
        .iter()
        .map(|call| call.header("authorization").unwrap().to_owned())
        .collect()
}

/// Gives `t0`, `t1` and so on.
fn counting(lifetime: Duration) -> impl Fn() -> std::future::Ready<std::io::Result<Token>> {
    let count = AtomicUsize::new(0);
    move || {
        let token = Token::new(format!("t{}", count.fetch_add(1, SeqCst)));
        std::future::ready(Ok(token.expires_in(lifetime)))
    }
}

#[tokio::test]
async fn a_refused_token_is_replaced_once_for_all_calls() {
    let mock = Mock::new(|call| match call.header("authorization") {
        Some("Bearer t1") => completed(bought()),
        _ => status(401),
    });
    let agent = mock.start().await;
    let client = agent
        .builder()
        .token_source(counting(Duration::MAX))
        .connect()
        .await
        .unwrap();
    let buys = (0..5).map(|_| client.call(buy(100)).into_future());
    join_all(buys)
        .await
        .into_iter()
        .for_each(Completes::completes);

    let refusing = Mock::new(|_| status(401)).start().await;
    let client = refusing
        .builder()
        .token_source(counting(Duration::MAX))
        .connect()
        .await
        .unwrap();
    let error = client.call(buy(100)).await.unwrap_err();
    assert!(
        matches!(error, ClientError::Http { status: 401, .. }),
        "{error}"
    );
    assert_eq!(tokens_sent(&refusing), ["Bearer t0", "Bearer t1"]);
}

#[tokio::test]
async fn an_expired_token_is_never_sent() {
    let agent = Mock::new(|_| completed(no_products())).start().await;
    let client = agent
        .builder()
        .token_source(counting(Duration::ZERO))
        .connect()
        .await
        .unwrap();
    client.call(wholesale()).await.completes();
    client.call(wholesale()).await.completes();
    let sent = tokens_sent(&agent);
    assert_ne!(sent[0], sent[1]);
}

/// An authorization server that knows `buyer` with the secret `s3cret`, and the forms that it got.
async fn token_server() -> (String, Arc<Mutex<Vec<String>>>) {
    let forms = Arc::new(Mutex::new(Vec::new()));
    let kept = forms.clone();
    let grant = async move |headers: HeaderMap, form: String| {
        let basic = headers
            .get("authorization")
            .is_some_and(|it| it == "Basic YnV5ZXI6czNjcmV0");
        let is_known = basic || form.contains("client_id=buyer&client_secret=s3cret");
        kept.lock().unwrap().push(form);
        let (status, body) = match is_known {
            true => (
                StatusCode::OK,
                json!({"access_token": "granted", "token_type": "Bearer", "expires_in": 3600}),
            ),
            false => (StatusCode::UNAUTHORIZED, json!({"error": "invalid_client"})),
        };
        (status, axum::Json(body))
    };
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/token", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, axum::Router::new().fallback(grant)).into_future());
    (url, forms)
}

#[tokio::test]
async fn client_credentials_are_exchanged_once_and_never_shown() {
    let (url, forms) = token_server().await;
    let agent = Mock::new(|_| completed(no_products())).start().await;
    let credentials = ClientCredentials::new(&url, "buyer", "s3cret").with_scope("adcp");
    assert!(!format!("{credentials:?}").contains("s3cret"));
    let client = agent.builder().oauth(credentials).connect().await.unwrap();
    client.call(wholesale()).await.completes();
    assert_eq!(
        *forms.lock().unwrap(),
        ["grant_type=client_credentials&scope=adcp"]
    );

    let call = async |secret: &str| {
        let oauth = [
            "--oauth-token-url",
            &url,
            "--oauth-client-id",
            "buyer",
            "--oauth-client-secret",
            secret,
        ];
        let more = [
            "--oauth-parameter",
            "audience=ads",
            "--oauth-secret-in-body",
        ];
        cli(
            &[
                &["call", &agent.url, "get_products", "-"],
                &oauth[..],
                &more,
            ]
            .concat(),
            WHOLESALE,
        )
        .await
    };
    call("s3cret").await.exits(0);
    assert!(forms.lock().unwrap()[1].contains("audience=ads"));
    let refused = call("wr0ng").await.exits(3).says("invalid_client");
    assert!(!refused.stderr.contains("wr0ng"));
    assert_eq!(tokens_sent(&agent), ["Bearer granted"; 2]);

    // Refused before any lookup of the name.
    let in_clear = ClientCredentials::new("http://login.invalid/token", "buyer", "s3cret");
    let error = agent.builder().oauth(in_clear).connect().await.unwrap_err();
    assert!(matches!(error, ClientError::Usage(_)), "{error}");
}

#[tokio::test]
async fn the_command_takes_headers_and_basic() {
    let agent = Mock::new(|_| completed(no_products())).start().await;
    let call = ["call", &agent.url, "get_products", "-"];
    let flags = [
        "--basic",
        "buyer:s3cret",
        "--header",
        "X-Tenant: a:b",
        "-H",
        "x-adcp-auth:t",
    ];
    cli(&[&call[..], &flags].concat(), WHOLESALE).await.exits(0);
    let sent = &agent.calls()[0];
    assert_eq!(
        ["authorization", "x-tenant", "x-adcp-auth"].map(|name| sent.header(name).unwrap()),
        ["Basic YnV5ZXI6czNjcmV0", "a:b", "t"]
    );
    let mistaken = cli(&[&call[..], &["--header", "s3cret"]].concat(), WHOLESALE).await;
    assert!(
        !mistaken
            .exits(2)
            .says("NAME: VALUE")
            .stderr
            .contains("s3cret")
    );
}
