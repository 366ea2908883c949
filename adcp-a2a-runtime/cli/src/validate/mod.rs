//! `adcp-a2a validate`.

pub(crate) mod catalog;
pub(crate) mod document;
mod names;
mod position;

use std::path::PathBuf;

use adcp_types::Release;
use adcp_types::validation::{Kind, Schema};
use clap::ValueEnum;
use serde_json::{Value, json};

use self::document::Findings;
use crate::failure::{Exit, Failure, issue_json, issue_line};
use crate::input::{self, Input};
use crate::output::{Output, note, plain, print};
use crate::{agent, tasks};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The payload's task, such as get_products
    #[arg(long, required_unless_present_any = ["lines", "schema"])]
    task: Option<String>,

    /// Which of the task's payloads it is
    #[arg(long, value_enum, required_unless_present_any = ["lines", "schema"])]
    kind: Option<KindName>,

    /// Read {"task","kind","payload"} from each line, and write {"valid","issues","decoded"} for each
    #[arg(long, conflicts_with_all = ["task", "kind"])]
    lines: bool,

    /// Check a document, or a list of them, against this schema: product, adagents.json, brand.json, webhook, ...
    #[arg(long, value_name = "NAME", conflicts_with_all = ["task", "kind", "lines"])]
    schema: Option<String>,

    /// Fail on warnings about a catalog too
    #[arg(long, conflicts_with = "lines")]
    strict: bool,

    /// The AdCP release whose schemas apply
    #[arg(long, value_parser = agent::release, default_value_t = Release::LATEST)]
    release: Release,

    /// The JSON to validate; - is standard input
    file: PathBuf,
}

#[derive(Clone, Copy, ValueEnum)]
enum KindName {
    Request,
    Response,
    Submitted,
    Working,
    InputRequired,
}

impl KindName {
    fn kind(self) -> Kind {
        match self {
            Self::Request => Kind::Request,
            Self::Response => Kind::Response,
            Self::Submitted => Kind::Submitted,
            Self::Working => Kind::Working,
            Self::InputRequired => Kind::InputRequired,
        }
    }

    fn name(self) -> String {
        self.to_possible_value()
            .map(|value| value.get_name().to_owned())
            .unwrap_or_default()
    }
}

pub(crate) fn run(args: Args, output: Output) -> Result<Exit, Failure> {
    match (&args.schema, &args.task, args.kind) {
        (Some(name), ..) => documents(&args, name, output),
        (_, Some(task), Some(kind)) => payload(&args, task, kind, output),
        _ => lines(Input::open(&args.file)?, args.release),
    }
}

fn documents(args: &Args, name: &str, output: Output) -> Result<Exit, Failure> {
    let path = names::find(args.release, name)?;
    let mut input = Input::open(&args.file)?;
    let (text, json) = input.text_and_json()?;
    let documents = document::documents(args.release, path, &json);
    if documents.is_empty() {
        return Err(Failure::usage(format!(
            "{} holds an empty list",
            input.name
        )));
    }
    let errors = Findings::locate(document::errors(args.release, path, &documents)?, &text);
    let warnings = Findings::locate(document::warnings(args.release, path, &documents), &text);
    let mut lines = errors.lines(&input.name, "error");
    lines.extend(warnings.lines(&input.name, "warning"));
    let counted = |count, noun| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
    lines.push(format!(
        "{} is {} against {path}: {}, {}, {}",
        input.name,
        if errors.count == 0 {
            "valid"
        } else {
            "invalid"
        },
        counted(documents.len(), "document"),
        counted(errors.count, "error"),
        counted(warnings.count, "warning"),
    ));
    let report = json!({
        "valid": errors.count == 0,
        "schema": path,
        "documents": documents.len(),
        "issues": errors.json(),
        "warnings": warnings.json(),
    });
    output.either(&report, &lines.join("\n"))?;
    Ok(verdict(args, errors.count, warnings.count))
}

