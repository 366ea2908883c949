//! The `refine` of `get_products`, as far as it is about products.

use std::collections::HashSet;

use adcp_a2a_runtime::types::{
    GetProductsRequestRefineItem, GetProductsResponseRefinementAppliedItem, Payload,
};
use adcp_a2a_runtime::{AdcpError, ErrorCode};
use chrono::Utc;
use serde_json::json;

use super::stock::Stock;
use crate::json::{text, typed};
use crate::refusals::{check_at_most, refusal};

const MOST_REFINEMENTS: usize = 1000;

#[derive(Default)]
pub(super) struct Refined {
    /// The words to rank by.
    pub(super) asks: String,
    pub(super) included: HashSet<String>,
    pub(super) omitted: HashSet<String>,
    pub(super) applied: Vec<GetProductsResponseRefinementAppliedItem>,
}

impl Refined {
    pub(super) fn read(
        refinements: &[GetProductsRequestRefineItem],
        stock: &Stock,
    ) -> Result<Self, AdcpError> {
        check_at_most("refine", refinements.len(), MOST_REFINEMENTS, "refinements")?;
        let mut refined = Self::default();
        for (index, refinement) in refinements.iter().enumerate() {
            let change = refinement.to_json();
            let mut applied = json!({"scope": change["scope"], "status": "partial"});
            match text(&change["scope"]) {
                "request" => {
                    refined.asks.extend([text(&change["ask"]), " "]);
                    applied["notes"] =
                        "The products are ranked by this; their terms are as listed.".into();
                }
                "product" => {
                    let id = text(&change["product_id"]);
                    applied["product_id"] = id.into();
                    match refined.change_product(stock, id, text(&change["action"]))? {
                        Some(why) => {
                            (applied["status"], applied["notes"]) = ("unable".into(), why.into())
                        }
                        None if change["ask"].is_null() || change["action"] == "omit" => {
                            applied["status"] = "applied".into()
                        }
                        None => applied["notes"] = "A product's terms are as listed.".into(),
                    }
                }
                _ => {
                    let field = format!("refine[{index}].proposal_id");
                    return Err(refusal(
                        ErrorCode::ProposalNotFound,
                        field,
                        "there is no such proposal",
                    ));
                }
            }
            refined.applied.push(typed(applied)?);
        }
        Ok(refined)
    }

    /// Gives the reason, if it can't be done.
    fn change_product(
        &mut self,
        stock: &Stock,
        id: &str,
        action: &str,
    ) -> Result<Option<&'static str>, AdcpError> {
        let Some(offer) = stock.get(id) else {
            return Ok(Some("There is no such product."));
        };
        if action == "omit" {
            self.omitted.insert(id.to_owned());
        } else if offer.has_expired(Utc::now()) {
            return Ok(Some("The product is no longer on sale."));
        } else if self.included.insert(id.to_owned()) && action == "more_like_this" {
            self.asks
                .extend([&offer.product(&stock.decoded)?.description, " "]);
        }
        Ok(None)
    }
}
