//! The client's reader of server-sent events. How the network cuts a stream must not matter.

#![no_main]

use adcp_a2a_wire::sse::{EventReader, EventTooLarge};

const LIMIT: usize = 64;

fn read(stream: &[u8], chunk_size: usize) -> Result<Vec<Vec<u8>>, EventTooLarge> {
    let mut reader = EventReader::new(LIMIT);
    let events: Result<Vec<_>, _> = stream
        .chunks(chunk_size)
        .map(|chunk| reader.push(chunk))
        .collect();
    events.map(|events| events.concat())
}

libfuzzer_sys::fuzz_target!(|stream: &[u8]| {
    let whole = read(stream, usize::MAX);
    for chunk_size in [1, 2, 7] {
        assert_eq!(read(stream, chunk_size), whole);
    }
    assert!(whole.iter().flatten().all(|event| event.len() <= LIMIT));
});
