//! What the operator changes, after saying yes.

use std::path::{Path, PathBuf};

use adcp_a2a_runtime::admin::{self, UntypedTask};
use adcp_a2a_runtime::{Database, UnresolvedClaim};
use adcp_types::{AdcpError, ErrorObject, Payload};

use crate::failure::{Exit, Failure};
use crate::input::Input;
use crate::output::note;

#[derive(clap::Subcommand)]
pub(super) enum Change {
    /// Complete a task with the response in FILE
    Complete { id: String, file: PathBuf },
    /// Fail a task with the error in FILE, such as {"code": "...", "message": "..."}
    Fail {
        id: String,
        file: PathBuf,
        /// End it as rejected: you decline it, where `failed` says that the work went wrong
        #[arg(long)]
        rejected: bool,
    },
    /// Say what came of an unresolved claim's call
    Settle {
        id: String,
        #[command(flatten)]
        finding: Finding,
    },
    /// Have the agent send a failed webhook again
    Resend { id: i64 },
}

#[derive(clap::Args)]
#[group(required = true, multiple = false)]
pub(super) struct Finding {
    /// It happened: retries replay the response in FILE
    #[arg(long, value_name = "FILE")]
    response: Option<PathBuf>,
    /// Nothing happened: the next retry runs the handler
    #[arg(long)]
    release: bool,
    /// It happened, but what it made has been deleted
    #[arg(long)]
    purged: bool,
}

impl Change {
    /// Gives what was done, in words.
    pub(super) async fn make(
        self,
        database: &Database,
        is_confirmed: bool,
    ) -> Result<&'static str, Failure> {
        let confirm = |question: String| if is_confirmed { Ok(()) } else { ask(&question) };
        let end = |verb: &str, id: &str, task: &UntypedTask| {
            let (skill, caller) = (task.skill(), task.principal());
            confirm(format!(
                "{verb} the {skill} task {id} of {caller}, for good?"
            ))
        };
        match self {
            Self::Complete { id, file } => {
                let response = Input::open(&file)?.json()?;
                let task = UntypedTask::find(database, &id).await?;
                end("Complete", &id, &task)?;
                task.complete(response).await?;
                Ok("the task is finished")
            }
            Self::Fail { id, file, rejected } => {
                let error = read_error(&file)?;
                let task = UntypedTask::find(database, &id).await?;
                if rejected {
                    end("Reject", &id, &task)?;
                    task.reject(error).await?;
                    return Ok("the task is rejected");
                }
                end("Fail", &id, &task)?;
                task.fail(error).await?;
                Ok("the task has failed")
            }
            Self::Settle { id, finding } => {
                finding.settle(database, &id, confirm).await?;
                Ok("the claim is settled")
            }
            Self::Resend { id } => {
                let absent = || Failure::absent("failed webhook");
                let webhook = admin::failed_webhook(database, id)
                    .await?
                    .ok_or_else(absent)?;
                confirm(format!("Send webhook {id} to {} again?", webhook.receiver))?;
                let is_queued = admin::resend_webhook(database, id).await?;
                is_queued
                    .then_some("the webhook is queued")
                    .ok_or_else(absent)
            }
        }
    }
}

impl Finding {
    async fn settle(
        self,
        database: &Database,
        id: &str,
        confirm: impl Fn(String) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        let claim = UnresolvedClaim::find(database, id).await?;
        let claim = claim.ok_or_else(|| Failure::absent("unresolved claim"))?;
        let call = format!("the {} call of {}", claim.skill(), claim.principal());
        if let Some(file) = self.response {
            let response = Input::open(&file)?.json()?;
            confirm(format!("Answer retries of {call} with this response?"))?;
            Ok(claim.complete_json(response).await?)
        } else if self.purged {
            confirm(format!(
                "Tell retries of {call} that what it made is deleted?"
            ))?;
            Ok(claim.complete_as_purged().await?)
        } else {
            confirm(format!("Let a retry of {call} run again?"))?;
            Ok(claim.release().await?)
        }
    }
}

fn read_error(file: &Path) -> Result<AdcpError, Failure> {
    let mut input = Input::open(file)?;
    let error = ErrorObject::from_json(&input.json()?).map_err(|issue| {
        Failure::new(
            Exit::No,
            format!("{} is not an AdCP error: {issue}", input.name),
        )
        .with_hint(r#"write {"code": "PRODUCT_UNAVAILABLE", "message": "..."}"#)
    })?;
    Ok(error.into())
}

fn ask(question: &str) -> Result<(), Failure> {
    note(&format!("{question} [y/N]"));
    let mut answer = String::new();
    if std::io::stdin().read_line(&mut answer).unwrap_or(0) == 0 {
        return Err(Failure::usage("nothing was changed, as nobody answered")
            .with_hint("--yes makes the change without asking"));
    }
    match answer.trim().to_lowercase().as_str() {
        "y" | "yes" => Ok(()),
        _ => Err(Failure::new(Exit::No, "nothing was changed")),
    }
}
