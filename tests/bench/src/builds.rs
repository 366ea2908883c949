//! Build times as a user has them: a crate of its own, outside this workspace and its profiles.

use std::fs;
use std::io::Read;
use std::path::Path;
use std::process::Stdio;
use std::time::{Duration, Instant};

use tempfile::TempDir;

use crate::options::Options;
use crate::process::tree_megabytes;
use crate::ratio::Ratio;
use crate::ratio::Target::AtMost;
use crate::report::{Spread, table};
use crate::{Result, cargo, load, workspace};

const BARE_AXUM: &str = r#"[package]
name = "bare-axum"
edition = "2024"

[dependencies]
axum = "0.8"
serde_json = "1"
tokio = { version = "1", features = ["macros", "net", "rt-multi-thread"] }
"#;

struct Build {
    seconds: f64,
    megabytes: f64,
    crates: usize,
}

/// A copy of a crate that has been built.
struct Project {
    name: &'static str,
    folder: TempDir,
    /// Its `main.rs`, cut at the start of the body of `get_products`.
    halves: (String, String),
    clean: Build,
    unchanged: Build,
    edit_seconds: Vec<f64>,
}

pub(crate) fn run(options: &Options) -> Result<Vec<Ratio>> {
    let example = "examples/minimal";
    let manifest = fs::read_to_string(workspace().join(example).join("Cargo.toml"))?
        .replace("\"../../", &format!("\"{}/", workspace().display()));
    let mut projects = vec![
        Project::build("bare axum", "tests/bench/floor", BARE_AXUM)?,
        Project::build("`examples/minimal`", example, &manifest)?,
    ];
    if options.full_build {
        let manifest = manifest.replace("\"media-buy\"", "\"full\"");
        projects.push(Project::build("the same with `full`", example, &manifest)?);
    }
    for round in 0..options.rounds {
        for index in load::order(round, projects.len()) {
            projects[index].edit(round)?;
        }
    }
    table(
        &[
            "debug build",
            "clean s",
            "peak MB",
            "crates",
            "after an edit s",
            "unchanged s",
            "crates compiled then",
        ],
        projects.iter().map(Project::row),
    );
    let (bare, minimal) = (&projects[0], &projects[1]);
    Ok(vec![
        Ratio::of(
            "clean debug build: `examples/minimal` ÷ bare axum",
            [minimal.clean.seconds],
            [bare.clean.seconds],
        )
        .target(AtMost(4.0)),
        Ratio::of(
            "rebuild after an edit: `examples/minimal` ÷ bare axum",
            minimal.edit_seconds.iter().copied(),
            bare.edit_seconds.iter().copied(),
        )
        .target(AtMost(3.0)),
    ])
}

impl Project {
    fn build(name: &'static str, source: &str, manifest: &str) -> Result<Self> {
        eprintln!("building {name}");
        let (source, folder) = (workspace().join(source), tempfile::tempdir()?);
        let at = |path: &str| folder.path().join(path);
        fs::write(at("Cargo.toml"), format!("{manifest}\n[workspace]\n"))?;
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
        Ok(Self {
            name,
            halves: (before.to_owned(), after.to_owned()),
            clean: build(folder.path())?,
            unchanged: build(folder.path())?,
            edit_seconds: Vec::new(),
            folder,
        })
    }

    fn edit(&mut self, round: u16) -> Result<()> {
        let (before, after) = &self.halves;
        fs::write(
            self.folder.path().join("src/main.rs"),
            format!("{before}    eprintln!(\"edit {round}\");\n{after}"),
        )?;
        let rebuild = build(self.folder.path())?;
        if rebuild.crates == 0 {
            return Err(format!("cargo did not notice an edit of {}", self.name).into());
        }
        self.edit_seconds.push(rebuild.seconds);
        Ok(())
    }

    fn row(&self) -> Vec<String> {
        vec![
            self.name.to_owned(),
            format!("{:.0}", self.clean.seconds),
            format!("{:.0}", self.clean.megabytes),
            self.clean.crates.to_string(),
            Spread::of(self.edit_seconds.iter().copied()).to_string(),
            format!("{:.2}", self.unchanged.seconds),
            self.unchanged.crates.to_string(),
        ]
    }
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
