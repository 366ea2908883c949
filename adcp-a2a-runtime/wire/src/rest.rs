//! The routes of the HTTP+JSON binding, for the server to recognise and the client to build.

use crate::Method;

/// The first route of a method is the one that a client uses.
#[rustfmt::skip]
const ROUTES: [(Method, &str, &str); 12] = [
    (Method::SendMessage,          "POST",   "message:send"),
    (Method::SendStreamingMessage, "POST",   "message:stream"),
    (Method::GetExtendedAgentCard, "GET",    "extendedAgentCard"),
    (Method::ListTasks,            "GET",    "tasks"),
    (Method::CancelTask,           "POST",   "tasks/{id}:cancel"),
    (Method::SubscribeToTask,      "POST",   "tasks/{id}:subscribe"),
    (Method::SubscribeToTask,      "GET",    "tasks/{id}:subscribe"),
    (Method::GetTask,              "GET",    "tasks/{id}"),
    (Method::CreatePushConfig,     "POST",   "tasks/{taskId}/pushNotificationConfigs"),
    (Method::ListPushConfigs,      "GET",    "tasks/{taskId}/pushNotificationConfigs"),
    (Method::GetPushConfig,        "GET",    "tasks/{taskId}/pushNotificationConfigs/{id}"),
    (Method::DeletePushConfig,     "DELETE", "tasks/{taskId}/pushNotificationConfigs/{id}"),
];

/// The parameters that a path holds, by name, still escaped.
pub type InPath<'a> = Vec<(&'static str, &'a str)>;

/// The verb and the unescaped segments of a method's route. `take` gives a parameter's value.
pub fn route<E>(
    method: Method,
    mut take: impl FnMut(&'static str) -> Result<String, E>,
) -> Result<(&'static str, Vec<String>), E> {
    let found = ROUTES.iter().find(|(known, ..)| *known == method);
    let (_, verb, path) = found.expect("every method has a route");
    let segments = path.split('/').map(|pattern| {
        let (subject, _) = split_action(pattern);
        Ok(match parameter(subject) {
            Some(name) => take(name)? + &pattern[subject.len()..],
            None => pattern.to_owned(),
        })
    });
    Ok((verb, segments.collect::<Result<_, E>>()?))
}

/// The method that a verb and the segments of a path mean.
pub fn find<'a>(verb: &str, segments: &[&'a str]) -> Option<(Method, InPath<'a>)> {
    ROUTES
        .iter()
        .filter(|(_, known, path)| *known == verb && path.split('/').count() == segments.len())
        .find_map(|(method, _, path)| Some((*method, read_path(path, segments)?)))
}

fn read_path<'a>(path: &'static str, segments: &[&'a str]) -> Option<InPath<'a>> {
    let mut in_path = Vec::new();
    for (pattern, segment) in path.split('/').zip(segments) {
        let (subject, action) = split_action(pattern);
        let value = match split_action(segment) {
            _ if action.is_empty() => *segment,
            (value, given) if given == action => value,
            _ => return None,
        };
        match parameter(subject) {
            Some(name) => in_path.push((name, value)),
            None if subject == value => {}
            None => return None,
        }
    }
    Some(in_path)
}

fn parameter(pattern: &str) -> Option<&str> {
    pattern.strip_prefix('{')?.strip_suffix('}')
}

/// Splits `id:cancel`. Some clients and proxies escape the colon.
fn split_action(segment: &str) -> (&str, &str) {
    [":", "%3A", "%3a"]
        .iter()
        .find_map(|colon| segment.rsplit_once(colon))
        .unwrap_or((segment, ""))
}
