//! `adcp-a2a call`.

use std::io::IsTerminal;
use std::path::PathBuf;
use std::time::Duration;

use adcp_a2a_client::__private::needs_key;
use adcp_a2a_client::{
    Binding, Client, ClientError, Outcome, Pending, ProgressReport, RetryPolicy, Untyped,
};
use adcp_types::Release;
use serde_json::{Value, json};

use crate::agent::{self, Agent};
use crate::failure::{Exit, Failure};
use crate::input::Input;
use crate::output::{Output, note};
use crate::tasks;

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

    /// Send nothing new, and wait for the work that was submitted under this task_id
    #[arg(long, value_name = "TASK_ID", conflicts_with_all = ["file", "continues"])]
    resume: Option<String>,

    /// Send the request to this A2A Task, which has asked for input
    #[arg(long = "continue", value_name = "A2A_TASK_ID")]
    continues: Option<String>,

    /// Use this idempotency key, to repeat a call whose request has none of its own
    #[arg(long, value_name = "KEY")]
    idempotency_key: Option<String>,

    /// Use this binding [default: the card's first]
    #[arg(long, value_enum)]
    binding: Option<BindingName>,

    /// Speak this AdCP release [default: the latest that the agent serves]
    #[arg(long, value_parser = agent::release)]
    release: Option<Release>,

    /// Speak A2A 0.3, as agents on AdCP's official SDKs do
    #[arg(long)]
    a2a_0_3: bool,

    /// How often to try when a failure is transient
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    tries: u32,

    /// Send a task that needs idempotency to an agent that declares none
    #[arg(long)]
    allow_unprotected_writes: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum BindingName {
    Jsonrpc,
    #[value(alias = "rest")]
    HttpJson,
}

pub(crate) async fn run(args: Args, token: Option<&str>, output: Output) -> Result<Exit, Failure> {
    let (request, made_key) = args.request()?;
    let client = args.connect(token).await?;
    let is_listed = client.card().has_skill(&args.task);
    let skills = || client.card().skills().collect::<Vec<_>>().join(", ");
    if !is_listed && adcp_schemas::task(&args.task).is_none() {
        let failure = tasks::unknown(&args.task, client.card().skills());
        return Err(failure.with_hint(format!("the agent's skills are {}", skills())));
    }
    let mut display = Display {
        output,
        is_on: args.stream || std::io::stderr().is_terminal(),
        last: String::new(),
    };
    if let Some(task_id) = &args.resume {
        return args
            .await_result(&client.resume_json(&args.task, task_id), &mut display)
            .await;
    }

    let outcome = args
        .send(&client, request, &mut display)
        .await
        .map_err(|error| {
            let may_have_run = match &error {
                ClientError::Adcp(error) => error.recovery() == adcp_types::Recovery::Transient,
                ClientError::Interrupted(_)
                | ClientError::Timeout(_)
                | ClientError::Http { .. } => true,
                _ => matches!(
                    error,
                    ClientError::InvalidResponse { .. }
                        | ClientError::Protocol(_)
                        | ClientError::TooLarge(_)
                ),
            };
            let failure = Failure::from(error);
            match made_key {
                _ if !is_listed => {
                    failure.with_hint(format!("the agent's card lists only {}", skills()))
                }
                Some(key) if may_have_run => failure.with_hint(format!(
                    "the call may have run; to repeat it safely, add --idempotency-key {key}"
                )),
                _ => failure,
            }
        })?;
    args.conclude(outcome, &mut display).await
}

impl Args {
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

    async fn connect(&self, token: Option<&str>) -> Result<Client, Failure> {
        let mut builder = self
            .agent
            .builder(token)?
            .retry(RetryPolicy::default().with_tries(self.tries));
        if let Some(name) = self.binding {
            builder = builder.binding(match name {
                BindingName::Jsonrpc => Binding::JsonRpc,
                BindingName::HttpJson => Binding::HttpJson,
            });
        }
        if let Some(release) = self.release {
            builder = builder.release(release);
        }
        if self.a2a_0_3 {
            builder = builder.a2a_0_3();
        }
        if self.allow_unprotected_writes {
            builder = builder.allow_unprotected_writes();
        }
        Ok(builder.connect().await?)
    }

    async fn send(
        &self,
        client: &Client,
        request: Value,
        display: &mut Display,
    ) -> Result<Outcome<Untyped>, ClientError> {
        let mut call = client.call_json(&self.task, request);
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
        outcome: Outcome<Untyped>,
        display: &mut Display,
    ) -> Result<Exit, Failure> {
        let output = display.output;
        let (status, id, message, data, advice) = match &outcome {
            Outcome::Submitted(pending) if self.wait => {
                // Said at once, since the id is all that is left if the wait is cut short.
                note(&format!("submitted as {}; waiting", pending.task_id()));
                return self.await_result(pending, display).await;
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
                let advice = format!(
                    "the agent asks for input; send the whole request again with --continue {}",
                    ask.a2a_task_id()
                );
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
            _ => return output.value(&outcome.completed()?).map(|()| Exit::Success),
        };
        let mut question = data.cloned().unwrap_or_else(|| json!({}));
        question["status"] = json!(status);
        question["a2a_task_id"] = json!(id);
        output.value(&question)?;
        message.into_iter().chain([advice.as_str()]).for_each(note);
        Ok(Exit::Unfinished)
    }

    async fn await_result(
        &self,
        pending: &Pending<Untyped>,
        display: &mut Display,
    ) -> Result<Exit, Failure> {
        let timeout = self.agent.timeout.unwrap_or(Duration::MAX);
        let result = pending
            .wait_with(timeout, |progress| display.show(&progress))
            .await?;
        display.output.value(&result).map(|()| Exit::Success)
    }
}

/// Shows progress on standard error, a line for each change.
struct Display {
    output: Output,
    is_on: bool,
    last: String,
}

impl Display {
    fn show(&mut self, progress: &ProgressReport<Untyped>) {
        let line = if self.output.json {
            json!({"status": progress.status(), "message": progress.message(), "progress": progress.data()}).to_string()
        } else {
            let percentage = progress.percentage().map(|it| format!("{it:.0}%"));
            let words = [
                Some(progress.status()),
                percentage.as_deref(),
                progress.current_step(),
                progress.message(),
            ];
            words.into_iter().flatten().collect::<Vec<_>>().join("  ")
        };
        if self.is_on && line != self.last {
            note(&line);
            self.last = line;
        }
    }
}
