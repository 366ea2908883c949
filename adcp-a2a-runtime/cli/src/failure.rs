//! Why a command has failed, what to do about it, and the exit code that says so.

use std::fmt::{Debug, Display};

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
    adcp_error: Option<Box<Value>>,
    /// What the agent has answered all the same.
    response: Option<Box<dyn Response>>,
}

/// JSON, which `{:#}` indents.
pub(crate) trait Response: Debug + Display + Send + 'static {}

impl<T: Debug + Display + Send + 'static> Response for T {}

impl Failure {
    pub(crate) fn new(exit: Exit, message: impl Into<String>) -> Self {
        Self {
            exit,
            message: message.into(),
            issues: Vec::new(),
            hints: Vec::new(),
            adcp_error: None,
            response: None,
        }
    }

    pub(crate) fn usage(message: impl Into<String>) -> Self {
        Self::new(Exit::Usage, message)
    }

    pub(crate) fn invalid_response(task: &str, issues: Vec<Issue>) -> Self {
        Self {
            issues,
            ..Self::new(
                Exit::Unusable,
                format!("the agent's {task} response is invalid"),
            )
        }
    }

    /// A flawed answer that is printed whole. A buy that it reports was made, flaws or not.
    pub(crate) fn flawed(task: &str, issues: Vec<Issue>, response: Value) -> Self {
        let mut failure = Self::invalid_response(task, issues);
        if let (Some(id), "create_media_buy") = (response["media_buy_id"].as_str(), task) {
            failure = failure.with_hint(format!("the buy was made, as {id}; do not send it again"));
        }
        failure.with_response(response)
    }

    pub(crate) fn with_response(mut self, response: impl Response) -> Self {
        self.response = Some(Box::new(response));
        self
    }

    pub(crate) fn with_hint(mut self, hint: impl Into<String>) -> Self {
        self.hints.push(hint.into());
        self
    }

    /// The message and the hints, on one line.
    pub(crate) fn sentence(mut self) -> String {
        self.hints.insert(0, self.message);
        self.hints.join("; ")
    }

    /// Everything about the failure, with each payload as JSON text.
    pub(crate) fn details(&self) -> Value {
        json!({
            "message": self.message,
            "issues": self.issues.iter().map(issue_line).collect::<Vec<_>>(),
            "hints": self.hints,
            "adcp_error": self.adcp_error.as_ref().map(ToString::to_string),
            "response": self.response.as_ref().map(ToString::to_string),
        })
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
            json["adcp_error"] = Value::clone(error);
        }
        let _ = match &self.response {
            Some(response) if output.json => {
                let text = json.to_string();
                let members = &text[..text.len() - 1];
                output.value(&format_args!("{members},\"response\":{response}}}"))
            }
            Some(response) => output.value(response),
            None if output.json || self.adcp_error.is_some() => output.value(&json),
            None => Ok(()),
        };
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
            error if error.lacks_credentials() => Exit::No,
            _ => Exit::Unusable,
        };
        let mut failure = Self::new(exit, explain(&error));
        failure.hints.extend(hint(&error));
        match error {
            ClientError::Adcp(error) => failure.adcp_error = Some(error.to_json().into()),
            ClientError::InvalidRequest { task, issues, .. } => {
                failure.message = format!("the {task} request is invalid, and was not sent");
                failure.issues = issues.to_vec();
            }
            ClientError::InvalidResponse {
                task,
                issues,
                response,
                ..
            } => return Self::flawed(&task, issues.to_vec(), *response),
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
        error if error.lacks_credentials() => {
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
        ClientError::Unfinished { id, .. } => {
            format!("the agent has the call, as the A2A Task {id}; do not send it as a new one")
        }
        ClientError::Card(_) => {
            "`adcp-a2a card URL` shows the card; --trust-origin accepts one that names another origin"
                .into()
        }
        ClientError::Protocol(_) => "`adcp-a2a check URL` tests the agent rule by rule".into(),
        _ => return None,
    })
}
