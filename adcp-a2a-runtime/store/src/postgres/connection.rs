//! Runs statements on one connection, and remembers what the server said of each.

use std::collections::HashMap;

use tokio_postgres::types::{ToSql, Type};

use super::connect::Link;
use super::fault::Fault;
use super::value::{self, Parameter};
use crate::sql::{Output, Statement};

const CACHED_STATEMENTS: usize = 256;

pub(super) struct Connection {
    link: Link,
    known: HashMap<String, Known>,
    /// Set once tokio-postgres has looked up a type that isn't built in, in a shared session. It
    /// keeps prepared statements for that, which the next session won't have.
    left_statements: bool,
}

#[derive(Clone)]
enum Known {
    Prepared(tokio_postgres::Statement),
    /// A shared session can't keep a prepared statement, so the text is sent each time.
    Described {
        types: Vec<Type>,
        has_rows: bool,
    },
}

impl Connection {
    pub(super) fn new(link: Link) -> Self {
        Self {
            link,
            known: HashMap::new(),
            left_statements: false,
        }
    }

    pub(super) fn is_shared(&self) -> bool {
        self.link.is_shared
    }

    pub(super) fn is_reusable(&self) -> bool {
        !self.link.client.is_closed() && !self.left_statements
    }

    /// In a shared session, this must be within a transaction.
    pub(super) async fn run(&mut self, statement: &Statement<'_>) -> Result<Output, Fault> {
        let known = self.know(statement.sql).await?;
        let output = self.send(statement, known).await;
        if output.is_err() && self.is_shared() {
            // A migration may have changed the types of its parameters.
            self.known.remove(statement.sql);
        }
        output
    }

    async fn know(&mut self, sql: &str) -> Result<Known, Fault> {
        if let Some(known) = self.known.get(sql) {
            return Ok(known.clone());
        }
        let prepared = self.link.client.prepare(sql).await?;
        let known = if self.is_shared() {
            let columns = prepared.columns().iter().map(|column| column.type_());
            let mut types = prepared.params().iter().chain(columns);
            self.left_statements |= types.any(|ty| Type::from_oid(ty.oid()).is_none());
            Known::Described {
                types: prepared.params().to_vec(),
                has_rows: !prepared.columns().is_empty(),
            }
        } else {
            Known::Prepared(prepared)
        };
        if self.known.len() >= CACHED_STATEMENTS {
            self.known.clear();
        }
        self.known.insert(sql.to_owned(), known.clone());
        Ok(known)
    }

    async fn send(&self, statement: &Statement<'_>, known: Known) -> Result<Output, Fault> {
        let (client, sql) = (&self.link.client, statement.sql);
        let values: Vec<_> = statement.parameters.iter().map(Parameter).collect();
        let values: Vec<&(dyn ToSql + Sync)> = values.iter().map(|value| value as _).collect();
        let rows = match known {
            Known::Prepared(prepared) if prepared.columns().is_empty() => {
                return Ok(value::changed(client.execute(&prepared, &values).await?));
            }
            Known::Prepared(prepared) => client.query(&prepared, &values).await?,
            Known::Described { types, has_rows } => {
                value::check_count(types.len(), values.len())?;
                let typed: Vec<_> = values.into_iter().zip(types).collect();
                if !has_rows {
                    return Ok(value::changed(client.execute_typed(sql, &typed).await?));
                }
                client.query_typed(sql, &typed).await?
            }
        };
        let rows = rows.iter().map(value::to_row).collect::<Result<_, _>>()?;
        Ok(value::returned(rows))
    }

    pub(super) async fn script(&self, sql: &str) -> Result<(), Fault> {
        Ok(self.link.client.batch_execute(sql).await?)
    }

    /// `word` is `COMMIT` or `ROLLBACK`.
    pub(super) async fn end_transaction(&self, word: &str) -> Result<(), Fault> {
        if self.left_statements {
            // One message, so that the pooler can't take the session away between the two.
            return self.script(&format!("{word}; DEALLOCATE ALL")).await;
        }
        self.script(word).await
    }
}