fn payload(args: &Args, task: &str, kind: KindName, output: Output) -> Result<Exit, Failure> {
    let schema = schema(args.release, task, kind)?;
    let mut input = Input::open(&args.file)?;
    let (text, json) = input.text_and_json()?;
    let issues = schema
        .validate(&json)
        .map_or_else(|issues| issues.to_vec(), |()| Vec::new());
    let warnings = match (args.release.task(task), kind) {
        (Some(task), KindName::Response) => document::warnings(
            args.release,
            task.response_schema,
            &[(String::new(), &json)],
        ),
        _ => Vec::new(),
    };
    let warnings = Findings::locate(warnings, &text);
    for line in warnings.lines(&input.name, "warning") {
        note(&line);
    }
    let text = match issues.as_slice() {
        [] => format!("{} is a valid {task} {}", input.name, kind.name()),
        issues => issues
            .iter()
            .map(|issue| plain(&issue_line(issue)) + "\n")
            .collect(),
    };
    let listed: Vec<_> = issues.iter().map(issue_json).collect();
    output.either(
        &json!({"valid": issues.is_empty(), "issues": listed}),
        &text,
    )?;
    Ok(verdict(args, issues.len(), warnings.count))
}

fn verdict(args: &Args, errors: usize, warnings: usize) -> Exit {
    if errors > 0 || (args.strict && warnings > 0) {
        Exit::No
    } else {
        Exit::Success
    }
}

fn schema(release: Release, task: &str, kind: KindName) -> Result<Schema, Failure> {
    tasks::find(task)?;
    Schema::of(release, task, kind.kind()).ok_or_else(|| {
        Failure::usage(format!(
            "AdCP {release} has no {} schema for {task}",
            kind.name()
        ))
    })
}

/// Answers each line that isn't blank with one line, so that the two files can be read side by side.
fn lines(mut input: Input, release: Release) -> Result<Exit, Failure> {
    let mut worst = None;
    let mut number = 0;
    while let Some(line) = input.line()? {
        number += 1;
        if line.trim_ascii().is_empty() {
            continue;
        }
        let verdict = judge(&line, release).unwrap_or_else(|why| {
            let message = format!("line {number} {why}");
            note(&format!("error: {}: {message}", input.name));
            json!({"valid": null, "issues": [{"pointer": "", "field": "", "keyword": "", "message": message}], "decoded": null})
        });
        worst = worst.max(Some(match verdict["valid"].as_bool() {
            Some(true) => Exit::Success,
            Some(false) => Exit::No,
            None => Exit::Usage,
        }));
        let [valid, issues, decoded] =
            ["valid", "issues", "decoded"].map(|member| &verdict[member]);
        print(&format!(
            r#"{{"valid":{valid},"issues":{issues},"decoded":{decoded}}}"#
        ))?;
    }
    if worst == Some(Exit::Usage) {
        note("hint: --lines takes one whole JSON object on each line, and lines end in LF or CRLF");
    }
    // An export that has failed must not pass for one without a fault.
    worst.ok_or_else(|| Failure::usage(format!("{} is empty", input.name)))
}

/// The error says why there is no verdict, and completes a sentence that begins with the line.
fn judge(line: &[u8], release: Release) -> Result<Value, String> {
    let record = input::parse(line)?;
    let (Some(task), Some(kind), Some(payload)) = (
        record["task"].as_str(),
        record["kind"].as_str(),
        record.get("payload"),
    ) else {
        return Err("must be an object with the strings task and kind, and a payload".to_owned());
    };
    let kind = KindName::from_str(kind, false)
        .map_err(|_| format!("has the kind {kind:?}; expected request or response"))?;
    let schema = schema(release, task, kind)
        .map_err(|failure| format!("can't be checked: {}", failure.message))?;
    let (valid, issues, decoded) = match schema.validate(payload) {
        Err(issues) => (false, issues.to_vec(), None),
        // The types are the latest release's, and may not hold a valid payload of an older one.
        Ok(()) => match adcp_types::round_trip(task, kind.kind(), payload).transpose() {
            Ok(decoded) => (true, Vec::new(), decoded),
            Err(issue) => (true, vec![issue], None),
        },
    };
    Ok(
        json!({"valid": valid, "issues": issues.iter().map(issue_json).collect::<Vec<_>>(), "decoded": decoded}),
    )
}
