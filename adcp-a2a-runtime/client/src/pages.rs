//! All pages of a list, as a stream.

use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};
use std::marker::PhantomData;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use adcp_types::validation::Kind;
use futures_util::stream::{self, BoxStream, Stream, StreamExt};
use serde_json::{Value, json};

use crate::call::{Call, Start};
use crate::connection::Connection;
use crate::contract::Checked;
use crate::error::ClientError;
use crate::operation::Operation;
use crate::request::{self, KEY};

/// The members by which a page names the state of the list that it belongs to.
const VERSIONS: [&str; 4] = [
    "feed_version",
    "ledger_snapshot_id",
    "pricing_version",
    "wholesale_feed_version",
];
const MAX_RESTARTS: usize = 5;
const MAX_PAGES: usize = 100_000;
/// How long a page that was answered with Submitted is waited for.
const PAGE_PATIENCE: Duration = Duration::from_secs(600);

/// One page of a list.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Page<R> {
    /// The task's response.
    pub response: R,
    /// Its place in the list, from 1.
    pub number: usize,
    /// The list has changed and begins again with this page, so discard the earlier ones.
    pub restarted: bool,
    /// The number of items on all pages, if the agent says.
    pub total: Option<u64>,
}

/// The pages of a list, each fetched when it is asked for. An error ends them.
#[must_use = "a page is fetched only when it is asked for"]
pub struct Pages<R>(BoxStream<'static, Result<Page<R>, ClientError>>);

impl<R> Pages<R> {
    /// Fetches the next page, or gives nothing after the last.
    pub async fn next(&mut self) -> Option<Result<Page<R>, ClientError>> {
        self.0.next().await
    }
}

impl<R> Stream for Pages<R> {
    type Item = Result<Page<R>, ClientError>;

    fn poll_next(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        self.0.poll_next_unpin(cx)
    }
}

impl<R> std::fmt::Debug for Pages<R> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Pages").finish_non_exhaustive()
    }
}

impl<T: Operation<Response: Send>> Call<'_, T> {
    /// Sends the request once for each page of its list. If a feed's version changes on the way,
    /// the pages begin again, and the first of them says so.
    pub fn pages(self) -> Pages<T::Response> {
        let walk = Walk::new(self.connection.clone(), self.task, self.start);
        let pages = stream::unfold(Some(walk), |walk| async move {
            let mut walk = match walk? {
                Ok(walk) => walk,
                Err(error) => return Some((Err(error), None)),
            };
            Some(match walk.fetch::<T>().await {
                Ok((page, position)) => (Ok(page), walk.past(position)),
                Err(error) => (Err(error), None),
            })
        });
        Pages(pages.fuse().boxed())
    }
}

/// Where a page stands in its list. It is read from the JSON, as the types share no member.
struct Position {
    has_more: bool,
    cursor: Option<String>,
    total: Option<u64>,
    versions: [Value; VERSIONS.len()],
}

struct Positioned<T>(PhantomData<fn() -> T>);

impl<T: Operation> Operation for Positioned<T> {
    type Request = T::Request;
    type Response = (T::Response, Position);
    const SALVAGES: bool = T::SALVAGES;

    fn encode(request: T::Request) -> Value {
        T::encode(request)
    }

    fn decode(checked: Checked) -> Result<Self::Response, ClientError> {
        let page = &checked.json;
        let holder = page
            .get("pagination")
            .filter(|it| it.is_object())
            .unwrap_or(page);
        let cursor = ["cursor", "next_cursor"]
            .iter()
            .find_map(|name| holder[name].as_str());
        let cursor = cursor.filter(|cursor| !cursor.is_empty());
        let position = Position {
            has_more: holder["has_more"].as_bool().unwrap_or(cursor.is_some()),
            cursor: cursor.map(str::to_owned),
            total: holder["total_count"].as_f64().map(|count| count as u64),
            versions: VERSIONS.map(|name| page[name].clone()),
        };
        Ok((T::decode(checked)?, position))
    }
}

struct Walk {
    connection: Arc<Connection>,
    task: String,
    input: Value,
    /// The request has its cursor at the root, and not in `pagination`.
    is_flat: bool,
    /// The hashes of the cursors since the first page. One that comes again means a circle.
    cursors: HashSet<u64>,
    hasher: RandomState,
    versions: [Value; VERSIONS.len()],
    restarts: usize,
}

