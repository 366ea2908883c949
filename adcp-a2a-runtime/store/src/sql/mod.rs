//! One SQL interface over both databases.

mod database;
mod location;
mod transaction;
mod value;

pub use database::Database;
pub(crate) use database::Signal;
pub use location::Dialect;
pub use transaction::Transaction;
pub use value::{FromSql, Json, Row, SqlValue, ToSql};

use crate::DatabaseError;

/// A statement with its parameters, checked and ready for either database.
#[derive(Clone)]
pub(crate) struct Statement<'a> {
    pub(crate) sql: &'a str,
    pub(crate) parameters: Vec<SqlValue>,
    /// Whether it is known to touch few rows, so that SQLite may run it on an async thread.
    pub(crate) is_brief: bool,
}

/// What a statement did.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Output {
    pub(crate) rows: Vec<Row>,
    pub(crate) changed: u64,
}

impl<'a> Statement<'a> {
    fn new(sql: &'a str, parameters: &[&dyn ToSql]) -> Result<Self, DatabaseError> {
        // On SQLite several callers share one commit, which none of them may end.
        const CONTROL: [&str; 8] = [
            "ABORT",
            "BEGIN",
            "COMMIT",
            "END",
            "RELEASE",
            "ROLLBACK",
            "SAVEPOINT",
            "START",
        ];
        let keyword = first_keyword(sql);
        if CONTROL
            .iter()
            .any(|word| word.eq_ignore_ascii_case(keyword))
        {
            return Err(DatabaseError::other(format_args!(
                "`{keyword}` can't be run as a statement: use a `Transaction`"
            )));
        }
        let parameters = parameters.iter().map(|parameter| parameter.to_sql());
        let parameters = parameters.collect::<Result<_, _>>()?;
        Ok(Self {
            sql,
            parameters,
            is_brief: false,
        })
    }

    fn brief(self) -> Self {
        Self {
            is_brief: true,
            ..self
        }
    }

    /// Whether it is worth trying on a read-only connection, which has the last word.
    fn may_be_a_read(&self) -> bool {
        let keyword = first_keyword(self.sql);
        ["SELECT", "WITH", "VALUES", "EXPLAIN"]
            .iter()
            .any(|word| word.eq_ignore_ascii_case(keyword))
    }
}

fn first_keyword(mut sql: &str) -> &str {
    loop {
        sql = sql.trim_start_matches(|c: char| c.is_whitespace() || "(;\u{feff}".contains(c));
        let comment_end = match sql.get(..2) {
            Some("--") => "\n",
            Some("/*") => "*/",
            _ => break,
        };
        sql = sql[2..]
            .split_once(comment_end)
            .map_or("", |(_, rest)| rest);
    }
    let end = sql.find(|c: char| !c.is_ascii_alphabetic());
    &sql[..end.unwrap_or(sql.len())]
}

fn at_most_one(mut rows: Vec<Row>) -> Result<Option<Row>, DatabaseError> {
    match rows.len() {
        0 | 1 => Ok(rows.pop()),
        count => Err(DatabaseError::other(format_args!(
            "the query gave {count} rows, where one at most was expected"
        ))),
    }
}

fn exactly_one(rows: Vec<Row>) -> Result<Row, DatabaseError> {
    at_most_one(rows)?
        .ok_or_else(|| DatabaseError::other("the query gave no row, where one was expected"))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::first_keyword;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn the_keyword_is_found_behind_blanks_and_comments(
            lead in r"([ \t\r\n(;]|--[^\n]{0,5}\n|/\*[^*]{0,5}\*/){0,4}",
            keyword in "[A-Za-z]{1,9}",
            rest in r"( \PC{0,9})?",
        ) {
            let sql = format!("{lead}{keyword}{rest}");
            prop_assert_eq!(first_keyword(&sql), keyword);
        }
    }
}
