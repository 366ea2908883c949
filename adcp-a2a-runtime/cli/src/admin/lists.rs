//! What the operator sees: lists as tables or JSON, and single requests.

use adcp_a2a_runtime::admin::{self, Listing, Page, UntypedTask};
use adcp_a2a_runtime::chrono::{DateTime, SecondsFormat, Utc};
use adcp_a2a_runtime::{Database, UnresolvedClaim};
use serde_json::{Map, Value, json};

use crate::failure::Failure;
use crate::output::{Output, note, plain, print};

#[derive(clap::Args)]
pub(super) struct Paging {
    /// The most entries to show, oldest first
    #[arg(long, default_value_t = 50, value_parser = clap::value_parser!(u16).range(1..=10_000))]
    limit: u16,

    /// Go on from the cursor that the page before gave
    #[arg(long, value_name = "CURSOR")]
    after: Option<String>,
}

impl Paging {
    pub(super) fn of(self, tenant: Option<String>) -> Listing {
        let mut listing = Listing::default();
        listing.tenant = tenant;
        listing.after = self.after;
        listing.limit = self.limit.into();
        listing
    }
}

/// One line of a list: since when it has been there, and its columns with their names.
struct Line {
    since: DateTime<Utc>,
    columns: Vec<(&'static str, Value)>,
}

pub(super) async fn tasks(
    database: &Database,
    listing: &Listing,
    output: Output,
) -> Result<(), Failure> {
    let page = admin::open_tasks(database, listing).await?;
    show("tasks", &page, output, |task| Line {
        since: task.created_at,
        columns: vec![
            ("id", json!(task.id)),
            ("tenant", json!(task.tenant)),
            ("caller", json!(task.principal)),
            ("skill", json!(task.skill)),
            ("status", json!(task.status)),
            ("job", json!(task.job)),
        ],
    })
}

pub(super) async fn claims(
    database: &Database,
    listing: &Listing,
    output: Output,
) -> Result<(), Failure> {
    let page = admin::unresolved_claims(database, listing).await?;
    show("claims", &page, output, |claim| Line {
        since: claim.claimed_at,
        columns: vec![
            ("id", json!(claim.id)),
            ("tenant", json!(claim.tenant)),
            ("caller", json!(claim.principal)),
            ("skill", json!(claim.skill)),
        ],
    })
}

pub(super) async fn webhooks(
    database: &Database,
    listing: &Listing,
    output: Output,
) -> Result<(), Failure> {
    let page = admin::failed_webhooks(database, listing).await?;
    show("webhooks", &page, output, |webhook| Line {
        since: webhook.failed_at,
        columns: vec![
            ("id", json!(webhook.id)),
            ("tenant", json!(webhook.tenant)),
            ("caller", json!(webhook.principal)),
            ("task_id", json!(webhook.task_id)),
            ("receiver", json!(webhook.receiver)),
            ("attempts", json!(webhook.attempts)),
            ("last_answer", json!(webhook.last_answer)),
        ],
    })
}

pub(super) async fn task(database: &Database, id: &str, output: Output) -> Result<(), Failure> {
    let task = UntypedTask::find(database, id).await?;
    show_request(task.principal(), task.skill(), task.request(), output)
}

pub(super) async fn claim(database: &Database, id: &str, output: Output) -> Result<(), Failure> {
    let claim = UnresolvedClaim::find(database, id).await?;
    let claim = claim.ok_or_else(|| Failure::absent("unresolved claim"))?;
    show_request(claim.principal(), claim.skill(), claim.request(), output)
}

fn show_request(caller: &str, skill: &str, request: &Value, output: Output) -> Result<(), Failure> {
    output.value(&json!({"caller": caller, "skill": skill, "request": request}))
}

fn show<T>(
    name: &str,
    page: &Page<T>,
    output: Output,
    line: fn(&T) -> Line,
) -> Result<(), Failure> {
    let lines: Vec<Line> = page.entries.iter().map(line).collect();
    if output.json {
        let entries: Vec<_> = lines.iter().map(Line::to_json).collect();
        return output.value(&json!({name: entries, "next": page.next}));
    }
    let Some(first) = lines.first() else {
        note(&format!("no {name} to show"));
        return Ok(());
    };
    let names = first.columns.iter().map(|(name, _)| name.to_uppercase());
    let heading = ["AGE".to_owned()].into_iter().chain(names).collect();
    let rows: Vec<_> = [heading]
        .into_iter()
        .chain(lines.iter().map(Line::cells))
        .collect();
    print(&table(&rows))?;
    if let Some(next) = &page.next {
        note(&format!("there are more: add --after {next}"));
    }
    Ok(())
}

impl Line {
    fn age(&self) -> i64 {
        (Utc::now() - self.since).num_seconds().max(0)
    }

    fn to_json(&self) -> Map<String, Value> {
        let since = self.since.to_rfc3339_opts(SecondsFormat::Millis, true);
        let times = [("since", json!(since)), ("age_seconds", json!(self.age()))];
        let members = self.columns.iter().cloned().chain(times);
        members
            .map(|(name, value)| (name.to_owned(), value))
            .collect()
    }

    fn cells(&self) -> Vec<String> {
        let age = match self.age() {
            seconds @ ..120 => format!("{seconds}s"),
            seconds @ ..7_200 => format!("{}m", seconds / 60),
            seconds @ ..172_800 => format!("{}h", seconds / 3_600),
            seconds => format!("{}d", seconds / 86_400),
        };
        let cells = self.columns.iter().map(|(_, value)| match value {
            Value::Number(number) => number.to_string(),
            Value::String(text) if !text.is_empty() => plain(text),
            _ => "-".to_owned(),
        });
        [age].into_iter().chain(cells).collect()
    }
}

fn table(rows: &[Vec<String>]) -> String {
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max();
    let widths: Vec<usize> = (0..rows[0].len()).filter_map(width).collect();
    let lines = rows.iter().map(|row| {
        let cells = row.iter().zip(&widths);
        let padded =
            cells.map(|(cell, width)| cell.clone() + &" ".repeat(width + 2 - cell.chars().count()));
        padded.collect::<String>().trim_end().to_owned()
    });
    lines.collect::<Vec<_>>().join("\n")
}
