//! `adcp!` and `include_adcp!`, and what their expansions name.

pub mod support;

/// Writes a value of any generated type, and checks it against AdCP's schema as you compile.
///
/// ```
/// use adcp_a2a_runtime::{prelude::*, types::*};
///
/// let (id, operator) = ("task-7", "pinnacle.example");
/// let wants_history: Option<bool> = None;
/// let request = adcp!(GetTaskStatusRequest {
///     task_id: id,
///     account: { brand: { domain: "acme.example" }, operator },
///     include_history?: wants_history,
/// });
/// assert_eq!(request.task_id, "task-7");
/// ```
///
/// - A value is JSON, or any Rust expression that converts into the member's type. An enum's value
///   is spelt as in AdCP, and a nested object needs no type name.
/// - `member?: option` is there when the option is `Some`. `member` alone takes the variable of that name.
/// - A bare key must be one that the schema declares. A quoted key may also be an extra member.
/// - A response's `status`, a required `idempotency_key` and the `adcp` of the capabilities are
///   filled in when they are absent. So is a union's tag, where you name the arm's type.
///
/// A rule that is broken whatever the expressions hold is a compile error. One that depends on an
/// expression is checked when the value is sent.
///
/// ```compile_fail
/// # use adcp_a2a_runtime::{prelude::*, types::*};
/// // error: a GetTaskStatusRequest needs `task_id`
/// let request = adcp!(GetTaskStatusRequest { include_history: true });
/// ```
#[macro_export]
macro_rules! adcp {
    ($($literal:tt)*) => {
        $crate::__private::literal::literal!($crate, $($literal)*)
    };
}

/// Reads a JSON file as a generated type, or a `Vec` of one, and checks it as [`adcp!`] does.
///
/// In `include_adcp!(Vec<Product>, "catalog.json")` the path starts at the folder of the source
/// file, as that of [`include_str!`] does, or else at the package's. A mistake is a compile error
/// with the file's line and column, and an edit to the file rebuilds the crate.
///
/// The text is embedded, and is decoded each time the expression runs.
#[macro_export]
macro_rules! include_adcp {
    ($($arguments:tt)*) => {
        $crate::__private::literal::include_literal!($crate, $($arguments)*)
    };
}
