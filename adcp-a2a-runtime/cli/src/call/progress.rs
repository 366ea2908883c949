//! Shows progress on standard error, a line for each change.

use adcp_a2a_client::ProgressReport;
use serde_json::json;

use crate::output::{Output, note};

pub(super) struct Progress {
    pub(super) output: Output,
    pub(super) is_on: bool,
    last: String,
}

impl Progress {
    pub(super) fn new(output: Output, is_on: bool) -> Self {
        Self {
            output,
            is_on,
            last: String::new(),
        }
    }

    pub(super) fn show<T>(&mut self, progress: &ProgressReport<T>) {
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
