"""Shows that the comparison of APIs fails for each kind of break, and passes additions."""

import functools
import subprocess
import tempfile
import unittest
from pathlib import Path

from api import compare

INNER = "pub struct Price { pub amount: u64 } impl Price { pub fn free(now: bool) -> bool { now } }"
OUTER = """
mod private { #[derive(Clone)] pub struct Order(pub u8); }
pub use {inner::*, private::Order};
pub enum Status { Open, Closed }
#[non_exhaustive] pub enum Kind { Video }
pub trait Skill { fn name(&self) -> String; }
pub struct Context { _agent: u8 }
pub fn serve(_port: u16) {}
"""
SCRATCH = tempfile.TemporaryDirectory()


@functools.cache
def described(old: str, new: str) -> Path:
    """The API of the two crates above, with `new` in place of `old`."""
    assert old in INNER + OUTER
    folder = Path(tempfile.mkdtemp(dir=SCRATCH.name))
    (folder / "inner.rs").write_text(INNER.replace(old, new))
    (folder / "outer.rs").write_text(OUTER.replace(old, new))
    rustdoc = Path(__file__).resolve().with_name("rustdoc-json")
    for command in (
        ["rustc", "inner.rs", "--crate-type=lib", "--emit=metadata"],
        [rustdoc, "inner.rs", "-o."],
        [rustdoc, "outer.rs", "-o.", "--extern=inner=libinner.rmeta"],
    ):
        subprocess.run([*command, "--edition=2024"], cwd=folder, check=True)
    return folder


def breaks_after(old: str, new: str) -> list[str]:
    return compare(described("", ""), described(old, new), ["outer"])[0]


class Comparison(unittest.TestCase):
    def test_each_break_is_named(self) -> None:
        for old, new, words in (
            ("pub fn serve(_port: u16) {}", "", "outer::serve is gone"),
            ("pub fn free(now: bool) -> bool { now }", "", "Price::free is gone"),
            ("_port: u16", "_port: u32", "outer::serve has changed"),
            ("amount: u64", "amount: i64", "outer::Price::amount has changed"),
            ("amount: u64", "amount: u64, pub tax: u64", "outer::Price has a new member"),
            ("Open, Closed", "Open, Closed, Paused", "outer::Status has a new member"),
            ("-> String;", "-> String; fn id(&self);", "outer::Skill has a new member"),
            ("#[derive(Clone)]", "", "impl core::Clone for Order is gone"),
            ("_agent: u8", "_agent: std::rc::Rc<u8>", "impl core::Send for Context is gone"),
            ("pub fn serve", "#[deprecated] pub fn serve", "outer::serve is now deprecated"),
            ("pub fn serve", "impl Context { pub fn id(&self) {} } pub fn serve", "would hide"),
        ):
            with self.subTest(words):
                self.assertIn(words, "\n".join(breaks_after(old, new)))

    def test_additions_and_moves_pass(self) -> None:
        for old, new in (
            ("Video", "Video, Audio"),
            ("private", "elsewhere"),
            ("_port", "_address"),
            ("-> String;", "-> String; fn id(&self) {}"),
        ):
            with self.subTest(new):
                self.assertEqual(breaks_after(old, new), [])


if __name__ == "__main__":
    unittest.main()
