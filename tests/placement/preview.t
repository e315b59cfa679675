#!/bin/bash
# --dry-run, --explain and allocation files, without a job.
. "$(dirname "$0")/../tap.sh"
needs jq

cp "$source_dir"/tests/placement/topologies/{2x8,2x64-8gpu,epyc-4gpu,epyc-8gcd}.xml "$scratch"
cat >"$scratch/job.json" <<'END'
{"nodes": [{"name": "a", "topology": "2x8.xml", "memory_mib": 4000},
           {"name": "b", "topology": "epyc-4gpu.xml", "cpus": "8-19,72-83", "gpus": [2, 3]}]}
END

claim "the table shows each kind of node once"
body() {
    pxrun --dry-run --topology=../epyc-4gpu.xml -N3 -n7 --gpus-per-task=1 -c2 true | is \
        'RANK  NODE  CORES  THREADS  NUMA  GPUS  NICS' \
        '   0  n1    16     16,80    1     2     mlx5_2' \
        '   1  n1    32     32,96    2     1     mlx5_1' \
        '   2  n1    48     48,112   3     0     mlx5_0' \
        '   3  n2    32     32,96    2     1     mlx5_1' \
        '   4  n2    48     48,112   3     0     mlx5_0' \
        '... and the same as n2 on 1 more node: n3' \
        '7 tasks on 3 nodes'
}
check

claim "10,000 nodes of 128 ranks fit two screens, and -v shows every rank of one"
body() {
    plan=(pxrun --dry-run --topology=../2x64-8gpu.xml -N10000 --ntasks-per-node=128)
    "${plan[@]}" true >table
    (($(wc -l <table) <= 100))
    has '^\.\.\. 48 more on n1' table
    has '9999 more nodes: n\[2-10000\]$' table
    "${plan[@]}" -v true | grep -c '^ *[0-9]*  n1 ' | is 128
}
check

claim "the map shows ranks, idle cores, others' cores and GPUs"
body() {
    pxrun --dry-run=map --allocation=../job.json -w b -n3 --gpus=2 --gpu-bind=closest -c4 true >map
    has '^      L3 0   cores 0-7 +\|( - ){8}\|  GPU 3: ranks 0-1$' map
    has '^      L3 1   cores 8-15 +\| 0  0  1  1 ( \. ){4}\|$' map
    has '^      L3 2   cores 16-23 +\| 2  2  \.  \. ( - ){4}\|  GPU 2: rank 2$' map
    has 'GPU 0: -$' map
    lacks $'\e' map
    pxrun --dry-run=map --topology=../2x8.xml -n2 --cpu-bind=none true | has '\|( 0\+){8}\|'
}
check

claim "the map is in colour on a terminal, unless NO_COLOR is set"
body() {
    map='pxrun --dry-run=map --topology=../2x8.xml -n2 true'
    TERM=xterm NO_COLOR='' script -qec "$map" /dev/null | has $'\e\\[30;46m 0 '
    TERM=xterm NO_COLOR=1 script -qec "$map" /dev/null | lacks $'\e'
}
check

claim "JSON has each task's place and memory policy"
body() {
    pxrun --dry-run=json --allocation=../job.json -n2 --mem-bind=prefer true | jq -c '.tasks[1][]' |
        is 1 '"b"' 0 0 '"8-19,72-83"' '"8-19"' '"0-1"' '[2,3]' '"prefer"' '"0"' '["mlx5_2","mlx5_3"]'
}
check

claim "--explain names what decided each part of the plan"
body() {
    echo 'socket = l3' >site.conf
    PXRUN_CONF=site.conf SLURM_GPUS=16 SLURM_NTASKS=3 SLURM_HINT=nomultithread \
        pxrun --dry-run --explain --topology=../epyc-8gcd.xml -N2 --ntasks-per-gpu=1 -c4 true >out
    has '^16 tasks: --ntasks-per-gpu=1 x 16 GPUs \(SLURM_GPUS\)$' out
    has '^Overruled.*SLURM_NTASKS=3' out
    has '^4 CPUs for each task: --cpus-per-task=4; 1 thread of each core .*SLURM_HINT' out
    has '^2 nodes with 8 tasks each, in blocks' out
    has '^1 GPU for each task: --ntasks-per-gpu=1' out
    has '^Idle cores: the step leaves 32 of the job.s 64 on n1' out
    lacks '^(Shared|Far)' out
    PXRUN_CONF=site.conf pxrun --dry-run --explain --topology=../2x8.xml true |
        has 'over L3 caches.*socket = l3 \(site.conf:1\)'
}
check

claim "--explain points out shared cores and far GPUs, and keeps JSON clean"
body() {
    exits 0 pxrun --dry-run=json --explain --topology=../epyc-4gpu.xml -n2 \
        --cpu-bind=map_cpu:0,64 --gpu-bind=map_gpu:3,0 true
    has '^pxrun: Shared cores: .* 1 of them on n1' stderr
    has '^pxrun: Far GPU: local rank 1 on n1 .* GPU 0 is near 48-63' stderr
    jq '.tasks | length' stdout | is 2
}
check

