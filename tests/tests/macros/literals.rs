//! What `adcp!` and `include_adcp!` build. What they refuse is in `tests/ui` and in the macro's crate.

use std::cell::RefCell;
use std::fs;

use adcp_a2a_runtime::types::validation::Validate;
use adcp_a2a_runtime::{prelude::*, types::*};
use adcp_a2a_tests::{nested, rustc};
use chrono::{DateTime, Utc};
use serde_json::json;

fn product(expiry: Option<DateTime<Utc>>) -> Product {
    let (id, seconds, price) = (String::from("ctv"), 30, 28_u32);
    let tags = ["news", "sport"].map(String::from);
    adcp!(Product {
        product_id: &id,
        name: "Prime-time CTV",
        description: format!("{seconds}-second spots"),
        expires_at?: expiry,
        delivery_type: "guaranteed",
        publisher_properties: [{ selection_type: "by_tag", publisher_domain: "a.example", property_tags: tags.iter() }],
        pricing_options: [
            { pricing_model: "cpm", pricing_option_id: "a", currency: "USD", fixed_price: price },
            CpcPricingOption { pricing_option_id: "b", currency: "EUR", floor_price: 2 },
            CpmPricingOption::new("c", "GBP"),
        ],
        format_options: [{ format_kind: "video_hosted", params: {} }],
        reporting_capabilities: {
            available_reporting_frequencies: ["daily", ReportingFrequency::Hourly],
            expected_delay_minutes: seconds * 2,
            timezone: "UTC",
            supports_webhooks: seconds > 60,
            available_metrics: vec![AvailableMetric::Spend],
            date_range_support: "date_range".parse().unwrap(),
        },
        "x_rank": -3,
        ext: { acme: { tiers: [1, 2.5, null, seconds, []] } },
    })
}

#[test]
fn expressions_convert_into_their_members() {
    let product = product(DateTime::from_timestamp(0, 0));
    assert_eq!(product.validate(), Ok(()));
    assert_eq!(
        product.to_json(),
        json!({
            "product_id": "ctv",
            "name": "Prime-time CTV",
            "description": "30-second spots",
            "expires_at": "1970-01-01T00:00:00Z",
            "delivery_type": "guaranteed",
            "publisher_properties": [
                {"selection_type": "by_tag", "publisher_domain": "a.example", "property_tags": ["news", "sport"]}
            ],
            "pricing_options": [
                {"pricing_model": "cpm", "pricing_option_id": "a", "currency": "USD", "fixed_price": 28},
                {"pricing_model": "cpc", "pricing_option_id": "b", "currency": "EUR", "floor_price": 2},
                {"pricing_model": "cpm", "pricing_option_id": "c", "currency": "GBP"},
            ],
            "format_options": [{"format_kind": "video_hosted", "params": {}}],
            "reporting_capabilities": {
                "available_reporting_frequencies": ["daily", "hourly"],
                "expected_delay_minutes": 60,
                "timezone": "UTC",
                "supports_webhooks": false,
                "available_metrics": ["spend"],
                "date_range_support": "date_range",
            },
            "x_rank": -3,
            "ext": {"acme": {"tiers": [1, 2.5, null, 30, []]}},
        })
    );
}

#[test]
fn none_is_absent_after_a_question_mark_and_null_without_one() {
    assert_eq!(product(None).expires_at, None);

    let success = |confirmed_at: Option<Timestamp>| {
        adcp!(CreateMediaBuySuccess {
            media_buy_id: "m",
            confirmed_at,
            revision: 1,
            packages: []
        })
    };
    assert_eq!(
        success(None).to_json().get("confirmed_at"),
        Some(&json!(null))
    );
    assert!(success(Some(Timestamp::now())).confirmed_at.is_some());

    let caps = [
        adcp!(PackageUpdate { package_id: "k", daily_budget_cap?: None }),
        adcp!(PackageUpdate {
            package_id: "k",
            daily_budget_cap: None
        }),
        adcp!(PackageUpdate {
            package_id: "k",
            daily_budget_cap: null
        }),
        adcp!(PackageUpdate {
            package_id: "k",
            daily_budget_cap: 2.0 * 4.0
        }),
    ];
    assert_eq!(
        caps.map(|update| update.daily_budget_cap),
        [
            Nullable::Absent,
            Nullable::Null,
            Nullable::Null,
            Nullable::Value(8.0)
        ]
    );
}

#[test]
fn a_boxed_member_of_a_request_can_be_passed_on() {
    let request =
        adcp!(GetProductsRequest { buying_mode: "wholesale", account: { account_id: "a" } });
    let poll = adcp!(GetTaskStatusRequest { task_id: "t", account?: request.account });
    assert_eq!(poll.to_json()["account"], json!({"account_id": "a"}));
}

