//! `adcp-a2a explore`: its process, as the page uses it, and the page in a browser.

mod calls;
mod copies;
mod examples;
mod guard;

use std::process::Stdio;

use adcp_a2a_tests::agent::{binary, http, json_of};
use adcp_a2a_tests::{shared, workspace};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, BufReader};

use crate::support::{program, run};

const TOKEN: &str = "a-token/for-the-explorer";
const KEY: &str = "key-0123456789abcdef";

struct Explorer {
    url: String,
    _process: tokio::process::Child,
}

impl Explorer {
    async fn start(agent: &str, flags: &[&str]) -> Self {
        let mut command = program("adcp-a2a");
        command.args(["explore", agent, "--no-open", "--token", TOKEN]);
        Self::of(command.args(flags)).await
    }

    async fn of(command: &mut tokio::process::Command) -> Self {
        let mut process = command
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let mut lines = BufReader::new(process.stdout.take().unwrap()).lines();
        let url = lines.next_line().await.unwrap().expect("the page's URL");
        Self {
            url,
            _process: process,
        }
    }

    fn origin(&self) -> String {
        reqwest::Url::parse(&self.url)
            .unwrap()
            .origin()
            .ascii_serialization()
    }

    async fn post(&self, name: &str, body: Value) -> reqwest::Response {
        let request = http().post(format!("{}api/{name}", self.url));
        let request = request
            .header("origin", self.origin())
            .header("content-type", "application/json");
        request
            .body(body.to_string())
            .send()
            .await
            .unwrap()
            .error_for_status()
            .unwrap()
    }

    async fn agent(&self) -> Value {
        json_of(self.post("agent", Value::Null).await).await
    }

    async fn check(&self, skill: &str, text: &str) -> Value {
        json_of(
            self.post("check", json!({"skill": skill, "text": text, "key": KEY}))
                .await,
        )
        .await
    }

    /// The events of a call.
    async fn send(&self, skill: &str, text: &str, key: &str) -> Vec<Value> {
        let answer = self
            .post("send", json!({"skill": skill, "text": text, "key": key}))
            .await;
        let lines = answer.text().await.unwrap();
        lines
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    }
}

#[tokio::test]
#[ignore = "needs Chromium, playwright-core under NODE_PATH, and ../shared"]
async fn the_page_works_in_a_browser() {
    let directory = tempfile::tempdir().unwrap();
    let mut node = tokio::process::Command::new(shared().join("peers/offline.sh"));
    node.arg("node")
        .arg(workspace().join("tests/tests/client/explorer/page.mjs"))
        .args([binary("example-seller"), binary("adcp-a2a")])
        .current_dir(directory.path());
    let ran = run(&mut node, "").await.exits(0);
    assert!(ran.stdout.ends_with("all steps passed\n"), "{ran:?}");
}
