//! The kinds of traffic, each with the answer that it must get.

use std::time::Duration;

use adcp_a2a_tests::agent::{A2a, PATIENCE, data, message, rpc_body};
use adcp_a2a_wire::PROFILE_URI;
use futures_util::future::LocalBoxFuture;
use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::time::{sleep, timeout};
use uuid::Uuid;

pub(crate) const TOKEN: &str = "soak-token";
const MIB: usize = 1024 * 1024;

type Verdict = Result<(), String>;

pub(crate) struct Kind {
    pub(crate) name: &'static str,
    pub(crate) callers: usize,
    /// Each caller's rest between two calls.
    pub(crate) pause: Duration,
    pub(crate) send: fn(&Seller) -> LocalBoxFuture<'_, Verdict>,
}

macro_rules! kinds {
    ($($send:ident: $callers:literal every $milliseconds:literal,)*) => {
        pub(crate) const KINDS: &[Kind] = &[$(Kind {
            name: stringify!($send),
            callers: $callers,
            pause: Duration::from_millis($milliseconds),
            send: |seller| Box::pin(seller.$send()),
        },)*];
    };
}

kinds! {
    list_products: 4 every 100,
    buy_and_replay: 1 every 300,
    submit_and_poll: 2 every 500,
    large_valid_call: 1 every 3000,
    invalid_input: 1 every 100,
    thousands_of_errors: 1 every 3000,
    broken_json: 1 every 100,
    wrong_token: 1 every 100,
    oversized_body: 2 every 1000,
    slow_headers: 50 every 100,
    slow_body: 50 every 100,
    dropped_stream: 1 every 100,
    unread_stream: 20 every 100,
}

pub(crate) struct Seller(A2a);

impl Seller {
    pub(crate) fn new(url: &str) -> Self {
        Self(A2a::new(url, Some(TOKEN)))
    }

    async fn list_products(&self) -> Verdict {
        self.list_with(json!({"call": Uuid::new_v4().to_string()}))
            .await
    }

    async fn large_valid_call(&self) -> Verdict {
        self.list_with(json!({"padding": "x".repeat(3 * MIB)}))
            .await
    }

    async fn list_with(&self, context: Value) -> Verdict {
        let answer = self
            .call(
                "get_products",
                json!({"buying_mode": "wholesale", "context": context}),
            )
            .await?;
        expect(
            answer["products"][0].is_object() && answer["context"] == context,
            &answer,
        )
    }

    async fn buy_and_replay(&self) -> Verdict {
        let request = buy("harbor_display_standard");
        let first = self.call("create_media_buy", request.clone()).await?;
        expect(first["media_buy_id"].is_string(), &first)?;
        let again = self.call("create_media_buy", request).await?;
        expect(
            again["replayed"] == true && again["media_buy_id"] == first["media_buy_id"],
            &again,
        )
    }

    async fn submit_and_poll(&self) -> Verdict {
        let mut answer = self
            .call("create_media_buy", buy("harbor_ctv_primetime"))
            .await?;
        let poll = json!({"task_id": answer["task_id"], "include_result": true});
        for _ in 0..PATIENCE.as_secs() {
            if answer["status"] != "submitted" && answer["status"] != "working" {
                break;
            }
            sleep(Duration::from_secs(1)).await;
            answer = self.call("get_task_status", poll.clone()).await?;
        }
        expect(answer["result"]["media_buy_id"].is_string(), &answer)
    }

    async fn invalid_input(&self) -> Verdict {
        let answer = self.call("get_products", json!({"buying_mode": 7})).await?;
        expect(answer["adcp_error"]["code"] == "INVALID_REQUEST", &answer)
    }

    async fn thousands_of_errors(&self) -> Verdict {
        let mut request = buy("harbor_display_standard");
        request["packages"] = vec![json!({"budget": "much"}); 5000].into();
        let answer = self.call("create_media_buy", request).await?;
        expect(answer["adcp_error"]["code"] == "INVALID_REQUEST", &answer)
    }

