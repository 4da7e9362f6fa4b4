"""Fails if the Rust files of a crate import each other in a circle. A re-exported name counts where it is defined.

usage: import_circles.py SOURCE_FOLDER...
"""

import re
import sys
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

Module = tuple[str, ...]

USE = re.compile(r"^ *(pub(?:\([^)]*\))? )?use ([^;]+);", re.MULTILINE)


def leaves(tree: str) -> Iterator[tuple[list[str], str]]:
    """Each path of `a::{b, c::d as e}`, with its name here."""
    while inner := re.search(r"((?:\w+::)*)\{([^{}]*)\}", tree):
        tree = tree.replace(inner[0], ",".join(inner[1] + it.strip() for it in inner[2].split(",") if it.strip()), 1)
    for leaf in tree.split(","):
        path, _, alias = leaf.strip().removesuffix("::self").partition(" as ")
        yield path.split("::"), alias or path.split("::")[-1]


class Crate:
    def __init__(self, folder: Path) -> None:
        self.code: dict[Module, str] = {}
        self.uses: dict[Module, list[tuple[list[str], str, bool]]] = {}
        for file in (it for it in folder.rglob("*.rs") if not re.search("tests|testing", it.stem)):
            parts = file.relative_to(folder).with_suffix("").parts
            module = parts[:-1] if parts[-1] in ("mod", "lib", "main") else parts
            text = re.sub(r"//.*", "", file.read_text()).partition("#[cfg(test)]\nmod tests {")[0]
            self.code[module] = USE.sub("", text)
            self.uses[module] = [(*leaf, bool(public)) for public, tree in USE.findall(text) for leaf in leaves(tree)]

    def home(self, module: Module, path: list[str], is_outermost: bool = True) -> Module | None:
        """The file that defines what `path` names in `module`, if it is of this crate."""
        first, *rest = path
        inner = {"crate": (), "super": module[:-1], "self": module}.get(first, (*module, first))
        if inner in self.code:
            return self.home(inner, rest, False) if rest else None
        for target, name, _ in self.uses[module]:
            if name == first and target[0] != first:
                return self.home(module, target + rest)
        if re.search(rf"(fn|struct|enum|trait|type|const|static|union) {re.escape(first)}\b", self.code[module]):
            return module
        stars = [target[:-1] for target, name, _ in self.uses[module] if name == "*"]
        globs = [it + path for it in stars if not is_outermost or it[0] in ("crate", "super")]
        found = [home for it in globs if (home := self.home(module, it)) and first in self.code[home]]
        return found[0] if found else None if is_outermost else module

    def imports(self, module: Module) -> set[Module]:
        paths = [it.split("::") for it in re.findall(r"(?<![\w:.])\w+(?:::\w+)*", self.code[module])]
        paths += [target for target, name, is_public in self.uses[module] if not is_public]
        return {home for path in paths if (home := self.home(module, path)) is not None and home != module}


def main(folders: list[str]) -> None:
    for folder in folders:
        crate = Crate(Path(folder))
        try:
            TopologicalSorter({module: crate.imports(module) for module in crate.code}).prepare()
        except CycleError as error:
            circle = " imports ".join("/".join(module) or "the root" for module in reversed(error.args[1]))
            sys.exit(f"error: in {folder}, {circle}")


if __name__ == "__main__":
    main(sys.argv[1:])
