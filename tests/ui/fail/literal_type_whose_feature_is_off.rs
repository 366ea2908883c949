use adcp_a2a_runtime::{prelude::*, types::*};

pub fn build() -> impl Payload {
    adcp!(GetSignalsRequest { // <- here
        signal_spec: "cyclists",
    })
}

fn main() {}
