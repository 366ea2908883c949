use adcp_a2a_runtime::{prelude::*, types::*};

pub fn build() -> BrandReference {
    include_adcp!(BrandReference, "trailing_comma.json") // <- here
}

fn main() {}
