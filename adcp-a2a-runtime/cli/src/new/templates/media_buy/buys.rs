//! What a buyer can read about its media buys.

use adcp_a2a_kit::buys::{self, ACTIONS};
use adcp_a2a_kit::lifecycle::check_may_read;
use adcp_a2a_kit::records::Records;
use adcp_a2a_kit::{accounts, delivery};
use adcp_a2a_runtime::prelude::*;

use super::Seller;

/// Shows media buys: those named, those with the statuses asked for, or else the active ones.
#[adcp_skill]
pub(crate) async fn get_media_buys(
    cx: Context<Seller>,
    request: GetMediaBuysRequest,
) -> Result<GetMediaBuysResponse, AdcpError> {
    if let Ok(account) = accounts::named(&cx) {
        check_may_read(account.status)?;
    }
    let records = Records::of(&cx);
    buys::list(&records, &request, cx.release(), |_| ACTIONS.to_vec()).await
}

/// Reports impressions and spend, for a buy's lifetime or between two dates.
#[adcp_skill]
pub(crate) async fn get_media_buy_delivery(
    cx: Context<Seller>,
    request: GetMediaBuyDeliveryRequest,
) -> Result<GetMediaBuyDeliveryResponse, AdcpError> {
    // The numbers are zero until you add your ad server's counts to the kit's `Delivery`.
    delivery::answer(&Records::of(&cx), &request).await
}
