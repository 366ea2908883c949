//! A buyer's `reporting_webhook`, checked against the guard and then against the buy's products.

use std::fmt;

use adcp_a2a_runtime::events::{Endpoint, Endpoints};
use adcp_a2a_runtime::types::{AvailableMetric, ReportingCapabilities, ReportingWebhook};
use adcp_a2a_runtime::{AdcpError, Context, ErrorCode};
use chrono_tz::Tz;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::calendar::Calendar;
use crate::refusals::{check_at_most, refusal};

const PLACE: &str = "reporting_webhook";
/// The longest `token` that a webhook's body may have.
const LONGEST_TOKEN: usize = 4096;

/// A `reporting_webhook` whose URL has been checked as safe to call.
#[derive(Debug)]
#[must_use]
pub struct RequestedWebhook(Registration);

/// A `reporting_webhook` that the buy's products can serve, for [`Reports`](super::Reports).
///
/// It can wait in a job while the buy is approved. Its JSON holds the buyer's credentials.
#[derive(Clone, Serialize, Deserialize)]
#[must_use]
pub struct Registration {
    pub(super) endpoint: Endpoint,
    pub(super) token: Option<String>,
    pub(super) operation_id: Option<String>,
    pub(super) context: Option<Value>,
    pub(super) metrics: Vec<AvailableMetric>,
    pub(super) currency: String,
    pub(super) calendar: Calendar,
    pub(super) delay_minutes: u32,
}

impl RequestedWebhook {
    /// Checks a request's `reporting_webhook`, if it has one. It may look a name up, so call it
    /// before the first write or lock.
    ///
    /// # Errors
    ///
    /// `INVALID_REQUEST` for a URL that the guard refuses, and those of [`Endpoints::of`].
    pub async fn check<A>(
        cx: &Context<A>,
        webhook: Option<&ReportingWebhook>,
    ) -> Result<Option<Self>, AdcpError> {
        let Some(webhook) = webhook else {
            return Ok(None);
        };
        let length = webhook.token.as_ref().map_or(0, |it| it.chars().count());
        let field = format!("{PLACE}.token");
        check_at_most(&field, length, LONGEST_TOKEN, "characters in a token")?;
        let operation_id = webhook.extra.get("operation_id").and_then(Value::as_str);
        Ok(Some(Self(Registration {
            endpoint: Endpoints::of(cx)?.check_with_secret(webhook, PLACE).await?,
            token: webhook.token.clone(),
            operation_id: operation_id.map(str::to_owned),
            context: cx.input().get("context").cloned(),
            metrics: webhook.requested_metrics.clone().unwrap_or_default(),
            currency: String::new(),
            calendar: Calendar {
                frequency: webhook.reporting_frequency,
                zone: Tz::UTC,
            },
            delay_minutes: 0,
        })))
    }

    /// Checks the webhook against the `reporting_capabilities` of a buy's products. Reports are in
    /// `currency`, and follow the products' time zone and the longest of their delays.
    ///
    /// # Errors
    ///
    /// `UNSUPPORTED_FEATURE` if a product has no webhooks or lacks the frequency, or if the
    /// products' time zones differ.
    pub fn for_buy<'a>(
        self,
        currency: &str,
        products: impl IntoIterator<Item = &'a ReportingCapabilities>,
    ) -> Result<Registration, AdcpError> {
        let unsupported = |member: &str, message: String| {
            let field = format!("{PLACE}{member}");
            refusal(ErrorCode::UnsupportedFeature, field, message)
        };
        let (Self(mut own), mut zone) = (self, None);
        let frequency = own.calendar.frequency.as_str();
        for product in products {
            let mut offered = product.available_reporting_frequencies.iter();
            if !product.supports_webhooks {
                let message = "a product of this buy has no reporting webhooks".to_owned();
                return Err(unsupported("", message)
                    .with_suggestion("leave it out, and poll get_media_buy_delivery"));
            } else if !offered.any(|it| it.as_str() == frequency) {
                let message = format!("a product of this buy has no {frequency} reports");
                return Err(unsupported(".reporting_frequency", message));
            }
            let name = &product.timezone;
            own.calendar.zone = name.parse().map_err(|_| {
                unsupported(
                    "",
                    format!("a product's time zone, {name:?}, is not IANA's"),
                )
            })?;
            if *zone.get_or_insert(own.calendar.zone) != own.calendar.zone {
                let message = "the products of this buy report in different time zones".to_owned();
                return Err(unsupported("", message).with_suggestion("make a buy for each"));
            }
            let delay = product.expected_delay_minutes.try_into();
            own.delay_minutes = own.delay_minutes.max(delay.unwrap_or(u32::MAX));
        }
        currency.clone_into(&mut own.currency);
        Ok(own)
    }
}

impl fmt::Debug for Registration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Registration")
            .field("calendar", &self.calendar)
            .finish_non_exhaustive()
    }
}
