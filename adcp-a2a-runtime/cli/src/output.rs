//! Results go to standard output, and everything else to standard error.

use std::fmt::Display;
use std::io::{BufWriter, Write};

use serde_json::Value;

use crate::failure::Failure;

#[derive(Clone, Copy)]
pub(crate) struct Output {
    pub(crate) json: bool,
}

impl Output {
    /// Prints a value: on one line for a program, indented for a person.
    pub(crate) fn value(self, value: &(impl Display + ?Sized)) -> Result<(), Failure> {
        if self.json {
            print(value)
        } else {
            print(&format_args!("{value:#}"))
        }
    }

    /// Prints a result in the form that was asked for.
    pub(crate) fn either(self, json: &Value, text: &str) -> Result<(), Failure> {
        if self.json {
            self.value(json)
        } else {
            print(text.trim_end())
        }
    }
}

pub(crate) fn print(line: &(impl Display + ?Sized)) -> Result<(), Failure> {
    let mut stdout = BufWriter::new(std::io::stdout());
    match writeln!(stdout, "{line}").and_then(|()| stdout.flush()) {
        // A reader such as `head` may stop when it has seen enough.
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => Err(Failure::usage(
            format!("could not write the output: {error}"),
        )),
        _ => Ok(()),
    }
}

pub(crate) fn note(line: &str) {
    let _ = writeln!(std::io::stderr(), "{}", plain(line));
}

/// Another party's text as one line, with nothing in it that a terminal would obey.
pub(crate) fn plain(text: &str) -> String {
    text.replace(char::is_control, " ")
}
