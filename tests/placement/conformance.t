#!/bin/bash
# Command lines with the placement that each must give. conformance.py describes the cases.
. "$(dirname "$0")/../tap.sh"
needs python3

python3 "$source_dir/tests/placement/conformance.py" "$source_dir"/tests/placement/cases/*.jsonl
