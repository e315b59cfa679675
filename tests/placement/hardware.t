#!/bin/bash
# What --topology makes of odd machines. Each is a model with a few lines changed or added.
. "$(dirname "$0")/../tap.sh"
needs jq

plain=$source_dir/tests/placement/topologies/2x8.xml

# device BUS_ID CLASS VENDOR:DEVICE [NAME:OS_DEVICE_TYPE...]
device() {
    local os_device
    printf '<object type="PCIDev" pci_busid="0000:%s" pci_type="%s [%s] [0000:0000] 00">' "$1" "$2" "$3"
    for os_device in "${@:4}"; do
        printf '<object type="OSDev" name="%s" osdev_type="%s"/>' "${os_device%:*}" "${os_device#*:}"
    done
    printf '</object>'
}

# with_devices FIRST SECOND: writes node.xml, with those devices in its two packages.
with_devices() {
    awk -v first="$1" -v second="$2" '/^    <\/object>/ { print (++n == 1 ? first : second) } 1' \
        "$plain" >node.xml
}

# plan FILTER OPTION...: a line for each task on node.xml.
plan() {
    pxrun --dry-run=json --topology=node.xml "${@:2}" true | jq -r ".tasks[] | $1"
}

claim "console chips are no GPUs"
body() {
    with_devices "$(device 01:00.0 0300 1002:515e)$(device 02:00.0 0300 1a03:2000)" \
        "$(device 81:00.0 0302 10de:20b0)"
    plan '"\(.gpus) \(.numa)"' --ntasks-per-gpu=1 -c1 | is '[0] 1'
}
check

claim "integrated graphics is a GPU only where there is no other"
body() {
    for integrated in "$(device 00:02.0 0300 8086:a780)" "$(device 0c:00.0 0300 1002:164e)"; do
        with_devices "$integrated" "$(device 81:00.0 0300 10de:2684)"
        plan '"\(.gpus) \(.numa)"' --ntasks-per-gpu=1 -c1 | is '[0] 1'
        with_devices "$integrated" ''
        plan '"\(.gpus) \(.numa)"' --ntasks-per-gpu=1 -c1 | is '[0] 0'
    done
}
check

claim "each partition of a card is a GPU, with its part of the card's cores"
body() {
    with_devices "$(device 02:00.0 1200 1002:74a0 rsmi0:1 rsmi1:1 card0:1)" \
        "$(device 82:00.0 1200 1002:74a0 rsmi2:1 rsmi3:1 card1:1)"
    plan '"\(.gpus) \(.cpus)"' --ntasks-per-gpu=1 | is '[0] 0-3' '[1] 4-7' '[2] 8-11' '[3] 12-15'
}
check

claim "a card that several libraries name is one GPU"
body() {
    with_devices "$(device 02:00.0 0302 10de:20b0 cuda0:5 opencl0d0:5 opencl1d0:5 nvml0:1)" ''
    plan '"\(.gpus)"' | is '[0]'
}
check

claim "each rank has all of its nearest fast NICs, in every form of the plan"
body() {
    with_devices "$(device 03:00.0 0207 15b3:101b ib0:2 mlx5_0:3)$(device 03:00.1 0207 15b3:101b mlx5_1:3)" \
        "$(device 83:00.0 0200 17db:0501 hsi2:2)$(device 84:00.0 0200 8086:1521 eth0:2)"
    plan '.nics | join(" ")' -n2 | is 'mlx5_0 mlx5_1' cxi2
    pxrun --dry-run --explain --topology=node.xml -n2 true >table
    has '^ +1  n1 .*  cxi2$' table
    has '^Nearest NICs: by local rank on n1, mlx5_0 for 0; mlx5_1 for 0; cxi2 for 1$' table
    pxrun --dry-run=map --topology=node.xml -n4 true | has '^  NIC cxi2: ranks 1,3$'
}
check

claim "Slingshot's NICs are known by their device, whatever the interface is called"
body() {
    with_devices "$(device 03:00.0 0200 17db:0501 hsn1:2)$(device 04:00.0 0200 1590:0371 hsn0:2)" \
        "$(device 83:00.0 0200 17db:0501 eth4:2)$(device 84:00.0 0200 1590:00fc hsn7:2)"
    plan '.nics | join(" ")' -n2 | is 'cxi1 cxi0' 83:00.0
}
check

