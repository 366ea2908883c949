//! Writes the types that hold data parts, copying each payload where serde would scan it first.

use serde::Serialize;

use crate::{
    Artifact, ArtifactUpdate, Content, Data, ListTasksResponse, Message, Part, StatusUpdate,
    StreamResponse, Task, TaskStatus,
};

/// Appends the same bytes as `serde_json::to_writer`, without looking into a [`Data`].
pub trait WriteJson {
    fn write_json(&self, out: &mut Vec<u8>);
}

struct ObjectWriter<'a> {
    out: &'a mut Vec<u8>,
    opener: u8,
}

impl ObjectWriter<'_> {
    fn key(&mut self, key: &str) -> &mut Vec<u8> {
        self.out
            .extend([std::mem::replace(&mut self.opener, b','), b'"']);
        self.out.extend_from_slice(key.as_bytes());
        self.out.extend_from_slice(b"\":");
        self.out
    }

    fn plain(mut self, key: &str, value: &impl Serialize) -> Self {
        serde_json::to_writer(self.key(key), value).expect("strings and JSON values serialise");
        self
    }

    fn optional(self, key: &str, value: Option<&impl Serialize>) -> Self {
        match value {
            Some(value) => self.plain(key, value),
            None => self,
        }
    }

    fn nested(mut self, key: &str, value: Option<&impl WriteJson>) -> Self {
        if let Some(value) = value {
            value.write_json(self.key(key));
        }
        self
    }

    fn end(self) {
        self.out.push(b'}');
    }
}

fn object(out: &mut Vec<u8>) -> ObjectWriter<'_> {
    ObjectWriter { out, opener: b'{' }
}

fn unless_empty<T>(items: &Vec<T>) -> Option<&Vec<T>> {
    (!items.is_empty()).then_some(items)
}

impl<T: WriteJson> WriteJson for Vec<T> {
    fn write_json(&self, out: &mut Vec<u8>) {
        out.push(b'[');
        for (index, item) in self.iter().enumerate() {
            if index > 0 {
                out.push(b',');
            }
            item.write_json(out);
        }
        out.push(b']');
    }
}

impl WriteJson for Data {
    fn write_json(&self, out: &mut Vec<u8>) {
        // Room for the closing brackets too, so that a large payload is copied only once.
        out.reserve(self.as_bytes().len() + 256);
        out.extend_from_slice(self.as_bytes());
    }
}

impl WriteJson for Part {
    fn write_json(&self, out: &mut Vec<u8>) {
        match &self.content {
            Content::Text(text) => object(out).plain("text", text),
            Content::Raw(raw) => object(out).plain("raw", raw),
            Content::Url(url) => object(out).plain("url", url),
            Content::Data(data) => object(out).nested("data", Some(data)),
        }
        .optional("mediaType", self.media_type.as_ref())
        .optional("filename", self.filename.as_ref())
        .optional("metadata", self.metadata.as_ref())
        .end();
    }
}

impl WriteJson for Message {
    fn write_json(&self, out: &mut Vec<u8>) {
        object(out)
            .plain("messageId", &self.message_id)
            .optional("contextId", self.context_id.as_ref())
            .optional("taskId", self.task_id.as_ref())
            .plain("role", &self.role)
            .nested("parts", Some(&self.parts))
            .optional("metadata", self.metadata.as_ref())
            .optional("extensions", unless_empty(&self.extensions))
            .optional("referenceTaskIds", unless_empty(&self.reference_task_ids))
            .end();
    }
}

impl WriteJson for TaskStatus {
    fn write_json(&self, out: &mut Vec<u8>) {
        object(out)
            .plain("state", &self.state)
            .nested("message", self.message.as_ref())
            .optional("timestamp", self.timestamp.as_ref())
            .end();
    }
}

impl WriteJson for Artifact {
    fn write_json(&self, out: &mut Vec<u8>) {
        object(out)
            .plain("artifactId", &self.artifact_id)
            .optional("name", self.name.as_ref())
            .nested("parts", Some(&self.parts))
            .optional("metadata", self.metadata.as_ref())
            .end();
    }
}

impl WriteJson for Task {
    fn write_json(&self, out: &mut Vec<u8>) {
        object(out)
            .plain("id", &self.id)
            .plain("contextId", &self.context_id)
            .nested("status", Some(&self.status))
            .nested("artifacts", unless_empty(&self.artifacts))
            .nested("history", unless_empty(&self.history))
            .optional("metadata", self.metadata.as_ref())
            .end();
    }
}

impl WriteJson for StatusUpdate {
    fn write_json(&self, out: &mut Vec<u8>) {
        object(out)
            .plain("taskId", &self.task_id)
            .plain("contextId", &self.context_id)
            .nested("status", Some(&self.status))
            .end();
    }
}

impl WriteJson for ArtifactUpdate {
    fn write_json(&self, out: &mut Vec<u8>) {
        object(out)
            .plain("taskId", &self.task_id)
            .plain("contextId", &self.context_id)
            .nested("artifact", Some(&self.artifact))
            .optional("append", self.append.then_some(&true))
            .optional("lastChunk", self.last_chunk.then_some(&true))
            .end();
    }
}

impl WriteJson for StreamResponse {
    fn write_json(&self, out: &mut Vec<u8>) {
        match self {
            Self::Task(task) => object(out).nested("task", Some(task)),
            Self::Message(message) => object(out).nested("message", Some(message)),
            Self::StatusUpdate(update) => object(out).nested("statusUpdate", Some(update)),
            Self::ArtifactUpdate(update) => object(out).nested("artifactUpdate", Some(update)),
        }
        .end();
    }
}

impl WriteJson for ListTasksResponse {
    fn write_json(&self, out: &mut Vec<u8>) {
        object(out)
            .nested("tasks", Some(&self.tasks))
            .plain("nextPageToken", &self.next_page_token)
            .plain("pageSize", &self.page_size)
            .plain("totalSize", &self.total_size)
            .end();
    }
}
