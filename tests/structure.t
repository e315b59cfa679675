#!/bin/bash
# The checks of the code's structure, on small samples: each passes a good one and fails a bad one.
. "$(dirname "$0")/tap.sh"
needs cc nm python3

# object NAME [CALLEE...]: compiles NAME.o, whose function of that name calls the others.
object() {
    local name=$1 callee
    shift
    {
        for callee; do echo "int $callee(void);"; done
        echo "int $name(void) {"
        for callee; do echo "$callee();"; done
        echo 'return 0; }'
    } | cc -x c -c -o "$name.o" -
}

call_cycles() {
    python3 "$source_dir/tests/call_cycles.py" sample "$@"
}

claim "cycles of three files pass, even if one leads into another"
body() {
    object main a from_a_library
    object a b
    object b c
    object c a d
    object d e
    object e d
    call_cycles ./*.o | is 'sample: no cycle among 6 files spans more than 3'
}
check

claim "a cycle of four fails, with its files and the call that closes it"
body() {
    object main a
    object a b c d
    object b c d
    object c d
    object d a leaf
    object leaf
    exits 1 call_cycles {main,d,c,b,a,leaf}.o
    is 'sample: a cycle of calls spans 4 files, and the limit is 3. From the top:' \
        '    '{a,b,c,d}.o '  These upward uses close it:' '    d.o -> a.o: a' <stdout
}
check

claim "so do three files that each call back into a fourth"
body() {
    object main a b c
    for name in a b c; do object "$name" main; done
    exits 1 call_cycles ./*.o
    has 'spans 4 files' stdout
}
check

claim "a missing object, or a part of a program, does not pass for free of cycles"
body() {
    object main
    object a
    exits 1 call_cycles main.o absent.o
    has 'cannot read' stderr
    exits 1 call_cycles a.o
    has 'not a whole program' stderr
}
check

# source_file PATH LINE...
source_file() {
    mkdir -p "$(dirname "$1")"
    printf '%s\n' "${@:2}" >"$1"
}

layers() {
    mkdir -p docs
    cp "$source_dir/docs/architecture.md" docs
    python3 "$source_dir/tests/layers.py" .
}

claim "packing and Slurm's commands pass in their folders, and in comments and messages anywhere"
body() {
    source_file wire/proto/a.c 'pack_u32(out, unpack_u32(in));'
    source_file wire/transport/a.c 'pack_u32(out, length);'
    source_file launcher/slurm/a.c 'run("srun");'
    source_file launcher/hub/a.c '/* "srun", and' ' * pack_u32() */ // "sacct"' \
        'say("srun failed", "try \"srun\"", "pack_u32()"); message_pack_all();'
    layers | is '4 files keep to their layers'
}
check

claim "elsewhere they fail, with their lines"
body() {
    source_file launcher/slurm/a.c '/* one' 'two */' 'pack_u32(out, 1); read = unpack_text;'
    source_file wire/proto/a.h "quote = '\"'; run(\"scontrol\");"
    exits 1 layers
    cut -d' ' -f1,2 stdout | is 'launcher/slurm/a.c:3: '{pack_u32,unpack_text} \
        'wire/proto/a.h:1: "scontrol"'
}
check

claim "includes may go down the table of folders"
body() {
    source_file launcher/each/a.c '#include "launcher/each/b.h"' '#include "launcher/hub/sched/b.h"' '#include <up.h>'
    source_file pmix_server/step/plugins/a.c '#include "pmix_server/b.h"' '#include "wire/proto/b.h"'
    layers | is '2 files keep to their layers'
}
check

claim "they may not go up, from the launcher to the nodes, or round the table"
body() {
    source_file launcher/client/a.c '#include "launcher/each/b.h"' '#include "pmix_server/b.h"' '#include "../each/b.h"'
    source_file launcher/new/a.c ''
    source_file launcher/hub/a.c 'run(SLURM_SRUN);'
    source_file wire/proto/a.h '#include "wire/transport/b.h"'
    exits 1 layers
    cut -d' ' -f1,2 stdout | is launcher/client/a.c:{'1: launcher/each','2: pmix_server','3: ../each'}/b.h \
        'launcher/hub/a.c:1: SLURM_SRUN' 'launcher/new/a.c:1: its' 'wire/proto/a.h:1: wire/transport/b.h'
}
check

claim "a folder without sources does not pass"
body() {
    exits 1 layers
    has 'no C files' stderr
}
check

finish
