//! Build times as a user has them: a crate of its own, outside this workspace and its profiles.

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::{Duration, Instant};

use crate::process::tree_megabytes;
use crate::report::{Spread, Targets, table};
use crate::{Options, Result, cargo, workspace};

const TOKIO: &str = r#"tokio = { version = "1", features = ["macros", "net", "rt-multi-thread"] }"#;

struct Build {
    seconds: f64,
    megabytes: f64,
    crates: usize,
}

struct Timings {
    clean: Build,
    edit: Spread,
    unchanged: Build,
}

pub(crate) fn run(options: &Options, targets: &mut Targets) -> Result<()> {
    let agent = |feature: &str| {
        let path = |folder: &str| workspace().join(folder);
        format!(
            "adcp-a2a-runtime = {{ path = {:?}, features = [{feature:?}] }}\n{TOKIO}\n\
             [build-dependencies]\nadcp-a2a-build = {{ path = {:?} }}\n",
            path("adcp-a2a-runtime"),
            path("adcp-a2a-macros/build"),
        )
    };
    let crates = [
        (
            "floor",
            "tests/bench/floor",
            format!("axum = \"0.8\"\nserde_json = \"1\"\n{TOKIO}\n"),
        ),
        ("`examples/minimal`", "examples/minimal", agent("media-buy")),
        ("the same with `full`", "examples/minimal", agent("full")),
    ];
    let mut all = Vec::new();
    for (name, source, dependencies) in &crates {
        eprintln!("building {name}");
        all.push(time(&workspace().join(source), dependencies, options.runs)?);
    }
    table(
        &[
            "debug build",
            "clean s",
            "peak MB",
            "crates",
            "after an edit s",
            "unchanged s",
        ],
        crates.iter().zip(&all).map(
            |(
                (name, ..),
                Timings {
                    clean,
                    edit,
                    unchanged,
                },
            )| {
                let figures = [
                    format!("{:.0}", clean.seconds),
                    format!("{:.0}", clean.megabytes),
                    clean.crates.to_string(),
                ];
                [name.to_string()]
                    .into_iter()
                    .chain(figures)
                    .chain([edit.to_string(), format!("{:.2}", unchanged.seconds)])
                    .collect()
            },
        ),
    );
    targets.at_most(
        "rebuild after an edit: minimal ÷ floor",
        all[1].edit.median / all[0].edit.median,
        4.0,
    );
    targets.at_most(
        "crates compiled with nothing changed",
        all[1].unchanged.crates as f64,
        0.0,
    );
    Ok(())
}

fn time(source: &Path, dependencies: &str, runs: u16) -> Result<Timings> {
    let folder = tempfile::tempdir()?;
    let at = |path: &str| -> PathBuf { folder.path().join(path) };
    let package = "[package]\nname = \"timed\"\nversion = \"0.1.0\"\nedition = \"2024\"\n[workspace]\n[dependencies]\n";
    fs::write(at("Cargo.toml"), format!("{package}{dependencies}"))?;
    fs::copy(workspace().join("Cargo.lock"), at("Cargo.lock"))?;
    if source.join("build.rs").exists() {
        fs::copy(source.join("build.rs"), at("build.rs"))?;
    }
    let main = fs::read_to_string(source.join("src/main.rs"))?;
    let handler = main
        .find("fn get_products")
        .and_then(|start| Some(start + main[start..].find("{\n")? + 2));
    let (before, after) = main.split_at(handler.ok_or("there is no get_products to edit")?);
    fs::create_dir(at("src"))?;
    fs::write(at("src/main.rs"), &main)?;

    let clean = build(folder.path())?;
    let unchanged = build(folder.path())?;
    let edits = (0..runs).map(|run| {
        fs::write(
            at("src/main.rs"),
            format!("{before}    eprintln!(\"edit {run}\");\n{after}"),
        )?;
        Ok(build(folder.path())?.seconds)
    });
    Ok(Timings {
        clean,
        edit: Spread::of(edits.collect::<Result<Vec<_>>>()?),
        unchanged,
    })
}

fn build(folder: &Path) -> Result<Build> {
    let started = Instant::now();
    let mut command = cargo();
    command
        .args([
            "build",
            "--offline",
            "--color=never",
            "--target-dir",
            "target",
        ])
        .current_dir(folder);
    let mut child = command.stderr(Stdio::piped()).spawn()?;
    let mut stderr = child.stderr.take().ok_or("cargo has no standard error")?;
    let reader = std::thread::spawn(move || {
        let mut log = String::new();
        stderr
            .read_to_string(&mut log)
            .map(|_| (log, started.elapsed()))
    });
    let mut megabytes: f64 = 0.0;
    while !reader.is_finished() {
        megabytes = megabytes.max(tree_megabytes(child.id()));
        std::thread::sleep(Duration::from_millis(100));
    }
    let (log, elapsed) = reader.join().map_err(|_| "the log's reader panicked")??;
    if !child.wait()?.success() {
        return Err(format!("the build failed:\n{log}").into());
    }
    Ok(Build {
        seconds: elapsed.as_secs_f64(),
        megabytes,
        crates: log.matches(" Compiling ").count(),
    })
}
