//! One budget for all the memory that grows with what callers send.

mod budget;
mod cost;
mod pool;
mod room;

pub(crate) use budget::{Budget, Share};
pub(crate) use cost::{ANSWER_COPIES, Cost};
pub(crate) use pool::Hold;
pub(crate) use room::Room;
