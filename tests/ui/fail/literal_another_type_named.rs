use adcp_a2a_runtime::{prelude::*, types::*};

pub fn build() -> GetProductsRequest {
    adcp!(GetProductsRequest {
        buying_mode: "wholesale",
        brand: AccountReference { account_id: "a" }, // <- here
    })
}

fn main() {}
