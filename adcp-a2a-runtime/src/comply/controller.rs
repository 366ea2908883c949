//! The user's hooks, and the scenarios that are made of them.

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use adcp_types::{
    AccountStatus, AdcpError, ComplyTestControllerRequestParams as Params,
    ComplyTestControllerResponse, CreativeStatus, MediaBuyId, MediaBuyStatus, Payload, Product,
};
use futures_util::future::BoxFuture;
use serde_json::{Value, json};

use super::allowances::Allowances;
use super::fixtures::{Products, Seed};
use super::params::{invalid_param, param, text_param};
use super::status::{Lifecycle, StatusChange, Transition};
use crate::engine::{Call, Context};
use crate::skill::Agent;

/// Runs a scenario, and gives the members of its answer.
pub(super) type Scenario = Box<
    dyn Fn(Arc<Call>, Allowances) -> BoxFuture<'static, Result<Value, AdcpError>> + Send + Sync,
>;

/// What a [`TestController`] holds, without the agent's type.
#[derive(Default)]
pub(crate) struct Scenarios {
    pub(super) hooks: Vec<(&'static str, Scenario)>,
    pub(super) allowances: Allowances,
}

/// The hooks through which `comply_test_controller` reaches an agent's own data.
///
/// Each hook adds a scenario, and runs like a handler: what it writes in `cx.transaction()` is
/// committed if it succeeds. It must touch only the caller's own data. Its errors are reported in
/// the controller's words, such as `NOT_FOUND` for any code that ends so.
///
/// `list_scenarios`, `force_task_completion`, and `force_…_arm` for `create_media_buy`,
/// `get_products` and `get_signals` need no hook.
///
/// ```
/// use adcp_a2a_runtime::comply::TestController;
/// use adcp_a2a_runtime::prelude::*;
/// use adcp_a2a_runtime::Json;
///
/// # fn add<A: Agent>(server: Server<A>) -> Server<A> {
/// let controller = TestController::<A>::new().seed_product(|cx, product| async move {
///     let sql = "INSERT INTO test_products VALUES ($1, $2, $3)
///                ON CONFLICT (principal, id) DO UPDATE SET body = excluded.body";
///     let (principal, id) = (cx.caller().principal(), product.product_id.as_str());
///     cx.transaction().execute(sql, &[&principal, &id, &Json(&product)]).await?;
///     Ok(())
/// });
/// server.sandbox().test_controller(controller)
/// # }
/// ```
#[must_use]
pub struct TestController<A> {
    pub(crate) scenarios: Scenarios,
    agent: PhantomData<fn() -> A>,
}

impl<A: Agent> TestController<A> {
    /// A controller with only the scenarios that need no hook.
    pub fn new() -> Self {
        Self {
            scenarios: Scenarios::default(),
            agent: PhantomData,
        }
    }

    /// Whether to make up for the places where the runner of `@adcp/sdk` departs from AdCP. Its
    /// storyboards need that, so it is on unless you turn it off. While it is on, the controller:
    ///
    /// - reads a seeded product's channel `video` as `olv`, and leaves out others that AdCP lacks;
    /// - adds a missing `agent_url` or `params` to its formats, and `selection_type` to its selectors;
    /// - makes a creative assignment of each bare id in a seeded package;
    /// - offers a pricing option that is seeded as `test-pricing` also as `default`;
    /// - keeps the `context` in the result of `force_task_completion`, in place of the request's.
    pub fn runner_allowances(mut self, are_on: bool) -> Self {
        self.scenarios.allowances = if are_on {
            Allowances::OfficialRunner
        } else {
            Allowances::None
        };
        self
    }

    /// Adds `seed_product` and `seed_pricing_option`. The hook puts a product on sale to the
    /// caller, in place of any with its id.
    ///
    /// A fixture holds only what a test cares about. The hook gets a whole, valid
    /// product, and gets it again with each pricing option.
    pub fn seed_product<F>(
        self,
        hook: impl Fn(Context<A>, Product) -> F + Send + Sync + 'static,
    ) -> Self
    where
        F: Future<Output = Result<(), AdcpError>> + Send + 'static,
    {
        let hook = Arc::new(hook);
        let (same_hook, products) = (Arc::clone(&hook), Arc::new(Products::default()));
        let same_products = Arc::clone(&products);
        self.add(
            "seed_product",
            move |call, allowances| products.seed(call, allowances),
            move |cx, product| hook(cx, product),
            nothing,
        )
        .add(
            "seed_pricing_option",
            move |call, allowances| same_products.price(call, allowances),
            move |cx, product| same_hook(cx, product),
            nothing,
        )
    }

    /// Adds `seed_account`. The hook stores an account under the seed's id.
    pub fn seed_account<F>(
        self,
        hook: impl Fn(Context<A>, Seed) -> F + Send + Sync + 'static,
    ) -> Self
    where
        F: Future<Output = Result<(), AdcpError>> + Send + 'static,
    {
        self.add(
            "seed_account",
            |call, allowances| Seed::read(call, "account_id", allowances),
            hook,
            nothing,
        )
    }

    /// Adds `seed_creative`. The hook stores a creative under the seed's id.
    pub fn seed_creative<F>(
        self,
        hook: impl Fn(Context<A>, Seed) -> F + Send + Sync + 'static,
    ) -> Self
    where
        F: Future<Output = Result<(), AdcpError>> + Send + 'static,
    {
        self.add(
            "seed_creative",
            |call, allowances| Seed::read(call, "creative_id", allowances),
            hook,
            nothing,
        )
    }

