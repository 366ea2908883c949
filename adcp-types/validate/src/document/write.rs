//! Compact JSON text from a document.

use serde::ser::{Error, Serialize, Serializer};
use serde_json::value::RawValue;

use super::{Data, Document, Json, Number};

impl Document<'_> {
    /// Appends the document's compact JSON to `out`.
    pub fn write(&self, out: &mut Vec<u8>) {
        // A typical value of an AdCP payload takes 30 to 35 bytes, with its name.
        let mut bytes = self.entries.len() * 40;
        for entry in self.entries.iter().take_while(|_| self.has_written) {
            if let Data::Written(written) = entry.data {
                bytes += written.text().len();
            }
        }
        out.reserve(bytes);
        write_value(self.root(), &self.verbatim, out);
    }
}

fn write_value(json: Json<'_>, verbatim: &[(&str, &RawValue)], out: &mut Vec<u8>) {
    match json.data() {
        Data::String(text) => write_string(text, out),
        Data::Written(written) => out.extend_from_slice(written.text().as_bytes()),
        Data::Array => {
            out.push(b'[');
            for item in json.children() {
                write_value(item, &[], out);
                out.push(b',');
            }
            end(b']', out);
        }
        Data::Object { .. } => {
            out.push(b'{');
            for member in json.children() {
                let name = member.key().name;
                write_string(name, out);
                out.push(b':');
                match verbatim.iter().find(|(key, _)| *key == name) {
                    Some((_, text)) => out.extend_from_slice(text.get().as_bytes()),
                    None => write_value(member, &[], out),
                }
                out.push(b',');
            }
            end(b'}', out);
        }
        Data::Number(Number::Float(value)) => write_scalar(&value, out),
        _ => write_scalar(&json, out),
    }
}

fn end(bracket: u8, out: &mut Vec<u8>) {
    out.pop_if(|last| *last == b',');
    out.push(bracket);
}

/// Nearly no string needs an escape, and copying one is several times faster than serde_json's loop.
#[inline]
fn write_string(text: &str, out: &mut Vec<u8>) {
    if needs_escape(text.as_bytes()) {
        return write_scalar(text, out);
    }
    out.push(b'"');
    out.extend_from_slice(text.as_bytes());
    out.push(b'"');
}

#[inline]
fn needs_escape(bytes: &[u8]) -> bool {
    let special = |byte: &u8| (*byte < 0x20) | (*byte == b'"') | (*byte == b'\\');
    let Some(last) = bytes.last_chunk::<8>() else {
        return bytes.iter().any(special);
    };
    // Tests eight bytes at once: a byte below `limit` borrows into its own top bit.
    const ONES: u64 = u64::from_ne_bytes([1; 8]);
    let below = |word: u64, limit: u64| word.wrapping_sub(ONES * limit) & !word;
    let found = bytes
        .as_chunks::<8>()
        .0
        .iter()
        .chain([last])
        .fold(0, |found, chunk| {
            let word = u64::from_ne_bytes(*chunk);
            let equal = |byte: u8| below(word ^ (ONES * u64::from(byte)), 1);
            found | below(word, 0x20) | equal(b'"') | equal(b'\\')
        });
    found & (ONES << 7) != 0
}

fn write_scalar<T: Serialize + ?Sized>(value: &T, out: &mut Vec<u8>) {
    // Neither a vector nor a scalar can fail.
    let _ = serde_json::to_writer(out, value);
}

impl Serialize for Json<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.data() {
            Data::Null | Data::Unknown { .. } => serializer.serialize_unit(),
            Data::Bool(value) => serializer.serialize_bool(value),
            Data::Number(Number::Unsigned(value)) => serializer.serialize_u64(value),
            Data::Number(Number::Negative(value)) => serializer.serialize_i64(value),
            Data::Number(Number::Float(value)) if value.is_finite() => {
                serializer.serialize_f64(value)
            }
            Data::Number(Number::Float(value)) => Err(S::Error::custom(format_args!(
                "`{}` is {value}, which JSON can't hold",
                self.key().name
            ))),
            Data::String(text) => serializer.serialize_str(text),
            Data::Written(written) => written.to_value().serialize(serializer),
            Data::Array => serializer.collect_seq(self.children()),
            Data::Object { .. } => {
                serializer.collect_map(self.children().map(|member| (member.key().name, member)))
            }
        }
    }
}
