//! `adcp-a2a authorized`.

use adcp_a2a_client::{AdagentsError, Grant, Publishers};
use adcp_a2a_security::CanonicalUrl;
use serde_json::json;

use crate::failure::{Exit, Failure};
use crate::output::{Output, plain};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The publisher's domain, such as news.example
    domain: String,

    /// The agent's URL, as the publisher lists it
    agent_url: String,

    /// Ask about one property: its property_id, its domain or another identifier
    #[arg(long)]
    property: Option<String>,

    /// Also fetch from loopback, where DOMAIN may be http://127.0.0.1:PORT
    #[arg(long)]
    allow_loopback: bool,
}

pub(crate) async fn run(args: Args, output: Output) -> Result<Exit, Failure> {
    let agent = args.agent_url.trim();
    if CanonicalUrl::parse(agent).is_none() {
        return Err(Failure::usage(format!(
            "{agent:?} is not a URL that begins with https://"
        )));
    }
    let publishers = match args.allow_loopback {
        true => Publishers::with_loopback(),
        false => Publishers::new(),
    };
    let file = publishers.fetch(&args.domain).await.map_err(|error| {
        let exit = match error {
            AdagentsError::Refused(_) => Exit::Usage,
            AdagentsError::Unreachable(_) => Exit::Unusable,
            _ => Exit::No,
        };
        Failure::new(exit, error.to_string())
    })?;
    let grants = match &args.property {
        Some(property) => file.grants_for(agent, property.trim()),
        None => file.grants(agent),
    };
    let verdict = match (grants.is_empty(), &args.property) {
        (false, _) => "may sell:".to_owned(),
        (true, Some(property)) => format!("may not sell {property}"),
        (true, None) => "may sell nothing".to_owned(),
    };
    let mut lines = vec![format!("By {}, {agent} {verdict}", file.url())];
    lines.extend(grants.iter().flat_map(describe));
    let lines: Vec<_> = lines.iter().map(|line| plain(line)).collect();
    let listed = grants.iter().map(|grant| {
        json!({"properties": grant.properties, "limits": grant.limits, "entry": grant.entry})
    });
    let json = json!({"authorized": !grants.is_empty(), "file": file.url(), "grants": listed.collect::<Vec<_>>()});
    output.either(&json, &lines.join("\n"))?;
    Ok(if grants.is_empty() {
        Exit::No
    } else {
        Exit::Success
    })
}

fn describe(grant: &Grant<'_>) -> Vec<String> {
    let limits = grant.limits.iter();
    let limits: String = limits
        .map(|(name, within)| format!(", only in the {name} {within}"))
        .collect();
    let line = |property: &&serde_json::Value| {
        let id = property["property_id"]
            .as_str()
            .map(|id| format!(" ({id})"));
        let name = property["name"].as_str().unwrap_or_default();
        format!("  {name}{}{limits}", id.unwrap_or_default())
    };
    grant.properties.iter().map(line).collect()
}
