//! Each form of expansion, formatted. Accept a change with `EXPECTORATE=overwrite`, and read it.

use crate::expand;

fn assert_snapshot(name: &str, literal: &str) {
    let expansion = expand(literal).unwrap();
    let file = syn::parse_quote!(fn literal() { let _ = #expansion; });
    expectorate::assert_contents(
        format!("snapshots/{name}.rs"),
        &prettyplease::unparse(&file),
    );
}

#[test]
fn a_product() {
    let literal = r#"Product {
        product_id: id,
        name: "Prime-time CTV",
        description: format!("{seconds}-second spots"),
        expires_at?: expiry,
        delivery_type: "guaranteed",
        publisher_properties: [{ selection_type: "all", publisher_domain: "streamhaus.example" }],
        pricing_options: [CpmPricingOption { pricing_option_id: "usd", currency: "USD", fixed_price: 28 }],
        format_options: formats,
        reporting_capabilities: reports,
    }"#;
    assert_snapshot("product", literal);
}

#[test]
fn a_response_with_nulls_and_members_of_its_own() {
    let literal = r#"CreateMediaBuyResponse {
        media_buy_id: "mb-1",
        confirmed_at: null,
        creative_deadline: "2031-06-30T18:00:00Z",
        revision: 1,
        packages: [],
        ext: { acme: [true, -1, 2.5, null, note] },
        "x_trace": trace,
    }"#;
    assert_snapshot("response", literal);
}
