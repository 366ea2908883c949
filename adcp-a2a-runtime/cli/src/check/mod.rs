//! `adcp-a2a check`.

mod answers;
mod card;
mod probe;
mod refusals;
mod rule;

use std::time::Duration;

use adcp_a2a_client::__private::{Channel, Interface, fetch_card};
use adcp_a2a_client::ClientError;
use adcp_a2a_wire::AgentCard;
use serde_json::{Value, json};

use self::probe::Probe;
use self::rule::{Finding, Miss, Weight};
use crate::agent::Agent;
use crate::failure::{Exit, Failure, explain};
use crate::output::{Output, plain};

/// More than any real card lists. Each costs some forty requests.
const MAX_INTERFACES: usize = 8;
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    agent: Agent,

    /// Also fail on warnings: the profile's advice, and the rules of A2A and AdCP around it
    #[arg(long)]
    strict: bool,
}

pub(crate) async fn run(args: Args, token: Option<&str>, output: Output) -> Result<Exit, Failure> {
    let timeout = args.agent.timeout.unwrap_or(DEFAULT_TIMEOUT);
    let transport = args.agent.builder(token)?.timeout(timeout).transport()?;
    let json = match fetch_card(&transport, false).await {
        Err(error @ (ClientError::Connect { .. } | ClientError::Usage(_))) => {
            return Err(error.into());
        }
        fetched => fetched.map_err(|error| explain(&error)),
    };
    let mut sections = vec![("card".to_owned(), card::findings(json.as_ref()))];

    let card: AgentCard = json
        .ok()
        .and_then(|json| serde_json::from_value(json).ok())
        .unwrap_or_default();
    let entries = card.supported_interfaces.iter();
    let interfaces = entries.filter_map(|entry| Some((entry, Interface::supported(entry)?)));
    for (entry, interface) in interfaces.take(MAX_INTERFACES) {
        let probe = Probe::new(
            Channel {
                transport: transport.clone(),
                interface,
            },
            &card,
        )
        .await;
        let mut findings = Vec::new();
        for rule in answers::RULES.iter().chain(refusals::RULES) {
            findings.push(rule.apply(&probe).await);
        }
        sections.push((
            format!("{} {}", entry.protocol_binding, entry.url),
            findings,
        ));
    }
    report(&sections, args.strict, output)
}

fn report(
    sections: &[(String, Vec<Finding>)],
    strict: bool,
    output: Output,
) -> Result<Exit, Failure> {
    let mut text = String::new();
    let mut results = Vec::<Value>::new();
    for (subject, findings) in sections {
        text += &format!("{}\n", plain(subject));
        for Finding {
            id,
            weight,
            demand,
            verdict,
        } in findings
        {
            let (result, detail) = match verdict {
                Ok(()) => ("pass", None),
                Err(Miss::Skipped(why)) => ("skip", Some(why)),
                Err(Miss::Broken(why)) if *weight == Weight::Warns && !strict => {
                    ("warn", Some(why))
                }
                Err(Miss::Broken(why)) => ("fail", Some(why)),
            };
            let mark = if matches!(result, "fail" | "warn") {
                result.to_uppercase()
            } else {
                result.to_owned()
            };
            text += &format!("  {mark}  {id:<22}  {demand}\n");
            text.extend(detail.map(|why| format!("        {}\n", plain(why))));
            results.push(json!({"rule": id, "subject": subject, "demand": demand, "result": result, "detail": detail}));
        }
        text.push('\n');
    }
    let count = |result| results.iter().filter(|it| it["result"] == result).count();
    let [passed, failed, warned, skipped] = ["pass", "fail", "warn", "skip"].map(count);
    text += &format!("{passed} passed, {failed} failed, {warned} warned, {skipped} skipped");
    let json = json!({"ok": failed == 0, "passed": passed, "failed": failed, "warned": warned, "skipped": skipped, "rules": results});
    output.either(&json, &text)?;
    Ok(if failed == 0 { Exit::Success } else { Exit::No })
}
