use adcp_a2a_runtime::prelude::*;

pub struct BrandReference;

pub fn build() -> BrandReference {
    adcp!(BrandReference { // <- here
        domain: "acme.example",
    })
}

fn main() {}
