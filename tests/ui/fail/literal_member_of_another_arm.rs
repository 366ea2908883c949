use adcp_a2a_runtime::{prelude::*, types::*};

pub fn build(errors: Vec<ErrorObject>) -> CreateMediaBuyResponse {
    adcp!(CreateMediaBuyResponse {
        media_buy_id: "mb-1",
        confirmed_at: Timestamp::now(),
        packages: [],
        revision: 1,
        errors, // <- here
    })
}

fn main() {}
