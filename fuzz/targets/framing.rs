//! JSON-RPC framing. Whatever arrives, the answer is JSON, and has the request's id or null.

#![no_main]

use adcp_a2a_wire::jsonrpc::{Frame, check_syntax};
use serde_json::Value;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(frame) = Frame::parse(text) else {
        return;
    };
    check_syntax(text).unwrap();
    check_syntax(frame.params()).unwrap();
    let answer = String::from_utf8(frame.id().error(&Value::Null)).unwrap();
    check_syntax(&answer).unwrap();
    if let (Ok(method), Ok(request)) = (frame.method(), adcp_a2a_wire::parse_json(text.as_bytes()))
    {
        assert_eq!(request["method"], method);
        assert_eq!(
            request["id"],
            serde_json::from_str::<Value>(&answer).unwrap()["id"]
        );
    }
});
