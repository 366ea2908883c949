//! The lock on what the kit has offered to one caller. Proposals and configured products share it,
//! because one call may write both, in either order.

use adcp_a2a_runtime::{AdcpError, Transaction};

/// Keeps the caller's other calls, on any replica, from its offers until this one commits.
pub(crate) async fn offers(transaction: &Transaction, principal: &str) -> Result<(), AdcpError> {
    let name = format!("adcp-kit proposals/{}/{principal}", transaction.tenant());
    Ok(transaction.lock(&name).await?)
}
