//! An AdCP governance agent for campaigns: it holds a buyer's purchases to the buyer's plan.

mod approvals;
mod plans;
mod refusals;
mod settings;
mod store;

use adcp_a2a_runtime::chrono::{TimeDelta, Utc};
use adcp_a2a_runtime::prelude::*;
use adcp_a2a_runtime::serde_json::{Value, json};
use adcp_a2a_runtime::types::*;
use clap::Parser;

use self::approvals::{Signer, hash};
use self::plans::{CATEGORIES, Check, Plan};
use self::refusals::{refusal, refuse_unsupported};
use self::settings::Settings;
use self::store::Store;

/// Approves a buyer's purchases while they fit its plan.
#[adcp_agent(
    name = "my-agent",
    skills(
        get_adcp_capabilities,
        sync_plans,
        check_governance,
        report_plan_outcome,
        get_plan_audit_logs,
    )
)]
struct Governor {
    signer: Signer,
}

/// Says which parts of AdCP this agent supports.
#[adcp_skill]
async fn get_adcp_capabilities(
    _: GetAdcpCapabilitiesRequest,
) -> Result<GetAdcpCapabilitiesResponse, AdcpError> {
    Ok(adcp!(GetAdcpCapabilitiesResponse {
        supported_protocols: ["governance"],
        experimental_features: ["governance.campaign"],
    }))
}

/// Stores plans, or new versions of them.
#[adcp_skill(transactional)]
async fn sync_plans(
    cx: Context<Governor>,
    request: SyncPlansRequest,
) -> Result<SyncPlansResponse, AdcpError> {
    let (store, mut plans) = (Store::of(&cx), Vec::new());
    for terms in request.plans {
        let plan_id = terms.plan_id.clone();
        let old: Option<Plan> = store.lock(plan_id.as_str()).await?;
        let (version, checks) = old.map_or((1, Vec::new()), |old| (old.version + 1, old.checks));
        let plan = Plan {
            terms,
            version,
            checks,
        };
        store.put(plan_id.as_str(), &plan).await?;
        let categories = CATEGORIES.map(|category_id| {
            adcp!(SyncPlansResponsePlanCategory {
                category_id,
                status: "active"
            })
        });
        plans.push(adcp!(SyncPlansResponsePlan {
            plan_id,
            version,
            categories,
            status: "active"
        }));
    }
    Ok(adcp!(SyncPlansResponse { plans }))
}

/// Approves or denies a purchase that a buyer intends. It takes no checks from sellers.
#[adcp_skill(transactional)]
async fn check_governance(
    cx: Context<Governor>,
    request: CheckGovernanceRequest,
) -> Result<CheckGovernanceResponse, AdcpError> {
    let is_from_seller = request.governance_context.is_some();
    refuse_unsupported(&[("governance_context", is_from_seller)])?;
    let (Some(plan_id), Some(seller)) = (&request.plan_id, &request.target_agent) else {
        let message = "name the plan_id, and the target_agent, tool and payload of the purchase";
        return Err(refusal(ErrorCode::InvalidRequest, "target_agent", message));
    };
    let store = Store::of(&cx);
    let mut plan: Plan = store.lock(plan_id.as_str()).await?.ok_or_else(not_found)?;
    let payload = json!(request.payload);
    let (amount, currency) = commitment(&request, &payload, &plan.terms.budget.currency)?;
    let findings = plan.judge(seller, amount, currency);

    let (check_id, now) = (store::new_id("check"), Utc::now());
    let expires = now + TimeDelta::minutes(15);
    let response = if findings.is_empty() {
        let token = cx.signer.sign(json!({
            "sub": check_id, "jti": check_id, "check_id": check_id, "phase": "intent",
            "aud": seller, "caller": request.caller,
            "iat": now.timestamp(), "exp": expires.timestamp(),
            "plan_hash": hash(plan.terms.to_json(), &[])?,
            "policy_decisions": CATEGORIES.map(|id| json!({"policy_id": id, "outcome": "passed"})),
            "authorized_commitment": {"amount": amount, "currency": currency},
            "authorized_task": request.tool,
            "authorized_payload_hash": hash(payload.clone(), &["context", "governance_context"])?,
        }));
        adcp!(CheckGovernanceResponse {
            check_id: check_id.as_str(),
            check_type: "intent",
            verdict: "approved",
            explanation: "The purchase fits the plan.",
            categories_evaluated: CATEGORIES,
            governance_context: token,
            expires_at: expires,
        })
    } else {
        adcp!(CheckGovernanceResponse {
            check_id: check_id.as_str(),
            check_type: "intent",
            verdict: "denied",
            explanation: "The purchase doesn't fit the plan.",
            categories_evaluated: CATEGORIES,
            findings,
        })
    };
    plan.checks.push(Check {
        id: check_id,
        at: now.into(),
        purchase_type: request.purchase_type.unwrap_or(PurchaseType::MediaBuy),
        amount,
        token: response.governance_context.clone(),
        outcome: None,
    });
    store.put(plan_id.as_str(), &plan).await?;
    Ok(response)
}

