//! Requests that cost an agent far more than their sender, for the tests of its limits and the soak.

use std::process::Command;

use adcp_a2a_wire::PROFILE_URI;
use serde_json::{Value, json};
use tokio::io::AsyncWriteExt;
use tokio::net::{TcpSocket, TcpStream};

/// The memory under which the example seller must live: heap and stacks, resident or not.
pub const MEMORY_CAP: &str = "ulimit -d 262144";

/// The routes on which a skill can be called.
pub const ROUTES: [&str; 4] = ["/a2a/jsonrpc", "/a2a/rest/message:send", "/compat", "/mcp"];

/// A command that runs its arguments after the shell's `limits`.
pub fn limited(limits: &str) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", &format!("{limits} && exec \"$@\""), "sh"]);
    command
}

/// A JSON array of `count` times `item`.
pub fn repeated(item: &str, count: usize) -> String {
    format!(
        "[{}]",
        format!("{item},").repeat(count).trim_end_matches(',')
    )
}

/// The text of the object `input`, with one more member.
pub fn with_text(input: &Value, member: &str, text: &str) -> String {
    let rest = input.to_string();
    let comma = if rest == "{}" { "" } else { "," };
    format!(r#"{{"{member}":{text}{comma}{}"#, &rest[1..])
}

/// An order of one of the example seller's products, under a new key.
pub fn order(product: &str) -> Value {
    json!({
        "idempotency_key": uuid::Uuid::new_v4().to_string(),
        "account": {"brand": {"domain": "acme.example"}, "operator": "acme.example"},
        "brand": {"domain": "acme.example"},
        "start_time": "asap",
        "end_time": (chrono::Utc::now() + chrono::Days::new(30)).to_rfc3339(),
        "packages": [{"product_id": product, "pricing_option_id": "cpm_usd", "budget": 10_000}],
    })
}

/// The body that calls `skill` on one of [`ROUTES`].
pub fn call_body(route: &str, skill: &str, input: &str) -> String {
    let send = |role| {
        let part = format!(r#"{{"data":{{"skill":"{skill}","input":{input}}}}}"#);
        format!(r#"{{"message":{{"messageId":"m","role":"{role}","parts":[{part}]}}}}"#)
    };
    let (method, params) = match route {
        "/a2a/jsonrpc" => ("SendMessage", send("ROLE_USER")),
        "/compat" => ("message/send", send("user")),
        "/mcp" => (
            "tools/call",
            format!(r#"{{"name":"{skill}","arguments":{input}}}"#),
        ),
        _ => return send("ROLE_USER"),
    };
    format!(r#"{{"jsonrpc":"2.0","id":1,"method":"{method}","params":{params}}}"#)
}

/// The start of a POST's head, to which more headers can be added.
pub fn head(route: &str, token: Option<&str>) -> String {
    let mut head =
        format!("POST {route} HTTP/1.1\r\nhost: localhost\r\ncontent-type: application/json\r\n");
    if route.starts_with("/a2a") {
        head += &format!("a2a-version: 1.0\r\na2a-extensions: {PROFILE_URI}\r\n");
    }
    head.extend(token.map(|token| format!("authorization: Bearer {token}\r\n")));
    head
}

/// A whole POST, whose body is announced as `length` bytes.
pub fn post(route: &str, token: Option<&str>, length: usize, body: &str) -> String {
    let head = head(route, token);
    format!("{head}connection: close\r\ncontent-length: {length}\r\n\r\n{body}")
}

/// Connects with the least room for an answer, and sends `text` unless the agent hangs up first.
pub async fn leave_open(url: &str, text: &str) -> std::io::Result<TcpStream> {
    let socket = TcpSocket::new_v4()?;
    socket.set_recv_buffer_size(4096)?;
    let address = url.trim_start_matches("http://").parse();
    let mut stream = socket
        .connect(address.map_err(std::io::Error::other)?)
        .await?;
    drop(stream.write_all(text.as_bytes()).await);
    Ok(stream)
}
