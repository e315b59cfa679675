#!/usr/bin/env python3
"""usage: layers.py SOURCE_DIR

Fails if a C file of the product does what only another folder may. Each rule is a row of RULES.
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
    Rule(r'"(srun|scontrol|salloc|sbatch|scancel|squeue|sinfo|sacct)"', ("launcher/slurm/",),
         "names a command of Slurm"),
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


def main() -> int:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    root = Path(sys.argv[1])
    files = sorted(file for folder in PRODUCT_FOLDERS for file in (root / folder).rglob("*.[ch]"))
    if not files:
        sys.exit(f"layers.py: {root} has no C files in {', '.join(PRODUCT_FOLDERS)}")
    breaches = [
        breach
        for file in files
        for breach in find_breaches(str(file.relative_to(root)), file.read_text("utf-8"))
    ]
    if breaches:
        print("\n".join(breaches))
        return 1
    print(f"{len(files)} files keep to their layers")
    return 0


if __name__ == "__main__":
    sys.exit(main())
