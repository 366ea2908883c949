use adcp_a2a_runtime::{prelude::*, types::*};

pub fn build(other: Product) -> Product {
    adcp!(Product { // <- here
        product_id: "ctv",
        name: "Prime-time CTV",
        description: "30-second spots",
        delivery_type: "guaranteed",
        publisher_properties: other.publisher_properties,
        pricing_options: other.pricing_options,
        reporting_capabilities: other.reporting_capabilities,
    })
}

fn main() {}
