//! Callers, with and without tokens, who send what costs the seller most. They may be refused.

use std::cell::RefCell;
use std::time::Duration;

use adcp_a2a_tests::agent::{PATIENCE, rpc_body};
use adcp_a2a_tests::hostile::{
    ROUTES, call_body, head, leave_open, order, post, repeated, with_text,
};
use futures_util::future::join_all;
use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::time::{sleep, timeout};

use crate::kind::{Verdict, kinds};

pub(crate) const TOKENS: [&str; 2] = ["alice", "mallory"];
const MIB: usize = 1024 * 1024;
const RPC: &str = "/a2a/jsonrpc";

kinds!(Crowd {
    unread_answer: 30 every 1000,
    dense_request: 2 every 3000,
    large_job: 2 every 3000,
    large_history: 1 every 5000,
    unfinished_body: 25 every 1000,
    large_audience: 1 every 10000,
    many_small_writes: 1 every 10000,
    many_lists: 1 every 10000,
    dead_receiver: 2 every 500,
    silent_connections: 1 every 1000,
    slow_large_headers: 200 every 1000,
    unread_stream: 20 every 100,
    member_given_twice: 1 every 500,
    thousands_of_errors: 1 every 3000,
    broken_json: 1 every 200,
    wrong_token: 1 every 200,
    oversized_body: 1 every 2000,
});

pub(crate) struct Crowd {
    url: String,
    random: RefCell<fastrand::Rng>,
    /// They take connections, and never answer.
    receivers: Vec<TcpListener>,
}

impl Crowd {
    pub(crate) async fn new(url: &str, seed: u64) -> std::io::Result<Self> {
        let receivers = join_all((0..8).map(|_| TcpListener::bind("127.0.0.1:0"))).await;
        Ok(Self {
            url: url.to_owned(),
            random: RefCell::new(fastrand::Rng::with_seed(seed)),
            receivers: receivers.into_iter().collect::<Result<_, _>>()?,
        })
    }

    async fn unread_answer(&self) -> Verdict {
        let input = format!(
            r#"{{"context":{{"padding":"{}"}}}}"#,
            "x".repeat(self.up_to(4_000_000))
        );
        let request = call(
            self.pick(&ROUTES),
            self.anybody(),
            "get_adcp_capabilities",
            &input,
        );
        self.hold(request, 20).await
    }

