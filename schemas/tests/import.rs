//! The import command, run as a maintainer runs it.

use std::path::Path;
use std::process::{Command, Output};

use adcp_schemas::{Release, TASKS};

fn import(source: &Path, destination: &Path) -> Output {
    Command::new(env!("CARGO_BIN_EXE_import-adcp"))
        .args([source, destination])
        .output()
        .unwrap()
}

#[test]
fn the_table_has_every_task_and_the_sixteen_that_can_submit() {
    assert_eq!(TASKS.len(), 78);
    assert_eq!(TASKS.iter().filter(|task| task.can_submit).count(), 16);
    assert!(adcp_schemas::task("sync_audiences").unwrap().can_submit);
    assert_eq!(
        adcp_schemas::task("get_signals").unwrap().feature,
        Some("signals")
    );
    assert_eq!(adcp_schemas::task("get_task_status").unwrap().feature, None);
}

#[test]
fn a_folder_that_is_no_release_is_refused_and_nothing_is_written() {
    let folder = tempfile::tempdir().unwrap();
    let refusal = || {
        let output = import(folder.path(), &folder.path().join("out"));
        assert!(!output.status.success() && !folder.path().join("out").exists());
        String::from_utf8(output.stderr).unwrap()
    };
    assert!(refusal().contains("manifest.json"));
    let manifest =
        r#"{"adcp_version": "3.9.0", "tools": {"t": {"request_schema": "../secret.json"}}}"#;
    std::fs::write(folder.path().join("manifest.json"), manifest).unwrap();
    assert!(refusal().contains("../secret.json lies outside the release"));
}

#[test]
#[ignore = "reads the upstream releases"]
fn the_committed_files_are_what_the_import_makes() {
    let here = Path::new(env!("CARGO_MANIFEST_DIR"));
    let fresh = tempfile::tempdir().unwrap();
    for release in Release::ALL {
        let upstream = here.join(format!("../../shared/data/adcp-{}", release.full_version()));
        assert!(import(&upstream, fresh.path()).status.success());
        for path in release.paths().chain(["release.json"]) {
            let read = |root: &Path| {
                std::fs::read_to_string(root.join(release.as_str()).join(path)).unwrap()
            };
            assert_eq!(read(fresh.path()), read(here), "{release} {path}");
        }
    }
}
