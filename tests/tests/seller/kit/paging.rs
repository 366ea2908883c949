use adcp_a2a_kit::paging;
use adcp_a2a_runtime::types::PaginationRequest;

fn position(cursor: &str) -> Result<Option<(String, u64)>, String> {
    let request = PaginationRequest::new().with_cursor(cursor);
    paging::position(Some(&request)).map_err(|error| error.field().unwrap().to_owned())
}

#[test]
fn a_cursor_gives_back_its_position_and_a_damaged_one_is_refused() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..500 {
        let id: String = (0..random.usize(..20)).map(|_| random.char(..)).collect();
        let next = (id, random.u64(..));
        let cursor = paging::response(Some(&next)).unwrap().cursor.unwrap();
        assert_eq!(position(&cursor), Ok(Some(next)));
        let cut = &cursor[..random.usize(..cursor.len())];
        assert_eq!(position(cut), Err("pagination.cursor".into()));
    }
    assert!(!paging::response(None::<u8>).unwrap().has_more);
}
