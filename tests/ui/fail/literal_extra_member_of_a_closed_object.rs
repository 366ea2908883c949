use adcp_a2a_runtime::{prelude::*, types::*};

pub fn build() -> BrandReference {
    adcp!(BrandReference {
        domain: "acme.example",
        "x_rank": 1, // <- here
    })
}

fn main() {}
