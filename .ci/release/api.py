"""Compares the public API of two releases, as rustdoc's JSON describes it.

Usage: api.py OLD_FOLDER NEW_FOLDER CRATE...

Each folder has the JSON of the crates and of those that they re-export from. An item may move
between crates and modules as long as each of its public paths still leads to it.
"""

import functools
import gc
import json
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Json = Any

# Users import these with a glob, so a new name in them could clash with one of theirs.
GLOBBED = {"adcp_a2a_runtime::prelude", "adcp_types", "adcp_a2a_runtime::types"}
NEW_GLOBBED_NAMES = {"adcp", "include_adcp"}
# `Context` derefs to the user's agent, so a new method would hide one of theirs.
DEREFS_TO_USERS_TYPE = "Context"
# Stable Rust can't name these.
UNSTABLE_TRAITS = {"Freeze", "UnsafeUnpin", "StructuralPartialEq"}


@dataclass(frozen=True)
class Item:
    crate: "Crate"
    id: int

    @property
    def json(self) -> Json:
        return self.crate.index[str(self.id)]

    @property
    def kind(self) -> str:
        return next(iter(self.json["inner"]))

    @property
    def inner(self) -> Json:
        return self.json["inner"][self.kind]

    def children(self, ids: list[int | None]) -> list["Item"]:
        return [Item(self.crate, id) for id in ids if str(id) in self.crate.index]


class Crate:
    def __init__(self, file: Path, siblings: dict[str, "Crate"]) -> None:
        document = json.loads(file.read_bytes())
        self.siblings = siblings
        self.index, self.paths = document["index"], document["paths"]
        self.root = Item(self, document["root"])
        own = ((id, entry) for id, entry in self.paths.items() if entry["crate_id"] == 0)
        self.ids = {(*entry["path"], entry["kind"]): int(id) for id, entry in own}

    def find(self, id: int) -> Item | str:
        """The item, or its path if it belongs to a crate that isn't compared."""
        if str(id) in self.index:
            return Item(self, id)
        entry = self.paths[str(id)]
        home = self.siblings.get(entry["path"][0])
        found = home.ids.get((*entry["path"], entry["kind"])) if home else None
        return self.name(id) if home is None or found is None else Item(home, found)

    def name(self, id: int) -> str:
        """A type's name without its modules, which may change."""
        path = self.paths[str(id)]["path"]
        return path[-1] if path[0] in self.siblings else f"{path[0]}::{path[-1]}"

    @functools.cached_property
    def public_names(self) -> set[str]:
        """The names that some public path leads to, in any of the compared crates."""
        names, modules = set(), [crate.root for crate in self.siblings.values()]
        for module in modules:
            for (name, is_module), item in exports(module).items():
                names.add(name)
                if is_module and item not in modules:
                    modules.append(item)
        return names

    def is_hidden_bound(self, json: Json) -> bool:
        """Users can't name a hidden trait, so only the samples can show what its bound admits."""
        if not isinstance(json, dict) or "trait_bound" not in json:
            return False
        entry = self.paths.get(str(json["trait_bound"]["trait"]["id"]))
        if entry is None:
            return True
        return entry["path"][0] in self.siblings and entry["path"][-1] not in self.public_names

    def plain(self, json: Json) -> Json:
        """A signature without what a caller can't depend on."""
        if isinstance(json, list):
            return [self.plain(part) for part in json if not self.is_hidden_bound(part)]
        if not isinstance(json, dict):
            return json
        if "id" in json and "path" in json:
            known = str(json["id"]) in self.paths
            name = self.name(json["id"]) if known else json["path"].split("::")[-1]
            return {"name": name, "args": self.plain(json["args"])}
        if "is_c_variadic" in json:
            inputs = [type for _name, type in json["inputs"]]
            return {"inputs": self.plain(inputs), "output": self.plain(json["output"])}
        ignored = ("has_body", "value", "expr", "const", "default_unstable")
        return {key: self.plain(part) for key, part in json.items() if key not in ignored}


def load(folder: Path) -> dict[str, Crate]:
    crates: dict[str, Crate] = {}
    for file in folder.glob("*.json"):
        crates[file.stem] = Crate(file, crates)
    return crates


def exports(module: Item) -> dict[tuple[str, bool], Item | str]:
    """What a module offers, by name. A function or macro may share its name with a module."""
    globbed, named = {}, {}
    ids = module.inner["variants" if module.kind == "enum" else "items"]
    for item in module.children(ids):
        name, target = item.json["name"], item
        if item.kind == "use":
            if item.inner["id"] is None:
                continue
            name, target = item.inner["name"], item.crate.find(item.inner["id"])
            if item.inner["is_glob"]:
                globbed |= exports(target) if isinstance(target, Item) else {}
                continue
        named[name, isinstance(target, Item) and target.kind == "module"] = target
    return globbed | named


def fields(item: Item) -> tuple[list[Item], bool]:
    """The public fields of a struct or variant, and whether users can name all of them."""
    shape = item.inner["kind"]
    if isinstance(shape, str):
        return [], True
    if "tuple" in shape:
        return item.children(shape["tuple"]), None not in shape["tuple"]
    named = shape.get("plain") or shape["struct"]
    return item.children(named["fields"]), not named["has_stripped_fields"]


