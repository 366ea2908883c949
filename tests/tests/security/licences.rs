//! Every crate that a user's build can pull in has a permissive licence.

use std::process::Command;

const ALLOWED: [&str; 10] = [
    "Apache-2.0",
    "BSD-2-Clause",
    "BSD-3-Clause",
    "BSL-1.0",
    "CDLA-Permissive-2.0",
    "ISC",
    "MIT",
    "MIT-0",
    "Unicode-3.0",
    "Zlib",
];

/// Whether an SPDX expression can be met with allowed licences. Older crates write `/` for `OR`.
fn is_allowed(expression: &str) -> bool {
    if let Some((before, rest)) = expression.rsplit_once('(') {
        return rest.split_once(')').is_some_and(|(inner, after)| {
            is_allowed(&format!(
                "{before}{}{after}",
                if is_allowed(inner) {
                    ALLOWED[0]
                } else {
                    "refused"
                }
            ))
        });
    }
    let expression = expression.replace('/', " OR ");
    expression.split(" OR ").any(|choice| {
        choice
            .split(" AND ")
            .all(|licence| ALLOWED.contains(&licence.trim()))
    })
}

#[test]
fn expressions_are_read_with_their_precedence() {
    for expression in [
        "MIT/GPL-3.0",
        "(GPL-3.0 OR MIT) AND ISC",
        "GPL-3.0 AND MIT OR Zlib",
    ] {
        assert!(is_allowed(expression), "{expression}");
    }
    for expression in [
        "",
        "MPL-2.0",
        "MIT AND GPL-3.0",
        "(MIT OR ISC) AND GPL-3.0",
        "(MIT",
    ] {
        assert!(!is_allowed(expression), "{expression}");
    }
}

#[test]
fn dependencies_have_permissive_licences() {
    let output = Command::new(env!("CARGO"))
        .args([
            "tree",
            "--workspace",
            "--exclude",
            env!("CARGO_PKG_NAME"),
            "--all-features",
        ])
        .args([
            "--edges",
            "normal,build",
            "--prefix",
            "none",
            "--format",
            "{l}|{p}",
        ])
        .current_dir(adcp_a2a_tests::workspace())
        .output()
        .unwrap();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    let listing = String::from_utf8(output.stdout).unwrap();
    let crates: Vec<_> = listing
        .lines()
        .filter_map(|line| line.split_once('|'))
        .collect();
    assert!(
        crates.iter().any(|(_, name)| name.starts_with("ring v")),
        "optional dependencies must be listed too"
    );
    let refused: Vec<_> = crates
        .iter()
        .filter(|(licence, _)| !is_allowed(licence))
        .collect();
    assert!(refused.is_empty(), "{refused:#?}");
}
