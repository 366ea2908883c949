//! The cursors of `list_tasks` and the page tokens of `ListTasks`. One that is read is written back alike.

#![no_main]

// The runtime's own files, since linking the runtime would instrument all the generated types.
#[path = "../../adcp-a2a-runtime/src/ledger/cursor.rs"]
mod cursor;
#[path = "../../adcp-a2a-runtime/src/a2a_tasks/page_token.rs"]
mod page_token;

use adcp_a2a_store::TaskOrder;
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for text in [
        String::from_utf8_lossy(bytes).into_owned(),
        BASE64_URL_SAFE_NO_PAD.encode(bytes),
    ] {
        if let Some((at, id)) = page_token::from_token(&text) {
            assert_eq!(
                page_token::from_token(&page_token::to_token(at, &id)),
                Some((at, id))
            );
        }
        for sort in TaskOrder::ALL
            .into_iter()
            .flat_map(|order| [(order, true), (order, false)])
        {
            if let Some(position) = cursor::read_cursor(&text, sort) {
                let written = cursor::write_cursor(position, sort);
                let again = cursor::read_cursor(&written, sort).unwrap();
                assert_eq!(cursor::write_cursor(again, sort), written);
                assert!(cursor::read_cursor(&written, (sort.0, !sort.1)).is_none());
            }
        }
    }
});