    async fn dense_request(&self) -> Verdict {
        let (objects, lists) = (self.up_to(99_000), self.up_to(150_000));
        let dense = match self.pick(&[0, 0, 1, 2, 3]) {
            0 => format!(
                r#"{{"a":{},"b":{}}}"#,
                repeated(r#"{"a":0}"#, objects),
                repeated("[0]", lists)
            ),
            1 => format!(
                r#"{{"a":{}}}"#,
                repeated(r#"{"":{"":{"":{"":"a"}}}}"#, objects / 4)
            ),
            2 => format!(r#"{{"a":{}}}"#, repeated(r#""\n""#, 3 * lists)),
            _ => format!(
                r#"{{{}"":0}}"#,
                (0..2 * lists)
                    .map(|key| format!(r#""{key}":0,"#))
                    .collect::<String>()
            ),
        };
        let (skill, input) = match self.pick(&[0, 1, 2, 3]) {
            0 => ("get_adcp_capabilities", json!({})),
            1 => (
                "get_products",
                json!({"buying_mode": "wholesale", "adcp_version": "3.1"}),
            ),
            2 => ("create_media_buy", order("harbor_display_standard")),
            _ => return self.many_packages(objects / 3).await,
        };
        let input = with_text(&input, self.pick(&["context", "context", "ext"]), &dense);
        self.exchange(call(self.pick(&ROUTES), self.anybody(), skill, &input))
            .await
            .map(drop)
    }

    async fn many_packages(&self, count: usize) -> Verdict {
        let packages = repeated(
            r#"{"product_id":"p","pricing_option_id":"o","budget":1}"#,
            count,
        );
        self.order_with("harbor_display_standard", "packages", &packages)
            .await
            .map(drop)
    }

    async fn large_job(&self) -> Verdict {
        let context = format!(
            r#"{{"all":{}}}"#,
            repeated(r#"{"a":0}"#, self.up_to(20_000))
        );
        self.order_with(
            "harbor_ctv_primetime",
            self.pick(&["context", "ext"]),
            &context,
        )
        .await
        .map(drop)
    }

    async fn large_history(&self) -> Verdict {
        let tasks = rpc_body(
            "ListTasks",
            json!({"includeArtifacts": true, "pageSize": 100}),
        );
        let requests = [
            call(
                self.pick(&ROUTES),
                self.somebody(),
                "list_tasks",
                r#"{"include_history":true}"#,
            ),
            post(RPC, self.somebody(), tasks.len(), &tasks),
        ];
        let unread = requests
            .iter()
            .cycle()
            .take(10)
            .map(|request| self.hold(request.clone(), 5));
        join_all(unread).await.into_iter().collect()
    }

    async fn unfinished_body(&self) -> Verdict {
        let length = self.up_to(4 * MIB);
        self.hold(
            post(RPC, self.anybody(), length, &" ".repeat(length - 1)),
            20,
        )
        .await
    }

    async fn large_audience(&self) -> Verdict {
        let (entries, first) = (self.pick(&[1, 400]), self.pick(&[0, 1, 2]) * 35_000);
        let member = |id| format!(r#"{{"external_id":"{id}","hashed_email":"{id:064}"}}"#);
        let each = self.up_to(35_000) / entries;
        let entry = |place| {
            let members: Vec<_> = (first + place * each..).take(each).map(member).collect();
            format!(r#"{{"audience_id":"fans","add":[{}]}}"#, members.join(","))
        };
        let audiences = format!(
            "[{}]",
            (0..entries).map(entry).collect::<Vec<_>>().join(",")
        );
        let order = order("");
        let input =
            json!({"idempotency_key": order["idempotency_key"], "account": order["account"]});
        let input = with_text(&input, "audiences", &audiences);
        self.exchange(call(RPC, self.somebody(), "sync_audiences", &input))
            .await
            .map(drop)
    }

    async fn many_small_writes(&self) -> Verdict {
        let token = self.somebody();
        let buy = |_| {
            call(
                RPC,
                token,
                "create_media_buy",
                &order("harbor_display_standard").to_string(),
            )
        };
        self.all_at_once((0..100).map(buy)).await
    }

    async fn many_lists(&self) -> Verdict {
        let list = call(
            RPC,
            self.somebody(),
            "list_tasks",
            r#"{"filters":{"context_contains":"nowhere"}}"#,
        );
        self.all_at_once(std::iter::repeat_n(list, 300)).await
    }

    async fn dead_receiver(&self) -> Verdict {
        let receiver = &self.receivers[self.random.borrow_mut().usize(..self.receivers.len())];
        let address = receiver.local_addr().map_err(|error| error.to_string())?;
        let webhook = json!({"url": format!("http://{address}/hook"), "operation_id": "dead"});
        self.order_with(
            "harbor_ctv_primetime",
            "push_notification_config",
            &webhook.to_string(),
        )
        .await
        .map(drop)
    }

    async fn silent_connections(&self) -> Verdict {
        let mut open = Vec::new();
        for _ in 0..1100 {
            open.push(self.open("").await?);
        }
        sleep(Duration::from_secs(12)).await;
        Ok(())
    }

    async fn slow_large_headers(&self) -> Verdict {
        let padding = "x".repeat(self.up_to(60_000));
        self.hold(format!("{}x-padding: {padding}", head(RPC, None)), 10)
            .await
    }

    async fn unread_stream(&self) -> Verdict {
        let input = json!({"buying_mode": "wholesale", "context": {"padding": "x".repeat(self.up_to(MIB))}});
        let body = call_body(RPC, "get_products", &input.to_string())
            .replace("SendMessage", "SendStreamingMessage");
        self.hold(
            post(RPC, self.somebody(), body.len(), &body),
            self.pick(&[0, 20, 20]),
        )
        .await
    }

    async fn member_given_twice(&self) -> Verdict {
        let input = with_text(&order("harbor_display_standard"), "start_time", r#""asap""#);
        let request = call(
            self.pick(&ROUTES),
            self.somebody(),
            "create_media_buy",
            &input,
        );
        is_refused(self.exchange(request).await?, "is given twice")
    }

    async fn thousands_of_errors(&self) -> Verdict {
        let packages = repeated(r#"{"budget":"much"}"#, 5000);
        is_refused(
            self.order_with("", "packages", &packages).await?,
            "INVALID_REQUEST",
        )
    }

    async fn broken_json(&self) -> Verdict {
        let body = r#"{"jsonrpc":"2.0","id":"#;
        is_refused(
            self.exchange(post(RPC, self.anybody(), body.len(), body))
                .await?,
            "-32700",
        )
    }

    async fn wrong_token(&self) -> Verdict {
        is_refused(
            self.exchange(call(RPC, Some("wrong"), "list_tasks", "{}"))
                .await?,
            "-32028",
        )
    }

    /// Chunked, so that the seller finds out only as it reads.
    async fn oversized_body(&self) -> Verdict {
        let chunk = format!("{:x}\r\n{}", 5 * MIB, " ".repeat(5 * MIB));
        let request = format!(
            "{}transfer-encoding: chunked\r\n\r\n{chunk}",
            head(RPC, self.anybody())
        );
        is_refused(self.exchange(request).await?, "limit body_bytes")
    }

    async fn order_with(&self, product: &str, member: &str, text: &str) -> Result<String, String> {
        let mut order = order(product);
        order
            .as_object_mut()
            .and_then(|members| members.remove(member));
        self.exchange(call(
            RPC,
            self.somebody(),
            "create_media_buy",
            &with_text(&order, member, text),
        ))
        .await
    }

    async fn all_at_once(&self, requests: impl Iterator<Item = String>) -> Verdict {
        let answers = join_all(requests.map(|request| self.exchange(request))).await;
        answers.into_iter().try_for_each(|answer| answer.map(drop))
    }

    /// The start of the answer, which must come in time.
    async fn exchange(&self, request: String) -> Result<String, String> {
        let connecting = TcpStream::connect(self.url.trim_start_matches("http://"));
        let mut stream = connecting.await.map_err(|error| error.to_string())?;
        let (mut reader, mut writer) = stream.split();
        let mut answer = Vec::new();
        // The seller may hang up on the rest of a request.
        let both = async {
            tokio::join!(
                writer.write_all(request.as_bytes()),
                reader.read_to_end(&mut answer)
            )
        };
        drop(
            timeout(PATIENCE, both)
                .await
                .map_err(|_| "the seller never answered")?,
        );
        answer.truncate(2000);
        Ok(String::from_utf8_lossy(&answer).into_owned())
    }

    async fn hold(&self, request: String, seconds: u64) -> Verdict {
        let _open = self.open(&request).await?;
        drop(request);
        sleep(Duration::from_secs(seconds)).await;
        Ok(())
    }

    async fn open(&self, text: &str) -> Result<TcpStream, String> {
        leave_open(&self.url, text)
            .await
            .map_err(|error| error.to_string())
    }

    /// Half of the time `most` itself.
    fn up_to(&self, most: usize) -> usize {
        self.random
            .borrow_mut()
            .usize(most / 20..2 * most)
            .min(most)
    }

    fn pick<T: Copy>(&self, choices: &[T]) -> T {
        choices[self.random.borrow_mut().usize(..choices.len())]
    }

    fn somebody(&self) -> Option<&'static str> {
        Some(self.pick(&TOKENS))
    }

    fn anybody(&self) -> Option<&'static str> {
        self.pick(&[None, self.somebody()])
    }
}

fn call(route: &str, token: Option<&str>, skill: &str, input: &str) -> String {
    let body = call_body(route, skill, input);
    post(route, token, body.len(), &body)
}

/// Bad input is refused for its fault, or for its sender's load.
fn is_refused(answer: String, fault: &str) -> Verdict {
    let is_right = [fault, "limit buffered_bytes", "limit connections"]
        .iter()
        .any(|words| answer.contains(words));
    if is_right {
        Ok(())
    } else {
        Err(answer.escape_debug().take(400).collect())
    }
}
