use adcp_a2a_runtime::{prelude::*, types::*};

pub fn build(revision: Option<u64>) -> CreateMediaBuySuccess {
    adcp!(CreateMediaBuySuccess {
        media_buy_id: "mb-1",
        confirmed_at: Timestamp::now(),
        packages: [],
        revision?: revision, // <- here
    })
}

fn main() {}
