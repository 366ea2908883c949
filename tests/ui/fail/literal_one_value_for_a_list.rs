use adcp_a2a_runtime::{prelude::*, types::*};

pub fn build(product: Product) -> GetProductsResponse {
    adcp!(GetProductsResponse {
        products: product, // <- here
        cache_scope: "public",
    })
}

fn main() {}
