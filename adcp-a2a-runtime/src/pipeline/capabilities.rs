//! Fills in the part of `get_adcp_capabilities` that only the runtime knows.

use serde_json::{Value, json};

use super::version;
use crate::call::Call;
use crate::service::Core;
use crate::{comply, durable, releases, security};

pub(super) fn complete(core: &Core, call: &Call, mut response: Value) -> Value {
    let Some(capabilities) = response.as_object_mut() else {
        return response;
    };
    if let Value::Object(adcp) = capabilities.entry("adcp").or_insert_with(|| json!({})) {
        adcp.insert("major_versions".into(), json!([version::MAJOR]));
        adcp.insert(
            "supported_versions".into(),
            version::names(releases::served(&core.releases)),
        );
    }
    let specialisms = core.agent.info.specialisms;
    if !specialisms.is_empty() {
        capabilities.insert("specialisms".into(), json!(specialisms));
    }
    durable::declare(core, capabilities);
    security::declare(core, call, capabilities);
    comply::declare(core, capabilities);
    response
}
