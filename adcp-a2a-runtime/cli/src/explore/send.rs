//! Makes a call, and tells the page what happens until it has ended.

use std::time::Duration;

use adcp_a2a_client::{Client, ClientError, Outcome, Pending, ProgressReport, Salvaged};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::mpsc::UnboundedSender;

use super::draft::Draft;
use super::tap::Purpose;
use crate::call::{Task, may_have_run};
use crate::failure::{Failure, issue_line};

type Events = UnboundedSender<Value>;

#[derive(Deserialize)]
pub(super) struct Order {
    #[serde(flatten)]
    draft: Draft,
    /// The A2A Task whose request for input this call answers.
    continues: Option<String>,
}

/// The last event is `completed`, `input-required`, `auth-required` or `failed`.
pub(super) async fn run(client: Client, order: Order, events: Events) {
    let purpose = Purpose::Call {
        typed: order.draft.text.clone(),
        events: events.clone(),
    };
    let last = purpose.during(call(&client, &order, &events)).await;
    drop(events.send(last.unwrap_or_else(|error| failed(may_have_run(&error), error))));
}

async fn call(client: &Client, order: &Order, events: &Events) -> Result<Value, ClientError> {
    let (request, _) = (order.draft.request())
        .map_err(|error| ClientError::Usage(format!("the request is not JSON: {error}")))?;
    let mut call = client.call_json(&order.draft.skill, request).salvaging();
    if let Some(id) = &order.continues {
        let task = client.a2a_task(id).await?;
        // An earlier try may have used up the pause. Its answer is found under the same key.
        if task.state().is_interrupted() {
            call = call.continuing(&task);
        }
    }
    let outcome = call.on_progress(|report| tell(events, &report)).await?;
    let text = |data: Option<&Value>| data.map(Value::to_string);
    Ok(match outcome {
        Outcome::Submitted(pending) => wait(&pending, events).await,
        Outcome::InputRequired(ask) => json!({
            "event": "input-required",
            "a2a_task_id": ask.a2a_task_id(),
            "message": ask.message(),
            "response": text(ask.data()),
        }),
        Outcome::AuthRequired(ask) => json!({
            "event": "auth-required",
            "message": ask.message,
            "response": text(ask.data.as_ref()),
        }),
        outcome => completed(&outcome.completed()?),
    })
}

/// Polls until the work has ended, or the page no longer listens.
async fn wait(pending: &Pending<Task>, events: &Events) -> Value {
    drop(events.send(json!({
        "event": "submitted",
        "task_id": pending.task_id(),
        "message": pending.message(),
    })));
    let polls = pending.wait_with(Duration::MAX, |report| tell(events, &report));
    tokio::select! {
        ended = polls => match ended {
            Ok(answer) => completed(&answer),
            Err(error) => failed(!ends_the_work(&error), error),
        },
        () = events.closed() => Value::Null,
    }
}

/// After any other error, only the poll has failed, and the work may go on.
fn ends_the_work(error: &ClientError) -> bool {
    let is_verdict = matches!(
        error,
        ClientError::Adcp(_) | ClientError::Failed(_) | ClientError::Canceled
    );
    is_verdict && !error.lacks_credentials()
}

fn tell(events: &Events, report: &ProgressReport<Task>) {
    drop(events.send(json!({
        "event": "progress",
        "status": report.status(),
        "percentage": report.percentage(),
        "step": report.current_step(),
        "message": report.message(),
    })));
}

/// The response goes as text, since JavaScript would round its large integers.
fn completed(answer: &Salvaged<Value>) -> Value {
    let issues: Vec<_> = answer
        .issues
        .iter()
        .chain(&answer.poll_issues)
        .map(issue_line)
        .collect();
    json!({"event": "completed", "response": answer.raw.get(), "issues": issues})
}

fn failed(may_have_run: bool, error: ClientError) -> Value {
    let mut event = Failure::from(error).details();
    event["event"] = json!("failed");
    event["may_have_run"] = json!(may_have_run);
    event
}