def parts(item: Item) -> tuple[dict[str, Item], set[str] | None]:
    """An item's members by name, and the names of all that a user's code must spell out."""
    is_open = "non_exhaustive" in item.json["attrs"]
    members, is_whole = [], False
    if item.kind in ("struct", "variant"):
        members, is_whole = fields(item)
    elif item.kind == "enum":
        members = item.children(item.inner["variants"])
        is_whole = not item.inner["has_stripped_variants"]
    elif item.kind == "trait":
        members = item.children(item.inner["items"])
    found = {member.json["name"]: member for member in members}
    if item.kind == "trait":
        return found, {name for name, member in found.items() if not is_provided(member)}
    return found, set(found) if is_whole and not is_open else None


def is_provided(member: Item) -> bool:
    default = {"function": "has_body", "assoc_const": "value", "assoc_type": "type"}
    return bool(member.inner[default[member.kind]])


def implementations(item: Item) -> dict[str, Item | None]:
    """The traits that a type has, their associated types, and the type's own functions."""
    found: dict[str, Item | None] = {}
    inner = item.inner if isinstance(item.inner, dict) else {}
    for block in item.children(inner.get("impls", inner.get("implementations", []))):
        impl, plain = block.inner, item.crate.plain
        if impl["is_negative"] or (impl["blanket_impl"] and item.kind != "trait"):
            continue
        members = block.children(impl["items"])
        label = describe(plain(impl["for"]))
        if impl["trait"]:
            if impl["trait"]["path"].split("::")[-1] in UNSTABLE_TRAITS:
                continue
            label = f"impl {describe(plain(impl['trait']))} for {label}"
            found[label] = None if impl["is_synthetic"] else block
            members = [member for member in members if member.kind == "assoc_type"]
        found |= {f"{label}::{member.json['name']}": member for member in members}
    return found


def describe(json: Json) -> str:
    """The words of a signature, in order."""
    if isinstance(json, dict):
        json = list(json.values())
    if isinstance(json, list):
        return " ".join(filter(None, map(describe, json)))
    return "" if json is None or json is False else str(json)


def signature(item: Item) -> Json:
    if item.kind in ("struct", "enum", "impl"):
        return item.crate.plain(item.inner["generics"])
    if item.kind == "trait":
        return item.crate.plain([item.inner["generics"], item.inner["bounds"]])
    if item.kind in ("module", "variant", "macro"):
        return None
    return item.crate.plain(item.inner)


def breaks(path: str, old: Item | str, new: Item | str, seen: set[tuple[Item, Item]]) -> Iterator[str]:
    """Each way in which a program that uses `old` could fail to build with `new`, or be warned."""
    if isinstance(old, str) or isinstance(new, str):
        if old != new:
            yield f"{path} is now another item"
        return
    if (old, new) in seen:
        return
    seen.add((old, new))
    if old.kind != new.kind or signature(old) != signature(new):
        yield f"{path} has changed from `{describe(signature(old))}` to `{describe(signature(new))}`"
        return
    if new.json["deprecation"] and not old.json["deprecation"]:
        yield f"{path} is now deprecated"
    if old.kind == "module":
        was, now = exports(old), exports(new)
        added = {name for name, is_module in now.keys() - was.keys() if not is_module}
        for name in sorted(added - NEW_GLOBBED_NAMES) if path in GLOBBED else []:
            yield f"{path}::{name} is new in a module that users import with a glob"
        pairs = [(f"{path}::{key[0]}", was[key], now.get(key)) for key in sorted(was)]
    else:
        (was, spelt), (now, to_spell) = parts(old), parts(new)
        if spelt is not None and (to_spell is None or to_spell - spelt):
            yield f"{path} has a new member that users must name, or is no longer exhaustive"
        pairs = [(f"{path}::{name}", was[name], now.get(name)) for name in was]
        was, now = implementations(old), implementations(new)
        yield from (f"{path}: {label} is gone" for label in was if label not in now)
        pairs += [(f"{path}: {label}", was[label], now[label]) for label in was if was[label] and now.get(label)]
        if old.json["name"] == DEREFS_TO_USERS_TYPE:
            own = sorted(label for label in now.keys() - was.keys() if not label.startswith("impl "))
            yield from (f"{path}: {label} would hide a method of the user's agent" for label in own)
    for member, was_item, now_item in pairs:
        yield from breaks(member, was_item, now_item, seen) if now_item else [f"{member} is gone"]


def compare(old_folder: Path, new_folder: Path, names: list[str]) -> tuple[list[str], int]:
    """The breaks, and the number of items that were compared."""
    old, new = load(old_folder), load(new_folder)
    seen: set[tuple[Item, Item]] = set()
    found = [line for name in names for line in breaks(name, old[name].root, new[name].root, seen)]
    return found, len(seen)


if __name__ == "__main__":
    # Collecting garbage among millions of objects that all stay alive would take most of the time.
    gc.disable()
    found, count = compare(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:])
    print(*found, f"{count} released items compared: {len(found)} breaks", sep="\n")
    sys.exit(1 if found else 0)
