//! The members of audiences. Each is a row, so that a change costs only what it changes.

use std::collections::BTreeSet;

use adcp_a2a_kit::records::{Record, Records, digest};
use adcp_a2a_runtime::{AdcpError, Row, ToSql, Transaction};

const ROWS_A_STATEMENT: usize = 250;

/// Members as digests: no identifier of a person is kept.
pub(super) type Digests = BTreeSet<String>;

/// One audience's rows.
pub(super) struct Members<'a> {
    transaction: &'a Transaction,
    key: String,
}

impl<'a> Members<'a> {
    pub(super) fn of(
        transaction: &'a Transaction,
        books: &Records<'_>,
        audience: &impl Record,
    ) -> Self {
        let key = digest(&(books.owner(), audience.account_id(), audience.id()));
        Self { transaction, key }
    }

    /// Those of these that are members.
    pub(super) async fn among(&self, members: &Digests) -> Result<Digests, AdcpError> {
        let sql = "SELECT member FROM audience_members WHERE audience = $1 AND member IN (..)";
        let rows = self.run(sql, "?", members).await?;
        Ok(rows
            .iter()
            .map(|row| row.get(0))
            .collect::<Result<_, _>>()?)
    }

    pub(super) async fn add(&self, members: &Digests) -> Result<(), AdcpError> {
        let sql = "INSERT INTO audience_members VALUES .. ON CONFLICT DO NOTHING";
        self.run(sql, "($1, ?)", members).await.map(drop)
    }

    pub(super) async fn remove(&self, members: &Digests) -> Result<(), AdcpError> {
        let sql = "DELETE FROM audience_members WHERE audience = $1 AND member IN (..)";
        self.run(sql, "?", members).await.map(drop)
    }

    /// Tells how many there were.
    pub(super) async fn remove_all(&self) -> Result<u64, AdcpError> {
        let sql = "DELETE FROM audience_members WHERE audience = $1";
        Ok(self.transaction.execute(sql, &[&self.key]).await?)
    }

    pub(super) async fn count(&self) -> Result<u64, AdcpError> {
        let sql = "SELECT COUNT(*) FROM audience_members WHERE audience = $1";
        Ok(self
            .transaction
            .query_one(sql, &[&self.key])
            .await?
            .get(0)?)
    }

    /// Runs `sql` with an `item` for each member in place of its `..`. The `?` of an item is the
    /// member, and `$1` is the audience.
    async fn run(&self, sql: &str, item: &str, members: &Digests) -> Result<Vec<Row>, AdcpError> {
        let members: Vec<_> = members.iter().collect();
        let mut rows = Vec::new();
        for members in members.chunks(ROWS_A_STATEMENT) {
            let (mut items, mut values) = (Vec::new(), vec![&self.key as &dyn ToSql]);
            for member in members {
                values.push(member);
                items.push(item.replace('?', &format!("${}", values.len())));
            }
            let sql = sql.replace("..", &items.join(", "));
            rows.extend(self.transaction.query(&sql, &values).await?);
        }
        Ok(rows)
    }
}
