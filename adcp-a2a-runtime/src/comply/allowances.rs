//! Where AdCP's official runner departs from AdCP, and what the controller can do about it. No
//! other part of the library knows the runner.

use adcp_types::MediaChannel;
use serde_json::{Value, json};

use super::sparse::{fill, items};

/// The setting [`runner_allowances`](super::TestController::runner_allowances).
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Allowances {
    None,
    #[default]
    OfficialRunner,
}

impl Allowances {
    /// The runner seeds a pricing option as `test-pricing`, and then buys it as `default`.
    pub(super) fn second_id(self, pricing_option_id: &str) -> Option<&'static str> {
        (self == Self::OfficialRunner && pricing_option_id == "test-pricing").then_some("default")
    }

    /// The runner looks for the `context` that it put in a forced result, not for the request's.
    pub(super) fn context_of(self, result: &Value) -> Option<&Value> {
        let context = result.get("context");
        context.filter(|it| self == Self::OfficialRunner && it.is_object())
    }

    /// The runner writes a package's creative assignments as bare ids.
    pub(super) fn repair_packages(self, fixture: &mut Value) {
        if self == Self::None {
            return;
        }
        for package in items(fixture, "packages") {
            for assignment in items(package, "creative_assignments").filter(|it| it.is_string()) {
                *assignment = json!({"creative_id": assignment});
            }
        }
    }

    /// The runner leaves out members that AdCP requires, and names channels that AdCP lacks.
    pub(super) fn repair_product(self, product: &mut Value) {
        if self == Self::None {
            return;
        }
        for (list, required) in [
            ("publisher_properties", json!({"selection_type": "all"})),
            ("format_options", json!({"params": {}})),
            (
                "format_ids",
                json!({"agent_url": "https://creative.adcontextprotocol.org"}),
            ),
        ] {
            items(product, list).for_each(|item| fill(item, required.clone()));
        }
        if let Some(Value::Array(channels)) = product.get_mut("channels") {
            let is_named = |channel: &&MediaChannel| {
                let is_video = **channel == MediaChannel::Olv;
                let mut names = channels.iter();
                names.any(|it| it == channel.as_str() || (is_video && it == "video"))
            };
            let known = MediaChannel::ALL.iter().filter(is_named);
            *channels = known.map(|channel| channel.as_str().into()).collect();
        }
    }
}
