//! Writes the Agent Card, and lets `query!` compile without a database.

fn main() {
    adcp_a2a_build::agent_card();
    // The queries are checked against `.sqlx`. `cargo sqlx prepare` sets this to renew that folder.
    println!("cargo::rerun-if-env-changed=SQLX_OFFLINE");
    if std::env::var_os("SQLX_OFFLINE").is_none() {
        println!("cargo::rustc-env=SQLX_OFFLINE=true");
    }
}
