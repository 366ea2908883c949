//! Starts the workspace's binaries, and calls an agent as a plain HTTP client would.

use std::collections::HashMap;
use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::{Arc, LazyLock, Mutex, PoisonError, mpsc};
use std::time::{Duration, Instant};

use adcp_a2a_wire::PROFILE_URI;
use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};
use tempfile::TempDir;

/// How long anything may take on a busy machine.
pub const PATIENCE: Duration = Duration::from_secs(60);

/// Builds one of the workspace's binaries, once for each test process, and gives its path.
pub fn binary(name: &str) -> PathBuf {
    static BUILT: LazyLock<Mutex<HashMap<String, PathBuf>>> = LazyLock::new(Mutex::default);
    let build = || {
        // Only a build of the whole workspace with a test in it has the features of the test build.
        // With any others, the generated types and all above them would be compiled again.
        let mut cargo = Command::new(env!("CARGO"));
        crate::cargo_env::remove_package_variables(&mut cargo);
        let output = cargo
            .args([
                "build",
                "--workspace",
                "--test=import",
                "--message-format=json-render-diagnostics",
                "--bin",
                name,
            ])
            .current_dir(crate::workspace())
            .output()
            .unwrap();
        assert!(
            output.status.success(),
            "{}",
            String::from_utf8_lossy(&output.stderr)
        );
        let mut messages = serde_json::Deserializer::from_slice(&output.stdout)
            .into_iter::<Value>()
            .flatten();
        messages
            .find(|message| message["target"]["name"] == name && message["executable"].is_string())
            .and_then(|message| message["executable"].as_str().map(PathBuf::from))
            .unwrap()
    };
    BUILT
        .lock()
        .unwrap_or_else(PoisonError::into_inner)
        .entry(name.to_owned())
        .or_insert_with(build)
        .clone()
}

/// Polls until `check` gives something.
pub async fn eventually<T>(what: &str, mut check: impl AsyncFnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(found) = check().await {
            return found;
        }
        assert!(start.elapsed() < PATIENCE, "gave up waiting for {what}");
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
}

/// An agent in a process and working directory of its own, killed when dropped.
#[derive(Debug)]
pub struct Process {
    /// Where it listens.
    pub url: String,
    /// Its working directory.
    pub directory: TempDir,
    child: Child,
    log: Arc<Mutex<String>>,
}

impl Process {
    /// Starts `example-seller` on a free port.
    pub fn seller(arguments: &[&str]) -> Self {
        Self::start(
            Command::new(binary("example-seller"))
                .args(["--listen", "127.0.0.1:0"])
                .args(arguments),
        )
    }

    /// Starts an agent, and waits until it logs its address.
    pub fn start(command: &mut Command) -> Self {
        let directory = tempfile::tempdir().unwrap();
        command.current_dir(directory.path()).env_remove("RUST_LOG");
        let mut child = command
            .stdout(Stdio::null())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let lines = BufReader::new(child.stderr.take().unwrap()).lines();
        let log = Arc::new(Mutex::new(String::new()));
        let (found, url) = mpsc::channel();
        let written = Arc::clone(&log);
        std::thread::spawn(move || {
            for line in lines.map_while(Result::ok) {
                written.lock().unwrap().extend([&line, "\n"]);
                if let Some((_, url)) = line.split_once("listening on ") {
                    drop(found.send(url.trim().to_owned()));
                }
            }
        });
        let mut process = Self {
            url: String::new(),
            directory,
            child,
            log,
        };
        process.url = url
            .recv_timeout(PATIENCE)
            .unwrap_or_else(|_| panic!("the agent didn't start:\n{}", process.log()));
        process
    }

    /// The process's id.
    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// What it has written to standard error.
    pub fn log(&self) -> String {
        self.log.lock().unwrap().clone()
    }

    /// A caller of this agent.
    pub fn caller(&self, token: &str) -> A2a {
        A2a::new(&self.url, Some(token))
    }

