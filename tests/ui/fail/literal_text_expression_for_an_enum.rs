use adcp_a2a_runtime::prelude::*;

pub fn build(mode: &str) -> GetProductsRequest {
    adcp!(GetProductsRequest {
        buying_mode: mode, // <- here
    })
}

fn main() {}