claim "on Grace Hopper, the GPUs' NUMA nodes have no CPUs, and are no task's domain or local memory"
body() {
    cp "${plain%/*}/gh200-4gpu.xml" node.xml
    modules=('0-71 [0] 0 0' '72-143 [1] 1 1' '144-215 [2] 2 2' '216-287 [3] 3 3')
    where='"\(.cpus) \(.gpus) \(.numa) \(.memory_nodes)"'
    plan "$where" --ntasks-per-gpu=1 --mem-bind=local | is "${modules[@]}"
    plan "$where" -n4 --gpus-per-task=1 --cpu-bind=rank_ldom --mem-bind=rank | is "${modules[@]}"
    plan "$where" -n4 --gpu-bind=closest --cpu-bind=ldoms --socket=numa --mem-bind=local | is "${modules[@]}"
    plan .cpus -n5 --hint=memory_bound | is 0 72 144 216 1
    plan .memory_nodes -n4 --mem-bind=map_mem:4,12,20,28 | is 4 12 20 28
    exits 1 pxrun --dry-run --topology=node.xml --mem-bind=map_mem:5 true
    has 'but n1 has 0-4,12,20,28' stderr
    exits 1 pxrun --dry-run --topology=node.xml --cpu-bind=map_ldom:4 true
    has 'in NUMA domains 0-3' stderr
}
check

claim "a rank with no NIC beside it has the next nearest"
body() {
    with_devices '' "$(device 83:00.0 0208 8086:24f0)"
    plan '.nics[]' -n2 | is 83:00.0 83:00.0
}
check

claim "local memory is the nearest domain that has some"
body() {
    sed '0,/local_memory="[0-9]*"/s///; 0,/<page_type[^>]*>/s///' "$plain" >node.xml
    plan '"\(.numa) \(.memory_nodes)"' -n2 --mem-bind=local | is '0 1' '1 1'
    plan .memory_nodes -n2 --mem-bind=rank | is 1 1
    exits 1 pxrun --dry-run --topology=node.xml --mem-bind=map_mem:0 true
    has 'but n1 has 1' stderr
    pxrun --topology=node.xml --save-allocation=saved
    pxrun --dry-run=json --allocation=saved -n2 --mem-bind=local true | jq -r '.tasks[].memory_nodes' | is 1 1
}
check

claim "CPUs and memory that the file marks as disallowed are not used"
body() {
    sed 's/allowed_cpuset="[^"]*"/allowed_cpuset="0x00000f0c"/; s/allowed_nodeset="[^"]*"/allowed_nodeset="0x1"/' \
        "$plain" >node.xml
    plan '"\(.cpus) \(.memory_nodes)"' --mem-bind=local | is '2-3,8-11 0'
    echo '{"nodes": [{"name": "a", "topology": "node.xml"}]}' >job
    pxrun --dry-run=json --allocation=job true | jq -r '.tasks[].cpus' | is 2-3,8-11
}
check

# with_kinds NAME FIRST SECOND: CPUs 0-3 and 4-15 have those values of a property.
with_kinds() {
    local kind='<cpukind cpuset="%s"><info name="%s" value="%s"/></cpukind>\n'
    sed '$d' "$plain" >node.xml
    # shellcheck disable=SC2059
    printf "$kind" 0x0000000f "$1" "$2" 0x0000fff0 "$1" "$3" >>node.xml
    echo '</topology>' >>node.xml
}

claim "even shares are even in fast and in slow cores"
body() {
    with_kinds CoreType IntelCore IntelAtom
    plan .cpus -n4 | is 0,4-6 1,7-9 2,10-12 3,13-15
    pxrun --topology=node.xml --save-allocation=saved
    pxrun --dry-run --explain --allocation=saved -n2 -c4 true |
        has '^Fast and slow cores: CPUs 4-15 of n1 .*rank 0 has 4 fast and 0 slow, but .*rank 1 has 0 fast and 4 slow'
}
check

claim "cores are slow by their frequency too, but not for a little less boost"
body() {
    with_kinds FrequencyMaxMHz 5000 3300
    plan .cpus -n2 | is 0-1,4-9 2-3,10-15
    with_kinds FrequencyMaxMHz 4700 4500
    plan .cpus -n2 | is 0-7 8-15
}
check

claim "a file of a later hwloc is refused with both versions"
body() {
    sed 's/<topology version="2.0"/<topology version="9.0"/' "$plain" >node.xml
    exits 1 pxrun --dry-run --topology=node.xml true
    has 'format of hwloc 9, and this pxrun uses hwloc [23]\. .*--export-xml-flags' stderr
}
check

finish
