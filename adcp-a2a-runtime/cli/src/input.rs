//! Reads the user's files, and standard input as `-`.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;
use serde_json::Value;

use crate::failure::Failure;

/// The size of the largest payload: a file, or one line of a file of lines.
const MAX_PAYLOAD_BYTES: u64 = 64 << 20;

/// A file's text as UTF-8. A byte order mark selects UTF-16, and is dropped.
pub(crate) struct Input {
    pub(crate) name: String,
    reader: Box<dyn BufRead>,
}

impl Input {
    pub(crate) fn open(path: &Path) -> Result<Self, Failure> {
        let (name, bytes): (_, Box<dyn Read>) = if path == Path::new("-") {
            ("standard input".to_owned(), Box::new(io::stdin()))
        } else {
            let name = path.display().to_string();
            let file = File::open(path).map_err(|error| unreadable(&name, &error))?;
            (name, Box::new(file))
        };
        let text = DecodeReaderBytesBuilder::new()
            .utf8_passthru(true)
            .strip_bom(true)
            .build(bytes);
        Ok(Self {
            name,
            reader: Box::new(BufReader::new(text)),
        })
    }

    pub(crate) fn bytes(&mut self) -> Result<Vec<u8>, Failure> {
        self.bounded(|reader, bytes| reader.read_to_end(bytes))
    }

    /// The next line, or nothing at the end.
    pub(crate) fn line(&mut self) -> Result<Option<Vec<u8>>, Failure> {
        let line = self.bounded(|reader, bytes| reader.read_until(b'\n', bytes))?;
        Ok((!line.is_empty()).then_some(line))
    }

    pub(crate) fn json(&mut self) -> Result<Value, Failure> {
        self.text_and_json().map(|(_, json)| json)
    }

    pub(crate) fn text_and_json(&mut self) -> Result<(String, Value), Failure> {
        let bytes = self.bytes()?;
        let json = parse(&bytes).map_err(|why| Failure::usage(format!("{} {why}", self.name)))?;
        Ok((String::from_utf8_lossy(&bytes).into_owned(), json))
    }

    fn bounded(
        &mut self,
        read: impl FnOnce(&mut dyn BufRead, &mut Vec<u8>) -> io::Result<usize>,
    ) -> Result<Vec<u8>, Failure> {
        let mut bytes = Vec::new();
        read(
            &mut self.reader.by_ref().take(MAX_PAYLOAD_BYTES + 1),
            &mut bytes,
        )
        .map_err(|error| unreadable(&self.name, &error))?;
        if bytes.len() as u64 > MAX_PAYLOAD_BYTES {
            let limit = MAX_PAYLOAD_BYTES >> 20;
            return Err(Failure::usage(format!(
                "{} holds a payload above the limit of {limit} MiB",
                self.name
            )));
        }
        Ok(bytes)
    }
}

fn unreadable(name: &str, error: &io::Error) -> Failure {
    Failure::usage(format!("could not read {name}: {error}"))
}

/// Parses a payload. The error completes a sentence that begins with the payload's name.
pub(crate) fn parse(bytes: &[u8]) -> Result<Value, String> {
    let text = std::str::from_utf8(bytes)
        .ok()
        .filter(|text| !text.contains('\0'));
    match text {
        None => Err("is not UTF-8 text; save it as UTF-8".to_owned()),
        Some(text) if text.trim().is_empty() => Err("is empty".to_owned()),
        Some(text) => {
            adcp_a2a_wire::parse_json(text.as_bytes()).map_err(|error| match error.is_data() {
                true => format!("is ambiguous: {error}"),
                false => format!("is not JSON: {error}"),
            })
        }
    }
}
