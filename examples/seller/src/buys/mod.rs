//! Media buys. The kit keeps AdCP's rules for them, and this seller decides what it will commit to.

pub(crate) mod accept;
mod approval;
pub(crate) mod create;
pub(crate) mod purchase;
pub(crate) mod references;
pub(crate) mod update;

use adcp_a2a_kit::buys;
use adcp_a2a_kit::lifecycle::check_may_read;
use adcp_a2a_runtime::prelude::*;
pub(crate) use approval::{APPROVAL_LIMIT, amend};

use crate::books::books;
use crate::capabilities::cap_timezone;
use crate::{Seller, accounts};

/// Reports media buys: those named, or else the active ones, or those with the statuses asked for.
#[adcp_skill]
pub(crate) async fn get_media_buys(
    cx: Context<Seller>,
    request: GetMediaBuysRequest,
) -> Result<GetMediaBuysResponse, AdcpError> {
    if let Ok(account) = accounts::named(&cx) {
        check_may_read(account.status)?;
    }
    let mut response = buys::list(&books(&cx), &request, cx.release(), approval::actions).await?;
    for buy in &mut response.media_buys {
        let caps = buy.packages.iter().map(|it| it.daily_budget_cap);
        buy.budget_cap_timezone = cap_timezone(caps.chain([buy.daily_budget_cap]));
    }
    response.sandbox = accounts::sandbox_flag(&cx);
    Ok(response)
}
