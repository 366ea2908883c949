//! One request to many sellers at once.

use std::time::Duration;

use adcp_types::{Request, Task};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use futures_util::future::join_all;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use tokio::time::{Instant, timeout};

use crate::builder::ClientBuilder;
use crate::call::{Call, Start};
use crate::client::Client;
use crate::error::ClientError;
use crate::request::KEY;
use crate::salvage::{Salvaged, Salvaging};

/// A seller for [`Client::call_all`]: a [`Client`], or a [`ClientBuilder`] that has yet to connect.
#[derive(Debug)]
pub struct Seller(Reach);

#[derive(Debug)]
enum Reach {
    Connected(Client),
    Unconnected(Box<ClientBuilder>),
}

impl From<Client> for Seller {
    fn from(client: Client) -> Self {
        Self(Reach::Connected(client))
    }
}

impl From<&Client> for Seller {
    fn from(client: &Client) -> Self {
        client.clone().into()
    }
}

impl From<ClientBuilder> for Seller {
    fn from(builder: ClientBuilder) -> Self {
        Self(Reach::Unconnected(Box::new(builder)))
    }
}

/// What one of many sellers has answered.
#[derive(Debug)]
#[non_exhaustive]
pub struct SellerAnswer<R> {
    /// The seller's client, for further calls, unless it could not connect.
    pub client: Option<Client>,
    /// The response with its flaws, if any, or why there is none.
    pub result: Result<Salvaged<R>, ClientError>,
}

impl Client {
    /// Sends a request to all `sellers` at once, and gives their answers in the same order.
    ///
    /// `deadline` covers connecting, retries and the wait for submitted work. Each seller gets an
    /// idempotency key of its own, made from the request's, so the same request can be sent again.
    pub async fn call_all<R: Request>(
        sellers: impl IntoIterator<Item = impl Into<Seller>>,
        request: R,
        deadline: Duration,
    ) -> Vec<SellerAnswer<<R::Task as Task>::Response>> {
        let input = request.to_json();
        let asked = sellers
            .into_iter()
            .map(|seller| ask::<R::Task>(seller.into(), &input, deadline));
        join_all(asked).await
    }
}

async fn ask<T: Task>(
    seller: Seller,
    input: &Value,
    deadline: Duration,
) -> SellerAnswer<T::Response> {
    let began = Instant::now();
    let left = || deadline.saturating_sub(began.elapsed());
    let late = || ClientError::Timeout(deadline);
    let connected = match seller.0 {
        Reach::Connected(client) => Ok(client),
        Reach::Unconnected(builder) => {
            let connected = timeout(deadline, builder.connect()).await;
            connected.unwrap_or_else(|_| Err(late()))
        }
    };
    let client = match connected {
        Ok(client) => client,
        Err(error) => {
            return SellerAnswer {
                client: None,
                result: Err(error),
            };
        }
    };
    let start = Start::Send(with_own_key(input.clone(), &client));
    let call = Call::<Salvaging<T>>::new(&client.connection, T::INFO.name, start);
    let answer = async {
        let outcome = timeout(left(), call).await.map_err(|_| late())??;
        outcome.wait(left()).await
    };
    SellerAnswer {
        result: answer.await,
        client: Some(client),
    }
}

/// Sellers that got the same key could tell that they were asked together.
fn with_own_key(mut input: Value, client: &Client) -> Value {
    if let Some(key) = input[KEY].as_str() {
        let digest = Sha256::digest(format!("{key} {}", client.connection.link.url()));
        input[KEY] = json!(URL_SAFE_NO_PAD.encode(digest));
    }
    input
}
