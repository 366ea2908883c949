//! A `WHERE` clause that is put together at run time. Values are always parameters.

use crate::ToSql;

#[derive(Default)]
pub(super) struct Filter<'a> {
    conditions: Vec<String>,
    pub(super) parameters: Vec<&'a dyn ToSql>,
}

impl<'a> Filter<'a> {
    /// The placeholder for `value`.
    pub(super) fn bind(&mut self, value: &'a dyn ToSql) -> String {
        self.parameters.push(value);
        format!("${}", self.parameters.len())
    }

    pub(super) fn require(&mut self, condition: String) {
        self.conditions.push(condition);
    }

    /// Requires `comparison`, such as `age >`, to hold for `value`, if there is one.
    pub(super) fn compare<T: ToSql>(&mut self, comparison: &str, value: Option<&'a T>) {
        if let Some(value) = value {
            let value = self.bind(value);
            self.require(format!("{comparison} {value}"));
        }
    }

    /// Requires `column` to be one of `values`, if there is such a list.
    pub(super) fn among(&mut self, column: &str, values: Option<&'a [String]>) {
        match values {
            None => {}
            Some([]) => self.require("1 = 0".to_owned()),
            Some(values) => {
                let list = self.list(values);
                self.require(format!("{column} IN ({list})"));
            }
        }
    }

    fn list(&mut self, values: &'a [String]) -> String {
        let placeholders: Vec<_> = values.iter().map(|value| self.bind(value)).collect();
        placeholders.join(", ")
    }

    pub(super) fn sql(&self) -> String {
        self.conditions.join(" AND ")
    }
}
