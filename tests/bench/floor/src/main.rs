//! `bench-floor ADDRESS CATALOG MODE`: axum alone, giving the same answer in one of two ways.
//!
//! `constant` sends bytes that were written at the start, so no agent on axum can cost less.
//! `unchecked` parses the request, then clones and serialises the products, and checks nothing.

use std::error::Error;
use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::routing::post;
use axum::{Json, Router};
use serde_json::{Value, json};

const USAGE: &str = "usage: bench-floor ADDRESS CATALOG constant|unchecked";

fn answer(id: &Value, products: &Value) -> Value {
    let mut answer = json!({"jsonrpc": "2.0", "id": id, "result": {"status": "completed"}});
    answer["result"]["products"] = products.clone();
    answer
}

async fn get_products(
    State(products): State<Arc<Value>>,
    Json(request): Json<Value>,
) -> Json<Value> {
    Json(answer(&request["id"], &products))
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let [_, address, catalog, mode] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err(USAGE.into());
    };
    let products: Value = serde_json::from_slice(&std::fs::read(catalog)?)?;
    let handler = match mode.as_str() {
        "constant" => {
            let bytes = Bytes::from(answer(&json!(1), &products).to_string());
            post(|_request: Bytes| async { ([(CONTENT_TYPE, "application/json")], bytes) })
        }
        "unchecked" => post(get_products).with_state(Arc::new(products)),
        _ => return Err(USAGE.into()),
    };
    let router = Router::new().route("/a2a/jsonrpc", handler);
    Ok(axum::serve(tokio::net::TcpListener::bind(address).await?, router).await?)
}