    /// Sends SIGTERM, and waits for the process to end.
    pub async fn terminate(&mut self) -> ExitStatus {
        let kill = Command::new("sh")
            .args(["-c", "kill -TERM $0", &self.id().to_string()])
            .status();
        assert!(kill.unwrap().success());
        eventually("the agent to stop", async || self.child.try_wait().unwrap()).await
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        drop(self.child.kill());
        drop(self.child.wait());
    }
}

/// An HTTP client that follows no redirect and uses no proxy.
pub fn http() -> reqwest::Client {
    #[allow(
        deprecated,
        reason = "reqwest wants a TLS provider even for plain HTTP"
    )]
    drop(rustls::crypto::ring::default_provider().install_default());
    let builder = reqwest::Client::builder()
        .no_proxy()
        .redirect(reqwest::redirect::Policy::none());
    builder
        .tls_certs_only([])
        .timeout(PATIENCE)
        .build()
        .unwrap()
}

/// One caller of an agent's A2A 1.0 interfaces. It checks nothing, so tests see the wire as it is.
#[derive(Clone, Debug)]
pub struct A2a {
    /// The agent's base URL.
    pub url: String,
    token: Option<String>,
    host: Option<String>,
    http: reqwest::Client,
}

impl A2a {
    /// A caller with a bearer token, or an anonymous one.
    pub fn new(url: &str, token: Option<&str>) -> Self {
        Self {
            url: url.to_owned(),
            token: token.map(str::to_owned),
            host: None,
            http: http(),
        }
    }

    /// The same caller at the same address, naming this `Host`.
    #[must_use]
    pub fn at_host(mut self, host: &str) -> Self {
        self.host = Some(host.to_owned());
        self
    }

    /// A request with the token and no other header.
    pub fn bare(&self, method: Method, path: &str) -> RequestBuilder {
        let request = self.http.request(method, format!("{}{path}", self.url));
        let request = self
            .host
            .iter()
            .fold(request, |it, host| it.header("host", host));
        self.token.iter().fold(request, RequestBuilder::bearer_auth)
    }

    /// A request with the token and the profile's headers.
    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let request = self
            .bare(method, path)
            .header("content-type", "application/json");
        request
            .header("a2a-version", "1.0")
            .header("a2a-extensions", PROFILE_URI)
    }

    /// A JSON-RPC request, not yet sent.
    pub fn rpc_request(&self, method: &str, params: Value) -> RequestBuilder {
        self.request(Method::POST, "/a2a/jsonrpc")
            .body(rpc_body(method, params))
    }

    /// The whole JSON-RPC response.
    pub async fn rpc(&self, method: &str, params: Value) -> Value {
        json_of(self.rpc_request(method, params).send().await.unwrap()).await
    }

    /// The Task that a blocking `SendMessage` gives.
    pub async fn send(&self, skill: &str, input: Value) -> Value {
        let response = self.rpc("SendMessage", message(skill, input)).await;
        assert!(response["result"]["task"].is_object(), "{response}");
        response["result"]["task"].clone()
    }

    /// The AdCP response, or failure, of a blocking `SendMessage`.
    pub async fn call(&self, skill: &str, input: Value) -> Value {
        data(&self.send(skill, input).await).clone()
    }
}

/// The parameters of a `SendMessage` that invokes a skill.
pub fn message(skill: &str, input: Value) -> Value {
    json!({"message": {"messageId": "m-1", "role": "ROLE_USER", "parts": [{"data": {"skill": skill, "input": input}}]}})
}

/// A JSON-RPC request with the id 1.
pub fn rpc_body(method: &str, params: Value) -> String {
    json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).to_string()
}

/// A Task's result, or else the data of its status.
pub fn data(task: &Value) -> &Value {
    let holder = task["artifacts"]
        .get(0)
        .unwrap_or(&task["status"]["message"]);
    &holder["parts"][0]["data"]
}

/// A response's body, which must be JSON.
pub async fn json_of(response: reqwest::Response) -> Value {
    let text = response.text().await.unwrap();
    serde_json::from_str(&text).unwrap_or_else(|_| panic!("not JSON: {text:?}"))
}
