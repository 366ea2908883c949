//! The `WHERE` clause of a statement. What a buyer sent is only ever one of its parameters.

use std::fmt;

use adcp_a2a_runtime::SqlValue;

#[derive(Clone, Default)]
pub(crate) struct Conditions {
    clauses: Vec<String>,
    values: Vec<SqlValue>,
}

impl Conditions {
    /// Adds a clause that has a `?` for each value.
    pub(crate) fn and(mut self, clause: &str, values: impl IntoIterator<Item = SqlValue>) -> Self {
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

    pub(crate) fn and_in(self, column: &str, texts: &[&str]) -> Self {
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
}

impl fmt::Display for Conditions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (number, part) in self.clauses.join(" AND ").split('?').enumerate() {
            if number > 0 {
                write!(f, "${number}")?;
            }
            f.write_str(part)?;
        }
        Ok(())
    }
}

/// PostgreSQL's text can't hold NUL.
pub(crate) fn text(text: impl AsRef<str>) -> SqlValue {
    SqlValue::Text(text.as_ref().replace('\0', "\u{fffd}"))
}
