//! The runtime's modules import downwards, and neither it nor the client has a circle of imports.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

/// From the bottom up.
const LAYERS: [&str; 15] = [
    "model",
    "contract",
    "signatures",
    "outbox",
    "ledger",
    "receiver",
    "engine",
    "skill",
    "a2a_tasks",
    "edge",
    "comply",
    "server",
    "admin",
    "media_buy",
    "prelude",
];

/// A path from the crate's root.
type Module = Vec<String>;
type Graph = BTreeMap<Module, BTreeSet<Module>>;

#[derive(Default)]
struct Source {
    imports: Vec<Module>,
    /// What the module passes on by `pub use`. Whoever uses that imports its true home.
    exports: Vec<Module>,
}

fn read_folder(folder: &Path, module: &[String], files: &mut BTreeMap<Module, String>) {
    for entry in std::fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        let name = path.file_stem().unwrap().to_str().unwrap().to_owned();
        let own = [module, std::slice::from_ref(&name)].concat();
        if path.is_dir() {
            read_folder(&path, &own, files);
        } else if path.extension().is_some_and(|it| it == "rs") && name != "tests" {
            let is_folders = name == "mod" || name == "lib";
            let text = std::fs::read_to_string(&path).unwrap();
            files.insert(if is_folders { module.to_vec() } else { own }, text);
        }
    }
}

/// Reads `a::{b, c::d}` from the tokens, as `a::b` and `a::c::d`.
fn read_paths(tokens: &mut &[&str], mut path: Module, paths: &mut Vec<Module>) {
    while let [token, rest @ ..] = *tokens {
        *tokens = rest;
        if *token == "{" {
            while tokens[0] != "}" {
                read_paths(tokens, path.clone(), paths);
                let separator = tokens
                    .iter()
                    .position(|it| matches!(*it, "," | "}"))
                    .unwrap();
                *tokens = &tokens[separator + usize::from(tokens[separator] == ",")..];
            }
            *tokens = &tokens[1..];
            return;
        }
        path.push((*token).to_owned());
        match *tokens {
            [":", ":", rest @ ..] => *tokens = rest,
            _ => break,
        }
    }
    paths.push(path);
}

fn read_source(text: &str) -> Source {
    let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
    let code = code
        .lines()
        .filter(|line| !line.trim_start().starts_with("//"));
    let spaced: String = code
        .flat_map(|line| line.chars().chain(['\n']))
        .map(|c| {
            if c.is_alphanumeric() || c == '_' {
                c.to_string()
            } else {
                format!(" {c} ")
            }
        })
        .collect();
    let all: Vec<_> = spaced.split_whitespace().collect();
    let (mut tokens, mut source) = (all.as_slice(), Source::default());
    loop {
        match tokens {
            [] => return source,
            ["pub", "use", rest @ ..] | ["pub", "(", _, ")", "use", rest @ ..] => {
                tokens = rest;
                read_paths(&mut tokens, Vec::new(), &mut source.exports);
            }
            // A macro's `$crate::` paths are resolved in its user's crate.
            ["$", "crate", rest @ ..] => tokens = rest,
            [_, ":", ":", ..] => read_paths(&mut tokens, Vec::new(), &mut source.imports),
            [_, rest @ ..] => tokens = rest,
        }
    }
}

/// The module that defines what `path` names in the module `from`, if that is in this crate.
fn resolve(sources: &BTreeMap<Module, Source>, from: &[String], path: &[String]) -> Option<Module> {
    let mut at = from.to_vec();
    for (place, name) in path.iter().enumerate() {
        let child = [&at, std::slice::from_ref(name)].concat();
        match name.as_str() {
            "crate" => at.clear(),
            "super" => drop(at.pop()),
            "self" => {}
            _ if sources.contains_key(&child) => at = child,
            _ if place == 0 => return None,
            _ => {
                let exports = &sources[&at].exports;
                if let Some(export) = exports.iter().find(|it| it.last() == Some(name)) {
                    return resolve(sources, &at, export);
                }
                let mut globs = exports
                    .iter()
                    .filter(|it| it.last().is_some_and(|last| last == "*"));
                let through_glob = globs.find_map(|glob| {
                    let home = resolve(sources, &at, &glob[..glob.len() - 1])?;
                    let export = sources[&home]
                        .exports
                        .iter()
                        .find(|it| it.last() == Some(name))?;
                    resolve(sources, &home, export)
                });
                return through_glob.or(Some(at));
            }
        }
    }
    Some(at)
}

fn graph(files: &BTreeMap<Module, String>) -> Graph {
    let sources: BTreeMap<_, _> = files
        .iter()
        .map(|(module, text)| (module.clone(), read_source(text)))
        .collect();
    let imports = |(module, source): (&Module, &Source)| {
        let homes = source
            .imports
            .iter()
            .filter_map(|path| resolve(&sources, module, path));
        (
            module.clone(),
            homes.filter(|home| home != module).collect(),
        )
    };
    sources.iter().map(imports).collect()
}

fn graph_of(folder: &str) -> Graph {
    let mut files = BTreeMap::new();
    read_folder(&adcp_a2a_tests::workspace().join(folder), &[], &mut files);
    let graph = graph(&files);
    assert!(
        graph.values().flatten().count() > files.len(),
        "hardly an import was found"
    );
    graph
}

/// The imports that lie on a circle, or between two.
fn circles(mut graph: Graph) -> Vec<String> {
    loop {
        let before = graph.clone();
        graph.retain(|module, imports| {
            imports.retain(|import| before.contains_key(import));
            !imports.is_empty() && before.values().any(|others| others.contains(module))
        });
        if graph == before {
            return imports_where(&graph, |_, _| true);
        }
    }
}

fn imports_where(graph: &Graph, test: impl Fn(&Module, &Module) -> bool) -> Vec<String> {
    let all = graph
        .iter()
        .flat_map(|(from, imports)| imports.iter().map(move |to| (from, to)));
    all.filter(|(from, to)| test(from, to))
        .map(|(from, to)| format!("{} -> {}", from.join("::"), to.join("::")))
        .collect()
}

#[test]
fn each_layer_of_the_runtime_imports_only_those_beneath_it() {
    let height = |module: &Module| match module.first() {
        None => LAYERS.len(),
        Some(name) => LAYERS
            .iter()
            .position(|layer| layer == name)
            .unwrap_or_else(|| panic!("give {name} a place in LAYERS")),
    };
    let upwards = imports_where(&graph_of("adcp-a2a-runtime/src"), |from, to| {
        height(from) < height(to)
    });
    assert_eq!(upwards, [""; 0]);
}

#[test]
fn no_files_of_the_runtime_import_each_other() {
    assert_eq!(circles(graph_of("adcp-a2a-runtime/src")), [""; 0]);
}

#[test]
fn a_circle_is_found_through_groups_reexports_and_paths_in_code() {
    let files = [
        (
            "",
            "mod a; mod b; mod c; pub use b::{B as Renamed, Other}; pub use c::*;",
        ),
        ("a", "use crate::{Other, c::{self}};"),
        ("b", "fn f() { super::a::g::<u8>() }"),
        ("c", "// crate::a"),
    ];
    let module = |name: &str| name.split_terminator("::").map(str::to_owned).collect();
    let files = files.map(|(name, text)| (module(name), text.to_owned()));
    assert_eq!(circles(graph(&files.into())), ["a -> b", "b -> a"]);
}

#[test]
fn no_files_of_the_client_import_each_other() {
    assert_eq!(circles(graph_of("adcp-a2a-runtime/client/src")), [""; 0]);
}
