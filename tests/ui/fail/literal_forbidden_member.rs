use adcp_a2a_runtime::{prelude::*, types::*};

pub fn build(products: Vec<Product>, version: &str) -> GetProductsResponse {
    adcp!(GetProductsResponse {
        unchanged: true,
        wholesale_feed_version: version,
        cache_scope: "public",
        products, // <- here
    })
}

fn main() {}
