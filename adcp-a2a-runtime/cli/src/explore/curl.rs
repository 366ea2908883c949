//! Writes a call as a `curl` command for a POSIX shell.

use http::HeaderMap;

/// A signature holds for one request, so a copy of it is of no use.
const SIGNATURE_HEADERS: [&str; 3] = ["signature", "signature-input", "content-digest"];

/// A variable stands for each credential.
pub(super) fn command(url: &str, headers: &HeaderMap, body: &str) -> String {
    let mut lines = vec![format!("curl --globoff {}", quoted(url))];
    for (name, value) in headers {
        let text = String::from_utf8_lossy(value.as_bytes());
        lines.push(match name.as_str() {
            name if SIGNATURE_HEADERS.contains(&name) => continue,
            _ if !value.is_sensitive() => format!("-H {}", quoted(&format!("{name}: {text}"))),
            "authorization" if text.starts_with("Bearer ") => {
                r#"-H "authorization: Bearer $ADCP_TOKEN""#.to_owned()
            }
            "authorization" if text.starts_with("Basic ") => r#"--user "$ADCP_BASIC""#.to_owned(),
            _ => {
                let variable = (name.as_str().to_ascii_uppercase())
                    .replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
                format!(r#"-H {}"$ADCP_{variable}""#, quoted(&format!("{name}: ")))
            }
        });
    }
    lines.push(format!("--data-raw {}", quoted(body)));
    lines.join(" \\\n  ")
}

/// Between single quotes, a shell gives a meaning to no character but the single quote.
fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}
