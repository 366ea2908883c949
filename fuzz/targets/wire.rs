//! The A2A readers and the profile's checks. What is read and written again must stay the same.

#![no_main]

use adcp_a2a_wire::{
    A2aError, AgentCard, ListPushConfigsRequest, ListTasksRequest, ListTasksResponse, PushConfig,
    SendMessageRequest, StreamResponse, Task, TaskRequest, WriteJson, extract, profile,
};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

fn read<T: Serialize + DeserializeOwned>(json: &[u8]) -> Option<T> {
    let value: T = serde_json::from_slice(json).ok()?;
    let written = serde_json::to_string(&value).unwrap();
    let again: T = serde_json::from_str(&written).unwrap();
    assert_eq!(serde_json::to_string(&again).unwrap(), written);
    Some(value)
}

/// The server's own writer must say what serde's says.
fn compare_writers<T: Serialize + DeserializeOwned + WriteJson>(json: &[u8]) {
    let Some(value) = read::<T>(json) else { return };
    let mut written = Vec::new();
    value.write_json(&mut written);
    let parse = |json: &[u8]| serde_json::from_slice::<Value>(json).ok();
    assert_eq!(parse(&written), parse(&serde_json::to_vec(&value).unwrap()));
}

libfuzzer_sys::fuzz_target!(|json: &[u8]| {
    if let Some(request) = read::<SendMessageRequest>(json) {
        let _ = profile::invocation(&request.message);
    }
    read::<TaskRequest>(json);
    read::<ListTasksRequest>(json);
    read::<ListPushConfigsRequest>(json);
    read::<PushConfig>(json);
    read::<AgentCard>(json);
    compare_writers::<Task>(json);
    compare_writers::<StreamResponse>(json);
    compare_writers::<ListTasksResponse>(json);
    if let Ok(value) = adcp_a2a_wire::parse_json(json) {
        assert!(!adcp_a2a_wire::has_reserved_key(
            value.to_string().as_bytes()
        ));
        let _ = (
            profile::check_card(&value),
            profile::check_response(&value),
            A2aError::from_json(&value),
        );
        assert!(
            extract::data(&value)
                .ok()
                .flatten()
                .is_none_or(Value::is_object)
        );
        assert!(extract::error(&value).is_none_or(|error| error["code"].is_string()));
    }
});
