//! Every choice that is made by hand, with its reason.

/// Names that replace the derived ones, by the schema's location.
pub(crate) const RENAMES: &[(&str, &str)] = &[
    // `Error` would shadow std's trait under a glob import.
    ("core/error.json", "ErrorObject"),
    // `AdcpError` and `ErrorCode` speak of the same classes.
    ("core/error.json#/properties/recovery", "Recovery"),
    // The title's `vCPM` would become `VCpm`.
    ("pricing-options/vcpm-option.json", "VcpmPricingOption"),
    // The arm's title repeats that of its union.
    ("core/postal-area.json#/anyOf/0", "NativePostalArea"),
    // `ErrorCode` is the open vocabulary; this is the closed list of the registered ones.
    ("enums/error-code.json", "RegisteredErrorCode"),
];

/// What the names of a schema's inline types start with, where its own name would be unwieldy.
pub(crate) const STEMS: &[(&str, &str)] = &[
    // Every agent writes these, and they nest five deep.
    (
        "protocol/get-adcp-capabilities-response.json",
        "Capabilities",
    ),
];

/// Schemas that are generated whatever the features, because the runtime's own API names them.
pub(crate) const ALWAYS: &[&str] = &["core/account-ref.json", "core/error.json"];

/// Names that std's prelude, the hand-written part of `adcp-types` or the runtime's prelude has taken.
pub(crate) const RESERVED: &[&str] = &[
    "AdcpError",
    "Agent",
    "Box",
    "Caller",
    "CanAskForInput",
    "CanSubmit",
    "Client",
    "Context",
    "Database",
    "Date",
    "Error",
    "ErrorCode",
    "Idempotency",
    "InputRequired",
    "Job",
    "Map",
    "Nullable",
    "Option",
    "ParseError",
    "Payload",
    "Progress",
    "Release",
    "Reply",
    "ReportsProgress",
    "Request",
    "ResolvedAccount",
    "Result",
    "Server",
    "StartError",
    "String",
    "Submitted",
    "Task",
    "TaskInfo",
    "Timestamp",
    "Value",
    "Vec",
    "VendorExt",
];

/// The schema that gives a response its `status`.
pub(crate) const ENVELOPE: &str = "core/protocol-envelope.json";

/// Here `status` is that of the polled task, so `new` must not assume `completed`.
pub(crate) const POLLING_RESPONSE: &str = "protocol/get-task-status-response.json";
