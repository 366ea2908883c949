//! Messages and their parts.

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::lenient::{enum_number, non_empty, or_default};
use crate::{Data, Object};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Role {
    #[default]
    Unspecified,
    User,
    Agent,
}

impl Role {
    const ALL: [Self; 3] = [Self::Unspecified, Self::User, Self::Agent];
    const NAMES: [&str; 3] = ["ROLE_UNSPECIFIED", "ROLE_USER", "ROLE_AGENT"];

    pub fn as_str(self) -> &'static str {
        Self::NAMES[self as usize]
    }
}

impl Serialize for Role {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}

impl<'de> Deserialize<'de> for Role {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        enum_number(deserializer, &Self::NAMES).map(|number| Self::ALL[number])
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Message {
    #[serde(alias = "message_id", deserialize_with = "or_default")]
    pub message_id: String,
    #[serde(alias = "context_id", deserialize_with = "non_empty")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub context_id: Option<String>,
    #[serde(alias = "task_id", deserialize_with = "non_empty")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub task_id: Option<String>,
    pub role: Role,
    #[serde(deserialize_with = "or_default")]
    pub parts: Vec<Part>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub metadata: Option<Object>,
    #[serde(deserialize_with = "or_default", skip_serializing_if = "Vec::is_empty")]
    pub extensions: Vec<String>,
    #[serde(alias = "reference_task_ids", deserialize_with = "or_default")]
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub reference_task_ids: Vec<String>,
}

impl Message {
    pub fn new(message_id: impl Into<String>, role: Role, parts: Vec<Part>) -> Self {
        Self {
            message_id: message_id.into(),
            role,
            parts,
            ..Self::default()
        }
    }
}

/// The one thing that a part holds.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Content {
    Text(String),
    /// A file's bytes in base64. The profile refuses files, so they are never decoded.
    Raw(String),
    Url(String),
    Data(Data),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", try_from = "PartMembers")]
pub struct Part {
    #[serde(flatten)]
    pub content: Content,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub media_type: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub filename: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub metadata: Option<Object>,
}

impl Part {
    pub fn text(text: impl Into<String>) -> Self {
        Content::Text(text.into()).into()
    }

    pub fn data(data: Data) -> Self {
        Content::Data(data).into()
    }

    pub fn as_data(&self) -> Option<&Data> {
        match &self.content {
            Content::Data(data) => Some(data),
            _ => None,
        }
    }
}

impl From<Content> for Part {
    fn from(content: Content) -> Self {
        Self {
            content,
            media_type: None,
            filename: None,
            metadata: None,
        }
    }
}

/// A part as it is written, before it is known to hold exactly one thing.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", expecting = "a part")]
struct PartMembers {
    text: Option<String>,
    raw: Option<String>,
    url: Option<String>,
    #[serde(deserialize_with = "even_null")]
    data: Option<Data>,
    #[serde(alias = "media_type", deserialize_with = "non_empty")]
    media_type: Option<String>,
    #[serde(deserialize_with = "non_empty")]
    filename: Option<String>,
    metadata: Option<Object>,
}

fn even_null<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Data>, D::Error> {
    Data::deserialize(deserializer).map(Some)
}

impl TryFrom<PartMembers> for Part {
    type Error = &'static str;

    fn try_from(part: PartMembers) -> Result<Self, Self::Error> {
        // `"data":null` is a value when it stands alone, and an unset member beside another.
        let has_other = part.text.is_some() || part.raw.is_some() || part.url.is_some();
        let data = part
            .data
            .filter(|data| !has_other || data.as_bytes() != "null");
        let content = match (part.text, part.raw, part.url, data) {
            (Some(text), None, None, None) => Content::Text(text),
            (None, Some(raw), None, None) => Content::Raw(raw),
            (None, None, Some(url), None) => Content::Url(url),
            (None, None, None, Some(data)) => Content::Data(data),
            _ => return Err("a part holds exactly one of text, raw, url and data"),
        };
        Ok(Self {
            content,
            media_type: part.media_type,
            filename: part.filename,
            metadata: part.metadata,
        })
    }
}
