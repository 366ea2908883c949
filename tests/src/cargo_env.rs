//! Running cargo from a program that cargo runs. The benchmark includes this file too.

use std::process::Command;

/// Cargo sets these variables for this program, and some build scripts run again when they change.
pub(crate) fn remove_package_variables(cargo: &mut Command) {
    for (variable, _) in std::env::vars_os() {
        let name = variable.to_string_lossy();
        if ["CARGO_MANIFEST_", "CARGO_PKG_", "OUT_DIR"]
            .iter()
            .any(|start| name.starts_with(start))
        {
            cargo.env_remove(&variable);
        }
    }
}
