//! Payloads that several tests use, and a way to run the command line.

use std::process::Stdio;
use std::time::Duration;

use adcp_a2a_runtime::client::{ClientError, Operation, Outcome};
use adcp_a2a_runtime::types::{CreateMediaBuyRequest, GetProductsRequest, Payload};
use serde_json::{Value, json};
use tokio::io::AsyncWriteExt;

/// A deadline that only a fault reaches.
pub(crate) const PATIENCE: Duration = Duration::from_secs(120);

pub(crate) const WHOLESALE: &str = r#"{"buying_mode":"wholesale"}"#;

/// The URL of a port that is bound, so that nobody else has it, but not listening.
pub(crate) fn closed_port() -> (tokio::net::TcpSocket, String) {
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let url = format!("http://{}", socket.local_addr().unwrap());
    (socket, url)
}

pub(crate) fn wholesale() -> GetProductsRequest {
    Payload::from_json(&json!({"buying_mode": "wholesale"})).unwrap()
}

pub(crate) fn no_products() -> Value {
    json!({"status": "completed", "cache_scope": "public", "products": []})
}

/// A buy without an idempotency key.
pub(crate) fn order(budget: u64) -> Value {
    json!({
        "account": {"account_id": "account-1"}, "brand": {"domain": "acme.example"},
        "start_time": "asap", "end_time": "2031-06-30T00:00:00Z",
        "packages": [{"product_id": "p", "pricing_option_id": "cpm", "budget": budget}],
    })
}

pub(crate) fn buy(budget: u64) -> CreateMediaBuyRequest {
    let mut order = order(budget);
    order["idempotency_key"] = json!(uuid::Uuid::new_v4().to_string());
    Payload::from_json(&order).unwrap()
}

pub(crate) fn bought() -> Value {
    json!({"status": "completed", "media_buy_id": "mb-1", "confirmed_at": null, "revision": 1, "packages": []})
}

pub(crate) fn submitted() -> Value {
    json!({"status": "submitted", "task_id": "op-7", "message": "Awaiting approval."})
}

/// Asserts that a call has given its response.
pub(crate) trait Completes {
    fn completes(self);
}

impl<T: Operation> Completes for Result<Outcome<T>, ClientError> {
    #[track_caller]
    fn completes(self) {
        self.and_then(Outcome::completed).map(drop).unwrap();
    }
}

#[derive(Debug)]
pub(crate) struct Ran {
    pub(crate) code: i32,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Ran {
    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error} in {self:#?}"))
    }

    #[track_caller]
    pub(crate) fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "{}\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub(crate) fn says(self, words: &str) -> Self {
        assert!(
            self.stderr.contains(words),
            "{words:?} is not in {}",
            self.stderr
        );
        self
    }
}

/// One of the workspace's programs, with no token in its environment.
pub(crate) fn program(name: &str) -> tokio::process::Command {
    let mut command = tokio::process::Command::new(adcp_a2a_tests::agent::binary(name));
    command.env_remove("ADCP_TOKEN").kill_on_drop(true);
    command
}

pub(crate) async fn run(command: &mut tokio::process::Command, stdin: impl AsRef<[u8]>) -> Ran {
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut pipe = child.stdin.take().unwrap();
    // A program that refuses its arguments never reads its input.
    let feed = async move { drop(pipe.write_all(stdin.as_ref()).await) };
    let ((), output) = tokio::join!(feed, child.wait_with_output());
    let output = output.unwrap();
    Ran {
        code: output.status.code().expect("the program was not killed"),
        stdout: String::from_utf8(output.stdout).unwrap(),
        stderr: String::from_utf8(output.stderr).unwrap(),
    }
}

pub(crate) async fn cli(args: &[&str], stdin: impl AsRef<[u8]>) -> Ran {
    run(program("adcp-a2a").args(args), stdin).await
}