claim "a saved job needs neither its topologies nor its variables"
body() {
    cp ../job.json ../*.xml .
    SLURM_NTASKS=5 pxrun --dry-run=json --allocation=job.json --save-allocation=saved true >before
    rm job.json ./*.xml
    pxrun --dry-run=json --allocation=saved true | cmp - before
    jq .version saved | is 2
    SLURM_NTASKS=1 pxrun --dry-run --allocation=saved true | has '^1 task on'
    exits 1 pxrun --dry-run --allocation=saved -w a -N1 --mem=4001 true
}
check

claim "an allocation of format 1 opens whole"
body() {
    pxrun --dry-run=json --allocation="$source_dir/tests/placement/allocations/format-1.json" true |
        jq -r '.tasks[] | "\(.node) \(.cpus) \(.gpus)"' | is 'a 0-1 [0]' 'a 4-5 [1]' 'b 4-5 [1]'
}
check

claim "one of format 2 brings its site along, and is saved as it was"
body() {
    file=$source_dir/tests/placement/allocations/format-2.json
    pxrun --dry-run=json --allocation="$file" --save-allocation=again -n2 true |
        jq -r '.tasks[] | "\(.node) \(.cpus) \(.nics)"' | is 'b 0,4 ["mlx5_0"]' 'b 1,5 ["mlx5_0"]'
    diff <(jq -S . "$file") <(jq -S . again)
}
check

claim "a file with CRLF, tabs, blank lines and no last newline is read"
body() {
    printf '\r\n{"nodes":\t[\r\n\r\n{"name": "a", "topology": "../2x8.xml"}]}' >job
    pxrun --dry-run --allocation=job true | has '^1 task on 1 node$'
}
check

claim "a faulty allocation file is refused, saying where and why"
body() {
    pxrun --allocation=../job.json --save-allocation=saved
    refuses() {
        jq "$1" saved >faulty
        exits 1 pxrun --dry-run --allocation=faulty true
        has "^pxrun: --allocation=faulty: .*$2" stderr
    }
    refuses '.version = 3' '"version" is not from 1 to 2'
    refuses '.site.pack = true' 'site: .*pack'
    refuses '.nodes[0].component = -1' '"component"'
    refuses '.machines[1].nics[0].name = "a,b"' 'NIC 0 needs a plain "name"'
    refuses '.machines[0].cpus[0] += [9]' 'nearest memory of CPU 0'
    refuses '.nodes = []' '"nodes" must list'
    refuses '.nodes[1].name = "a"' 'nodes\[1\]: the name a is there twice'
    refuses '.nodes[0].cpus = "0-16"' 'nodes\[0\]: "cpus" .*: 0-15'
    refuses '.nodes[0].cpus = "0-4000000000"' '"cpus"'
    refuses '.nodes[1].gpus = [4]' '"gpus" .*: 0-3'
    refuses '.nodes[0].cpu = "0"' 'cpu'
    refuses '.nodes[0].memory_mib = "4G"' '"memory_mib" must be a whole number'
    refuses '.nodes[0].machine = 2' '"machine"'
    refuses '.nodes[0].topology = "absent.xml"' 'absent.xml: No such file'
    refuses '.nodes[0].topology = "saved"' 'no topology that hwloc can read'
    refuses '.machines[0].cpus[1][0] = 0' 'machines\[0\]: CPU 0 is repeated'
    refuses '.machines[1].gpus[0].near = "500"' '"near" of GPU 0'
    refuses '.variables = [{name: "X", option: "ntasks", value: "x"}]' 'X=x'
}
check

claim "endless, absent and unwritable files are refused"
body() {
    exits 1 pxrun --dry-run --allocation=/dev/zero true
    has 'line 1 is not JSON' stderr
    exits 1 pxrun --dry-run --topology=/dev/zero true
    has 'must be a file' stderr
    exits 1 pxrun --dry-run --allocation=absent true
    has 'No such file' stderr
    exits 1 pxrun --topology=../2x8.xml --save-allocation=/dev/full
    has 'cannot write /dev/full' stderr
    exits 1 sh -c 'pxrun --dry-run --topology=../2x8.xml true >/dev/full'
    has 'cannot write the plan' stderr
}
check

claim "a heterogeneous job is previewed with each component's nodes and variables"
body() {
    local topology=$source_dir/tests/placement/topologies/2x8.xml
    cat >job <<EOF
{"nodes": [{"name": "a", "topology": "$topology", "cpus": "0-3"},
           {"name": "a", "topology": "$topology", "cpus": "8-11", "component": 1}],
 "variables": [{"name": "SLURM_NTASKS", "option": "ntasks", "value": "1"},
               {"name": "SLURM_NTASKS", "option": "ntasks", "value": "2", "component": 1}]}
EOF
    pxrun --allocation=job --save-allocation=saved true : true
    for file in job saved; do
        pxrun --dry-run=json --allocation="$file" true : true |
            jq -r '.tasks[] | "\(.het_group) \(.cpus)"' | is '0 0-3' '1 8-9' '1 10-11'
    done
    pxrun --dry-run --allocation=job --het-group=1 true | has '^ +1  1 +a +10-11'
    exits 1 pxrun --dry-run --allocation=job true : true : true
    has 'only components 0 to 1' stderr
    pxrun --dry-run=json --topology="$topology" --het-group=0 true : --het-group=1 -N2 true |
        jq -r '.tasks[] | "\(.het_group) \(.node)"' | is '0 n1' '1 n2' '1 n3'
}
check

finish
