//! `bench-floor ADDRESS CATALOG`: parses the request, then clones and serialises the products.
//! It checks nothing, so no agent can cost less.

use std::error::Error;
use std::sync::Arc;

use axum::extract::State;
use axum::routing::post;
use axum::{Json, Router};
use serde_json::{Value, json};

async fn get_products(
    State(products): State<Arc<Value>>,
    Json(request): Json<Value>,
) -> Json<Value> {
    let mut answer =
        json!({"jsonrpc": "2.0", "id": request["id"], "result": {"status": "completed"}});
    answer["result"]["products"] = Value::clone(&products);
    Json(answer)
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let [_, address, catalog] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: bench-floor ADDRESS CATALOG".into());
    };
    let products: Value = serde_json::from_slice(&std::fs::read(catalog)?)?;
    let router = Router::new()
        .route("/a2a/jsonrpc", post(get_products))
        .with_state(Arc::new(products));
    Ok(axum::serve(tokio::net::TcpListener::bind(address).await?, router).await?)
}
