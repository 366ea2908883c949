//! The `WHERE` clause of a statement. What a buyer sent is only ever one of its parameters.

use adcp_a2a_runtime::SqlValue;
use adcp_a2a_runtime::types::Timestamp;

/// Conditions on a record's columns, which must all hold. The default lets every record through.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Filter {
    clauses: Vec<String>,
    values: Vec<SqlValue>,
}

impl Filter {
    /// Adds a clause that has a `?` for each value. The clause is SQL, so put nothing of a request in it.
    pub fn and(mut self, clause: &str, values: impl IntoIterator<Item = SqlValue>) -> Self {
        self.clauses.push(format!("({clause})"));
        self.values.extend(values);
        self
    }

    /// Adds a clause with one `?`, if there is a value for it.
    pub(crate) fn and_if(self, clause: &str, value: Option<SqlValue>) -> Self {
        match value {
            Some(value) => self.and(clause, [value]),
            None => self,
        }
    }

    /// Adds the condition that a column has one of these values.
    pub fn and_in(self, column: &str, texts: &[&str]) -> Self {
        if texts.is_empty() {
            return self.and("FALSE", []);
        }
        let marks = vec!["?"; texts.len()].join(", ");
        self.and(&format!("{column} IN ({marks})"), texts.iter().map(text))
    }

    pub(super) fn and_all(mut self, others: &Self) -> Self {
        self.clauses.extend_from_slice(&others.clauses);
        self.values.extend_from_slice(&others.values);
        self
    }

    pub(super) fn values(&self) -> &[SqlValue] {
        &self.values
    }

    /// The clauses, with their parameters numbered.
    pub(super) fn sql(&self) -> String {
        let mut sql = String::new();
        for (number, part) in self.clauses.join(" AND ").split('?').enumerate() {
            if number > 0 {
                sql += &format!("${number}");
            }
            sql += part;
        }
        sql
    }
}

/// Text as a column's value. PostgreSQL can't hold NUL, so that becomes U+FFFD.
pub fn text(text: impl AsRef<str>) -> SqlValue {
    SqlValue::Text(text.as_ref().replace('\0', "\u{fffd}"))
}

pub(crate) fn instant(time: &Timestamp) -> SqlValue {
    SqlValue::Integer(time.to_utc().timestamp_micros())
}
