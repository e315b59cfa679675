# shellcheck shell=bash disable=SC2154,SC2016 # tap.sh sets these; the inner shell expands those
# The module files, under either module system.

prefix=$scratch/prefix

# Each folder is named, in case configure was given one outside its prefix.
install_pxrun() {
    env -u MAKEFLAGS make -s -C "$BUILD_DIR" install-exec-am install-data-am DESTDIR= \
        prefix="$prefix" bindir="$prefix/bin" libexecdir="$prefix/libexec" \
        datadir="$prefix/share" mandir="$prefix/share/man" >/dev/null || tap_bail_out "make install failed"
}

# claims_for_modules NAME INIT_SCRIPT
claims_for_modules() {
    local init=$2
    claim "$1 loads and unloads the modules of both names"
    body() {
        env -i HOME="$PWD" PATH=/usr/bin:/bin ASAN_OPTIONS="${ASAN_OPTIONS:-}" bash -c '
            . "$0"
            module use "$1/share/pxrun/modulefiles"
            ours() { type -P pxrun srun | grep "^$1"; echo /; }
            module load pxrun; ours "$1"
            pxrun --bootstrap=local --log=none -n1 echo ran
            module unload pxrun; ours "$1"
            module load pxrun-as-srun; ours "$1"
            module unload pxrun-as-srun; ours "$1"' "$init" "$prefix" |
            is "$prefix/bin/pxrun" / ran / "$prefix/bin/pxrun" "$prefix/libexec/pxrun/as-srun/srun" / /
    }
    check
}