/// What a purchase would cost: as the buyer states it, or else as its request does.
fn commitment<'a>(
    request: &'a CheckGovernanceRequest,
    payload: &'a Value,
    plans_currency: &'a str,
) -> Result<(f64, &'a str), AdcpError> {
    if let Some(stated) = &request.proposed_commitment {
        return Ok((stated.amount, &stated.currency));
    }
    let (total, packages) = (&payload["total_budget"], payload["packages"].as_array());
    let amount = |value: &Value| value.as_f64().filter(|amount| *amount >= 0.0);
    let budgets = packages.and_then(|all| all.iter().map(|it| amount(&it["budget"])).sum());
    let Some(amount) = amount(&total["amount"]).or(budgets) else {
        let (code, message) = (ErrorCode::InvalidRequest, "the payload has no budget");
        return Err(refusal(code, "proposed_commitment", message));
    };
    Ok((amount, total["currency"].as_str().unwrap_or(plans_currency)))
}

/// Records whether an approved purchase was made. One that failed gives its budget back.
#[adcp_skill(transactional)]
async fn report_plan_outcome(
    cx: Context<Governor>,
    request: ReportPlanOutcomeRequest,
) -> Result<ReportPlanOutcomeResponse, AdcpError> {
    refuse_unsupported(&[("delivery", request.outcome == OutcomeType::Delivery)])?;
    let (store, plan_id) = (Store::of(&cx), request.plan_id.as_str());
    let mut plan: Plan = store.lock(plan_id).await?.ok_or_else(not_found)?;
    let mut open = plan.checks.iter_mut().filter(|it| it.outcome.is_none());
    let Some(check) = open.find(|check| check.token == request.governance_context) else {
        let message = "no approval with this context awaits its outcome";
        return Err(refusal(
            ErrorCode::InvalidState,
            "governance_context",
            message,
        ));
    };
    check.outcome = Some(request.outcome);
    let (outcome_id, committed_budget) = (format!("{}_outcome", check.id), check.committed());
    store.put(plan_id, &plan).await?;
    Ok(adcp!(ReportPlanOutcomeResponse {
        outcome_id,
        outcome_state: "accepted",
        committed_budget,
        plan_summary: { total_committed: plan.committed(), budget_remaining: plan.available() },
    }))
}

/// Shows what has been checked and committed under some of the caller's plans.
#[adcp_skill]
async fn get_plan_audit_logs(
    cx: Context<Governor>,
    request: GetPlanAuditLogsRequest,
) -> Result<GetPlanAuditLogsResponse, AdcpError> {
    refuse_unsupported(&[
        ("portfolio_plan_ids", request.portfolio_plan_ids.is_some()),
        ("governance_contexts", request.governance_contexts.is_some()),
        ("purchase_types", request.purchase_types.is_some()),
    ])?;
    let (store, mut plans) = (Store::of(&cx), Vec::new());
    for plan_id in request.plan_ids.into_iter().flatten() {
        let plan: Plan = store.get(plan_id.as_str()).await?.ok_or_else(not_found)?;
        let actions = plan.checks.iter().filter_map(|check| {
            Some(adcp!(GetPlanAuditLogsResponsePlanGovernedAction {
                governance_context: check.token.clone()?,
                purchase_type: check.purchase_type,
                status: "active",
                committed: check.committed(),
                check_count: 1,
            }))
        });
        let entries = plan.checks.iter().map(|check| {
            adcp!(GetPlanAuditLogsResponsePlanEntry {
                id: &check.id,
                type: "check",
                timestamp: check.at.clone(),
                verdict: match check.token {
                    Some(_) => GovernanceDecision::Approved,
                    None => GovernanceDecision::Denied,
                },
            })
        });
        plans.push(adcp!(GetPlanAuditLogsResponsePlan {
            plan_id,
            plan_version: plan.version,
            status: "active",
            budget: {
                authorized: plan.terms.budget.total,
                committed: plan.committed(),
                remaining: plan.available(),
            },
            governed_actions: actions,
            summary: { checks_performed: plan.checks.len() as i64 },
            entries?: (request.include_entries == Some(true)).then_some(entries),
        }));
    }
    Ok(adcp!(GetPlanAuditLogsResponse { plans }))
}