    /// Adds `seed_media_buy`. The hook stores a media buy under the seed's id.
    pub fn seed_media_buy<F>(
        self,
        hook: impl Fn(Context<A>, Seed) -> F + Send + Sync + 'static,
    ) -> Self
    where
        F: Future<Output = Result<(), AdcpError>> + Send + 'static,
    {
        self.add(
            "seed_media_buy",
            |call, allowances| Seed::read(call, "media_buy_id", allowances),
            hook,
            nothing,
        )
    }

    /// Adds `force_account_status`. The hook finds the account, [applies](StatusChange::apply) the
    /// change, and stores it.
    pub fn force_account_status<F>(
        self,
        hook: impl Fn(Context<A>, StatusChange<AccountStatus>) -> F + Send + Sync + 'static,
    ) -> Self
    where
        F: Future<Output = Result<Transition, AdcpError>> + Send + 'static,
    {
        self.add(
            "force_account_status",
            |call, _| AccountStatus::read_change(call),
            hook,
            Transition::answer,
        )
    }

    /// Adds `force_creative_status`, like [`force_account_status`](Self::force_account_status).
    pub fn force_creative_status<F>(
        self,
        hook: impl Fn(Context<A>, StatusChange<CreativeStatus>) -> F + Send + Sync + 'static,
    ) -> Self
    where
        F: Future<Output = Result<Transition, AdcpError>> + Send + 'static,
    {
        self.add(
            "force_creative_status",
            |call, _| CreativeStatus::read_change(call),
            hook,
            Transition::answer,
        )
    }

    /// Adds `force_media_buy_status`, like [`force_account_status`](Self::force_account_status).
    pub fn force_media_buy_status<F>(
        self,
        hook: impl Fn(Context<A>, StatusChange<MediaBuyStatus>) -> F + Send + Sync + 'static,
    ) -> Self
    where
        F: Future<Output = Result<Transition, AdcpError>> + Send + 'static,
    {
        self.add(
            "force_media_buy_status",
            |call, _| MediaBuyStatus::read_change(call),
            hook,
            Transition::answer,
        )
    }

    /// Adds `simulate_delivery`. The hook adds the counts in the parameters to a buy's delivery.
    pub fn simulate_delivery<F>(
        self,
        hook: impl Fn(Context<A>, MediaBuyId, Params) -> F + Send + Sync + 'static,
    ) -> Self
    where
        F: Future<Output = Result<(), AdcpError>> + Send + 'static,
    {
        let read = |call: &Call, _| Ok((text_param(call, "media_buy_id")?.into(), params(call)?));
        self.add(
            "simulate_delivery",
            read,
            move |cx, (id, params)| hook(cx, id, params),
            simulated,
        )
    }

    /// Adds `simulate_budget_spend`. The hook brings a buy's spend to a percentage of its budget.
    pub fn simulate_budget_spend<F>(
        self,
        hook: impl Fn(Context<A>, MediaBuyId, f64) -> F + Send + Sync + 'static,
    ) -> Self
    where
        F: Future<Output = Result<(), AdcpError>> + Send + 'static,
    {
        let read = |call: &Call, _| {
            let percentage = param(call, "spend_percentage").as_f64();
            let percentage =
                percentage.ok_or_else(|| invalid_param("spend_percentage", "is required"))?;
            Ok((text_param(call, "media_buy_id")?.into(), percentage))
        };
        self.add(
            "simulate_budget_spend",
            read,
            move |cx, (id, percentage)| hook(cx, id, percentage),
            simulated,
        )
    }

    /// Adds any other scenario, or replaces one.
    pub fn scenario<F>(
        self,
        name: &'static str,
        hook: impl Fn(Context<A>, Params) -> F + Send + Sync + 'static,
    ) -> Self
    where
        F: Future<Output = Result<ComplyTestControllerResponse, AdcpError>> + Send + 'static,
    {
        self.add(
            name,
            |call, _| params(call),
            hook,
            |response, _| response.to_json(),
        )
    }

    fn add<In, Out: 'static, F>(
        mut self,
        name: &'static str,
        read: impl Fn(&Call, Allowances) -> Result<In, AdcpError> + Send + Sync + 'static,
        hook: impl Fn(Context<A>, In) -> F + Send + Sync + 'static,
        answer: fn(Out, &Call) -> Value,
    ) -> Self
    where
        F: Future<Output = Result<Out, AdcpError>> + Send + 'static,
    {
        let scenario: Scenario = Box::new(move |call, allowances| {
            let work = read(&call, allowances)
                .map(|input| hook(Context::from_call(Arc::clone(&call)), input));
            Box::pin(async move { Ok(answer(work?.await?, &call)) })
        });
        self.scenarios.hooks.push((name, scenario));
        self
    }
}

fn params(call: &Call) -> Result<Params, AdcpError> {
    let params = call.input.get("params").map(Params::from_json).transpose();
    let params = params.map_err(|issue| invalid_param(&issue.field(), issue.message()))?;
    Ok(params.unwrap_or_else(Params::new))
}

fn nothing((): (), _: &Call) -> Value {
    json!({})
}

fn simulated((): (), call: &Call) -> Value {
    json!({"simulated": call.input["params"]})
}

impl<A: Agent> Default for TestController<A> {
    fn default() -> Self {
        Self::new()
    }
}

impl<A> fmt::Debug for TestController<A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list()
            .entries(self.scenarios.hooks.iter().map(|(name, _)| name))
            .finish()
    }
}
