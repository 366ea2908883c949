use adcp_a2a_runtime::{prelude::*, types::*};

pub fn build() -> BrandReference {
    adcp!(BrandRefrence { // <- here
        domain: "acme.example",
    })
}

fn main() {}
