use adcp_a2a_runtime::prelude::*;

pub fn build() -> CreateMediaBuyResponse {
    adcp!(CreateMediaBuyResponse { // <- here
        message: "Booked.",
    })
}

fn main() {}
