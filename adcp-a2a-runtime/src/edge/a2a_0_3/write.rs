//! Writing Tasks and their events in the shapes of A2A 0.3. A response is copied, never read again.

use adcp_a2a_wire::{Artifact, Content, Part, StreamResponse, TaskStatus, WriteJson};

/// `adcp_task_id` is the handle of a Submitted answer.
pub(super) fn event(out: &mut Vec<u8>, event: &StreamResponse, adcp_task_id: Option<&str>) {
    match event {
        StreamResponse::Task(task) => {
            text(out, r#"{"kind":"task","id":"#, &task.id);
            text(out, r#","contextId":"#, &task.context_id);
            status(out, &task.status);
            if !task.artifacts.is_empty() {
                list(out, r#","artifacts":"#, &task.artifacts, |out, one| {
                    artifact(out, one, adcp_task_id)
                });
            }
            out.push(b'}');
        }
        StreamResponse::StatusUpdate(update) => {
            text(out, r#"{"kind":"status-update","taskId":"#, &update.task_id);
            text(out, r#","contextId":"#, &update.context_id);
            status(out, &update.status);
            let state = update.status.state;
            flag(
                out,
                r#","final":"#,
                state.is_terminal() || state.is_interrupted(),
            );
            out.push(b'}');
        }
        StreamResponse::ArtifactUpdate(update) => {
            text(
                out,
                r#"{"kind":"artifact-update","taskId":"#,
                &update.task_id,
            );
            text(out, r#","contextId":"#, &update.context_id);
            flag(out, r#","lastChunk":"#, update.last_chunk);
            out.extend_from_slice(br#","artifact":"#);
            artifact(out, &update.artifact, adcp_task_id);
            out.push(b'}');
        }
        StreamResponse::Message(sent) => message(out, sent),
    }
}

fn status(out: &mut Vec<u8>, status: &TaskStatus) {
    text(out, r#","status":{"state":"#, status.state.short_name());
    if let Some(timestamp) = &status.timestamp {
        text(out, r#","timestamp":"#, timestamp);
    }
    if let Some(sent) = &status.message {
        out.extend_from_slice(br#","message":"#);
        message(out, sent);
    }
    out.push(b'}');
}

fn message(out: &mut Vec<u8>, message: &adcp_a2a_wire::Message) {
    text(
        out,
        r#"{"kind":"message","role":"agent","messageId":"#,
        &message.message_id,
    );
    if let (Some(task_id), Some(context_id)) = (&message.task_id, &message.context_id) {
        text(out, r#","taskId":"#, task_id);
        text(out, r#","contextId":"#, context_id);
    }
    list(out, r#","parts":"#, &message.parts, part);
    out.push(b'}');
}

fn artifact(out: &mut Vec<u8>, artifact: &Artifact, adcp_task_id: Option<&str>) {
    text(out, r#"{"artifactId":"#, &artifact.artifact_id);
    if let Some(id) = adcp_task_id {
        text(out, r#","metadata":{"adcp_task_id":"#, id);
        out.push(b'}');
    }
    list(out, r#","parts":"#, &artifact.parts, part);
    out.push(b'}');
}

fn part(out: &mut Vec<u8>, part: &Part) {
    match &part.content {
        Content::Data(data) => {
            out.extend_from_slice(br#"{"kind":"data","data":"#);
            data.write_json(out);
        }
        Content::Text(words) => text(out, r#"{"kind":"text","text":"#, words),
        Content::Raw(_) | Content::Url(_) => unreachable!("the agent's Tasks hold no files"),
    }
    out.push(b'}');
}

fn text(out: &mut Vec<u8>, before: &str, value: &str) {
    out.extend_from_slice(before.as_bytes());
    serde_json::to_writer(out, value).expect("a string can be written to memory");
}

fn flag(out: &mut Vec<u8>, before: &str, value: bool) {
    out.extend_from_slice(before.as_bytes());
    out.extend_from_slice(if value { b"true" } else { b"false" });
}

fn list<T>(out: &mut Vec<u8>, before: &str, items: &[T], write: impl Fn(&mut Vec<u8>, &T)) {
    out.extend_from_slice(before.as_bytes());
    out.push(b'[');
    for (index, item) in items.iter().enumerate() {
        if index > 0 {
            out.push(b',');
        }
        write(out, item);
    }
    out.push(b']');
}
