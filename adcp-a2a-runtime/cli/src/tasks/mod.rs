//! `adcp-a2a tasks`.

mod handler;
pub(crate) mod members;
pub(crate) mod rules;

use adcp_schemas::{Idempotency, TASKS, TaskInfo};
use serde_json::{Map, Value, json};

use crate::failure::{Exit, Failure};
use crate::output::Output;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The task to show, such as get_products, or a type that one names, such as Product
    task: Option<String>,
}

pub(crate) fn run(args: Args, output: Output) -> Result<Exit, Failure> {
    match args.task {
        Some(name) => match find(&name) {
            Ok(task) => show(task, output),
            Err(unknown) => {
                let (title, path) = members::titled(&name).ok_or(unknown)?;
                show_type(&title, path, output)
            }
        },
        None => list(output),
    }
    .map(|()| Exit::Success)
}

pub(crate) fn find(name: &str) -> Result<&'static TaskInfo, Failure> {
    adcp_schemas::task(name)
        .ok_or_else(|| unknown(name, []).with_hint("`adcp-a2a tasks` lists them all"))
}

/// The failure for a name that is neither AdCP's nor one of `others`, with the nearest that is.
pub(crate) fn unknown<'a>(name: &str, others: impl IntoIterator<Item = &'a str>) -> Failure {
    let typed = name.to_lowercase();
    let nearest = (others.into_iter().chain(TASKS.iter().map(|task| task.name)))
        .map(|known| (strsim::normalized_damerau_levenshtein(&typed, known), known))
        .filter(|(likeness, _)| *likeness > 0.55)
        .max_by(|a, b| a.0.total_cmp(&b.0));
    let suggestion = nearest
        .map(|(_, known)| format!("; did you mean {known}?"))
        .unwrap_or_default();
    Failure::usage(format!("{name:?} is not an AdCP task{suggestion}"))
}

fn facts(task: &TaskInfo) -> Value {
    let idempotency = match task.idempotency {
        Idempotency::Required => "required",
        Idempotency::Optional => "optional",
        Idempotency::None => "none",
    };
    json!({
        "name": task.name,
        "protocol": task.protocol,
        "feature": task.feature,
        "mutating": task.mutating,
        "idempotency": idempotency,
        "can_submit": task.can_submit,
        "can_ask_for_input": task.input_required_schema.is_some(),
    })
}

fn traits(task: &TaskInfo) -> String {
    let traits = [
        (task.mutating, "may write"),
        (!task.mutating, "reads"),
        (
            task.idempotency == Idempotency::Required,
            "needs an idempotency key",
        ),
        (task.can_submit, "may answer Submitted"),
        (task.input_required_schema.is_some(), "may ask for input"),
    ];
    let held: Vec<_> = traits
        .iter()
        .filter(|(holds, _)| *holds)
        .map(|(_, words)| *words)
        .collect();
    held.join(", ")
}

fn list(output: Output) -> Result<(), Failure> {
    let mut tasks: Vec<_> = TASKS.iter().collect();
    tasks.sort_by_key(|task| task.feature);
    let width = TASKS.iter().map(|task| task.name.len()).max().unwrap_or(0);
    let mut text = format!(
        "{:<width$}  {:<22}  WHAT IT DOES\n",
        "TASK", "CARGO FEATURE"
    );
    for task in &tasks {
        let feature = task.feature.unwrap_or("(always on)");
        text += &format!("{:<width$}  {feature:<22}  {}\n", task.name, traits(task));
    }
    output.either(&tasks.into_iter().map(facts).collect(), &text)
}

/// Adds the members and the rules of the schema at `path` to `text`, and returns them as JSON.
fn describe(path: &str, text: &mut String) -> Value {
    let members = members::of(path);
    let width = members
        .iter()
        .map(|(name, _)| name.len())
        .max()
        .unwrap_or(0);
    let (mut listed, mut meanings) = (Vec::new(), Map::new());
    for (name, member) in members {
        let need = if member.is_required { "required" } else { "" };
        text.push_str(format!("  {name:<width$}  {need:<8}  {}", member.shape).trim_end());
        text.push('\n');
        listed.push(json!({"name": name, "required": member.is_required, "type": member.shape}));
        if let Some(meaning) = member.meaning {
            *text += &format!("      {meaning}\n");
            meanings.insert(name, meaning.into());
        }
    }
    let rules = rules::of(path);
    if !rules.is_empty() {
        *text += "\n  Rules:\n";
        text.extend(rules.iter().map(|rule| format!("  - {rule}\n")));
    }
    json!({"members": listed, "meanings": meanings, "rules": rules})
}

fn show_type(title: &str, path: &str, output: Output) -> Result<(), Failure> {
    let mut text = format!("{title}: {path}\n");
    let mut json = describe(path, &mut text);
    let values = members::values(path);
    text.extend(values.iter().map(|value| format!("  {value}\n")));
    json["title"] = title.into();
    json["schema"] = path.into();
    json["values"] = values.into();
    output.either(&json, &text)
}

fn show(task: &TaskInfo, output: Output) -> Result<(), Failure> {
    let mut json = facts(task);
    let feature = task.feature.unwrap_or("none needed");
    let mut text = format!(
        "{}: {}\nCargo feature: {feature}\n",
        task.name,
        traits(task)
    );
    for (side, suffix, path) in [
        ("request", "Request", task.request_schema),
        ("response", "Response", task.response_schema),
    ] {
        let type_name = format!("{}{suffix}", task.type_name);
        text += &format!("\n{type_name}\n");
        json[side] = describe(path, &mut text);
        json[side]["type"] = type_name.into();
    }

    let handler = handler::handler(task);
    text += &format!(
        "\nFor a type named above, run `adcp-a2a tasks \"TYPE\"`.\n\
         \nPaste this beside `use adcp_a2a_runtime::prelude::*;`, and add {} to the agent's skills(...).\n\
         To reach the agent's state, put `cx: Context<YourAgent>` before the request.\n\n{handler}",
        task.name
    );
    json["handler"] = json!(handler);
    output.either(&json, &text)
}