fn not_found() -> AdcpError {
    AdcpError::new(ErrorCode::PlanNotFound, "there is no such plan")
}

fn server(database: Database, signer: Signer) -> Server<Governor> {
    Server::new(Governor { signer })
        .with_database(database)
        .migrations("records", store::MIGRATIONS)
}

#[tokio::main]
pub(crate) async fn main() -> anyhow::Result<()> {
    let settings = Settings::parse();
    let database = settings.open_database().await?;
    let issuer = settings.public_url.as_deref();
    let signer = Signer::load(&database, issuer.unwrap_or("https://localhost")).await?;
    eprintln!("Publish this as /.well-known/jwks.json: {}", signer.jwks());
    settings.serve(server(database, signer)).await
}

#[cfg(test)]
mod tests {
    use adcp_a2a_runtime::client::Client;
    use base64::prelude::{BASE64_URL_SAFE_NO_PAD as BASE64, Engine};
    use ring::signature::{ED25519, UnparsedPublicKey};

    use super::*;

    #[tokio::test]
    async fn purchases_are_approved_while_the_budget_lasts() -> anyhow::Result<()> {
        let database = Database::open("sqlite::memory:").await?;
        let signer = Signer::load(&database, "https://governance.example").await?;
        let key = BASE64.decode(signer.jwks()["keys"][0]["x"].as_str().unwrap())?;
        let agent = server(database, signer).router().await?;
        let buyer = Client::in_process(agent).connect().await?;
        let request = adcp!(SyncPlansRequest {
            plans: [{
                plan_id: "spring",
                brand: { domain: "acme.example" },
                objectives: "Sell tents.",
                budget: { total: 1000, currency: "USD", reallocation_unlimited: true },
                flight: { start: Utc::now(), end: Utc::now() + TimeDelta::days(30) },
            }],
        });
        buyer.call(request).await?.completed()?;

        let check = adcp!(CheckGovernanceRequest {
            plan_id: "spring",
            caller: "https://buyer.example",
            target_agent: "https://seller.example",
            tool: "create_media_buy",
            payload: { packages: [{ budget: 600 }] },
        });
        let first = buyer.call(check.clone()).await?.completed()?;
        let token = first.governance_context.unwrap();
        let (signed, signature) = token.rsplit_once('.').unwrap();
        let key = UnparsedPublicKey::new(&ED25519, key);
        assert!(
            key.verify(signed.as_bytes(), &BASE64.decode(signature)?)
                .is_ok()
        );
        let second = buyer.call(check).await?.completed()?;
        assert_eq!(second.verdict, GovernanceDecision::Denied);

        let request = adcp!(ReportPlanOutcomeRequest {
            plan_id: "spring",
            check_id: first.check_id,
            governance_context: token,
            outcome: "completed",
            seller_response: { seller_reference: "mb_1" },
        });
        buyer.call(request).await?.completed()?;
        let request = adcp!(GetPlanAuditLogsRequest {
            plan_ids: ["spring"],
            include_entries: true
        });
        let log = buyer.call(request).await?.completed()?;
        assert_eq!(log.plans[0].budget.committed, Some(600.0));
        assert_eq!(log.plans[0].summary.checks_performed, Some(2));
        Ok(())
    }
}
