//! The page tokens of `ListTasks`: the time and the id of a page's last Task.

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;

pub(crate) fn to_token(at: i64, id: &str) -> String {
    BASE64_URL_SAFE_NO_PAD.encode(format!("{at} {id}"))
}

pub(crate) fn from_token(token: &str) -> Option<(i64, String)> {
    let text = String::from_utf8(BASE64_URL_SAFE_NO_PAD.decode(token).ok()?).ok()?;
    let (at, id) = text.split_once(' ')?;
    uuid::Uuid::try_parse(id).ok()?;
    Some((at.parse().ok()?, id.to_owned()))
}
