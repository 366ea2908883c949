//! Every agent that `adcp-a2a new` can make, in one program, so that the workspace's build compiles,
//! lints and tests them with one link. The variable `PROTOCOL` chooses the agent to run.

#![allow(
    clippy::duplicate_mod,
    reason = "each agent gets a copy of the shared templates"
)]

#[path = "../../../adcp-a2a-runtime/cli/src/new/templates/brand.rs"]
mod brand;
#[path = "../../../adcp-a2a-runtime/cli/src/new/templates/collection.rs"]
mod collection;
#[path = "../../../adcp-a2a-runtime/cli/src/new/templates/content_standards.rs"]
mod content_standards;
#[path = "../../../adcp-a2a-runtime/cli/src/new/templates/creative.rs"]
mod creative;
#[path = "../../../adcp-a2a-runtime/cli/src/new/templates/governance.rs"]
mod governance;
#[path = "../../../adcp-a2a-runtime/cli/src/new/templates/media_buy/main.rs"]
mod media_buy;
#[path = "../../../adcp-a2a-runtime/cli/src/new/templates/property.rs"]
mod property;
#[path = "../../../adcp-a2a-runtime/cli/src/new/templates/signals.rs"]
mod signals;
#[path = "../../../adcp-a2a-runtime/cli/src/new/templates/sponsored_intelligence.rs"]
mod sponsored_intelligence;

fn main() -> anyhow::Result<()> {
    match std::env::var("PROTOCOL").unwrap_or_default().as_str() {
        "brand" => brand::main(),
        "collection" => collection::main(),
        "content-standards" => content_standards::main(),
        "creative" => creative::main(),
        "governance" => governance::main(),
        "media-buy" => media_buy::main(),
        "property" => property::main(),
        "signals" => signals::main(),
        "sponsored-intelligence" => sponsored_intelligence::main(),
        other => anyhow::bail!("PROTOCOL is {other:?}, which has no template"),
    }
}
