use adcp_a2a_runtime::{prelude::*, types::*};

pub fn build() -> CreateMediaBuySuccess {
    adcp!(CreateMediaBuySuccess {
        media_buy_id: "mb-1",
        confirmed_at: "2031-06-30T18:00:00", // <- here
        packages: [],
        revision: 1,
    })
}

fn main() {}
