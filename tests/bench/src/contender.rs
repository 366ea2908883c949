//! The servers that are compared, and how each is started and called.

use std::fs;
use std::net::{SocketAddr, TcpListener};
use std::path::{PathBuf, absolute};
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::options::Options;
use crate::process::complete;
use crate::{Result, cargo, http};

/// A caller's token is this and its number.
const TOKEN: &str = "bench-token-0123456789-";

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Contender {
    Floor,
    Unchecked,
    Seller,
    Unpaged,
    TypeScript,
    Python,
}

pub(crate) struct Bench {
    binaries: PathBuf,
    /// The official AdCP SDKs, with their sellers.
    sdks: PathBuf,
    /// The product that those sellers serve.
    product: Value,
    /// Under the target directory, as the system's temporary folder may be in memory.
    pub(crate) scratch: TempDir,
}

impl Bench {
    pub(crate) fn prepare(options: &Options) -> Result<Self> {
        let peers = options.peers.as_ref().ok_or("this part needs --peers")?;
        // The servers run in folders of their own.
        let sdks = absolute(peers.join("adcp"))?;
        let product = sdks.join("product.json");
        let product =
            fs::read(&product).map_err(|cause| format!("{}: {cause}", product.display()))?;
        let this = std::env::current_exe()?;
        let target = this
            .ancestors()
            .nth(2)
            .ok_or("this program is not in a target directory")?;
        let binaries = match &options.binaries {
            Some(folder) => absolute(folder)?,
            None => {
                let servers = ["example-seller", "bench-floor", "bench-unpaged"];
                let packages = servers.iter().flat_map(|name| ["-p", name]);
                complete(cargo().args(["build", "--release"]).args(packages))?;
                target.join("release")
            }
        };
        Ok(Self {
            binaries,
            sdks,
            product: serde_json::from_slice(&product)?,
            scratch: TempDir::new_in(target)?,
        })
    }

    /// `count` copies of the product, under the ids that the official sellers give them.
    pub(crate) fn catalog(&self, count: usize) -> Vec<Value> {
        let copy = |index| {
            let mut product = self.product.clone();
            product["product_id"] = format!(
                "{}_{index}",
                product["product_id"].as_str().unwrap_or("product")
            )
            .into();
            product
        };
        (0..count).map(copy).collect()
    }

    /// The command that serves `catalog` on a free port, in a new folder and with default limits.
    pub(crate) fn command(
        &self,
        contender: Contender,
        catalog: &[Value],
    ) -> Result<(Command, SocketAddr)> {
        let address = TcpListener::bind("127.0.0.1:0")?.local_addr()?;
        let folder = TempDir::new_in(self.scratch.path())?.keep();
        fs::write(folder.join("catalog.json"), serde_json::to_vec(catalog)?)?;
        let (listen, port, count) = (
            address.to_string(),
            address.port().to_string(),
            catalog.len().to_string(),
        );
        let script = |name: &str| self.sdks.join(name).display().to_string();
        let token = credentials(0);
        let (program, arguments): (PathBuf, &[&str]) = match contender {
            Contender::Floor => (
                self.binaries.join("bench-floor"),
                &[&listen, "catalog.json", "constant"],
            ),
            Contender::Unchecked => (
                self.binaries.join("bench-floor"),
                &[&listen, "catalog.json", "unchecked"],
            ),
            Contender::Unpaged => (
                self.binaries.join("bench-unpaged"),
                &[&listen, "catalog.json"],
            ),
            Contender::Seller => (
                self.binaries.join("example-seller"),
                &[
                    "--listen",
                    &listen,
                    "--catalog",
                    "catalog.json",
                    "--token",
                    &token,
                ],
            ),
            Contender::TypeScript => ("node".into(), &[&script("seller.mjs"), &port, &count]),
            Contender::Python => (
                self.sdks.join("venv/bin/python"),
                &[&script("seller.py"), &port, &count],
            ),
        };
        let mut command = Command::new(program);
        command.args(arguments).current_dir(folder);
        Ok((command, address))
    }
}

/// The value of the example seller's `--token` for a caller.
pub(crate) fn credentials(caller: usize) -> String {
    format!("buyer-{caller}={TOKEN}{caller}")
}

impl Contender {
    pub(crate) fn is_official(self) -> bool {
        matches!(self, Self::TypeScript | Self::Python)
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Floor => "floor",
            Self::Unchecked => "unchecked server",
            Self::Seller => "example-seller",
            Self::Unpaged => "unpaged agent",
            Self::TypeScript => "TypeScript SDK",
            Self::Python => "Python SDK",
        }
    }

    /// The HTTP request that invokes `skill`. The official sellers speak A2A 0.3 alone.
    pub(crate) fn request(
        self,
        address: SocketAddr,
        caller: usize,
        skill: &str,
        input: &Value,
    ) -> String {
        let (path, method, message) = if self.is_official() {
            let part = json!({"kind": "data", "data": {"skill": skill, "parameters": input}});
            (
                "/",
                "message/send",
                json!({"kind": "message", "messageId": "m", "role": "user", "parts": [part]}),
            )
        } else {
            let part = json!({"data": {"skill": skill, "input": input}});
            (
                "/a2a/jsonrpc",
                "SendMessage",
                json!({"messageId": "m", "role": "ROLE_USER", "parts": [part]}),
            )
        };
        let headers = match path {
            "/" => String::new(),
            _ => format!(
                "authorization: Bearer {TOKEN}{caller}\r\na2a-version: 1.0\r\n\
                 a2a-extensions: https://adcontextprotocol.org/extensions/adcp/v3\r\n"
            ),
        };
        let body =
            json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": {"message": message}});
        http::post(address, path, &headers, &body.to_string())
    }
}
