//! What the crate of each kind of agent is made of.
//!
//! The templates are Rust that `tests/scaffolds` compiles and tests, as modules of one program.

use clap::ValueEnum;

/// Each is named after its cargo feature.
#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(super) enum Protocol {
    /// A sales agent
    #[value(alias = "media_buy")]
    MediaBuy,
    /// A provider of audience segments
    Signals,
    /// A library of ads, with previews
    Creative,
    /// A brand's identity
    Brand,
    /// An approver of a buyer's purchases
    Governance,
    /// A keeper of lists of sites and apps
    Property,
    /// A keeper of lists of shows
    Collection,
    /// A keeper of policies on content
    #[value(alias = "content_standards")]
    ContentStandards,
    /// A brand's side of a talk with a shopper
    #[value(alias = "sponsored_intelligence")]
    SponsoredIntelligence,
}

/// The templates with these paths, each with its place in the new crate. The first is the root.
macro_rules! templates {
    ($main:literal $(, $($folder:literal/)? $module:ident)*) => {
        &[
            ("src/main.rs", include_str!(concat!("templates/", $main, ".rs"))),
            ("src/settings.rs", include_str!("templates/settings.rs")),
            $((
                concat!("src/", stringify!($module), ".rs"),
                include_str!(concat!("templates/", $($folder, "/",)? stringify!($module), ".rs")),
            ),)*
        ]
    };
}

impl Protocol {
    pub(super) fn feature(self) -> String {
        let value = self.to_possible_value();
        value.map_or_else(String::new, |value| value.get_name().to_owned())
    }

    /// The path and text of each Rust file.
    pub(super) fn sources(self, name: &str) -> impl Iterator<Item = (&'static str, String)> {
        let templates: &[_] = match self {
            Self::MediaBuy => templates!(
                "media_buy/main",
                "media_buy" / accounts,
                "media_buy" / buys,
                "media_buy" / creatives,
                "media_buy" / feedback,
                "media_buy" / orders,
                "media_buy" / products,
                "media_buy" / tests
            ),
            Self::Signals => templates!("signals", refusals, store),
            Self::Creative => templates!("creative", refusals, store),
            Self::Brand => templates!("brand"),
            Self::Governance => templates!("governance", approvals, plans, refusals, store),
            Self::Property => templates!("property", refusals, sharing, store),
            Self::Collection => templates!("collection", refusals, sharing, store),
            Self::ContentStandards => templates!("content_standards", refusals, store),
            Self::SponsoredIntelligence => templates!("sponsored_intelligence", store),
        };
        let sources = templates.iter();
        sources.map(move |(path, template)| (*path, stand_alone(template, name)))
    }

    /// The lines of `Cargo.toml` for other people's crates.
    pub(super) fn dependencies(self) -> Vec<&'static str> {
        let mut lines = vec![
            r#"anyhow = "1""#,
            r#"clap = { version = "4", features = ["derive", "env"] }"#,
            r#"serde = { version = "1", features = ["derive"] }"#,
            r#"tokio = { version = "1", features = ["fs", "macros", "rt-multi-thread"] }"#,
        ];
        if !matches!(self, Self::MediaBuy | Self::Brand) {
            lines.push(r#"uuid = { version = "1", features = ["v4", "v7"] }"#);
        }
        if self == Self::Governance {
            lines.extend([
                r#"base64 = "0.23""#,
                r#"ring = "0.17""#,
                r#"serde_json_canonicalizer = "0.4""#,
            ]);
        }
        lines.sort_unstable();
        lines
    }
}

/// Names the agent, and drops what a template needs only as a module.
fn stand_alone(template: &str, name: &str) -> String {
    let lines = template.split_inclusive('\n');
    let text: String = lines.filter(|line| !line.starts_with("#[path")).collect();
    text.replace("pub(crate) async fn main", "async fn main")
        .replace("my-agent", name)
}
