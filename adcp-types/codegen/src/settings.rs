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
    // People know these two by their files' names, not by their titles.
    ("adagents.json", "AdagentsJson"),
    ("brand.json", "BrandJson"),
];

/// What the names of a schema's inline types start with, where its own name would be unwieldy.
pub(crate) const STEMS: &[(&str, &str)] = &[
    // Every agent writes these, and they nest five deep.
    (
        "protocol/get-adcp-capabilities-response.json",
        "Capabilities",
    ),
];

/// Names for unions' variants, by the arm's location.
pub(crate) const VARIANTS: &[(&str, &str)] = &[
    // The usual form of the file would be named after the constant of a rare, optional member.
    ("adagents.json#/oneOf/1", "Inline"),
    // Both arms are lists, with no title and no tag.
    (
        "brand.json#/definitions/localized_string_list/oneOf/0",
        "Plain",
    ),
    (
        "brand.json#/definitions/localized_string_list/oneOf/1",
        "ByLanguage",
    ),
];

/// Schemas that are generated whatever the features, because the runtime's own API names them.
pub(crate) const ALWAYS: &[&str] = &["core/account-ref.json", "core/error.json"];

/// A webhook's `result`, which stays an open object: its type is that of the task that `task_type`
/// names, and a union of them all would compile every protocol.
pub(crate) const ANY_TASKS_RESULT: &str = "core/async-response-data.json";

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
