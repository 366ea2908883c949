//! Follows `docs/tutorial.md`, block by block.
//!
//! A block's tag says what to do with it: `file=PATH` writes or patches a file, `append=PATH` adds
//! to one, `sh` is run, `text` is part of what the last commands printed, and `expansion` is part of
//! the crate's expansion. rustc stands in for cargo, so that the crates of this build are used.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use adcp_a2a_tests::agent::{Process, binary};
use adcp_a2a_tests::{nested, rustc, workspace};

#[test]
fn its_steps_make_a_seller_that_does_what_the_page_says() {
    let page = fs::read_to_string(workspace().join("docs/tutorial.md")).unwrap();
    let scratch = tempfile::tempdir().unwrap();
    let mut reader = Reader::new(scratch.path());
    for block in page.split("```").skip(1).step_by(2) {
        let (tag, text) = block.split_once('\n').unwrap();
        println!("{block}");
        reader.follow(tag, text);
    }
    let printed = reader.printed;
    assert!(printed.contains("test result: ok. 4 passed"), "{printed}");
}

struct Reader<'a> {
    scratch: &'a Path,
    folder: PathBuf,
    agent: Option<Process>,
    task_id: String,
    /// The output of the last block of commands.
    printed: String,
}

impl<'a> Reader<'a> {
    fn new(scratch: &'a Path) -> Self {
        Self {
            scratch,
            folder: scratch.to_owned(),
            agent: None,
            task_id: String::new(),
            printed: String::new(),
        }
    }

    fn follow(&mut self, tag: &str, text: &str) {
        let (tag, path) = tag.split_once('=').unwrap_or((tag, ""));
        let file = self.folder.join(path);
        let old = || fs::read_to_string(&file).unwrap();
        match tag {
            "rust file" | "json file" => fs::write(&file, text).unwrap(),
            "rust append" => fs::write(&file, format!("{}\n{text}", old())).unwrap(),
            "diff file" => fs::write(&file, patched(&old(), text)).unwrap(),
            "rust expansion" => self.check_expansion(text),
            "text" => assert!(self.printed.contains(text.trim()), "{}", self.printed),
            "sh" => {
                self.printed.clear();
                text.lines().for_each(|line| self.enter(line));
            }
            "sh fails" => {
                assert_eq!(text, "cargo build\n");
                let output = self.rustc().arg("--emit=metadata").output().unwrap();
                assert!(!output.status.success());
                self.printed = String::from_utf8(output.stderr).unwrap();
            }
            _ => panic!("nothing checks a block with the tag {tag:?}"),
        }
    }

    fn enter(&mut self, line: &str) {
        match line.split(' ').collect::<Vec<_>>()[..] {
            ["cargo", "install", .., path] => assert!(workspace().join(path).is_dir()),
            ["cd", folder] => self.folder.push(folder),
            ["cargo", "test"] => {
                nested::succeed(self.rustc_for("tests").arg("--test"));
                self.run(r#""$SCRATCH/tests/main""#);
            }
            ["cargo", "run"] => {
                self.agent = None;
                nested::succeed(&mut self.rustc_for("agent"));
                let mut start = self.shell(r#"cd "$FOLDER" && exec "$SCRATCH/agent/main""#);
                self.agent = Some(Process::start(start.env("ADCP_ADDRESS", "127.0.0.1:0")));
            }
            _ => {
                let url = self.agent.as_ref().map_or("", |agent| &agent.url);
                let line = line
                    .replace("cargo run --", r#""$SCRATCH/agent/main""#)
                    .replace("adcp-a2a ", r#""$CLI" "#)
                    .replace("CHECKOUT", r#""$CHECKOUT""#)
                    .replace("TASK_ID", &self.task_id)
                    .replace("http://127.0.0.1:8080", url);
                self.run(&line);
            }
        }
    }

    fn run(&mut self, line: &str) {
        let output = self.shell(line).output().unwrap();
        let [stdout, stderr] =
            [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
        assert!(output.status.success(), "{line}\n{stdout}\n{stderr}");
        let answer: serde_json::Value = serde_json::from_str(&stdout).unwrap_or_default();
        if let Some(id) = answer["task_id"].as_str() {
            id.clone_into(&mut self.task_id);
        }
        self.printed += &stdout;
    }

    fn shell(&self, line: &str) -> Command {
        let mut shell = Command::new("sh");
        shell.args(["-c", line]).current_dir(&self.folder);
        for name in [
            "ADCP_TOKEN",
            "ADCP_TOKENS",
            "ADCP_DATABASE",
            "ADCP_PUBLIC_URL",
        ] {
            shell.env_remove(name);
        }
        shell
            .envs([("SCRATCH", self.scratch), ("TMPDIR", self.scratch)])
            .envs([("CLI", binary("adcp-a2a")), ("CHECKOUT", workspace())])
            .env("FOLDER", &self.folder);
        shell
    }

    /// The crate can use only the dependencies that its manifest names.
    fn rustc(&self) -> Command {
        let manifest = fs::read_to_string(self.folder.join("Cargo.toml")).unwrap();
        let lines = manifest.split_once("[dependencies]\n").unwrap().1.lines();
        let lines = lines.take_while(|line| !line.is_empty());
        let names = lines.filter_map(|line| Some(line.split_once(" = ")?.0));
        rustc::command_with(&self.folder.join("src/main.rs"), names)
    }

    /// Each output keeps its work, so that a step compiles only what it has changed.
    fn rustc_for(&self, output: &str) -> Command {
        let (mut rustc, output) = (self.rustc(), self.scratch.join(output));
        rustc.arg(format!("-Cincremental={}/work", output.display()));
        rustc.arg("--out-dir").arg(output);
        rustc
    }

    fn check_expansion(&self, shown: &str) {
        let mut rustc = self.rustc();
        rustc.env("RUSTC_BOOTSTRAP", "1").arg("-Zunpretty=expanded");
        let expansion = String::from_utf8(nested::succeed(&mut rustc).stdout).unwrap();
        // rustc prints an empty list of generic arguments after some types.
        let expansion = expansion.replace("<>", "");
        let without_layout = |code: &str| code.split_whitespace().collect::<String>();
        for piece in shown.split("// ..") {
            let is_there = without_layout(&expansion).contains(&without_layout(piece));
            assert!(is_there, "{piece} is not in the expansion");
        }
    }
}

/// Applies a diff, whose old lines must stand in exactly one place, as a reader needs them to.
fn patched(file: &str, diff: &str) -> String {
    let without = |sign: char| -> String {
        let lines = diff.lines().filter(|line| !line.starts_with(sign));
        lines.flat_map(|line| ["\n", &line[1..]]).collect()
    };
    let (old, new) = (without('+') + "\n", without('-') + "\n");
    assert_eq!(file.matches(&old).count(), 1, "{old} in {file}");
    file.replace(&old, &new)
}
