//! Why a command has failed, what to do about it, and the exit code that says so.

use adcp_a2a_client::ClientError;
use adcp_types::validation::Issue;
use serde_json::{Value, json};

use crate::output::{Output, note};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Exit {
    Success = 0,
    No = 1,
    Usage = 2,
    Unusable = 3,
    Unfinished = 4,
}

#[derive(Debug)]
pub(crate) struct Failure {
    pub(crate) exit: Exit,
    pub(crate) message: String,
    issues: Vec<Issue>,
    hints: Vec<String>,
    /// The agent's own error, which is the call's result.
    adcp_error: Option<Value>,
}

impl Failure {
    pub(crate) fn new(exit: Exit, message: impl Into<String>) -> Self {
        Self {
            exit,
            message: message.into(),
            issues: Vec::new(),
            hints: Vec::new(),
            adcp_error: None,
        }
    }

    pub(crate) fn usage(message: impl Into<String>) -> Self {
        Self::new(Exit::Usage, message)
    }

    pub(crate) fn with_hint(mut self, hint: impl Into<String>) -> Self {
        self.hints.push(hint.into());
        self
    }

    pub(crate) fn report(self, output: Output) -> Exit {
        let mut json = json!({});
        if output.json {
            json["error"] = json!({
                "message": self.message,
                "issues": self.issues.iter().map(issue_json).collect::<Vec<_>>(),
                "hints": self.hints,
            });
        }
        if let Some(error) = &self.adcp_error {
            json["adcp_error"] = error.clone();
        }
        if output.json || self.adcp_error.is_some() {
            let _ = output.value(&json);
        }
        note(&format!("error: {}", self.message));
        self.issues
            .iter()
            .for_each(|issue| note(&format!("  {}", issue_line(issue))));
        self.hints
            .iter()
            .for_each(|hint| note(&format!("hint: {hint}")));
        self.exit
    }
}

pub(crate) fn issue_json(issue: &Issue) -> Value {
    json!({"pointer": issue.pointer(), "field": issue.field(), "keyword": issue.keyword(), "message": issue.message()})
}

pub(crate) fn issue_line(issue: &Issue) -> String {
    match issue.pointer() {
        "" => format!("(root): {}", issue.message()),
        pointer => format!("{pointer}: {}", issue.message()),
    }
}

/// An error with its causes.
pub(crate) fn explain(error: &dyn std::error::Error) -> String {
    let chain = std::iter::successors(Some(error), |error| error.source());
    chain
        .map(ToString::to_string)
        .collect::<Vec<_>>()
        .join(": ")
}

pub(crate) fn lacks_credentials(error: &ClientError) -> bool {
    match error {
        ClientError::Adcp(error) => error.code().as_str().starts_with("AUTH_"),
        ClientError::A2a(error) => error.reason.starts_with("AUTH_"),
        ClientError::Http { status, .. } => matches!(status, 401 | 403),
        _ => matches!(error, ClientError::Signature(_)),
    }
}

impl From<ClientError> for Failure {
    fn from(error: ClientError) -> Self {
        let exit = match &error {
            ClientError::Usage(_) => Exit::Usage,
            ClientError::Unfinished { .. } | ClientError::Deadline { .. } => Exit::Unfinished,
            ClientError::Adcp(_)
            | ClientError::A2a(_)
            | ClientError::Failed(_)
            | ClientError::Canceled
            | ClientError::InvalidRequest { .. }
            | ClientError::NoIdempotency(_) => Exit::No,
            error if lacks_credentials(error) => Exit::No,
            _ => Exit::Unusable,
        };
        let mut failure = Self::new(exit, explain(&error));
        failure.hints.extend(hint(&error));
        match error {
            ClientError::Adcp(error) => failure.adcp_error = Some(error.to_json()),
            ClientError::InvalidRequest { task, issues, .. } => {
                failure.message = format!("the {task} request is invalid, and was not sent");
                failure.issues = issues.to_vec();
            }
            ClientError::InvalidResponse { task, issues, .. } => {
                failure.message = format!("the agent's {task} response is invalid");
                failure.issues = issues.to_vec();
            }
            _ => {}
        }
        failure
    }
}

/// A connection also fails for an unknown host or a bad certificate, where the cause says enough.
fn was_refused(error: &dyn std::error::Error) -> bool {
    std::iter::successors(error.source(), |cause| (*cause).source())
        .filter_map(|cause| cause.downcast_ref::<std::io::Error>())
        .any(|cause| cause.kind() == std::io::ErrorKind::ConnectionRefused)
}

fn hint(error: &ClientError) -> Option<String> {
    Some(match error {
        ClientError::Signature(_) => {
            "sign with --signing-key FILE, a key that the agent knows".into()
        }
        error if lacks_credentials(error) => {
            "give a valid token with --token, or in ADCP_TOKEN".into()
        }
        ClientError::Connect { .. } if was_refused(error) => {
            "is the agent running at that address?".into()
        }
        ClientError::NoIdempotency(_) => "--allow-unprotected-writes sends it all the same".into(),
        ClientError::InvalidRequest { task, .. } => {
            format!("`adcp-a2a tasks {task}` shows its members")
        }
        ClientError::Deadline { task_id, .. } => {
            format!("the work goes on; wait again with --resume {task_id}")
        }
        ClientError::Card(_) => {
            "`adcp-a2a card URL` shows the card; --a2a-0-3 and --trust-origin accept more agents"
                .into()
        }
        ClientError::Protocol(_) => "`adcp-a2a check URL` tests the agent rule by rule".into(),
        _ => return None,
    })
}
