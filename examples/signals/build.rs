//! Writes the agent's card to `target/adcp/example-signals/agent-card.json`.

fn main() {
    adcp_a2a_build::agent_card();
}
