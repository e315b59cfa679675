#!/bin/bash
# What `make install` adds for the name srun, and the module files under Lmod.
. "$(dirname "$0")/../tap.sh"
lmod=/usr/share/lmod/lmod/init/bash
[[ -r $lmod ]] || skip_all "Lmod is not installed"
# shellcheck source=tests/front/modules.sh
. "$source_dir/tests/front/modules.sh"
install_pxrun

claim "the folder as-srun holds a link to pxrun, and its scancel"
body() {
    find "$prefix/libexec/pxrun/as-srun" -mindepth 1 -printf '%f\n' | sort | is scancel srun
    realpath "$prefix/libexec/pxrun/as-srun/srun" | is "$prefix/bin/pxrun"
}
check

claims_for_modules Lmod "$lmod"

finish
