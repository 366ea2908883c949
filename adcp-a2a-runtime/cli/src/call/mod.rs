//! `adcp-a2a call`.

mod options;
mod pages;
mod progress;

use std::io::IsTerminal;
use std::path::PathBuf;
use std::time::Duration;

use adcp_a2a_client::__private::needs_key;
use adcp_a2a_client::{Client, ClientError, Outcome, Pending, Salvaged, Salvaging, Untyped};
use adcp_a2a_wire::ErrorKind;
use adcp_types::validation::Issue;
use adcp_types::{Recovery, Release};
use serde_json::{Value, json};

pub(crate) use self::options::ClientOptions;
use self::progress::Progress;
use crate::agent::Agent;
use crate::failure::{Exit, Failure, issue_line};
use crate::input::Input;
use crate::output::{Output, note};
use crate::tasks;

/// Any task, whose answer is printed even if it has flaws.
pub(crate) type Task = Salvaging<Untyped>;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    agent: Agent,

    /// An AdCP task, such as get_products, or a custom skill of the agent
    task: String,

    /// The request as JSON; - is standard input [default: an empty request]
    file: Option<PathBuf>,

    /// If the answer is Submitted, poll until the work has ended, and print its result
    #[arg(long)]
    wait: bool,

    /// Stream the call, and show its progress on standard error
    #[arg(long)]
    stream: bool,

    /// Fetch all pages of a list, and print them as one response
    #[arg(long, conflicts_with_all = ["resume", "continues"])]
    all_pages: bool,

    /// Send nothing new, and wait for the work that was submitted under this task_id
    #[arg(long, value_name = "TASK_ID", conflicts_with_all = ["file", "continues"])]
    resume: Option<String>,

    /// Send the request to this A2A Task, which has asked for input
    #[arg(long = "continue", value_name = "A2A_TASK_ID")]
    continues: Option<String>,

    /// Use this idempotency key, to repeat a call whose request has none of its own
    #[arg(long, value_name = "KEY")]
    idempotency_key: Option<String>,

    #[command(flatten)]
    options: ClientOptions,
}

pub(crate) async fn run(args: Args, token: Option<&str>, output: Output) -> Result<Exit, Failure> {
    let (request, made_key) = args.request()?;
    let builder = args.options.apply(args.agent.builder(token)?);
    let client = builder.connect().await?;
    warn("the agent's capabilities", client.capability_issues());
    let result = args.call(&client, request, made_key, output).await;
    client.close().await;
    result
}

fn warn(subject: &str, issues: &[Issue]) {
    for issue in issues {
        note(&format!("warning: in {subject}, {}", issue_line(issue)));
    }
}

fn repeat_hint(key: String) -> String {
    format!("the call may have run; to repeat it safely, add --idempotency-key {key}")
}

pub(crate) fn may_have_run(error: &ClientError) -> bool {
    match error {
        ClientError::Adcp(error) => error.recovery() == Recovery::Transient,
        ClientError::A2a(error) => error.code == ErrorKind::Internal.code(),
        error => matches!(
            error,
            ClientError::Interrupted(_)
                | ClientError::Timeout(_)
                | ClientError::Http { .. }
                | ClientError::InvalidResponse { .. }
                | ClientError::Protocol(_)
                | ClientError::TooLarge(_)
                | ClientError::TooManyValues(_)
                | ClientError::Unfinished { .. }
        ),
    }
}

impl Args {
    async fn call(
        &self,
        client: &Client,
        request: Value,
        made_key: Option<String>,
        output: Output,
    ) -> Result<Exit, Failure> {
        let is_listed = client.card().has_skill(&self.task);
        let skills = || client.card().skills().collect::<Vec<_>>().join(", ");
        if !is_listed && adcp_schemas::task(&self.task).is_none() {
            let failure = tasks::unknown(&self.task, client.card().skills());
            return Err(failure.with_hint(format!("the agent's skills are {}", skills())));
        }
        let mut display = Progress::new(output, self.stream || std::io::stderr().is_terminal());
        if let Some(task_id) = &self.resume {
            let pending = client.resume_json(&self.task, task_id).salvaging();
            return self.await_result(&pending, &mut display).await;
        }
        if client.release() < Release::LATEST {
            for member in client.left_out(&self.task, request.clone()) {
                note(&format!(
                    "warning: {member} is not sent, as the agent's release lacks it"
                ));
            }
        }
        if self.all_pages {
            let pages = client.call_json(&self.task, request).salvaging().pages();
            return pages::run(&self.task, pages, output).await;
        }
        let error = match self.send(client, request, &mut display).await {
            Ok(outcome) => return self.conclude(outcome, made_key, &mut display).await,
            Err(error) => error,
        };
        let hint = match made_key.filter(|_| may_have_run(&error)) {
            _ if !is_listed => Some(format!("the agent's card lists only {}", skills())),
            key => key.map(repeat_hint),
        };
        Err(hint.into_iter().fold(error.into(), Failure::with_hint))
    }

