use adcp_a2a_runtime::{prelude::*, types::*};

pub fn build() -> PublisherPropertySelector {
    adcp!(PublisherPropertySelector { // <- here
        selection_type: "all",
    })
}

fn main() {}
