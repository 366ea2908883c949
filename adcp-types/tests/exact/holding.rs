//! Short names, conversions and `JsonSchema`.

use std::any::TypeId;

use adcp_types::tasks::{buy_products, get_media_buy_delivery, get_products, sync_accounts};
use adcp_types::validation::Schema;
use adcp_types::*;
use adcp_types_codegen::Files;
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::json;

use crate::draw::Drawer;
use crate::generated::SOURCE;
use crate::mutate::mutate;

fn same<A: 'static, B: 'static>() -> bool {
    TypeId::of::<A>() == TypeId::of::<B>()
}

#[test]
fn a_short_name_is_the_type_itself() {
    assert!(same::<get_products::Request, GetProductsRequest>());
    assert!(same::<get_products::BuyingMode, GetProductsRequestBuyingMode>());
    assert!(same::<
        get_products::RefineItemProduct,
        GetProductsRequestRefineItemProduct,
    >());
    assert!(same::<
        sync_accounts::RequestAccount,
        SyncAccountsRequestAccount,
    >());
    assert!(same::<
        sync_accounts::SuccessAccount,
        SyncAccountsSuccessAccount,
    >());
    assert!(same::<
        buy_products::Committed,
        MediaBuyCommitmentResponseCommitted,
    >());
    assert!(same::<
        get_media_buy_delivery::ByPackageItem,
        GetMediaBuyDeliveryResponseMediaBuyDeliveryByPackageItem,
    >());
    assert!(same::<v3_2::Product, Product>());
    assert!(same::<v3_2::documents::BrandJson, documents::BrandJson>());
}

#[test]
fn every_type_that_is_named_after_a_payload_has_a_short_name() {
    let names = SOURCE.lines().filter_map(|line| {
        let rest = line
            .strip_prefix("pub struct ")
            .or(line.strip_prefix("pub enum "))?;
        rest.split([' ', '(']).next()
    });
    let aliased = SOURCE
        .lines()
        .filter(|line| line.starts_with("        pub type "));
    let aliased: Vec<_> = aliased
        .filter_map(|line| line.rsplit("::").next()?.strip_suffix(';'))
        .collect();
    let is_of_a_payload = |name: &&str| {
        let mut rests =
            (Release::LATEST.tasks().iter()).filter_map(|task| name.strip_prefix(task.type_name));
        rests.any(|rest| {
            ["Request", "Response", "Success"]
                .iter()
                .any(|kind| rest.starts_with(kind))
        })
    };
    let (named, missed): (Vec<_>, Vec<_>) = names
        .filter(is_of_a_payload)
        .partition(|name| aliased.contains(name));
    // No payload of `create_media_buy` holds this one: it is a form of the test controller's data.
    assert_eq!(missed, ["CreateMediaBuyResponseSuccess"]);
    assert!(named.len() > 500, "{}", named.len());
}

#[test]
fn a_status_keeps_its_spelling_in_a_wider_enum() {
    for status in MediaBuyStatus::ALL {
        let wider = get_media_buy_delivery::Status::from(*status);
        assert_eq!(wider.as_str(), status.as_str());
    }
    for status in AccountStatus::ALL {
        let synced: sync_accounts::Status = (*status).into();
        assert_eq!(synced.as_str(), status.as_str());
        assert_eq!(AccountStatus::from(synced), *status);
    }
    // A setter still tells `parse` which enum is meant.
    let request = ListAccountsRequest::new().with_status("active".parse().unwrap());
    assert_eq!(request.status, Some(AccountStatus::Active.into()));
}

/// The schema that schemars gives, as our validator and the jsonschema crate read it.
fn verdicts<T: JsonSchema>(settings: SchemaSettings) -> impl Fn(&serde_json::Value) -> [bool; 2] {
    let schema = settings
        .into_generator()
        .into_root_schema_for::<T>()
        .to_value();
    let options = jsonschema::options().should_validate_formats(true);
    let oracle = options.build(&schema).unwrap();
    let own = Schema::compile(schema).unwrap();
    move |value| [own.validate(value).is_ok(), oracle.is_valid(value)]
}

#[test]
fn schemars_gets_adcps_whole_schema() {
    let files = Files::latest().unwrap();
    let mut drawer = Drawer::new(&files, 11);
    let path = "media-buy/get-products-request.json";
    let adcp = Schema::file(Release::LATEST, path).unwrap();
    let verdicts = verdicts::<Vec<GetProductsRequest>>(SchemaSettings::draft07());
    let mut counts = [0, 0];
    for _ in 0..100 {
        let drawn = drawer.payload(path, &adcp);
        for payload in [mutate(&drawn, &mut drawer.rng), drawn] {
            let is_valid = adcp.validate(&payload).is_ok();
            counts[usize::from(is_valid)] += 1;
            assert_eq!(verdicts(&json!([payload])), [is_valid; 2], "{payload}");
        }
    }
    assert!(counts.iter().all(|count| *count > 20), "{counts:?}");
}

#[test]
fn enums_identifiers_times_and_arms_have_schemas() {
    type Row = (DeliveryType, ProductId, Date, PublisherPropertySelectorAll);
    let verdicts = verdicts::<Row>(SchemaSettings::draft07());
    let selector = json!({"selection_type": "all", "publisher_domain": "a.example"});
    let good = json!(["guaranteed", "p1", "2031-06-30", selector]);
    assert_eq!(verdicts(&good), [true; 2]);
    let bad = [
        json!("certain"),
        json!(1),
        json!("June"),
        json!({"selection_type": "all"}),
    ];
    for (index, value) in bad.into_iter().enumerate() {
        let mut row = good.clone();
        row[index] = value;
        assert_eq!(verdicts(&row), [false; 2], "{row}");
    }
}

#[test]
fn references_follow_the_generators_settings() {
    let schema = schemars::schema_for!(Product).to_value();
    let reference = schema["properties"]["delivery_type"]["$ref"].as_str();
    assert_eq!(reference, Some("#/$defs/adcp.enums.delivery-type"));
    let values = &schema["$defs"]["adcp.enums.delivery-type"]["enum"];
    assert_eq!(*values, json!(["guaranteed", "non_guaranteed"]));
}
