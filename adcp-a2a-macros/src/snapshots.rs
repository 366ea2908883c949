//! Each form of expansion, pretty-printed. Accept a change with `EXPECTORATE=overwrite cargo test`.

use proc_macro2::TokenStream;
use quote::quote;

use crate::site::Site;
use crate::{agent, skill};

fn top_level() -> Site {
    Site::in_source("#[attribute]", 1, 1)
}

fn assert_snapshot(name: &str, expansion: TokenStream) {
    let file = syn::parse2(expansion).expect("an expansion is a list of items");
    expectorate::assert_contents(
        format!("snapshots/{name}.rs"),
        &prettyplease::unparse(&file),
    );
}

#[test]
fn an_async_skill_with_a_context() {
    let function = quote! {
        /// Finds inventory that fits a brief.
        async fn get_products(cx: Context<Seller>, request: GetProductsRequest) -> Result<GetProductsResponse, AdcpError> {
            cx.search(request).await
        }
    };
    assert_snapshot(
        "skill",
        skill::expand(quote!(tags("ctv")), function, &top_level()),
    );
}

#[test]
fn a_blocking_skill_with_every_argument() {
    let arguments = quote! {
        task = "create_media_buy", name = "Buy", description = "Books a \"flight\".",
        tags("ctv", "audio"), examples("Buy spring CTV"), transactional, crate = platform::adcp,
    };
    let function = quote! {
        pub(crate) fn buy(request: CreateMediaBuyRequest) -> Result<Reply<tasks::CreateMediaBuy>, AdcpError> {
            book(request)
        }
    };
    assert_snapshot(
        "skill_blocking",
        skill::expand(arguments, function, &top_level()),
    );
}

#[test]
fn a_custom_skill() {
    let function = quote! {
        /// Holds inventory for a day.
        async fn acme_hold(request: Hold) -> Result<Held, AdcpError> {
            hold(request).await
        }
    };
    assert_snapshot(
        "skill_custom",
        skill::expand(quote!(custom, mutating), function, &top_level()),
    );
}

#[test]
fn a_mistaken_skill_keeps_its_function() {
    let function = quote! {
        /// Finds signals.
        async fn get_signals(request: GetSignalsRequest) -> Result<GetSignalsResponse, AdcpError> {
            find(request).await
        }
    };
    assert_snapshot(
        "skill_mistaken",
        skill::expand(quote!(tag("ctv")), function, &top_level()),
    );
}

#[test]
fn an_agent() {
    let arguments = quote!(
        name = "StreamHaus",
        skills(get_adcp_capabilities, buys::create_media_buy)
    );
    let state = quote! {
        /// Sells connected-TV inventory.
        struct Seller { catalog: Vec<Product> }
    };
    assert_snapshot("agent", agent::expand(arguments, state, &top_level()));
}

#[test]
fn a_nested_agent_with_every_argument() {
    let arguments = quote! {
        description = "Sells audio.", version = "2.0.0", url = "https://ads.example/sales/",
        provider(organization = "Acme", url = "https://acme.example"),
        documentation_url = "https://ads.example/docs", icon_url = "https://ads.example/icon.png",
        skills(#[cfg(feature = "signals")] signals::handle, handle),
        specialisms(#[cfg(feature = "signals")] "signal-owned"),
    };
    let site = Site::in_source("mod audio { #[attribute]", 1, 13);
    assert_snapshot(
        "agent_nested",
        agent::expand(
            arguments,
            quote!(
                type Audio = Seller<Postgres>;
            ),
            &site,
        ),
    );
}

#[test]
fn every_task_has_a_feature_that_the_runtime_can_forward() {
    let (manifest, source) = (include_str!("../Cargo.toml"), include_str!("runtime.rs"));
    for feature in adcp_schemas::TASKS.iter().filter_map(|task| task.feature) {
        assert!(
            manifest.contains(&format!("\n{feature} = []")),
            "Cargo.toml lacks {feature}"
        );
        assert!(
            source.contains(&format!("\"{feature}\"")),
            "runtime.rs lacks {feature}"
        );
    }
}
