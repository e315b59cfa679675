#!/bin/bash
# Builds pxrun in ./build, and shows it or tests it. On Debian it first installs what is missing.
set -euo pipefail
cd "$(dirname "$0")"

usage() {
    cat >&2 <<'USAGE'
usage: ./setup.sh demo    run an MPI program on this machine, and show where its ranks went
       ./setup.sh check   run the tests; as root, also those on a throw-away Slurm cluster
       ./setup.sh tools   only install the linters and sanitizers that .ci/run uses
USAGE
    exit 2
}

build_packages=(gcc make autoconf automake pkgconf libc6-dev
    libpmix-dev libhwloc-dev libev-dev libevent-dev libjansson-dev libsodium-dev)
demo_packages=(openmpi-bin libopenmpi-dev)
test_packages=(mpich libmpich-dev libpmi2-0-dev hpcc python3 python3-mpi4py cmake jq mandoc
    hwloc-nox procps gdb elfutils lmod perl)
cluster_packages=(slurm-wlm libslurm-dev munge iproute2 nftables openssh-server openssh-client)
tool_packages=(git clang clang-format clang-tidy libclang-rt-dev llvm shellcheck
    libc6-dev-arm64-cross)

say() {
    printf '\n== %s\n' "$*"
}

is_installed() {
    dpkg-query --show --showformat '${db:Status-Status}\n' "$1" 2>/dev/null | grep -x installed
}

install_packages() {
    local package missing=() as_root=()
    if ! command -v apt-get >/dev/null; then
        say "This needs what Debian calls: $*"
        return
    fi
    for package; do
        is_installed "$package" >/dev/null || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    say "Installing ${missing[*]}"
    ((EUID == 0)) || as_root=(sudo)
    if ! { "${as_root[@]}" apt-get -qq update && "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get -qq install --no-install-recommends "${missing[@]}" >/dev/null; }; then
        echo "setup.sh: could not install them. Going on, in case they are here another way." >&2
    fi
}

build() {
    say "Building in $PWD/build"
    [[ -x configure ]] || ./autogen.sh
    mkdir -p build
    [[ -f build/Makefile ]] || (cd build && ../configure --quiet)
    make -s -C build -j"$(nproc)" >/dev/null
}

show() {
    printf '\n$ %s\n' "$*"
    "$@"
}

demo() {
    local ranks=$(($(nproc) < 4 ? 2 : 4))
    install_packages "${build_packages[@]}" "${demo_packages[@]}"
    build
    "$(command -v mpicc.openmpi || echo mpicc)" -o build/hello tests/programs/hello.c
    cd build
    export PATH=$PWD/launcher:$PATH PXRUN_BOOTSTRAP=local
    say "One MPI job, with no option to choose"
    show pxrun -n "$ranks" ./hello
    say "Where the ranks go, and why"
    show pxrun -n "$ranks" --dry-run=map --explain ./hello
    say "The kernel agrees"
    show pxrun -n "$ranks" --label grep Cpus_allowed_list /proc/self/status
    say "pxrun is $PWD/launcher/pxrun, and 'make -C build install' installs it"
}

check() {
    local packages=("${build_packages[@]}" "${demo_packages[@]}" "${test_packages[@]}")
    ((EUID != 0)) || packages+=("${cluster_packages[@]}")
    install_packages "${packages[@]}"
    build
    say "Testing"
    tests/run build
}

case $* in
demo) demo ;;
check) check ;;
tools) install_packages "${tool_packages[@]}" ;;
*) usage ;;
esac
