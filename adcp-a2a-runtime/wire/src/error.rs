//! A2A's errors, and their shapes on both bindings.

use std::collections::BTreeMap;

use serde_json::{Value, json};

/// The key in `metadata` as it is written, and as AdCP spells it.
const RETRY_AFTER: [&str; 2] = ["retryAfter", "retry_after"];
const ERROR_INFO: &str = "type.googleapis.com/google.rpc.ErrorInfo";
const BAD_REQUEST: &str = "type.googleapis.com/google.rpc.BadRequest";
const A2A_DOMAIN: &str = "a2a-protocol.org";
const ADCP_DOMAIN: &str = "adcontextprotocol.org";

macro_rules! error_table {
    ($($kind:ident => $reason:literal, $code:literal, $http:literal, $status:literal;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum ErrorKind { $($kind,)* }

        impl ErrorKind {
            const ALL: &[Self] = &[$(Self::$kind,)*];

            /// `ErrorInfo.reason`.
            pub fn reason(self) -> &'static str { match self { $(Self::$kind => $reason,)* } }
            /// The JSON-RPC code.
            pub fn code(self) -> i64 { match self { $(Self::$kind => $code,)* } }
            /// The status on the HTTP+JSON binding.
            pub fn http_status(self) -> u16 { match self { $(Self::$kind => $http,)* } }
            /// `error.status` on the HTTP+JSON binding.
            pub fn status_name(self) -> &'static str { match self { $(Self::$kind => $status,)* } }
        }
    };
}

error_table! {
    TaskNotFound => "TASK_NOT_FOUND", -32001, 404, "NOT_FOUND";
    TaskNotCancelable => "TASK_NOT_CANCELABLE", -32002, 400, "FAILED_PRECONDITION";
    PushNotificationNotSupported => "PUSH_NOTIFICATION_NOT_SUPPORTED", -32003, 400, "FAILED_PRECONDITION";
    UnsupportedOperation => "UNSUPPORTED_OPERATION", -32004, 400, "FAILED_PRECONDITION";
    ContentTypeNotSupported => "CONTENT_TYPE_NOT_SUPPORTED", -32005, 400, "INVALID_ARGUMENT";
    InvalidAgentResponse => "INVALID_AGENT_RESPONSE", -32006, 500, "INTERNAL";
    ExtendedAgentCardNotConfigured => "EXTENDED_AGENT_CARD_NOT_CONFIGURED", -32007, 400, "FAILED_PRECONDITION";
    ExtensionSupportRequired => "EXTENSION_SUPPORT_REQUIRED", -32008, 400, "FAILED_PRECONDITION";
    VersionNotSupported => "VERSION_NOT_SUPPORTED", -32009, 400, "FAILED_PRECONDITION";
    Parse => "JSON_PARSE", -32700, 400, "INVALID_ARGUMENT";
    InvalidRequest => "INVALID_REQUEST", -32600, 400, "INVALID_ARGUMENT";
    InvalidParams => "INVALID_PARAMS", -32602, 400, "INVALID_ARGUMENT";
    MethodNotFound => "METHOD_NOT_FOUND", -32601, 404, "NOT_FOUND";
    Internal => "INTERNAL_ERROR", -32603, 500, "INTERNAL";
    // A2A has no codes for these three, so AdCP's codes for MCP serve.
    Unavailable => "SERVICE_UNAVAILABLE", -32027, 503, "UNAVAILABLE";
    Unauthenticated => "AUTH_MISSING", -32028, 401, "UNAUTHENTICATED";
    RateLimited => "RATE_LIMITED", -32029, 429, "RESOURCE_EXHAUSTED";
}

impl ErrorKind {
    pub fn from_code(code: i64) -> Option<Self> {
        Self::ALL.iter().copied().find(|kind| kind.code() == code)
    }

    fn from_reason(reason: &str) -> Option<Self> {
        Self::ALL
            .iter()
            .copied()
            .find(|kind| kind.reason() == reason)
    }

    /// What the HTTP+JSON binding means by a status that no `ErrorInfo` explains.
    fn from_http_status(status: i64) -> Option<Self> {
        match status {
            400 => Some(Self::InvalidParams),
            401 => Some(Self::Unauthenticated),
            404 => Some(Self::MethodNotFound),
            429 => Some(Self::RateLimited),
            500 => Some(Self::Internal),
            503 => Some(Self::Unavailable),
            _ => None,
        }
    }
}

/// A native A2A error: the call was refused, and no Task carries the reason.
#[derive(Clone, Debug, PartialEq)]
pub struct A2aError {
    pub kind: ErrorKind,
    pub message: String,
    /// An AdCP error code, which takes the place of the kind's reason.
    pub adcp_code: Option<String>,
    /// `ErrorInfo.metadata`.
    pub metadata: BTreeMap<String, String>,
    /// The parameter at fault.
    pub field: Option<String>,
}

impl A2aError {
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        let adcp_code = matches!(
            kind,
            ErrorKind::Unavailable | ErrorKind::Unauthenticated | ErrorKind::RateLimited
        );
        Self {
            kind,
            message: message.into(),
            adcp_code: adcp_code.then(|| kind.reason().to_owned()),
            metadata: BTreeMap::new(),
            field: None,
        }
    }

    pub fn invalid_params(field: impl Into<String>, message: impl Into<String>) -> Self {
        Self::new(ErrorKind::InvalidParams, message).with_field(field)
    }

    #[must_use]
    pub fn with_field(mut self, field: impl Into<String>) -> Self {
        self.field = Some(field.into());
        self
    }

    #[must_use]
    pub fn with_adcp_code(mut self, code: impl Into<String>) -> Self {
        self.adcp_code = Some(code.into());
        self
    }

    #[must_use]
    pub fn with_metadata(mut self, key: &str, value: impl Into<String>) -> Self {
        self.metadata.insert(key.to_owned(), value.into());
        self
    }

    #[must_use]
    pub fn with_retry_after(self, seconds: u64) -> Self {
        self.with_metadata(RETRY_AFTER[0], seconds.to_string())
    }

    /// The seconds after which the request may be sent again.
    pub fn retry_after(&self) -> Option<f64> {
        RETRY_AFTER
            .iter()
            .find_map(|key| self.metadata.get(*key)?.parse().ok())
    }

    /// The `error` member of a JSON-RPC response.
    pub fn to_jsonrpc(&self) -> Value {
        json!({"code": self.kind.code(), "message": self.message, "data": self.details()})
    }

    /// The whole body of an HTTP+JSON response, whose status is `kind.http_status()`.
    pub fn to_rest(&self) -> Value {
        json!({"error": {
            "code": self.kind.http_status(),
            "status": self.kind.status_name(),
            "message": self.message,
            "details": self.details(),
        }})
    }

    fn details(&self) -> Vec<Value> {
        let (reason, domain) = match &self.adcp_code {
            Some(code) => (code.as_str(), ADCP_DOMAIN),
            None => (self.kind.reason(), A2A_DOMAIN),
        };
        let mut info = json!({"@type": ERROR_INFO, "reason": reason, "domain": domain});
        if !self.metadata.is_empty() {
            info["metadata"] = json!(self.metadata);
        }
        let violation = self.field.as_ref().map(|field| {
            json!({"@type": BAD_REQUEST, "fieldViolations": [{"field": field, "description": self.message}]})
        });
        [info].into_iter().chain(violation).collect()
    }

    /// Reads the `error` member of either binding. The reason decides before the number, as
    /// revisions of A2A 1.0 disagree on HTTP statuses. Gives nothing for an error that A2A lacks.
    pub fn from_json(error: &Value) -> Option<Self> {
        let details = error["data"].as_array().or(error["details"].as_array());
        let detail = |name: &str| {
            let found = details.and_then(|all| all.iter().find(|detail| detail["@type"] == name));
            found.unwrap_or(&Value::Null)
        };
        let info = detail(ERROR_INFO);
        let reason = info["reason"].as_str();
        let adcp_code = reason.filter(|_| info["domain"] == ADCP_DOMAIN);
        let code = error["code"].as_i64();
        let kind = reason
            .filter(|_| adcp_code.is_none())
            .and_then(ErrorKind::from_reason)
            .or_else(|| code.and_then(ErrorKind::from_code))
            .or_else(|| code.and_then(ErrorKind::from_http_status))
            .or(adcp_code.map(|_| ErrorKind::InvalidRequest))?;
        let metadata = info["metadata"].as_object().into_iter().flatten();
        Some(Self {
            kind,
            message: error["message"].as_str().unwrap_or_default().to_owned(),
            adcp_code: adcp_code.map(str::to_owned),
            metadata: metadata
                .filter_map(|(key, value)| Some((key.clone(), value.as_str()?.to_owned())))
                .collect(),
            field: detail(BAD_REQUEST)["fieldViolations"][0]["field"]
                .as_str()
                .map(str::to_owned),
        })
    }
}

impl std::fmt::Display for A2aError {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let reason = self.adcp_code.as_deref().unwrap_or(self.kind.reason());
        write!(f, "{reason} ({}): {}", self.kind.code(), self.message)
    }
}

impl std::error::Error for A2aError {}
