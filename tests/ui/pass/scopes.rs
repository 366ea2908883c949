//! A listed name means what it would mean as a type in the same place.

use adcp_a2a_runtime::Agent;
use adcp_a2a_runtime::prelude::*;

macro_rules! capabilities {
    ($(#[$doc:meta])* $state:ty) => {
        $(#[$doc])*
        #[adcp_skill]
        async fn get_adcp_capabilities(
            _: Context<$state>,
            _: GetAdcpCapabilitiesRequest,
        ) -> Result<GetAdcpCapabilitiesResponse, AdcpError> {
            Err(AdcpError::internal("never called"))
        }
    };
}

macro_rules! agent {
    ($name:ident, $skill:path) => {
        /// Comes from a macro.
        #[adcp_agent(skills($skill))]
        pub struct $name;
    };
}

agent!(Outer, self::get_adcp_capabilities);
capabilities!(#[doc = "outer"] Outer);

mod inline {
    use super::*;

    /// Shadows the skill that the glob brings.
    #[adcp_agent(skills(get_adcp_capabilities))]
    pub enum Inline {}
    capabilities!(#[doc = "inline"] Inline);
}

#[path = "scopes/shadowing.rs"]
mod shadowing;

fn first_skill<A: Agent>() -> &'static str {
    A::INFO.skills[0].description
}

fn main() {
    /// Lives in a function.
    #[adcp_agent(skills(get_adcp_capabilities))]
    struct Local;
    capabilities!(#[doc = "local"] Local);

    assert_eq!(first_skill::<Outer>(), "outer");
    assert_eq!(first_skill::<inline::Inline>(), "inline");
    assert_eq!(first_skill::<shadowing::InFile>(), "in a file");
    assert_eq!(first_skill::<Local>(), "local");
}
