//! Reads server-sent events, however the network cuts them up.

/// An event was larger than the reader's limit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct EventTooLarge;

/// Turns the bytes of a `text/event-stream` into the data of its events.
#[derive(Debug)]
pub struct EventReader {
    limit: usize,
    line: Vec<u8>,
    data: Vec<u8>,
    /// The last byte was a CR, so an LF now would end the same line.
    after_cr: bool,
    on_first_line: bool,
}

impl EventReader {
    /// A reader that holds at most `limit` bytes of an unfinished event.
    pub fn new(limit: usize) -> Self {
        Self {
            limit,
            line: Vec::new(),
            data: Vec::new(),
            after_cr: false,
            on_first_line: true,
        }
    }

    /// Takes the next bytes, and returns the data of each event that they finish.
    pub fn push(&mut self, bytes: &[u8]) -> Result<Vec<Vec<u8>>, EventTooLarge> {
        let mut events = Vec::new();
        for piece in bytes.split_inclusive(|byte| matches!(byte, b'\r' | b'\n')) {
            if std::mem::replace(&mut self.after_cr, piece.ends_with(b"\r")) && piece == b"\n" {
                continue;
            }
            let (text, ends_line) = match piece {
                [text @ .., b'\r' | b'\n'] => (text, true),
                text => (text, false),
            };
            if self.data.len() + self.line.len() + text.len() > self.limit {
                return Err(EventTooLarge);
            }
            self.line.extend_from_slice(text);
            if ends_line {
                events.extend(self.end_line());
            }
        }
        Ok(events)
    }

    fn end_line(&mut self) -> Option<Vec<u8>> {
        let whole = std::mem::take(&mut self.line);
        let mut line = whole.as_slice();
        if std::mem::take(&mut self.on_first_line) {
            line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line);
        }
        match line {
            b"" => {
                let mut data = std::mem::take(&mut self.data);
                data.pop()?;
                return Some(data);
            }
            b"data" => self.data.push(b'\n'),
            [b'd', b'a', b't', b'a', b':', value @ ..] => {
                self.data
                    .extend_from_slice(value.strip_prefix(b" ").unwrap_or(value));
                self.data.push(b'\n');
            }
            // A2A gives no meaning to comments, names, ids or retry times.
            _ => {}
        }
        None
    }
}
