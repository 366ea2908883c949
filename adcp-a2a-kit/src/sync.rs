//! The steps that every `sync_*` task shares: taking one lock, letting an entry fail without
//! failing the others, and `delete_missing`.

use std::collections::HashSet;
use std::marker::PhantomData;

use adcp_a2a_runtime::{AdcpError, Recovery};

use crate::records::{Filter, Record, Records};

/// The result of one entry of a request. If the entry is at fault, `failed` makes its result and
/// the others go on, so check an entry before you store any part of it.
///
/// # Errors
///
/// A transient error, which fails the whole request so that the buyer can send it again.
pub fn entry_result<T>(
    outcome: Result<T, AdcpError>,
    failed: impl FnOnce(AdcpError) -> T,
) -> Result<T, AdcpError> {
    match outcome {
        Err(error) if error.recovery() != Recovery::Transient => Ok(failed(error)),
        outcome => outcome,
    }
}

/// One request's pass over its entries, each of which names an `R`.
#[derive(Debug)]
pub struct Round<'a, R> {
    records: Records<'a>,
    list: &'static str,
    entries: usize,
    named: HashSet<String>,
    kind: PhantomData<R>,
}

impl<'a, R: Record> Round<'a, R> {
    /// Takes the lock that is named after `R`'s table. `list` is the member that holds the entries.
    ///
    /// # Errors
    ///
    /// A failure of the database.
    pub async fn begin(records: &Records<'a>, list: &'static str) -> Result<Self, AdcpError> {
        records.lock(R::TABLE).await?;
        Ok(Self {
            records: records.clone(),
            list,
            entries: 0,
            named: HashSet::new(),
            kind: PhantomData,
        })
    }

    /// Notes the id of the next entry, and gives its place, such as `audiences[0].`.
    ///
    /// # Errors
    ///
    /// That of [`Records::check_workload`], which fails the whole request.
    pub fn enter(&mut self, id: &str) -> Result<String, AdcpError> {
        self.records.check_workload(self.list)?;
        self.named.insert(id.to_owned());
        self.entries += 1;
        Ok(format!("{}[{}].", self.list, self.entries - 1))
    }

    pub(crate) fn has_seen(&self, id: &str) -> bool {
        self.named.contains(id)
    }

    /// What `delete_missing` deletes: the records that no entry named, not even one that failed.
    ///
    /// # Errors
    ///
    /// That of [`Records::check_workload`].
    pub async fn missing(&self, wanted: Filter) -> Result<Vec<R>, AdcpError> {
        let (mut stored, mut missing) = (self.records.each::<R>(wanted), Vec::new());
        while let Some(record) = stored.next().await? {
            if !self.has_seen(record.id()) {
                self.records.check_workload("delete_missing")?;
                missing.push(record);
            }
        }
        Ok(missing)
    }
}