    /// The request, and its key if that was made here and would be lost with this process.
    fn request(&self) -> Result<(Value, Option<String>), Failure> {
        let mut request = match &self.file {
            Some(path) => Input::open(path)?.json()?,
            None => json!({}),
        };
        if !request.is_object() {
            return Err(Failure::usage("the request must be a JSON object"));
        }
        let own_key = request.get("idempotency_key");
        let needs_key =
            adcp_schemas::task(&self.task).is_some_and(|info| needs_key(info, &request));
        match (&self.idempotency_key, own_key) {
            (Some(key), Some(own)) if own != key => Err(Failure::usage(
                "the request has another idempotency_key than --idempotency-key",
            )),
            (Some(key), _) => {
                request["idempotency_key"] = json!(key);
                Ok((request, None))
            }
            (None, None) if needs_key => {
                let key = uuid::Uuid::new_v4().to_string();
                request["idempotency_key"] = json!(key);
                Ok((request, Some(key)))
            }
            (None, _) => Ok((request, None)),
        }
    }

    async fn send(
        &self,
        client: &Client,
        request: Value,
        display: &mut Progress,
    ) -> Result<Outcome<Task>, ClientError> {
        let mut call = client.call_json(&self.task, request).salvaging();
        if let Some(id) = &self.continues {
            call = call.continuing(&client.a2a_task(id).await?);
        }
        if display.is_on {
            call = call.on_progress(|progress| display.show(&progress));
        }
        call.await
    }

    async fn conclude(
        &self,
        outcome: Outcome<Task>,
        made_key: Option<String>,
        display: &mut Progress,
    ) -> Result<Exit, Failure> {
        let output = display.output;
        if let Outcome::Submitted(pending) = &outcome {
            warn("the Submitted answer", pending.issues());
        }
        let (status, id, message, data, advice) = match &outcome {
            Outcome::Submitted(pending) if self.wait => {
                // Said at once, since the id is all that is left if the wait is cut short.
                note(&format!("submitted as {}; waiting", pending.task_id()));
                return self.await_result(pending, display).await;
            }
            Outcome::Submitted(pending) if pending.is_a2a_task() => {
                let id = pending.task_id();
                let advice =
                    format!("the agent has the call, and is not done; wait with --resume {id}");
                ("submitted", id, pending.message(), pending.data(), advice)
            }
            Outcome::Submitted(pending) => {
                output.value(pending.data().unwrap_or(&Value::Null))?;
                note(&format!(
                    "submitted; wait for the result with --resume {}",
                    pending.task_id()
                ));
                return Ok(Exit::Success);
            }
            Outcome::InputRequired(ask) => {
                let mut advice =
                    "the agent asks for input; send the whole request again".to_owned();
                if !ask.a2a_task_id().is_empty() {
                    advice += &format!(" with --continue {}", ask.a2a_task_id());
                }
                (
                    "input-required",
                    ask.a2a_task_id(),
                    ask.message(),
                    ask.data(),
                    advice,
                )
            }
            Outcome::AuthRequired(ask) => {
                let advice = "the agent asks for further authorisation".to_owned();
                (
                    "auth-required",
                    ask.a2a_task_id.as_str(),
                    ask.message.as_deref(),
                    ask.data.as_ref(),
                    advice,
                )
            }
            _ => {
                let printed = self.print(outcome.completed()?, output);
                let hint = made_key.map(repeat_hint).into_iter();
                return printed.map_err(|failure| hint.fold(failure, Failure::with_hint));
            }
        };
        let mut question = data.cloned().unwrap_or_else(|| json!({}));
        question["status"] = json!(status);
        if !id.is_empty() {
            question["a2a_task_id"] = json!(id);
        }
        output.value(&question)?;
        message.into_iter().chain([advice.as_str()]).for_each(note);
        Ok(Exit::Unfinished)
    }

    async fn await_result(
        &self,
        pending: &Pending<Task>,
        display: &mut Progress,
    ) -> Result<Exit, Failure> {
        let timeout = self.agent.timeout.unwrap_or(Duration::MAX);
        let result = pending
            .wait_with(timeout, |progress| display.show(&progress))
            .await?;
        self.print(result, display.output)
    }

    fn print(&self, answer: Salvaged<Value>, output: Output) -> Result<Exit, Failure> {
        warn("the agent's poll", &answer.poll_issues);
        if let Some(response) = answer.response.filter(|_| answer.issues.is_empty()) {
            return output.value(&response).map(|()| Exit::Success);
        }
        let whole = serde_json::from_str(answer.raw.get()).unwrap_or_default();
        Err(Failure::flawed(&self.task, answer.issues, whole))
    }
}
