use adcp_a2a_runtime::prelude::*;

struct Seller;

fn main() {
    let _ = Server::new(Seller); // <- here
}