impl Walk {
    fn new(connection: Arc<Connection>, task: String, start: Start) -> Result<Self, ClientError> {
        let contract = connection.terms.contract(&task, false);
        let declares = |member| {
            contract
                .schema(Kind::Request)
                .is_some_and(|it| it.declares(member))
        };
        let is_read = |input: &Value| {
            contract
                .info()
                .is_some_and(|it| request::is_read(it, input))
        };
        match start {
            Start::Send(input) if is_read(&input) => Ok(Self {
                is_flat: !declares("pagination") && declares("cursor"),
                connection,
                task,
                input,
                cursors: HashSet::new(),
                hasher: RandomState::new(),
                versions: Default::default(),
                restarts: 0,
            }),
            _ => Err(ClientError::Usage(format!(
                "only an AdCP task that reads has pages, and this {task} is none"
            ))),
        }
    }

    async fn fetch<T: Operation>(&mut self) -> Result<(Page<T::Response>, Position), ClientError>
    where
        T::Response: Send,
    {
        let mut restarted = false;
        loop {
            let start = Start::Send(self.input.clone());
            let call = Call::<Positioned<T>>::new(&self.connection, &self.task, start);
            let fetched = async { call.await?.wait(PAGE_PATIENCE).await };
            match fetched.await {
                Ok((response, position)) if !self.has_changed(&position) => {
                    let page = Page {
                        response,
                        number: self.cursors.len() + 1,
                        restarted,
                        total: position.total,
                    };
                    return Ok((page, position));
                }
                Err(error) if !self.is_stale_cursor(&error) => return Err(error),
                _ => {}
            }
            self.restarts += 1;
            if self.restarts > MAX_RESTARTS {
                return Err(ClientError::Failed(format!(
                    "the list of {} changed {} times while it was read",
                    self.task, self.restarts
                )));
            }
            self.cursors.clear();
            self.versions = Default::default();
            self.set_cursor(None);
            restarted = true;
        }
    }

    fn has_changed(&self, position: &Position) -> bool {
        let mut pairs = self.versions.iter().zip(&position.versions);
        pairs.any(|(before, now)| !before.is_null() && !now.is_null() && before != now)
    }

    /// A seller may refuse the cursor of a feed that has changed since.
    fn is_stale_cursor(&self, error: &ClientError) -> bool {
        let is_about_cursor = error.as_adcp().is_some_and(|error| {
            error.code().as_str() == "CURSOR_EXPIRED"
                || error.field().is_some_and(|field| field.ends_with("cursor"))
        });
        is_about_cursor && self.versions.iter().any(|version| !version.is_null())
    }

    /// The walk from the next page on, if there is one.
    fn past(mut self, position: Position) -> Option<Result<Self, ClientError>> {
        if !position.has_more {
            return None;
        }
        let flaw = match position.cursor {
            None => "has more pages, and gives no cursor".to_owned(),
            Some(cursor) if !self.cursors.insert(self.hasher.hash_one(&cursor)) => {
                "gives a cursor for the second time".to_owned()
            }
            Some(_) if self.cursors.len() >= MAX_PAGES => {
                format!("has more than {MAX_PAGES} pages")
            }
            cursor => {
                self.set_cursor(cursor);
                for (known, now) in self.versions.iter_mut().zip(position.versions) {
                    if known.is_null() {
                        *known = now;
                    }
                }
                return Some(Ok(self));
            }
        };
        Some(Err(ClientError::Protocol(format!(
            "its list of {} {flaw}",
            self.task
        ))))
    }

    fn set_cursor(&mut self, cursor: Option<String>) {
        let Some(mut holder) = self.input.as_object_mut() else {
            return;
        };
        // Under one key, a request with another cursor would be a conflict.
        if let Some(key) = holder.get_mut(KEY) {
            *key = json!(uuid::Uuid::new_v4().to_string());
        }
        if !self.is_flat {
            match holder.entry("pagination").or_insert(json!({})) {
                Value::Object(pagination) => holder = pagination,
                _ => return,
            }
        }
        match cursor {
            Some(cursor) => holder.insert("cursor".into(), cursor.into()),
            None => holder.remove("cursor"),
        };
    }
}
