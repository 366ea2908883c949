//! Writes `target/adcp/example-minimal/agent-card.json`.

fn main() {
    adcp_a2a_build::agent_card();
}
