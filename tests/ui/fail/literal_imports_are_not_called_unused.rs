use adcp_a2a_runtime::prelude::*;
use adcp_a2a_runtime::types::{CreateMediaBuySuccess, Timestamp};

fn main() {
    let id = "mb-1";
    let _ = adcp!(CreateMediaBuySuccess { // <- here
        media_buy_id: id,
        confirmed_at: Timestamp::now(),
        revision: "1".parse().unwrap(),
    });
}
