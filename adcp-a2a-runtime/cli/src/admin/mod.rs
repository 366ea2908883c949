//! `adcp-a2a admin`: looks into an agent's database, and settles what is stuck there.

mod changes;
mod lists;

use std::path::PathBuf;

use adcp_a2a_runtime::{CompletionError, Database, DatabaseError};
use serde_json::json;

use self::changes::Change;
use self::lists::Paging;
use crate::failure::{Exit, Failure};
use crate::output::Output;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The agent's database: sqlite:PATH or postgres://...
    #[arg(
        long,
        global = true,
        value_name = "URL",
        env = "ADCP_DATABASE",
        hide_env_values = true
    )]
    database: Option<String>,

    /// The tenant. Without it, lists cover all tenants, and ids are the default tenant's
    #[arg(long, global = true, value_name = "ID")]
    tenant: Option<String>,

    /// Don't ask before changing anything
    #[arg(long, short, global = true)]
    yes: bool,

    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List the Submitted tasks that are not finished
    Tasks(Paging),
    /// List the idempotency keys whose call ended with an unknown outcome
    Claims(Paging),
    /// List the webhooks that were given up
    Webhooks(Paging),
    /// Show an open task's request
    Task { id: String },
    /// Show an unresolved claim's request
    Claim { id: String },
    #[command(flatten)]
    Change(Change),
    /// Copy a SQLite database to a new file, while the agent runs
    Backup { file: PathBuf },
}

pub(crate) async fn run(args: Args, output: Output) -> Result<Exit, Failure> {
    let url = args.database.as_deref().ok_or_else(|| {
        Failure::usage("name the agent's database with --database URL, or in ADCP_DATABASE")
    })?;
    let tenant = args.tenant;
    let id = tenant.clone().unwrap_or_default();
    let open = async || {
        Database::open_existing(url)
            .await
            .map(|all| all.for_tenant(&id))
    };
    match args.command {
        Command::Tasks(paging) => lists::tasks(&open().await?, &paging.of(tenant), output).await?,
        Command::Claims(paging) => {
            lists::claims(&open().await?, &paging.of(tenant), output).await?
        }
        Command::Webhooks(paging) => {
            lists::webhooks(&open().await?, &paging.of(tenant), output).await?;
        }
        Command::Task { id } => lists::task(&open().await?, &id, output).await?,
        Command::Claim { id } => lists::claim(&open().await?, &id, output).await?,
        Command::Change(change) => {
            let done = change.make(&open().await?, args.yes).await?;
            output.either(&json!({"done": done}), done)?;
        }
        Command::Backup { file } => {
            Database::backup(url, &file).await?;
            let file = file.display().to_string();
            output.either(&json!({"backup": file}), &format!("wrote {file}"))?;
        }
    }
    Ok(Exit::Success)
}

impl From<DatabaseError> for Failure {
    fn from(error: DatabaseError) -> Self {
        let exit = if error.is_unavailable() {
            Exit::Unusable
        } else {
            Exit::Usage
        };
        Self::new(exit, error.to_string())
    }
}

impl From<CompletionError> for Failure {
    fn from(error: CompletionError) -> Self {
        match error {
            CompletionError::Database(error) => error.into(),
            CompletionError::NotFound => Self::absent("task"),
            error => Self::new(Exit::No, format!("nothing was changed: {error}")),
        }
    }
}

impl Failure {
    fn absent(kind: &str) -> Self {
        Self::new(Exit::No, format!("there is no such {kind}"))
            .with_hint("if the list shows a tenant for it, name that with --tenant")
    }
}
