//! OAuth 2.0's client credentials grant, as a source of tokens.

use std::sync::Arc;

use futures_util::future::BoxFuture;
use oauth2::basic::BasicClient;
use oauth2::{
    AsyncHttpClient, AuthType, ClientId, ClientSecret, HttpRequest, HttpResponse,
    RequestTokenError, Scope, TokenResponse, TokenUrl,
};

use super::carrier::{Carrier, is_loopback};
use super::token::{Source, Token};
use super::transport::Transport;
use crate::error::{BoxError, ClientError};
use crate::interface::parse_url;

const MAX_ANSWER_BYTES: usize = 1 << 20;

/// What a buyer gives an authorization server for its tokens.
#[derive(Clone, Debug)]
#[must_use]
pub struct ClientCredentials {
    token_url: String,
    id: ClientId,
    secret: ClientSecret,
    scopes: Vec<Scope>,
    parameters: Vec<(String, String)>,
    placement: AuthType,
}

impl ClientCredentials {
    /// Gets tokens from `token_url`, which must be https or on loopback.
    pub fn new(
        token_url: impl Into<String>,
        client_id: impl Into<String>,
        client_secret: impl Into<String>,
    ) -> Self {
        Self {
            token_url: token_url.into(),
            id: ClientId::new(client_id.into()),
            secret: ClientSecret::new(client_secret.into()),
            scopes: Vec::new(),
            parameters: Vec::new(),
            placement: AuthType::BasicAuth,
        }
    }

    /// Asks for this scope too.
    pub fn with_scope(mut self, scope: impl Into<String>) -> Self {
        self.scopes.push(Scope::new(scope.into()));
        self
    }

    /// Adds a parameter that the server wants, such as `resource` or `audience`.
    pub fn with_parameter(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.parameters.push((name.into(), value.into()));
        self
    }

    /// Sends the id and the secret in the form. By default they go in a Basic header.
    pub fn with_secret_in_body(mut self) -> Self {
        self.placement = AuthType::RequestBody;
        self
    }

    /// The source takes the `agent`'s service and time limit, and none of its credentials.
    pub(crate) fn source(&self, agent: &Transport) -> Result<Source, ClientError> {
        let url = parse_url(&self.token_url)?;
        if url.scheme() != "https" && !is_loopback(&url) {
            let message = format!("the token URL {url} must be https, since it gets the secret");
            return Err(ClientError::Usage(message));
        }
        let mut transport = agent.clone().anonymous();
        if !matches!(transport.carrier, Carrier::Service(_)) {
            transport.carrier = Carrier::network(&url)?;
        }
        transport.base = url;
        transport.follows_redirects = false;
        transport.limits.bytes = MAX_ANSWER_BYTES;
        let shared = Arc::new((self.clone(), TokenServer(transport)));
        Ok(Arc::new(move || {
            let shared = shared.clone();
            Box::pin(async move { shared.0.fetch(&shared.1).await })
        }))
    }

    async fn fetch(&self, server: &TokenServer) -> Result<Token, BoxError> {
        let url = &server.0.base;
        let client = BasicClient::new(self.id.clone())
            .set_client_secret(self.secret.clone())
            .set_auth_type(self.placement.clone())
            .set_token_uri(TokenUrl::from_url(url.clone()));
        let mut request = client
            .exchange_client_credentials()
            .add_scopes(self.scopes.clone());
        for (name, value) in &self.parameters {
            request = request.add_extra_param(name.clone(), value.clone());
        }
        let granted = match request.request_async(server).await {
            Ok(granted) => granted,
            Err(RequestTokenError::Request(error)) => return Err(error.into()),
            Err(RequestTokenError::ServerResponse(refusal)) => {
                return Err(format!("{url} answered {refusal}").into());
            }
            // The cause could repeat a token.
            Err(_) => return Err(format!("{url} did not answer as OAuth 2.0 describes").into()),
        };
        let token = Token::new(granted.access_token().secret());
        Ok(granted
            .expires_in()
            .into_iter()
            .fold(token, Token::expires_in))
    }
}

struct TokenServer(Transport);

impl<'c> AsyncHttpClient<'c> for TokenServer {
    type Error = ClientError;
    type Future = BoxFuture<'c, Result<HttpResponse, ClientError>>;

    fn call(&'c self, request: HttpRequest) -> Self::Future {
        let (head, body) = request.into_parts();
        let transport = &self.0;
        Box::pin(transport.timed(async move {
            let url = transport.base.clone();
            let mut reply = transport.send(head.method, url, head.headers, body).await?;
            // OAuth's own errors come with 400 or 401.
            if !matches!(reply.status.as_u16(), 200 | 400 | 401) {
                return Err(reply.http_error());
            }
            let mut response = HttpResponse::new(reply.bytes().await?);
            *response.status_mut() = reply.status;
            *response.headers_mut() = reply.headers;
            Ok(response)
        }))
    }
}
