//! Writes the Agent Card to `target/adcp/example-seller/agent-card.json`.

fn main() {
    adcp_a2a_build::agent_card();
}