#[test]
fn what_constructors_fill_in_is_filled_in_and_what_is_written_stays() {
    let errors = || [ErrorObject::new("X", "no")];
    let statuses = [
        adcp!(SyncAccountsResponse { accounts: [] }).to_json(),
        adcp!(SyncAccountsResponse { errors: errors() }).to_json(),
        adcp!(SyncAccountsError {
            errors: errors(),
            status: "rejected"
        })
        .to_json(),
        adcp!(CreateMediaBuySubmitted { task_id: "t" }).to_json(),
    ];
    assert_eq!(
        statuses.map(|response| response["status"].clone()),
        ["completed", "failed", "rejected", "submitted"]
    );

    let request = || adcp!(DeletePropertyListRequest { list_id: "l" });
    assert_eq!(request().validate(), Ok(()));
    assert_ne!(request().idempotency_key, request().idempotency_key);
    let written = adcp!(DeletePropertyListRequest {
        list_id: "l",
        idempotency_key: "0123456789abcdef"
    });
    assert_eq!(written.idempotency_key, "0123456789abcdef");

    assert_eq!(
        adcp!(GetAdcpCapabilitiesResponse {
            supported_protocols: ["signals"]
        }),
        GetAdcpCapabilitiesResponse::for_protocols([CapabilitiesSupportedProtocol::Signals])
    );
}

#[test]
fn an_expression_for_a_constant_is_judged_by_the_validator() {
    let account = |sandbox: bool| adcp!(ComplyTestControllerRequestAccount { sandbox });
    assert_eq!(account(true), ComplyTestControllerRequestAccount::new());
    assert_eq!(
        account(false).validate().unwrap_err()[0].pointer(),
        "/sandbox"
    );
}

#[test]
fn a_requests_context_can_be_reached_whatever_its_task() {
    let mut request = adcp!(GetProductsRequest { buying_mode: "brief", context: { a: 1 } });
    assert_eq!(request.context_mut().unwrap()["a"], 1);
}

#[tokio::test]
async fn expressions_run_once_in_the_order_written_and_may_leave_early() {
    let order = RefCell::new(Vec::new());
    let step = async |name: &'static str| {
        order.borrow_mut().push(name);
        name.strip_prefix('+').ok_or(name)
    };
    let build = async |last| {
        let __object = "a variable of the user's";
        Ok::<_, &str>(adcp!(ErrorObject {
            suggestion: step("+first").await?,
            field: __object,
            message: step("+second").await?,
            code: step(last).await?,
        }))
    };
    assert_eq!(build("+third").await.unwrap().code, "third");
    assert_eq!(order.take(), ["+first", "+second", "+third"]);
    assert_eq!(build("stop").await, Err("stop"));
}

#[test]
fn short_names_documents_lists_and_other_macros_work() {
    let mode = adcp!(tasks::get_products::BuyingMode "refine");
    assert_eq!(mode, GetProductsRequestBuyingMode::Refine);

    let pointer = adcp!(documents::AdagentsJson {
        authoritative_location: "https://cdn.example/adagents.json"
    });
    assert_eq!(pointer.validate(), Ok(()));

    macro_rules! brands {
        ($name:ty: $($domain:expr),*) => { adcp!(Vec<$name> [$({ domain: $domain }),*]) };
    }
    let brands = brands!(BrandReference: "a.example", "b".to_owned() + ".example");
    assert_eq!(brands, ["a.example", "b.example"].map(BrandReference::new));
}

#[test]
fn a_file_is_found_beside_the_source_or_from_the_package_and_is_filled_in() {
    let brands = include_adcp!(Vec<BrandReference>, "brands.json");
    let spark = BrandReference::new("acme.example").with_brand_id("spark");
    assert_eq!(brands, [spark, BrandReference::new("nova.example")]);

    assert_eq!(
        include_adcp!(GetProductsResponse, "tests/macros/no_products.json"),
        adcp!(GetProductsResponse {
            products: [],
            cache_scope: "public"
        })
    );
}

#[test]
fn an_included_file_is_among_those_whose_edit_makes_cargo_rebuild() {
    let folder = tempfile::tempdir().unwrap();
    let (source, file) = (folder.path().join("a.rs"), folder.path().join("b.json"));
    let program = r#"use adcp_a2a_runtime::{prelude::*, types::*};
        fn main() { print!("{}", include_adcp!(BrandReference, "b.json").domain); }"#;
    fs::write(&source, program).unwrap();
    fs::write(&file, "\u{feff}{\r\n\"domain\": \"a.example\"}\r\n").unwrap();
    nested::succeed(rustc::command(&source).arg("--emit=dep-info,link"));

    let dependencies = fs::read_to_string(source.with_extension("d")).unwrap();
    assert!(dependencies.contains("b.json"), "{dependencies}");
    let output = nested::succeed(&mut std::process::Command::new(source.with_extension("")));
    assert_eq!(output.stdout, b"a.example");
}
