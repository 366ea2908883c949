//! The body of a report.

use adcp_a2a_runtime::types::Payload;
use adcp_a2a_runtime::types::tasks::get_media_buy_delivery::MediaBuyDelivery;
use adcp_a2a_runtime::types::validation::Schema;
use adcp_a2a_runtime::{AdcpError, Release};
use chrono::{DateTime, SecondsFormat, Utc};
use serde_json::{Value, json};
use uuid::Uuid;

use super::calendar::Period;
use super::metrics::narrow;
use super::registration::Registration;

const RESULT: &str = "media-buy/media-buy-delivery-webhook-result.json";

pub(super) struct Message<'a> {
    pub(super) media_buy_id: &'a str,
    /// The `notification_type`.
    pub(super) kind: &'a str,
    pub(super) period: &'a Period,
    /// `None` while it is delayed.
    pub(super) delivery: Option<&'a MediaBuyDelivery>,
    pub(super) next_expected_at: Option<DateTime<Utc>>,
    pub(super) now: DateTime<Utc>,
}

impl Message<'_> {
    /// The whole webhook. It fails if the seller's delivery makes it invalid.
    pub(super) fn write(&self, to: &Registration, number: u64) -> Result<Value, AdcpError> {
        let (id, result) = (self.media_buy_id, self.result(to, number));
        let schema = Schema::file(Release::LATEST, RESULT)
            .ok_or_else(|| AdcpError::internal(format!("there is no schema {RESULT}")))?;
        let wrong = |issues| AdcpError::internal(format!("the report is not valid: {issues}"));
        schema.validate(&result).map_err(wrong)?;
        if result["media_buy_deliveries"][0]["media_buy_id"] != id {
            return Err(AdcpError::internal("the delivery is that of another buy"));
        }
        let mut body = json!({
            "idempotency_key": Uuid::new_v4().to_string(),
            // The body needs one, though AdCP 3.2 gives a buyer no member in which to register it.
            "operation_id": to.operation_id.as_deref().unwrap_or(id),
            "task_id": format!("report_{id}_{number}"),
            "task_type": "media_buy_delivery",
            "protocol": "media-buy",
            "status": "completed",
            "timestamp": spell(self.now),
            "result": result,
        });
        if let Some(token) = &to.token {
            body["token"] = token.as_str().into();
        }
        if let Some(context) = &to.context {
            body["context"] = context.clone();
        }
        Ok(body)
    }

    fn result(&self, to: &Registration, number: u64) -> Value {
        let mut row = self
            .delivery
            .map_or_else(|| self.late_row(), Payload::to_json);
        narrow(&mut row, &to.metrics);
        if self.kind == "adjusted" {
            row["is_adjusted"] = true.into();
        }
        let mut result = json!({
            "notification_type": self.kind,
            "sequence_number": number,
            "reporting_period": {
                "start": spell(self.period.start),
                "end": spell(self.period.end),
                "timezone": to.calendar.zone.name(),
            },
            // Buyers on AdCP 3.0 and 3.1 demand it here.
            "currency": to.currency,
            "media_buy_deliveries": [row],
        });
        if let Some(time) = self.next_expected_at {
            result["next_expected_at"] = spell(time).into();
        }
        result
    }

    /// It has no numbers, since a zero would be taken for one.
    fn late_row(&self) -> Value {
        json!({
            "media_buy_id": self.media_buy_id,
            "status": "reporting_delayed",
            "totals": {},
            "by_package": [],
        })
    }
}

fn spell(time: DateTime<Utc>) -> String {
    time.to_rfc3339_opts(SecondsFormat::AutoSi, true)
}
