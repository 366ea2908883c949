use adcp_a2a_runtime::{prelude::*, types::*};

pub fn build() -> Vec<Product> {
    include_adcp!(Vec<Product>, "catalog.json") // <- here
}

fn main() {}
