//! A skill's function with its types erased, and the check that it takes its agent's state.

use std::fmt;
use std::marker::PhantomData;
use std::ops::Deref;
use std::panic::resume_unwind;
use std::sync::Arc;

use adcp_a2a_card::SkillInfo;
use adcp_types::AdcpError;

use crate::engine::{Call, Context, SkillFuture};
use crate::ledger::Answer;

/// Starts a skill whose `cx` parameter has the type `C`, which is `()` if it has none.
///
/// An agent calls `serve`. Method lookup finds the checked one when `C` is a [`Context`], and
/// otherwise falls through to `Unchecked`: such a skill either takes no state, or has had its
/// parameter refused already, and must not be refused a second time.
pub struct Handler<C> {
    unchecked: Unchecked,
    context: PhantomData<fn(C)>,
}

/// A [`Handler`] that any agent may list.
#[derive(Debug)]
pub struct Unchecked(fn(Arc<Call>) -> SkillFuture);

impl<C> Handler<C> {
    /// Wraps the glue that decodes the request, calls the function and erases its answer.
    pub const fn new(start: fn(Arc<Call>) -> SkillFuture) -> Self {
        Self {
            unchecked: Unchecked(start),
            context: PhantomData,
        }
    }
}

impl<S> Handler<Context<S>> {
    /// Starts the skill for the agent `A`.
    pub fn serve<A>(&self, call: Arc<Call>) -> Option<SkillFuture>
    where
        S: StateOf<A>,
    {
        self.unchecked.serve::<A>(call)
    }
}

impl Unchecked {
    /// Starts the skill for the agent `A`.
    #[allow(
        clippy::extra_unused_type_parameters,
        reason = "it is called as the checked one is"
    )]
    pub fn serve<A>(&self, call: Arc<Call>) -> Option<SkillFuture> {
        Some(self.0(call))
    }
}

impl<C> Deref for Handler<C> {
    type Target = Unchecked;

    fn deref(&self) -> &Unchecked {
        &self.unchecked
    }
}

impl<C> fmt::Debug for Handler<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Handler").finish_non_exhaustive()
    }
}

/// Holds when a skill's state is the agent `A`.
#[diagnostic::on_unimplemented(
    message = "this skill takes the state of `{Self}`, so `{A}` cannot serve it",
    label = "takes `Context<{Self}>`",
    note = "change the skill's first parameter to `cx: Context<{A}>`, or list it on `{Self}`"
)]
pub trait StateOf<A> {}

#[diagnostic::do_not_recommend]
impl<A> StateOf<A> for A {}

/// The type of a skill's `cx` parameter.
#[diagnostic::on_unimplemented(
    message = "the first of a skill's two parameters must be a `Context`, not `{Self}`",
    label = "expected `Context<YourAgent>`",
    note = "write `cx: Context<YourAgent>`, which derefs to the agent, or leave the parameter out"
)]
pub trait SkillContext {
    /// Makes the context of a call.
    fn of(call: Arc<Call>) -> Self;
}

impl<A: Send + Sync + 'static> SkillContext for Context<A> {
    fn of(call: Arc<Call>) -> Self {
        Self::from_call(call)
    }
}

/// Makes the `cx` argument.
pub fn context<C: SkillContext>(call: &Arc<Call>) -> C {
    C::of(Arc::clone(call))
}

/// Runs a handler that isn't `async` on a thread where it may block without holding up others.
pub async fn run_blocking(
    handler: Box<dyn FnOnce() -> Result<Answer, AdcpError> + Send>,
) -> Result<Answer, AdcpError> {
    match crate::engine::on_thread(handler).await {
        Ok(result) => result,
        Err(error) => match error.try_into_panic() {
            // The engine treats a panic as an unknown outcome, which an `Err` is not.
            Ok(panic) => resume_unwind(panic),
            Err(never_started) => Err(AdcpError::internal(never_started)),
        },
    }
}

/// What a listed name means as a type when it names a function that lacks the attribute.
#[derive(Debug)]
pub enum NotASkill {}

impl NotASkill {
    /// Matches no skill that can be called.
    pub const ID: &str = Self::INFO.id;
    /// Makes the agent's check of this entry fail.
    pub const INFO: SkillInfo = SkillInfo::NOT_A_SKILL;
    /// Lets the agent's `match` pass the type checker; a crate that names it never compiles.
    pub const HANDLER: Handler<()> =
        Handler::new(|_| Box::pin(async { Err(AdcpError::internal("not a skill")) }));
}
