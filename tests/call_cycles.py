#!/usr/bin/env python3
"""usage: call_cycles.py PROGRAM OBJECT...

Fails if more than three of a program's object files all reach each other. A file reaches another
if it uses a symbol that the other defines, as nm shows them: by a call, or by taking an address.
"""
import subprocess
import sys
from collections import defaultdict

MOST_FILES_IN_A_CYCLE = 3

# uses[caller][callee] has the callee's symbols that the caller needs.
Uses = dict[str, dict[str, list[str]]]


def read_symbols(objects: list[str], kind: str) -> list[tuple[str, str]]:
    """Pairs of a file and a symbol."""
    command = ["nm", "--portability", "--print-file-name", "--extern-only", kind, *objects]
    listing = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
    if listing.returncode != 0:
        sys.exit("call_cycles.py: nm cannot read the object files")
    lines = (line.rpartition(": ") for line in listing.stdout.splitlines())
    return [(file, description.split()[0]) for file, _, description in lines]


def read_uses(objects: list[str]) -> Uses:
    definer = {symbol: file for file, symbol in read_symbols(objects, "--defined-only")}
    if "main" not in definer:
        sys.exit("call_cycles.py: no file defines main, so these are not a whole program")
    uses: Uses = {file: defaultdict(list) for file in objects}
    for file, symbol in read_symbols(objects, "--undefined-only"):
        if symbol in definer:
            uses[file][definer[symbol]].append(symbol)
    return uses


def reached_from(start: str, uses: Uses) -> set[str]:
    reached, pending = {start}, [start]
    while pending:
        found = uses[pending.pop()].keys() - reached
        reached |= found
        pending += found
    return reached


def find_cycles(uses: Uses) -> list[list[str]]:
    """The strongly connected components, in which a file that is in no cycle stands alone."""
    reached = {file: reached_from(file, uses) for file in uses}
    components = {
        frozenset(other for other in reached[file] if file in reached[other]) for file in uses
    }
    return sorted(sorted(component) for component in components)


def upward_uses(order: list[str], uses: Uses) -> list[tuple[str, str, list[str]]]:
    """Without these, each file would use only files that follow it in the order."""
    return [
        (caller, callee, uses[caller][callee])
        for position, caller in enumerate(order)
        for callee in order[:position]
        if callee in uses[caller]
    ]


def order_downward(files: list[str], uses: Uses) -> list[str]:
    """Moves one file at a time to its best place, until few symbols are used upward."""

    def cost(order: list[str]) -> int:
        return sum(len(symbols) for _, _, symbols in upward_uses(order, uses))

    order = files
    while True:
        cost_before = cost(order)
        for file in files:
            rest = [other for other in order if other != file]
            order = min((rest[:at] + [file] + rest[at:] for at in range(len(files))), key=cost)
        if cost(order) == cost_before:
            return order


def report(program: str, cycle: list[str], uses: Uses) -> None:
    order = order_downward(cycle, uses)
    print(f"{program}: a cycle of calls spans {len(cycle)} files, and the limit is "
          f"{MOST_FILES_IN_A_CYCLE}. From the top:")
    for file in order:
        print(f"    {file}")
    print("  These upward uses close it:")
    for caller, callee, symbols in upward_uses(order, uses):
        print(f"    {caller} -> {callee}: {' '.join(symbols)}")


def main() -> int:
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    program, objects = sys.argv[1], sorted(set(sys.argv[2:]))
    uses = read_uses(objects)
    too_wide = [cycle for cycle in find_cycles(uses) if len(cycle) > MOST_FILES_IN_A_CYCLE]
    for cycle in too_wide:
        report(program, cycle, uses)
    if too_wide:
        return 1
    print(f"{program}: no cycle among {len(objects)} files spans more than {MOST_FILES_IN_A_CYCLE}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
