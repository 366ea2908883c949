use adcp_a2a_runtime::prelude::*;

pub fn build(ids: Vec<String>) -> GetProductsResponse {
    adcp!(GetProductsResponse {
        products: ids, // <- here
        cache_scope: "public",
    })
}

fn main() {}
