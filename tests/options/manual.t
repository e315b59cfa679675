#!/bin/bash
# The manual is well formed. table.c checks that it has every option.
. "$(dirname "$0")/../tap.sh"
needs mandoc

for page in "$source_dir"/man/*.[1-8]; do
    claim "${page##*/} passes mandoc -Tlint"
    body() {
        mandoc -Tlint "$page"
    }
    check
done

claim "the examples in pxrun.conf.5 are accepted"
body() {
    awk '/^\.Ed/ { file = "" } file { print >file } /^\.Bd -literal/ { file = "conf" NR }' \
        "$source_dir/man/pxrun.conf.5"
    for conf in conf*; do
        PXRUN_CONF=$conf exits 2 pxrun
        has 'no program to run' stderr
    done
}
check

finish
