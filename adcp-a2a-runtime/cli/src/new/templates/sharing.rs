//! A list's `auth_token`, which its owner gives to sellers so that they can read that one list.

use adcp_a2a_runtime::prelude::*;
use adcp_a2a_runtime::{Authenticator, Credentials, SecurityScheme};

use super::store::Store;

pub(crate) const MIGRATIONS: &[&str] = &["CREATE TABLE list_tokens (
    token TEXT PRIMARY KEY, owner TEXT NOT NULL, list_id TEXT NOT NULL)"];

/// What the holder of a list's token may read.
#[derive(Clone)]
struct Grant {
    owner: String,
    list_id: String,
}

/// Makes the token for one of the caller's lists.
pub(crate) async fn new_token(store: &Store<'_>, list_id: &str) -> Result<String, AdcpError> {
    let token = uuid::Uuid::new_v4().simple().to_string();
    let sql = "INSERT INTO list_tokens VALUES ($1, $2, $3)";
    store
        .transaction
        .execute(sql, &[&token, &store.owner, &list_id])
        .await?;
    Ok(token)
}

/// Where to look for a list: among its owner's records if the caller has its token.
pub(crate) fn store_of<'a, A>(cx: &'a Context<A>, list_id: &str) -> Store<'a> {
    let mut store = Store::of(cx);
    let grant = cx.caller().attribute::<Grant>();
    if let Some(grant) = grant.filter(|grant| grant.list_id == list_id) {
        store.owner = &grant.owner;
    }
    store
}

/// Lets the holders of lists' tokens call `skill`, and do nothing else.
pub(crate) fn admit_readers<A: Agent>(
    server: Server<A>,
    database: Database,
    skill: &'static str,
) -> Server<A> {
    let server = server.authenticator(Readers(database));
    server.around(move |cx, next| async move {
        let is_reader = cx.caller().attribute::<Grant>().is_some();
        if is_reader && ![skill, "get_adcp_capabilities"].contains(&cx.skill()) {
            let message = "this token only reads one list";
            return Err(AdcpError::new(ErrorCode::PermissionDenied, message));
        }
        next.run().await
    })
}

struct Readers(Database);

impl Authenticator for Readers {
    async fn authenticate(&self, given: &Credentials<'_>) -> Result<Option<Caller>, AdcpError> {
        let Some(token) = given.bearer_token() else {
            return Ok(None);
        };
        let sql = "SELECT owner, list_id FROM list_tokens WHERE token = $1";
        let Some(row) = self.0.query_optional(sql, &[&token]).await? else {
            return Ok(None);
        };
        let (owner, list_id) = (row.get(0)?, row.get(1)?);
        let reader = Caller::new(format!("reader of {list_id}"));
        Ok(Some(reader.with_attribute(Grant { owner, list_id })))
    }

    fn scheme(&self) -> SecurityScheme {
        SecurityScheme::Bearer
    }
}
