//! Reading records a page at a time, in the order of their ids.

use adcp_a2a_runtime::prelude::*;
use adcp_a2a_runtime::types::{PaginationRequest, PaginationResponse};
use serde::{Deserialize, Serialize};

use super::{Filter, Record, Records, bound, text};
use crate::paging::{self, PAGE_BYTES, weight};

const ROWS_A_READ: usize = 100;

/// The id and account of the last record read.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Position {
    pub(crate) id: String,
    account_id: String,
}

impl Position {
    pub(crate) fn of(record: &impl Record) -> Self {
        Self {
            id: record.id().to_owned(),
            account_id: record.account_id().to_owned(),
        }
    }
}

impl<'a> Records<'a> {
    /// Up to `size` records, and where the next page begins if there is one.
    pub(crate) async fn page_after<R: Record>(
        &self,
        wanted: &Filter,
        after: &Position,
        size: usize,
    ) -> Result<(Vec<R>, Option<Position>), AdcpError> {
        let (bodies, more) = self.bodies::<R>(wanted, after, size).await?;
        let records = bodies.iter().map(|body| self.decode(body));
        let records = records.collect::<Result<Vec<R>, _>>()?;
        let next = records.last().filter(|_| more).map(Position::of);
        Ok((records, next))
    }

    /// The JSON of a page's records, and whether more follow.
    async fn bodies<R: Record>(
        &self,
        wanted: &Filter,
        after: &Position,
        size: usize,
    ) -> Result<(Vec<String>, bool), AdcpError> {
        let (id, account_id) = (text(&after.id), text(&after.account_id));
        let wanted = self.listed(wanted).and("id >= ?", [id.clone()]);
        let wanted = wanted.and("id > ? OR account_id > ?", [id, account_id]);
        let select = |column: &str, rows: usize| {
            let (table, wanted) = (R::TABLE, wanted.sql());
            format!(
                "SELECT {column} FROM {table} WHERE {wanted} ORDER BY id, account_id LIMIT {rows}"
            )
        };
        // The lengths come first, so that no row is fetched that the page has no room for.
        let lengths = select("octet_length(body)", size + 1);
        let lengths = self.query(&lengths, &wanted).await?;
        let (mut rows, mut bytes) = (0, 0);
        while rows < size.min(lengths.len()) && bytes < PAGE_BYTES {
            bytes += lengths[rows].get::<usize>(0)?;
            rows += 1;
        }
        let (mut bodies, mut bytes) = (Vec::new(), 0);
        for row in self.query(&select("body", rows), &wanted).await? {
            if bytes < PAGE_BYTES {
                let body: String = row.get(0)?;
                bytes += weight(&body);
                bodies.push(body);
            }
        }
        let more = bodies.len() < lengths.len();
        Ok((bodies, more))
    }

    /// The page that a request asks for, with the number of records on all pages. It ends
    /// early with the record that takes it past 1 MiB. Call it before the first write or lock.
    pub async fn page<R: Record>(
        &self,
        wanted: &Filter,
        request: Option<&PaginationRequest>,
    ) -> Result<(Vec<R>, PaginationResponse), AdcpError> {
        let after = paging::position(request)?.unwrap_or_default();
        self.fill_columns::<R>().await?;
        let (records, next) = self
            .page_after(wanted, &after, paging::size(request))
            .await?;
        let total = self.count::<R>(wanted).await?;
        Ok((records, paging::response(next)?.with_total_count(total)))
    }

    /// How many such records there are.
    pub async fn count<R: Record>(&self, wanted: &Filter) -> Result<u64, AdcpError> {
        let wanted = self.listed(wanted);
        let sql = format!("SELECT COUNT(*) FROM {} WHERE {}", R::TABLE, wanted.sql());
        let values = bound(wanted.values());
        Ok(self.transaction.query_one(&sql, &values).await?.get(0)?)
    }

    /// Every such record, with one page in memory at a time.
    pub fn each<R: Record>(&self, wanted: Filter) -> Each<'a, R> {
        Each {
            records: self.clone(),
            wanted,
            page: Vec::new().into_iter(),
            next: Some(Position::default()),
        }
    }

    fn listed(&self, wanted: &Filter) -> Filter {
        let account_id = self.account_id.as_ref().map(text);
        let own = self.callers().and_if("account_id = ?", account_id);
        own.and_all(wanted)
    }

    /// Fills the columns of the rows that were written by a program which knew only `body`. Call
    /// it before filtering by them, and before taking a lock: it commits by itself.
    pub(crate) async fn fill_columns<R: Record>(&self) -> Result<(), AdcpError> {
        let stale = Filter::default().and("described <> octet_length(body)", []);
        let changes = R::COLUMNS.iter().zip(5..);
        let changes: String = changes
            .map(|(name, n)| format!(", {name} = ${n}"))
            .collect();
        let update = format!(
            "UPDATE {} SET described = octet_length(body){changes}
             WHERE principal = $1 AND id = $2 AND account_id = $3 AND body = $4",
            R::TABLE
        );
        let mut next = Some(Position::default());
        while let Some(after) = next {
            let (bodies, more) = self.bodies::<R>(&stale, &after, ROWS_A_READ).await?;
            let mut updates = Vec::new();
            next = None;
            for body in bodies {
                let record: R = serde_json::from_str(&body).map_err(AdcpError::internal)?;
                let key = [&self.owner, record.id(), record.account_id(), &body].map(text);
                updates.push([&key[..], &record.columns()].concat());
                next = more.then(|| Position::of(&record));
            }
            let transaction = self.database.transaction();
            for values in updates {
                transaction.execute(&update, &bound(&values)).await?;
            }
            transaction.commit().await?;
        }
        Ok(())
    }
}

/// Records that are read as they are asked for, from [`Records::each`].
#[derive(Debug)]
pub struct Each<'a, R> {
    records: Records<'a>,
    wanted: Filter,
    page: std::vec::IntoIter<R>,
    next: Option<Position>,
}

impl<R: Record> Each<'_, R> {
    /// The next record, in the order of their ids.
    pub async fn next(&mut self) -> Result<Option<R>, AdcpError> {
        if self.page.len() == 0
            && let Some(after) = self.next.take()
        {
            let (page, next) = self
                .records
                .page_after(&self.wanted, &after, ROWS_A_READ)
                .await?;
            (self.page, self.next) = (page.into_iter(), next);
        }
        Ok(self.page.next())
    }
}
