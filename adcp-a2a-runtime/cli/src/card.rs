//! `adcp-a2a card`.

use adcp_a2a_client::__private::fetch_card;
use adcp_a2a_wire::profile::card_violations;
use serde_json::Value;

use crate::agent::Agent;
use crate::failure::{Exit, Failure};
use crate::output::{Output, note, plain};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    agent: Agent,

    /// Show the card of the agent's A2A 0.3 interface
    #[arg(long)]
    a2a_0_3: bool,
}

pub(crate) async fn run(args: Args, token: Option<&str>, output: Output) -> Result<Exit, Failure> {
    let card = fetch_card(&args.agent.builder(token)?.transport()?, args.a2a_0_3).await?;
    output.either(&card, &describe(&card))?;
    let violations = card_violations(&card);
    if args.a2a_0_3 || violations.is_empty() {
        return Ok(Exit::Success);
    }
    note("error: this card breaks the AdCP profile of A2A 1.0");
    violations
        .iter()
        .for_each(|violation| note(&format!("  {violation}")));
    if card["url"].is_string() {
        note("hint: the agent seems to speak A2A 0.3; add --a2a-0-3");
    }
    Ok(Exit::No)
}

fn describe(card: &Value) -> String {
    let text = |value: &Value| plain(value.as_str().unwrap_or_default());
    let items = |member| card[member].as_array().into_iter().flatten();
    let mut lines = vec![
        format!("{} {}", text(&card["name"]), text(&card["version"])),
        text(&card["description"]),
        "\nInterfaces".to_owned(),
    ];
    let interface = |binding, entry: &Value| {
        format!(
            "  {binding:<9}  A2A {}  {}",
            text(&entry["protocolVersion"]),
            text(&entry["url"])
        )
    };
    lines
        .extend(items("supportedInterfaces").map(|it| interface(text(&it["protocolBinding"]), it)));
    if card["supportedInterfaces"].is_null() && card["url"].is_string() {
        lines.push(interface("JSONRPC".to_owned(), card));
    }

    let or_none = |names: Vec<String>| {
        if names.is_empty() {
            "none".to_owned()
        } else {
            names.join(", ")
        }
    };
    let capabilities = card["capabilities"].as_object().into_iter().flatten();
    let capabilities = capabilities
        .filter(|(_, on)| **on == true)
        .map(|(name, _)| plain(name));
    lines.push(format!(
        "\nCapabilities: {}",
        or_none(capabilities.collect())
    ));
    let schemes = card["securitySchemes"].as_object().into_iter().flatten();
    lines.push(format!(
        "Security: {}",
        or_none(schemes.map(|(name, _)| plain(name)).collect())
    ));

    lines.push("\nSkills".to_owned());
    let width = items("skills")
        .map(|skill| text(&skill["id"]).len())
        .max()
        .unwrap_or(0)
        .min(40);
    for skill in items("skills") {
        let summary = skill["description"]
            .as_str()
            .and_then(|it| it.split("\n\n").next());
        lines.push(format!(
            "  {:<width$}  {}",
            text(&skill["id"]),
            plain(summary.unwrap_or_default())
        ));
    }
    lines.join("\n")
}
