# shellcheck shell=bash
# What the tests of the tree share. Source it in place of tap.sh.
# shellcheck source=tests/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/../lib.sh"

build_fences() {
    local flags
    read -ra flags <<<"${FLAGS_FOR_PMIX:-$(pkg-config --cflags --libs pmix)}"
    build fences fences.c cc -pthread "${flags[@]}"
}

# filter NODE RULE...: the node's kernel applies these rules of nft's to what comes in.
filter() {
    local node=$1 rule
    on "$node" nft 'add table inet test; add chain inet test in { type filter hook input priority 0; }'
    for rule in "${@:2}"; do on "$node" nft "add rule inet test in $rule"; done
}

# cut_off NODE: nothing gets in or out, and nobody is told.
cut_off() {
    filter "$1" 'iifname != lo drop'
    on "$1" nft 'add chain inet test out { type filter hook output priority 0; };
        add rule inet test out oifname != lo drop'
}

reconnect() {
    on "$1" nft flush ruleset
}
