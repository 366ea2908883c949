use adcp_a2a_runtime::{prelude::*, types::*};

pub fn build() -> CreateMediaBuySuccess {
    adcp!(CreateMediaBuySuccess {
        media_buy_id: "mb-1",
        confirmed_at: Timestamp::now(),
        packages: [],
        revision: 0, // <- here
    })
}

fn main() {}
