//! A buy's `reporting_webhook`.

use adcp_a2a_runtime::prelude::*;
use chrono::Utc;

use super::MediaBuy;
use crate::catalog::Catalog;
use crate::records::{Record, Records};
use crate::reports::{Reports, RequestedWebhook};

impl MediaBuy {
    /// Sets the buy's `reporting_webhook`, after checking that its products can serve it. It takes
    /// effect when the buy is saved.
    ///
    /// # Errors
    ///
    /// Those of [`RequestedWebhook::for_buy`].
    pub fn report_to(
        &mut self,
        webhook: Option<RequestedWebhook>,
        catalog: &Catalog,
    ) -> Result<(), AdcpError> {
        let Some(webhook) = webhook else {
            return Ok(());
        };
        let ids = self
            .live_lines()
            .filter_map(|line| line.package.product_id.as_ref());
        let products: Vec<_> = ids.filter_map(|id| catalog.get(id.as_str())).collect();
        let offered = products.iter().map(|it| &it.reporting_capabilities);
        self.reporting = Some(webhook.for_buy(&self.currency, offered)?);
        Ok(())
    }

    /// Hands a new webhook over, so that its credentials aren't stored with the buy.
    pub(super) async fn schedule_reports(
        &mut self,
        records: &Records<'_>,
    ) -> Result<(), AdcpError> {
        let (reports, now) = (
            Reports::new(records.transaction, records.caller),
            Utc::now(),
        );
        let flight = self.life.start.to_utc()..self.life.end.to_utc();
        match self.reporting.take() {
            Some(webhook) => reports.register(self.id(), webhook, flight, now).await,
            // Reports are registered for the flight that a buy has, so only a later revision moves them.
            None if self.life.revision() == 1 => Ok(()),
            None if self.life.has_ended(now) => reports.end(self.id(), now).await,
            None => reports.reschedule(self.id(), flight).await,
        }
    }
}