    async fn broken_json(&self) -> Verdict {
        let answer = read(
            self.0
                .request(Method::POST, "/a2a/jsonrpc")
                .body(r#"{"jsonrpc":"2.0","id":"#),
        )
        .await?;
        expect(answer["error"]["code"] == -32700, &answer)
    }

    async fn wrong_token(&self) -> Verdict {
        let request = self.0.rpc_request("ListTasks", json!({})).headers(
            [(
                reqwest::header::AUTHORIZATION,
                "Bearer wrong".parse().unwrap(),
            )]
            .into_iter()
            .collect(),
        );
        let answer = read(request).await?;
        expect(answer["error"]["code"] == -32028, &answer)
    }

    /// Chunked, so that the seller finds out only as it reads.
    async fn oversized_body(&self) -> Verdict {
        let mut stream = self
            .open(&format!(
                "{}transfer-encoding: chunked\r\n\r\n{:x}\r\n",
                head(),
                5 * MIB
            ))
            .await?;
        let (mut reader, mut writer) = stream.split();
        let (body, mut status) = (vec![b' '; 5 * MIB], [0; 12]);
        // The seller hangs up on the rest of the body.
        let (_, read) = tokio::join!(writer.write_all(&body), reader.read_exact(&mut status));
        expect(
            read.is_ok() && status.ends_with(b"413"),
            &json!([
                String::from_utf8_lossy(&status),
                read.err().map(|error| error.to_string())
            ]),
        )
    }

    async fn slow_headers(&self) -> Verdict {
        trickle(self.open(&format!("{}x-padding: ", head())).await?).await
    }

    async fn slow_body(&self) -> Verdict {
        trickle(
            self.open(&format!("{}content-length: {MIB}\r\n\r\n", head()))
                .await?,
        )
        .await
    }

    async fn dropped_stream(&self) -> Verdict {
        let mut status = [0; 12];
        self.open_stream()
            .await?
            .read_exact(&mut status)
            .await
            .map_err(|error| error.to_string())?;
        expect(
            status.ends_with(b"200"),
            &String::from_utf8_lossy(&status).into(),
        )
    }

    async fn unread_stream(&self) -> Verdict {
        let _stream = self.open_stream().await?;
        sleep(Duration::from_secs(20)).await;
        Ok(())
    }

    async fn call(&self, skill: &str, input: Value) -> Result<Value, String> {
        let answer = read(self.0.rpc_request("SendMessage", message(skill, input))).await?;
        Ok(answer
            .get("error")
            .unwrap_or(data(&answer["result"]["task"]))
            .clone())
    }

    async fn open_stream(&self) -> Result<TcpStream, String> {
        let body = rpc_body(
            "SendStreamingMessage",
            message(
                "get_products",
                json!({"buying_mode": "brief", "brief": "video"}),
            ),
        );
        self.open(&format!(
            "{}content-length: {}\r\n\r\n{body}",
            head(),
            body.len()
        ))
        .await
    }

    async fn open(&self, start: &str) -> Result<TcpStream, String> {
        let mut stream = TcpStream::connect(self.0.url.trim_start_matches("http://"))
            .await
            .map_err(|error| error.to_string())?;
        stream
            .write_all(start.as_bytes())
            .await
            .map_err(|error| error.to_string())?;
        Ok(stream)
    }
}

fn head() -> String {
    format!(
        "POST /a2a/jsonrpc HTTP/1.1\r\nhost: localhost\r\nauthorization: Bearer {TOKEN}\r\n\
         content-type: application/json\r\na2a-version: 1.0\r\na2a-extensions: {PROFILE_URI}\r\n"
    )
}

/// Sends a byte a second, until the seller puts an end to it.
async fn trickle(mut stream: TcpStream) -> Verdict {
    for _ in 0..PATIENCE.as_secs() {
        if timeout(Duration::from_secs(1), stream.read(&mut [0]))
            .await
            .is_ok()
            || stream.write_all(b" ").await.is_err()
        {
            return Ok(());
        }
    }
    Err("the seller never hung up".to_owned())
}

fn buy(product: &str) -> Value {
    json!({
        "idempotency_key": Uuid::new_v4().to_string(),
        "account": {"brand": {"domain": "acme.example"}, "operator": "acme.example"},
        "brand": {"domain": "acme.example"},
        "start_time": "asap",
        "end_time": (chrono::Utc::now() + chrono::Days::new(30)).to_rfc3339(),
        "packages": [{"product_id": product, "pricing_option_id": "cpm_usd", "budget": 10_000}],
    })
}

async fn read(request: RequestBuilder) -> Result<Value, String> {
    let body = async { request.send().await?.bytes().await }
        .await
        .map_err(|error| format!("{error:?}"))?;
    serde_json::from_slice(&body).map_err(|error| error.to_string())
}

fn expect(is_right: bool, answer: &Value) -> Verdict {
    is_right
        .then_some(())
        .ok_or_else(|| answer.to_string().chars().take(300).collect())
}
