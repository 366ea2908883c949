"""Writes each Rust sample of a release's manual and rustdoc as a program.

Usage: samples.py RELEASE_FOLDER OUTPUT_FOLDER
"""

import re
import sys
import textwrap
from collections.abc import Iterator
from pathlib import Path

# The docs of the crates that users depend on, and of what those re-export.
SOURCES = (
    "README.md",
    "docs/*.md",
    "adcp-types/src/**/*.rs",
    "adcp-a2a-runtime/src/**/*.md",
    "adcp-a2a-runtime/src/**/*.rs",
    "adcp-a2a-runtime/client/src/**/*.rs",
    "adcp-a2a-macros/build/src/lib.rs",
)
COMPILED = {"", "rust", "no_run", "should_panic"}


def samples(file: Path) -> Iterator[str]:
    text = file.read_text()
    if file.suffix == ".rs":
        text = "\n".join(re.findall(r"^\s*//[/!] ?(.*)", text, re.MULTILINE))
    for tags, code in re.findall(r"^ *```([^\n]*)\n(.*?)^ *```", text, re.MULTILINE | re.DOTALL):
        if set(tags.split(",")) <= COMPILED:
            yield re.sub(r"^ *#( |$)", "", textwrap.dedent(code), flags=re.MULTILINE)


def program(code: str) -> str:
    """The sample as rustdoc would compile it."""
    if not re.search(r"\bfn main\(", code):
        is_fallible = code.rstrip().endswith("(())")
        code = f"fn main() {{ (|| {{\n{code}}})(){'.unwrap()' if is_fallible else ''} }}"
    return f"#![allow(unused, nonstandard_style)]\n{code}\n"


if __name__ == "__main__":
    release, output = map(Path, sys.argv[1:])
    output.mkdir(parents=True)
    for file in (file for pattern in SOURCES for file in release.glob(pattern)):
        name = re.sub(r"\W", "_", str(file.relative_to(release))).lower()
        for number, code in enumerate(samples(file), 1):
            (output / f"{name}_{number}.rs").write_text(program(code))
    print(f"{len(list(output.iterdir()))} released samples")
