use adcp_a2a_runtime::prelude::*;

pub fn build() -> GetProductsRequest {
    adcp!(GetProductsRequest {
        buying_mode: "auction", // <- here
    })
}

fn main() {}
