//! A schema of the benchmark's own in a PostgreSQL database.

use std::process::Command;

use crate::Result;
use crate::process::complete;

/// Dropping this drops the schema and all that is in it.
pub(crate) struct Schema {
    database: String,
    name: String,
}

impl Schema {
    pub(crate) fn create(database: &str, purpose: &str) -> Result<Self> {
        let name = format!("bench_{}_{purpose}", std::process::id());
        psql(database, &format!("CREATE SCHEMA {name}"))?;
        let database = database.to_owned();
        Ok(Self { database, name })
    }

    pub(crate) fn url(&self) -> String {
        let Self { database, name } = self;
        let joint = if database.contains('?') { '&' } else { '?' };
        format!("{database}{joint}options=-csearch_path%3D{name}")
    }
}

impl Drop for Schema {
    fn drop(&mut self) {
        let name = &self.name;
        let sql = format!("SET client_min_messages = warning; DROP SCHEMA {name} CASCADE");
        if let Err(cause) = psql(&self.database, &sql) {
            eprintln!("the schema {name} is left behind: {cause}");
        }
    }
}

fn psql(database: &str, sql: &str) -> Result<()> {
    let flags = [
        "--no-psqlrc",
        "--quiet",
        "--dbname",
        database,
        "--command",
        sql,
    ];
    complete(Command::new("psql").args(flags))
}
