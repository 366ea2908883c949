//! `adcp-a2a card`.

use adcp_a2a_client::__private::{declares_profile, fetch_card, offers_a2a_0_3};
use adcp_a2a_client::ClientError;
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
    let builder = args.agent.builder(token)?.any_transport();
    let card = match fetch_card(&builder.transport()?, args.a2a_0_3).await {
        Ok(card) => card,
        Err(ClientError::Card(_) | ClientError::Http { .. }) if !args.a2a_0_3 => {
            let (card, protocol) = builder.find_card().await?;
            output.either(card.as_json(), &describe(card.as_json()))?;
            note(&format!("the agent speaks {protocol}"));
            return Ok(Exit::Success);
        }
        Err(error) => return Err(error.into()),
    };
    output.either(&card, &describe(&card))?;
    let mut violations = card_violations(&card);
    violations.retain(|violation| violation.label != "extension_not_required");
    if args.a2a_0_3 || violations.is_empty() {
        return Ok(Exit::Success);
    }
    if !declares_profile(&card) && offers_a2a_0_3(&card) {
        note("the agent speaks A2A without the AdCP profile");
        return Ok(Exit::Success);
    }
    note("error: this card breaks the AdCP profile of A2A 1.0");
    violations
        .iter()
        .for_each(|violation| note(&format!("  {violation}")));
    if !declares_profile(&card) {
        note("hint: `adcp-a2a call` reaches an agent without the profile all the same");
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
    let interface = |binding: String, entry: &Value| {
        let version = entry["protocolVersion"].as_str().map(plain);
        let version = version.map(|it| format!("A2A {it}  ")).unwrap_or_default();
        format!("  {binding:<9}  {version}{}", text(&entry["url"]))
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
