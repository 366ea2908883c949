//! The members of audiences. Each is a row, so that a change costs only what it changes.

use std::sync::atomic::Ordering;

use adcp_a2a_runtime::AdcpError;

use super::{Books, Conditions, ROWS_A_STATEMENT, Record, bound, digest, placeholders, text};

/// What deleting one member counts for in a request's workload.
const MEMBER_BYTES: usize = 24;

impl Books<'_> {
    fn key_of(&self, audience: &impl Record) -> String {
        digest(&(&self.owner, audience.account_id(), audience.id()))
    }

    /// Tells how many of them are new.
    pub(crate) async fn add_members(
        &self,
        audience: &impl Record,
        members: &[&str],
    ) -> Result<u64, AdcpError> {
        let (key, mut added) = (self.key_of(audience), 0);
        for members in members.chunks(ROWS_A_STATEMENT) {
            let rows = placeholders(members.len(), 2);
            let sql = format!("INSERT INTO audience_members VALUES {rows} ON CONFLICT DO NOTHING");
            let values = members.iter().flat_map(|member| [text(&key), text(member)]);
            let values: Vec<_> = values.collect();
            added += self.transaction.execute(&sql, &bound(&values)).await?;
        }
        Ok(added)
    }

    /// Tells how many of them were members.
    pub(crate) async fn remove_members(
        &self,
        audience: &impl Record,
        members: &[&str],
    ) -> Result<u64, AdcpError> {
        let mut removed = 0;
        for members in members.chunks(ROWS_A_STATEMENT) {
            let wanted = Conditions::default().and_in("member", members);
            removed += self.delete_members(audience, wanted).await?;
        }
        Ok(removed)
    }

    pub(crate) async fn remove_all_members(&self, audience: &impl Record) -> Result<(), AdcpError> {
        let removed = self.delete_members(audience, Conditions::default()).await?;
        let bytes = removed as usize * MEMBER_BYTES;
        self.handled.fetch_add(bytes, Ordering::Relaxed);
        Ok(())
    }

    pub(crate) async fn count_members(&self, audience: &impl Record) -> Result<u64, AdcpError> {
        let sql = "SELECT COUNT(*) FROM audience_members WHERE audience = $1";
        let key = self.key_of(audience);
        Ok(self.transaction.query_one(sql, &[&key]).await?.get(0)?)
    }

    async fn delete_members(
        &self,
        audience: &impl Record,
        wanted: Conditions,
    ) -> Result<u64, AdcpError> {
        let wanted = wanted.and("audience = ?", [text(self.key_of(audience))]);
        let sql = format!("DELETE FROM audience_members WHERE {wanted}");
        Ok(self
            .transaction
            .execute(&sql, &bound(wanted.values()))
            .await?)
    }
}
