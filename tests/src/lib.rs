//! What the end-to-end, conformance and interop tests share.

pub mod agent;
mod cargo_env;
pub mod hostile;
pub mod nested;
pub mod outside;
pub mod rustc;

use std::path::{Path, PathBuf};

#[cfg(doctest)]
mod manual {
    include!(concat!(env!("OUT_DIR"), "/manual.rs"));
}

/// The root of this checkout.
pub fn workspace() -> PathBuf {
    let tests = Path::new(env!("CARGO_MANIFEST_DIR"));
    tests
        .parent()
        .expect("tests/ is in the workspace")
        .to_owned()
}

/// The folder of outside data and peer scripts, beside the checkout. Only ignored tests read it.
pub fn shared() -> PathBuf {
    let folder = workspace().with_file_name("shared");
    assert!(folder.is_dir(), "this test needs {}", folder.display());
    folder
}

/// Where the official SDKs are installed.
pub fn peers() -> PathBuf {
    let folder = std::env::var_os("ADCP_PEERS");
    folder
        .expect("set ADCP_PEERS to where peers/install.sh has installed the SDKs")
        .into()
}
