//! What is refused, in which words, and what is left to the runtime.

use crate::expand;

const REPORTS: &str = r#"reporting_capabilities: reports, publisher_properties: sites"#;

fn product(members: &str) -> String {
    let common = r#"product_id: id, name, description, delivery_type: "guaranteed""#;
    format!("Product {{ {common}, {REPORTS}, {members} }}")
}

fn priced(option: &str) -> String {
    product(&format!("format_options, pricing_options: [{option}]"))
}

fn account(members: &str) -> String {
    format!("SyncAccountsResponse {{ accounts: [{{ {members} }}] }}")
}

fn errors(literals: &[&str]) -> String {
    let report = literals.iter().map(|literal| {
        let errors = expand(literal).err();
        let errors = errors.unwrap_or_else(|| panic!("{literal} expands"));
        format!("{literal}\nerror: {}\n\n", errors.join("\nerror: "))
    });
    report.collect()
}

#[test]
fn values_that_constructors_allow_and_that_are_never_valid_are_refused() {
    let report = errors(&[
        "GetProductsResponse { products }",
        &account(r#"action: "created", account_id: id"#),
        &account(r#"action: "failed", brand, operator, status"#),
        r#"SyncCreativesResponse { creatives: [{ creative_id, action: "failed", errors, status }] }"#,
        &product("pricing_options"),
        "PublisherPropertySelectorAll {}",
        r#"PublisherPropertySelector { selection_type: "all" }"#,
        "CreateMediaBuySuccess { media_buy_id, confirmed_at, packages, revision: 0 }",
    ]);
    expectorate::assert_contents("snapshots/never_valid.txt", &report);
}

#[test]
fn each_mistake_gets_one_message_that_says_what_to_write() {
    let cpm = r#"pricing_option_id: "a", currency: "USD""#;
    let report = errors(&[
        "Product {}",
        "Prodcut {}",
        "MyAlias {}",
        "BuyingMode \"brief\"",
        "tasks::get_products::Reqest {}",
        "Product",
        "{ name }",
        "Product { name, ..other }",
        "Product { name = 1 }",
        "Product { name: 1 description: 2 }",
        "Product { name?: \"a\" }",
        "DeliveryType \"soon\"",
        "DeliveryType \"Guaranteed\"",
        &priced(&format!(
            "{{ pricing_model: \"cpm\", {cpm}, fixed_prise: 2 }}"
        )),
        &priced(&format!("{{ pricing_model: \"cpm\", {cpm}, price: 2 }}")),
        &priced(&format!("{{ pricing_model: \"cpm\", {cpm}, colour: 2 }}")),
        &priced(&format!("{{ pricing_model: \"CPM\", {cpm} }}")),
        &priced(&format!("{{ pricing_model: \"barter\", {cpm} }}")),
        &priced(&format!("{{ pricing_modle: \"cpm\", {cpm} }}")),
        &priced(&format!("{{ pricing_model: model, {cpm} }}")),
        &priced(&format!("{{ {cpm} }}")),
        &priced(&format!(
            "CpmPricingOption {{ pricing_model: \"cpc\", {cpm} }}"
        )),
        &priced(&format!(
            "CpmPricingOption {{ pricing_model: model, {cpm} }}"
        )),
        &priced("BrandReference { domain }"),
        &priced(r#"{ pricing_model: "cpm", pricing_option_id, currency: "usd" }"#),
        &priced(""),
        &product("format_options, pricing_options?: prices"),
        &product("format_options, pricing_options, name"),
        &product("format_options, pricing_options, expires_at: \"2031-06-30\""),
        &product("format_options, pricing_options, expires_at: null"),
        &product("format_options, pricing_options, channels: [\"ctv\", x, \"ctv\"]"),
        &product("format_options, pricing_options, channels: \"ctv\""),
        &product("format_options, pricing_options, ext: { a: Product {} }"),
        "CreateMediaBuySuccess { media_buy_id, confirmed_at?, packages, revision }",
        "CreateMediaBuySuccess { media_buy_id, confirmed_at, packages, revision: 1e30 }",
        "CreateMediaBuyResponse { media_buy_id, confirmed_at, packages, revision, errors }",
        "CreateMediaBuyResponse {}",
        "CreateMediaBuyResponse { media_buy_id }",
        "GetProductsResponse { products, cache_scope, statsu: \"completed\" }",
        "GetProductsResponse { products: [{ name }], cache_scope: \"pubic\" }",
        "AccountReference { account_id, brand, operator }",
        "AccountReference { acount_id }",
        "Vec<BrandReference> [{ domain: \"a.example\" }, {}, 7]",
    ]);
    expectorate::assert_contents("snapshots/mistakes.txt", &report);
}

#[test]
fn what_depends_on_an_expression_is_left_to_the_runtime() {
    for literal in [
        "GetProductsResponse { products, cache_scope?: scope }",
        "CreateMediaBuySuccess { media_buy_id, confirmed_at, packages, revision: (0) }",
        "CreateMediaBuyResponse { errors, task_id, status }",
        &product("format_options?, pricing_options"),
        &account("action, brand, operator, status"),
        r#"SyncCreativesResponse { creatives: [{ creative_id, action: "failed", errors, status? }] }"#,
    ] {
        assert_eq!(expand(literal).err(), None, "{literal}");
    }
}

#[test]
fn a_type_whose_feature_is_off_names_the_feature() {
    let expand = |literal: &str| {
        let input = format!("::runtime, {literal}").parse().unwrap();
        let expansion = adcp_a2a_literal::expand(input, |feature| feature == "media-buy");
        expansion.err().map(|refusal| refusal.errors.to_string())
    };
    assert_eq!(expand("GetTaskStatusRequest { task_id }"), None);
    assert_eq!(expand("GetProductsRequest { buying_mode }"), None);
    assert_eq!(
        expand("GetSignalsRequest {}").unwrap(),
        "`GetSignalsRequest` needs the feature `signals` of adcp-a2a-runtime"
    );
    assert!(expand("BrandJson {}").unwrap().contains("`documents`"));
}

#[test]
fn shuffled_tokens_never_panic() {
    let members = r#""a/b": [null, -1.5, { x }], max_bid?: m, pricing_option_id, currency"#;
    let literal = priced(&format!("{{ pricing_model: \"cpm\", {members} }}"));
    assert!(expand(&literal).is_ok());
    let words: Vec<&str> = literal.split_inclusive([' ', ':', ',']).collect();
    let movable = |word: &&str| !word.contains(['{', '}', '[', ']']);
    let spare: Vec<&str> = words.iter().copied().filter(movable).collect();
    let mut rng = fastrand::Rng::with_seed(5);
    let mut expanded = 0;
    for _ in 0..1500 {
        let mut words = words.clone();
        for _ in 0..rng.usize(1..3) {
            let index = rng.usize(..words.len());
            if movable(&words[index]) {
                words[index] = rng.choice(&spare).unwrap();
            }
        }
        if let Ok(expansion) = expand(&words.concat()) {
            syn::parse2::<syn::Expr>(expansion).unwrap();
            expanded += 1;
        }
    }
    assert!(expanded > 50, "only {expanded} expanded");
}
