//! The constructors that the feature `strict` warns of, and values that validate themselves.

#![allow(deprecated, reason = "these tests are about such constructors")]

use std::collections::BTreeMap;

use adcp_types::validation::{Schema, Validate};
use adcp_types::*;
use adcp_types_codegen::Files;
use serde_json::Value;

use crate::draw::Drawer;
use crate::generated::SOURCE;

/// What the generated source says of one struct's `new`.
#[derive(Default)]
struct Constructor {
    warning: Option<&'static str>,
    status: Option<&'static str>,
    /// The members that it sets, constants too.
    members: Vec<&'static str>,
    schemas: Vec<&'static str>,
}

fn constructors() -> BTreeMap<&'static str, Constructor> {
    let quoted = |text: &'static str| text.split('"').skip(1).step_by(2);
    let (mut all, mut next) = (BTreeMap::new(), Constructor::default());
    for line in SOURCE.lines() {
        if let Some((_, note)) = line.split_once("deprecated(note = ") {
            next.warning = quoted(note).next();
        } else if let Some((_, status)) =
            line.split_once("Takes the required members. `status` is `")
        {
            next.status = status.split('`').next();
        } else if line.contains(": Layout = ") {
            let entries = line
                .split("(\"")
                .filter_map(|entry| entry.split_once("\", "));
            let set = entries
                .filter(|(_, rest)| rest.starts_with("Required") || rest.starts_with("Constant"));
            next.members = set.map(|(name, _)| name).collect();
        } else if let Some(rest) = line.strip_prefix("record!(") {
            next.schemas = quoted(rest).collect();
            all.insert(rest.split(',').next().unwrap(), std::mem::take(&mut next));
        }
    }
    all
}

#[test]
fn a_warning_names_what_is_missing() {
    let constructors = constructors();
    let needs = |name: &str| {
        let warning = constructors[name].warning?;
        warning.strip_prefix("never valid alone: it also needs ")
    };
    assert_eq!(needs("Product"), Some("`format_ids` or `format_options`"));
    assert_eq!(
        needs("GetProductsResponse"),
        Some("`products` and `cache_scope`")
    );
    assert_eq!(
        needs("PublisherPropertySelectorAll"),
        Some("`publisher_domain` or `publisher_domains`")
    );
    assert_eq!(
        needs("SyncAccountsSuccessAccount"),
        Some("`brand`, `operator` and `status`; or else `brand`, `operator` and `errors`")
    );
    assert_eq!(needs("CpmPricingOption"), None);
    assert_eq!(needs("GetProductsRequest"), None);
}

#[test]
fn no_drawn_arguments_make_a_constructor_valid_that_has_a_warning() {
    let files = Files::latest().unwrap();
    let mut drawer = Drawer::new(&files, 7);
    let (mut faults, mut warned, mut valid) = (Vec::new(), 0, 0);
    for (name, constructor) in constructors() {
        let schemas = constructor.schemas.iter();
        let schemas = schemas.map(|at| Schema::file(Release::LATEST, at).expect(at));
        let schemas: Vec<Schema> = schemas.collect();
        let mut attempts = (0..30).filter_map(|_| {
            let mut members = drawer.attempt(&constructor.schemas).as_object()?.clone();
            members.retain(|name, _| constructor.members.contains(&name.as_str()));
            members.extend(
                constructor
                    .status
                    .map(|status| ("status".to_owned(), status.into())),
            );
            Some(Value::Object(members))
        });
        let found = attempts.find(|value| schemas.iter().all(|one| one.validate(value).is_ok()));
        match (constructor.warning, found) {
            (Some(_), Some(value)) => faults.push(format!("{name}: {value} is valid")),
            (Some(_), None) => warned += 1,
            (None, Some(_)) => valid += 1,
            // The drawn members may be invalid themselves.
            (None, None) => {}
        }
    }
    crate::assert_none(&faults);
    assert!(
        warned > 150 && valid > 1000,
        "{warned} warned, {valid} valid"
    );
}

#[test]
fn a_value_validates_itself() {
    let issues = |result: Result<(), validation::Issues>| result.unwrap_err().to_string();
    let response = GetProductsResponse::new().with_products([]);
    assert!(issues(response.validate()).starts_with("/cache_scope: "));
    let response = response.with_cache_scope(GetProductsResponseCacheScope::Public);
    assert_eq!(response.validate(), Ok(()));

    let selector = PublisherPropertySelectorAll::new();
    assert!(issues(selector.validate()).contains("publisher_domain"));
    assert!(
        PublisherPropertySelector::from(selector.clone())
            .validate()
            .is_err()
    );
    assert_eq!(
        selector.with_publisher_domain("a.example").validate(),
        Ok(())
    );

    let price = CpmPricingOption::new("p", "USD").with_fixed_price(f64::NAN);
    assert_eq!(
        issues(price.validate()),
        "/fixed_price: must be a finite number"
    );
}

#[test]
fn an_arm_is_held_to_what_its_union_shares() {
    let success = SyncAccountsSuccess::new([]);
    assert_eq!(success.validate(), Ok(()));
    let issues = success.with_adcp_version("three").validate().unwrap_err();
    assert_eq!(issues[0].pointer(), "/adcp_version");
}
