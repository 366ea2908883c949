//! Lets the command line's explorer see the HTTP exchanges with an agent.

use axum::body::Body;
use http::{HeaderMap, Method, Response};

use crate::error::ClientError;

/// Is handed the answer to one request, and hands it back.
pub type Listener = Box<dyn FnOnce(Response<Body>) -> Response<Body> + Send>;

/// Stands between the client and the agent. It sees no exchange with a server of tokens.
pub trait Wiretap: std::fmt::Debug + Send + Sync {
    /// Gives the body to send in place of this one, before it is signed.
    fn rewrite(&self, body: Vec<u8>) -> Vec<u8>;

    /// Sees a request with its credentials. After an error the request is not sent.
    fn sending(
        &self,
        method: &Method,
        url: &str,
        headers: &HeaderMap,
        body: &[u8],
    ) -> Result<Listener, ClientError>;
}
