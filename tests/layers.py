#!/usr/bin/env python3
"""usage: layers.py SOURCE_DIR

Fails if a C file of the product includes against the table of folders in docs/architecture.md, or
does what only another folder may. Each rule of the second kind is a row of RULES.
"""
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

PRODUCT_FOLDERS = ("common", "launcher", "placement", "pmix_server", "wire")


class Rule(NamedTuple):
    token: str  # a pattern for one whole token
    folders: tuple[str, ...]  # where it may stand
    what: str


RULES = (
    # pack_nodes is Slurm's CR_Pack_Nodes, and unpack_ptr is a member of libpmix's buffers.
    Rule(r"(un)?pack_(?!nodes|ptr)\w+", ("wire/proto/", "wire/transport/"),
         "packs or unpacks a field"),
    Rule(r'"(scontrol|salloc|sbatch|scancel|squeue|sinfo|sacct)"|SLURM_(SALLOC|SCONTROL)',
         ("launcher/slurm/", "launcher/options/salloc.c"), "names a command of Slurm"),
    # It is also a value of three options, the name of a back end, and a name that pxrun can have.
    Rule(r'"srun"|SLURM_SRUN', ("launcher/slurm/", "launcher/options/", "launcher/hub/backend/srun.c",
                                "launcher/front/srun_name.c"), "names Slurm's srun"),
)

# Comments and literals are single tokens, so that no rule matches a word inside them.
TOKEN = re.compile(r"""/\*.*?\*/ | //[^\n]* | "(\\.|[^"\\])*" | '(\\.|[^'\\])*' | \w+""",
                   re.DOTALL | re.VERBOSE)


def find_breaches(name: str, text: str) -> Iterator[str]:
    rules = [rule for rule in RULES if not name.startswith(rule.folders)]
    for token in TOKEN.finditer(text):
        for rule in rules:
            if re.fullmatch(rule.token, token[0]):
                line = text.count("\n", 0, token.start()) + 1
                folders = " and ".join(rule.folders)
                yield f"{name}:{line}: {token[0]} {rule.what}, which is for {folders}"


def read_folders(page: Path) -> list[str]:
    """The first cells of the table under the heading Folders, from the top down."""
    section = page.read_text("utf-8").partition("\n## Folders\n")[2].partition("\n## ")[0]
    return re.findall(r"^\| `([\w/]+)` \|", section, re.MULTILINE)


def folder_of(name: str, folders: list[str]) -> str:
    """A folder that has no row belongs to the one around it, unless that has rows for its others."""
    around = max((folder for folder in folders if name.startswith(folder + "/")), key=len, default="")
    is_divided = any(folder.startswith(around + "/") for folder in folders)
    return "" if is_divided and "/" in name[len(around) + 1:] else around


def find_upward_includes(name: str, text: str, folders: list[str]) -> Iterator[str]:
    own = folder_of(name, folders)
    if not own:
        yield f"{name}:1: its folder has no row in the table of folders"
        return
    for include in re.finditer(r'^#\s*include "(.*)"', text, re.MULTILINE):
        other = folder_of(include[1], folders)
        line = text.count("\n", 0, include.start()) + 1
        if not other or ".." in include[1]:
            yield f"{name}:{line}: {include[1]} is not named by its path from the top"
        elif own.startswith("launcher") and other.startswith("pmix_server"):
            yield f"{name}:{line}: {include[1]} belongs to the nodes, which the launcher reaches only through wire"
        elif folders.index(other) < folders.index(own):
            yield f"{name}:{line}: {include[1]} is of {other}, which stands above {own} in the table of folders"


def main() -> int:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    root = Path(sys.argv[1])
    files = sorted(file for folder in PRODUCT_FOLDERS for file in (root / folder).rglob("*.[ch]"))
    if not files:
        sys.exit(f"layers.py: {root} has no C files in {', '.join(PRODUCT_FOLDERS)}")
    folders = read_folders(root / "docs/architecture.md")
    breaches: list[str] = []
    for file in files:
        name, text = str(file.relative_to(root)), file.read_text("utf-8")
        breaches += [*find_upward_includes(name, text, folders), *find_breaches(name, text)]
    if breaches:
        print("\n".join(breaches))
        return 1
    print(f"{len(files)} files keep to their layers")
    return 0


if __name__ == "__main__":
    sys.exit(main())
