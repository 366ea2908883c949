//! The members that AdCP lets every task's request and response have.

/// The members that choose a release, with their JSON types.
pub const VERSION_PINS: [(&str, &str); 2] = [
    ("adcp_major_version", "integer"),
    ("adcp_version", "string"),
];

/// The other members that a buyer may add to any request, with their JSON types.
pub const REQUEST: [(&str, &str); 5] = [
    ("context", "object"),
    ("context_id", "string"),
    ("governance_context", "string"),
    (IDEMPOTENCY_KEY, "string"),
    (WEBHOOK, "object"),
];

pub const IDEMPOTENCY_KEY: &str = "idempotency_key";
pub const WEBHOOK: &str = "push_notification_config";

/// The members of a request that the server reads under every release, declared there or not.
pub const ALWAYS_READ: [&str; 4] = ["adcp_version", "context", IDEMPOTENCY_KEY, WEBHOOK];

/// The members of a response that the server sets, whatever a handler put there.
pub const STAMPED: [&str; 4] = ["adcp_version", "context", "context_id", "replayed"];

/// The members that any response may have.
pub const RESPONSE: [&str; 12] = [
    "adcp_major_version",
    "adcp_version",
    "context",
    "context_id",
    "errors",
    "ext",
    "governance_context",
    "message",
    "replayed",
    "status",
    "task_id",
    "timestamp",
];
