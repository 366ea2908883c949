//! `#[adcp_agent]`.

use adcp_schemas::SPECIALISMS;
use proc_macro2::{Ident, Span, TokenStream};
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};
use syn::{Attribute, Generics, LitStr, Path, Token, Visibility};

use crate::arguments::{Arguments, Usage};
use crate::suggest::nearest;
use crate::{Parsed, Report, description};

const DEFAULT_URL: &str = "http://127.0.0.1:8080";

const ARGUMENTS: &[Usage] = &[
    ("name", r#"name = "StreamHaus""#),
    (
        "description",
        r#"description = "Sells connected-TV inventory.""#,
    ),
    ("version", r#"version = "1.0.0""#),
    ("url", r#"url = "https://ads.example/sales""#),
    (
        "provider",
        r#"provider(organization = "Acme", url = "https://acme.example")"#,
    ),
    (
        "documentation_url",
        r#"documentation_url = "https://ads.example/docs""#,
    ),
    ("icon_url", r#"icon_url = "https://ads.example/icon.png""#),
    (
        "skills",
        "skills(get_adcp_capabilities, buys::create_media_buy)",
    ),
    ("specialisms", r#"specialisms("sales-guaranteed")"#),
    ("crate", "crate = path::to::adcp_a2a_runtime"),
];

const PROVIDER: &[Usage] = &[
    ("organization", r#"organization = "Acme""#),
    ("url", r#"url = "https://acme.example""#),
];

/// The head of a struct, an enum or a type alias. The rest stays unparsed.
pub struct StateType {
    /// Its attributes and doc comments.
    pub attributes: Vec<Attribute>,
    /// Its name.
    pub ident: Ident,
    /// Its generic parameters, of which an agent has none.
    pub generics: Generics,
}

impl Parse for StateType {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        let attributes = input.call(Attribute::parse_outer)?;
        input.parse::<Visibility>()?;
        if !(input.peek(Token![struct]) || input.peek(Token![enum]) || input.peek(Token![type])) {
            return Err(input.error("expected a type"));
        }
        Ident::parse_any(input)?;
        let (ident, generics) = (input.parse()?, input.parse()?);
        input.parse::<TokenStream>()?;
        Ok(Self {
            attributes,
            ident,
            generics,
        })
    }
}

/// An entry of a list, which may be under `#[cfg]`.
pub struct Conditional<T> {
    /// The predicate of each `#[cfg]`.
    pub conditions: Vec<TokenStream>,
    /// The entry.
    pub value: T,
}

impl<T> Conditional<T> {
    fn parse_with(
        input: ParseStream,
        value: fn(ParseStream) -> syn::Result<T>,
    ) -> syn::Result<Self> {
        let attributes = input.call(Attribute::parse_outer)?;
        let conditions = attributes.iter().map(|attribute| {
            if attribute.path().is_ident("cfg") {
                attribute.parse_args()
            } else {
                Err(input.error("expected `cfg`"))
            }
        });
        Ok(Self {
            conditions: conditions.collect::<syn::Result<_>>()?,
            value: value(input)?,
        })
    }
}

impl Parse for Conditional<Path> {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        Self::parse_with(input, Path::parse_mod_style)
    }
}

impl Parse for Conditional<LitStr> {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        Self::parse_with(input, <LitStr as Parse>::parse)
    }
}

/// A type with `#[adcp_agent]`.
pub struct Agent {
    /// The type's name.
    pub ident: Ident,
    /// The name in the card.
    pub name: String,
    /// The description in the card.
    pub description: String,
    /// The version in the card, unless it is the package's.
    pub version: Option<String>,
    /// The base URL in the built card, without a final `/`.
    pub url: String,
    /// The provider's name and URL.
    pub provider: Option<(String, String)>,
    /// The card's `documentationUrl`.
    pub documentation_url: Option<String>,
    /// The card's `iconUrl`.
    pub icon_url: Option<String>,
    /// Where the word `skills` is.
    pub skills_span: Span,
    /// The paths of the skills.
    pub skills: Vec<Conditional<Path>>,
    /// The ids of the specialisms.
    pub specialisms: Vec<Conditional<LitStr>>,
}

impl Agent {
    /// Reads the attribute's arguments and its type.
    pub fn parse(arguments: TokenStream, state: &StateType) -> Parsed<Self> {
        let text = |literal: Option<LitStr>| literal.map(|literal| literal.value());
        let mut report = Report::default();
        let mut arguments = Arguments::split(arguments, ARGUMENTS, &mut report);
        let runtime = arguments.path("crate");
        let url = arguments.url("url");
        let description = text(arguments.text("description"))
            .or_else(|| description::from_docs(&state.attributes));
        let skills_key = arguments.key("skills");
        let agent = Self {
            ident: state.ident.clone(),
            name: text(arguments.text("name")).unwrap_or_else(|| state.ident.unraw().to_string()),
            description: description.unwrap_or_default(),
            version: text(arguments.text("version")),
            url: text(url.clone())
                .as_deref()
                .unwrap_or(DEFAULT_URL)
                .trim_end_matches('/')
                .to_owned(),
            provider: parse_provider(&mut arguments),
            documentation_url: text(arguments.url("documentation_url")),
            icon_url: text(arguments.url("icon_url")),
            skills_span: skills_key.as_ref().unwrap_or(&state.ident).span(),
            skills: arguments.list("skills").unwrap_or_default(),
            specialisms: arguments.list("specialisms").unwrap_or_default(),
        };

        if arguments.are_understood() {
            if skills_key.is_none() {
                let message = "an agent lists its skills: add `skills(get_adcp_capabilities, ..)` \
                               to `#[adcp_agent(..)]`";
                report.error(&state.ident, message);
            }
            if agent.description.is_empty() {
                let message = "an agent needs a description for its Agent Card: put a doc comment \
                               (`/// ..`) on the type, or write `description = \"..\"`";
                report.error(&state.ident, message);
            }
        }
        if agent.url.contains(['?', '#']) {
            let message = "the endpoints' paths are added to `url`: remove its query or fragment";
            report.error(url, message);
        }
        check_specialisms(&agent.specialisms, &mut report);
        let is_generic = !state.generics.params.is_empty();
        if is_generic {
            let message = format!(
                "an agent cannot be generic: move the attribute to an alias that names the types, \
                 as in `#[adcp_agent(..)] type Live = {}<..>;`",
                state.ident
            );
            report.error(&state.generics, message);
        }
        Parsed {
            model: (!is_generic).then_some(agent),
            runtime,
            report,
        }
    }
}

fn parse_provider(arguments: &mut Arguments<'_>) -> Option<(String, String)> {
    let mut members = arguments.nested("provider", PROVIDER)?;
    let provider = members.text("organization").zip(members.url("url"));
    if provider.is_none() && members.are_understood() {
        arguments.refuse("provider");
    }
    provider.map(|(organization, url)| (organization.value(), url.value()))
}

fn check_specialisms(specialisms: &[Conditional<LitStr>], report: &mut Report) {
    let known = SPECIALISMS.iter().map(|specialism| specialism.id);
    for (index, entry) in specialisms.iter().enumerate() {
        let id = entry.value.value();
        let repeats = |earlier: &Conditional<LitStr>| {
            earlier.value.value() == id
                && (earlier.conditions.is_empty() || entry.conditions.is_empty())
        };
        let message = match nearest(&id, known.clone()) {
            Some((near, true)) if near != id => {
                format!("`{id}` is not an AdCP specialism: did you mean `{near}`?")
            }
            Some((_, false)) => {
                let ids = known.clone().collect::<Vec<_>>().join(", ");
                format!("`{id}` is not an AdCP specialism: they are {ids}")
            }
            _ if specialisms[..index].iter().any(repeats) => {
                format!("the specialism `{id}` is listed twice: keep one")
            }
            _ => continue,
        };
        report.error(&entry.value, message);
    }
}
