//! What the buys have delivered. A real seller's import from its ad server would add to the kit's
//! `Delivery`; here only the sandbox does.

use adcp_a2a_kit::delivery;
use adcp_a2a_runtime::prelude::*;

use crate::books::books;
use crate::{Seller, accounts};

/// Reports impressions, clicks, conversions and spend, for a buy's lifetime or between two dates.
#[adcp_skill]
pub(crate) async fn get_media_buy_delivery(
    cx: Context<Seller>,
    request: GetMediaBuyDeliveryRequest,
) -> Result<GetMediaBuyDeliveryResponse, AdcpError> {
    let mut response = delivery::answer(&books(&cx), &request).await?;
    response.sandbox = accounts::sandbox_flag(&cx);
    Ok(response)
}
