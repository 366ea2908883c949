//! The rules for the card.

use adcp_a2a_client::__private::Interface;
use adcp_a2a_wire::AgentCard;
use adcp_a2a_wire::profile::card_violations;
use serde_json::Value;

use super::rule::{Finding, Verdict, Weight, broken, ensure, skipped};

pub(super) fn findings(fetched: Result<&Value, &String>) -> Vec<Finding> {
    let fails = |id, demand, verdict| Finding {
        id,
        weight: Weight::Fails,
        demand,
        verdict,
    };
    let served = fetched.map(drop).or_else(broken);
    let mut findings = vec![fails(
        "card-served",
        "the card is JSON at /.well-known/agent-card.json",
        served,
    )];
    let Ok(json) = fetched else {
        return findings;
    };
    let violations = card_violations(json);
    let without = |labels: &[&str]| {
        let found = violations
            .iter()
            .filter(|violation| labels.contains(&violation.label));
        let found: Vec<_> = found.map(ToString::to_string).collect();
        ensure(found.is_empty(), found.join("; "))
    };
    findings.push(fails(
        "card-members",
        "it has the members that A2A 1.0 requires",
        without(&["invalid_agent_card"]),
    ));
    let Ok(card) = serde_json::from_value::<AgentCard>(json.clone()) else {
        return findings;
    };

    let declared = without(&[
        "extension_not_advertised",
        "extension_not_under_capabilities",
    ]);
    let if_declared = |label| {
        declared
            .clone()
            .or_else(|_| skipped("the profile is not declared"))
            .and(without(&[label]))
    };
    findings.extend([
        fails(
            "card-interfaces",
            "it has an A2A 1.0 interface over HTTP",
            without(&["invalid_interface"]).and(can_be_called(&card)),
        ),
        fails(
            "extension-declared",
            "capabilities.extensions lists the profile",
            declared.clone(),
        ),
        fails(
            "extension-required",
            "the profile is marked required",
            if_declared("extension_not_required"),
        ),
        fails(
            "extension-params",
            "the profile has no params",
            if_declared("extension_params_not_empty"),
        ),
        fails(
            "skill-members",
            "each skill has its own id, a name, a description and tags",
            without(&["invalid_skill"]),
        ),
        fails(
            "skill-ids",
            "an AdCP task's name is its skill's id",
            ids_are_task_names(&card),
        ),
        fails(
            "capabilities-skill",
            "get_adcp_capabilities is a skill",
            without(&["missing_get_adcp_capabilities_skill_id"]),
        ),
        Finding {
            id: "polling-skill",
            // Whether the agent ever answers Submitted can't be seen without changing its data.
            weight: Weight::Warns,
            demand: "get_task_status is a skill if any task may answer Submitted",
            verdict: can_be_polled(&card),
        },
    ]);
    findings
}

fn can_be_called(card: &AgentCard) -> Verdict {
    let mut entries = card.supported_interfaces.iter();
    ensure(
        entries.any(|entry| Interface::supported(entry).is_some()),
        "no interface is JSONRPC or HTTP+JSON at an http or https URL, so none can be tested",
    )
}

fn ids_are_task_names(card: &AgentCard) -> Verdict {
    let is_task = |name: &str| adcp_schemas::task(name).is_some();
    match card
        .skills
        .iter()
        .find(|skill| is_task(&skill.name) && !is_task(&skill.id))
    {
        Some(skill) => broken(format!(
            "the skill named {} has the id {:?}",
            skill.name, skill.id
        )),
        None => Ok(()),
    }
}

fn can_be_polled(card: &AgentCard) -> Verdict {
    let mut ids = card.skills.iter().map(|skill| skill.id.as_str());
    let submitting = ids
        .clone()
        .find(|id| adcp_schemas::task(id).is_some_and(|task| task.can_submit));
    match submitting {
        Some(id) => ensure(
            ids.any(|id| id == "get_task_status"),
            format!("{id} is listed, and get_task_status is not"),
        ),
        None => Ok(()),
    }
}
