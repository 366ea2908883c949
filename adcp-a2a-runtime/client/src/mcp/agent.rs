//! An AdCP agent behind MCP: its tools are its skills.

use std::collections::HashMap;

use serde_json::{Value, json};
use url::Url;

use super::endpoint::Endpoint;
use super::result;
use crate::answer::{self, Answer};
use crate::card::Card;
use crate::contract::POLL;
use crate::error::ClientError;
use crate::progress::Watcher;
use crate::request::{MAJOR_PIN, PIN, Prepared};
use crate::web::transport::Transport;

/// A server whose list goes on past this many pages or bytes is taken to be looping.
const MAX_TOOL_PAGES: usize = 100;
const MAX_LISTED_BYTES: usize = 4 << 20;
/// What the client adds to a request of its own accord.
const ADDED: [&str; 2] = [PIN, MAJOR_PIN];
const ADDED_TO_POLLS: [&str; 5] = [
    PIN,
    MAJOR_PIN,
    "account",
    "include_history",
    "include_result",
];

#[derive(Debug)]
pub(crate) struct McpAgent {
    endpoint: Endpoint,
    /// For each tool, the added arguments that its schema refuses.
    refused: HashMap<String, Vec<&'static str>>,
}

impl McpAgent {
    /// Shakes hands, and makes a card of the server's introduction and its tools.
    pub(crate) async fn open(transport: &Transport, url: Url) -> Result<(Self, Card), ClientError> {
        let opened = Endpoint::open(transport.clone(), url);
        let (endpoint, introduction) = transport.timed(opened).await?;
        let mut agent = Self {
            endpoint,
            refused: HashMap::new(),
        };
        let skills = transport.timed(agent.list_tools()).await?;
        let server = &introduction["serverInfo"];
        let description = server.get("description");
        let card = json!({
            "name": server["name"],
            "version": server["version"],
            "description": description.unwrap_or(&introduction["instructions"]),
            "supportedInterfaces": [{"url": agent.url().as_str(), "protocolBinding": "MCP"}],
            "skills": skills,
        });
        Ok((agent, Card(card)))
    }

    pub(crate) fn url(&self) -> &Url {
        &self.endpoint.url
    }

    async fn list_tools(&mut self) -> Result<Vec<Value>, ClientError> {
        let (mut skills, mut bytes, mut params) = (Vec::new(), 0, json!({}));
        for _ in 0..MAX_TOOL_PAGES {
            let page = self.endpoint.call("tools/list", params, None).await?;
            for tool in page["tools"].as_array().into_iter().flatten() {
                let Some(name) = tool["name"].as_str() else {
                    continue;
                };
                let description = tool["description"].as_str().unwrap_or_default();
                // A skill takes about a kilobyte beside its text.
                bytes += 1024 + name.len() + description.len();
                if bytes > MAX_LISTED_BYTES {
                    return Err(ClientError::TooLarge(MAX_LISTED_BYTES));
                }
                skills.push(json!({"id": name, "name": name, "description": description}));
                let schema = &tool["inputSchema"];
                if schema["additionalProperties"] == false {
                    let added = ADDED_TO_POLLS.into_iter();
                    let refused = added.filter(|name| schema["properties"].get(name).is_none());
                    self.refused.insert(name.to_owned(), refused.collect());
                }
            }
            match page["nextCursor"].as_str() {
                None | Some("") => return Ok(skills),
                Some(cursor) => params = json!({"cursor": cursor}),
            }
        }
        Err(ClientError::Protocol(format!(
            "its tools fill more than {MAX_TOOL_PAGES} pages"
        )))
    }

    /// Sends a request once.
    pub(crate) async fn attempt(
        &self,
        request: &Prepared,
        watcher: Option<&mut Watcher<'_>>,
    ) -> Result<Answer, ClientError> {
        let mut params = json!({"name": request.skill, "arguments": request.input});
        if let Some(arguments) = params["arguments"].as_object_mut() {
            let refused = self.refused.get(&request.skill).into_iter().flatten();
            for name in refused.filter(|name| request.contract.task == POLL || ADDED.contains(name))
            {
                arguments.remove(*name);
            }
        }
        if watcher.is_some() {
            params["_meta"] = json!({"progressToken": uuid::Uuid::new_v4().to_string()});
        }
        let transport = &self.endpoint.transport;
        let call = self.endpoint.call("tools/call", params, watcher);
        let data = result::payload(transport.timed(call).await?, transport.limits)?;
        answer::of_loose_payload(&request.contract, data)
    }

    pub(crate) async fn close(&self) {
        self.endpoint.close().await;
    }
}
