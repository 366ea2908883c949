//! The two sets of tables: the default tenant's, and the one that all other tenants share.

/// The names of one set. Every statement still names its tenant, so it is the same for both.
pub(super) struct Tables {
    pub(super) claims: &'static str,
    pub(super) tasks: &'static str,
    pub(super) a2a_tasks: &'static str,
    pub(super) outbox: &'static str,
    pub(super) nonces: &'static str,
    pub(super) receipts: &'static str,
    pub(super) signing_keys: &'static str,
    /// The primary key of the nonces and receipts, which `ON CONFLICT` has to match exactly.
    pub(super) hash_key: &'static str,
}

pub(super) const DEFAULT: Tables = Tables {
    claims: "adcp_claims",
    tasks: "adcp_tasks",
    a2a_tasks: "adcp_a2a_tasks",
    outbox: "adcp_outbox",
    nonces: "adcp_nonces",
    receipts: "adcp_receipts",
    signing_keys: "adcp_signing_keys",
    hash_key: "id",
};

pub(super) const NAMED: Tables = Tables {
    claims: "adcp_tenant_claims",
    tasks: "adcp_tenant_tasks",
    a2a_tasks: "adcp_tenant_a2a_tasks",
    outbox: "adcp_tenant_outbox",
    nonces: "adcp_tenant_nonces",
    receipts: "adcp_tenant_receipts",
    signing_keys: "adcp_tenant_signing_keys",
    hash_key: "tenant, id",
};

pub(super) const FAILED_WEBHOOKS: &str = "adcp_failed_webhooks";

/// One query that gives the rows of `select` from both sets.
pub(super) fn from_both(select: impl Fn(&Tables) -> String) -> String {
    union([DEFAULT, NAMED].iter().map(select))
}

pub(super) fn union(selects: impl Iterator<Item = String>) -> String {
    let parts = selects.map(|select| format!("SELECT * FROM ({select}) AS part"));
    parts.collect::<Vec<_>>().join(" UNION ALL ")
}

/// Begins a query with `tenants`: the ids in the rows of `table` that meet `condition`, and a NULL.
///
/// It steps from one id to the next in an index, where `DISTINCT` would read every row.
pub(super) fn with_tenants(table: &str, condition: &str) -> String {
    format!(
        "WITH RECURSIVE tenants (tenant) AS (
             SELECT MIN(tenant) FROM {table} WHERE {condition}
             UNION ALL
             SELECT (SELECT MIN(tenant) FROM {table} WHERE {condition} AND tenant > tenants.tenant)
             FROM tenants WHERE tenant IS NOT NULL)"
    )
}
