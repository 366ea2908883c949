use adcp_a2a_runtime::{prelude::*, types::*};

pub fn build(products: Vec<Product>) -> GetProductsResponse {
    adcp!(GetProductsResponse { // <- here
        products,
    })
}

fn main() {}
