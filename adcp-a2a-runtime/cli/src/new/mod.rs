//! `adcp-a2a new`.

mod protocol;

use std::path::{Path, PathBuf};
use std::{fs, io};

use serde_json::json;

use self::protocol::Protocol;
use crate::failure::{Exit, Failure};
use crate::output::Output;

/// Names that Cargo keeps for its own folders, and those of the new crate's dependencies.
const TAKEN_NAMES: [&str; 11] = [
    "adcp-a2a-build",
    "adcp-a2a-kit",
    "adcp-a2a-runtime",
    "build",
    "core",
    "deps",
    "examples",
    "incremental",
    "std",
    "test",
    "tokio",
];

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The folder to make; its last part is the crate's name
    name: PathBuf,

    /// The AdCP protocol that the agent serves
    #[arg(long, value_enum, value_name = "NAME", default_value = "media-buy")]
    protocol: Protocol,

    /// Depend on adcp-a2a in this checkout, not on the published crates
    #[arg(long, value_name = "DIR", conflicts_with = "git")]
    path: Option<PathBuf>,

    /// Depend on adcp-a2a in this git repository
    #[arg(long, value_name = "URL")]
    git: Option<String>,

    /// The commit or tag to take from that repository
    #[arg(long, requires = "git")]
    rev: Option<String>,
}

pub(crate) fn run(args: Args, output: Output) -> Result<Exit, Failure> {
    let folder = &args.name;
    let name = crate_name(folder)?;
    let build = "fn main() {\n    adcp_a2a_build::agent_card();\n}\n";
    let mut files = vec![
        ("Cargo.toml", args.manifest(name)?),
        ("build.rs", build.to_owned()),
        (".gitignore", "/target\n/adcp.db*\n".to_owned()),
    ];
    files.extend(args.protocol.sources(name));

    let shown = folder.display();
    if fs::read_dir(folder).map_or(folder.exists(), |mut entries| entries.next().is_some()) {
        return Err(Failure::usage(format!(
            "{shown} exists already; choose another name"
        )));
    }
    write(folder, &files)
        .map_err(|error| Failure::usage(format!("could not make {shown}: {error}")))?;
    let text = format!(
        "Made the agent {name} in {shown}. In that folder:\n\n  \
         cargo test\n  \
         cargo run        # serves http://127.0.0.1:8080\n\n\
         `cargo build` writes its card to target/adcp/{name}/agent-card.json."
    );
    let paths: Vec<_> = files.iter().map(|(path, _)| path).collect();
    let json = json!({"name": name, "path": shown.to_string(), "files": paths});
    output.either(&json, &text).map(|()| Exit::Success)
}

fn write(folder: &Path, files: &[(&str, String)]) -> io::Result<()> {
    fs::create_dir_all(folder.join("src"))?;
    files
        .iter()
        .try_for_each(|(path, text)| fs::write(folder.join(path), text))
}

fn crate_name(folder: &Path) -> Result<&str, Failure> {
    let name = folder
        .file_name()
        .and_then(|name| name.to_str())
        .unwrap_or_default();
    let is_legal = name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '_'));
    if !is_legal {
        return Err(Failure::usage(format!("{name:?} can't be a crate's name"))
            .with_hint("begin with a letter, and use only letters, digits, - and _"));
    }
    if TAKEN_NAMES.contains(&name.replace('_', "-").as_str()) {
        return Err(Failure::usage(format!(
            "the name {name} is taken by Cargo or by a dependency"
        )));
    }
    Ok(name)
}

impl Args {
    fn manifest(&self, name: &str) -> Result<String, Failure> {
        let mut dependencies = self.protocol.dependencies().join("\n");
        if self.protocol == Protocol::MediaBuy {
            let kit = self.source("adcp-a2a-kit")?;
            dependencies =
                format!("adcp-a2a-kit = {{ {kit}, features = [\"records\"] }}\n{dependencies}");
        }
        Ok(format!(
            include_str!("Cargo.toml.in"),
            name = name,
            feature = self.protocol.feature(),
            runtime = self.source("adcp-a2a-runtime")?,
            build = self.source("adcp-a2a-macros/build")?,
            dependencies = dependencies,
        ))
    }

    /// The keys of a dependency on the crate in `subfolder` of the repository.
    fn source(&self, subfolder: &str) -> Result<String, Failure> {
        // A JSON string is also a TOML string.
        Ok(match (&self.path, &self.git, &self.rev) {
            (Some(path), ..) => format!(
                "path = {}",
                json!(checkout(path)?.join(subfolder).to_string_lossy())
            ),
            (_, Some(url), Some(rev)) => format!("git = {}, rev = {}", json!(url), json!(rev)),
            (_, Some(url), None) => format!("git = {}", json!(url)),
            _ => format!("version = {}", json!(env!("CARGO_PKG_VERSION"))),
        })
    }
}

/// The root of a checkout, from that root or from its runtime crate.
fn checkout(path: &Path) -> Result<PathBuf, Failure> {
    let not_one = |why: String| {
        Failure::usage(format!(
            "{} is not a checkout of adcp-a2a: {why}",
            path.display()
        ))
    };
    let path = fs::canonicalize(path).map_err(|error| not_one(error.to_string()))?;
    let root = path
        .ancestors()
        .take(2)
        .find(|root| root.join("adcp-a2a-runtime/Cargo.toml").is_file());
    root.map(Path::to_owned)
        .ok_or_else(|| not_one("it has no folder adcp-a2a-runtime".to_owned()))
}
