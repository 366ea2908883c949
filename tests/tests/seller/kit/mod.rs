//! The kit's rules, called as plain functions.

mod actions;
mod buys;
mod catalog;
mod filters;
mod formats;
mod lifecycle;
mod money;
mod paging;
mod records;

use adcp_a2a_kit::catalog::Catalog;
use adcp_a2a_runtime::checked::Assembled;
use adcp_a2a_runtime::types::Payload;
use adcp_a2a_runtime::types::validation::{Kind, Schema};
use adcp_a2a_runtime::{AdcpError, Release};
use serde_json::{Value, json};

use crate::shop::with;

#[track_caller]
fn typed<T: Payload>(json: Value) -> T {
    T::from_json(&json).unwrap()
}

fn catalog_of(products: impl IntoIterator<Item = Value>) -> Catalog {
    Catalog::new(products.into_iter().map(typed)).unwrap()
}

/// A response as JSON, which must be valid, or else the error under `adcp_error`.
#[track_caller]
fn checked(task: &str, answer: Result<Assembled<impl Payload>, AdcpError>) -> Value {
    let answer = match answer {
        Ok(answer) => answer.to_json(),
        Err(error) => return json!({"adcp_error": error.to_json()}),
    };
    let schema = Schema::of(Release::LATEST, task, Kind::Response).unwrap();
    schema.validate(&answer).unwrap();
    answer
}

#[track_caller]
fn wholesale(catalog: &Catalog, members: Value) -> Value {
    let request = typed(with(json!({"buying_mode": "wholesale"}), members));
    let answer = catalog.get_products(&request, Release::LATEST, |_, _| {});
    checked("get_products", answer)
}

#[track_caller]
fn listing(catalog: &Catalog, request: Value) -> Value {
    checked("list_products", catalog.list_products(&typed(request)))
}
