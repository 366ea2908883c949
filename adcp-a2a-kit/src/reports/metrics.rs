//! Leaving out the metrics that a buyer didn't ask for.

use adcp_a2a_runtime::types::AvailableMetric;
use serde_json::Value;

/// Narrows a buy's delivery, with its packages and breakdowns. No list at all means every metric.
pub(super) fn narrow(delivery: &mut Value, requested: &[AvailableMetric]) {
    if requested.is_empty() {
        return;
    }
    let always = [AvailableMetric::Impressions, AvailableMetric::Spend];
    let kept: Vec<_> = requested.iter().chain(&always).map(carrier).collect();
    let all = AvailableMetric::ALL.iter().map(carrier);
    let unwanted: Vec<_> = all.filter(|name| !kept.contains(name)).collect();
    remove(delivery, &unwanted);
}

/// The member that holds a metric.
fn carrier(metric: &AvailableMetric) -> &str {
    match metric.as_str() {
        name if name.starts_with("quartile_") => "quartile_data",
        name if name.starts_with("viewable_") || name.starts_with("viewed_") => "viewability",
        "measurable_impressions" => "viewability",
        name => name,
    }
}

fn remove(holder: &mut Value, unwanted: &[&str]) {
    match holder {
        Value::Array(rows) => rows.iter_mut().for_each(|row| remove(row, unwanted)),
        Value::Object(members) => {
            members.retain(|name, _| !unwanted.contains(&name.as_str()));
            for (name, member) in members {
                if name.starts_with("by_")
                    || matches!(name.as_str(), "totals" | "daily_breakdown" | "windows")
                {
                    remove(member, unwanted);
                }
            }
        }
        _ => {}
    }
}
