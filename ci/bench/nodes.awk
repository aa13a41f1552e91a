# Writes the saved runs of nodes with 8 GPUs and 8 rails, of about 3,000 results each.
# usage: awk -v folder=FOLDER -v nodes=N -v kind=mixed|broken -f nodes.awk
# Each node has its own addresses, NIC names, times and figures. In a mixed cluster 4 nodes in 100
# are odd. In a broken one no two agree, and every result of gdr on the dmabuf route fails.

function member(key, value) { return "\"" key "\": \"" value "\"" }
function property(key, value) { printf ",\n    %s", member(key, value) >file }

# These describe the next result: its place in the id, and its axes.
function at(axis, value) { cell = value; axes = member(axis, value) }
function also(axis, value) { cell = cell "," value; axes = axes ", " member(axis, value) }

function result(suite, name, status, cause, message, observed) {
    printf "%s\n    {\"id\": \"%s.%s%s\", \"suite\": \"%s\", \"case\": \"%s\", \"axes\": {%s}, " \
        "\"status\": \"%s\", \"cause\": \"%s\", \"message\": \"%s\", \"seconds\": 0.%03d, " \
        "\"observed\": {%s}}", count++ ? "," : "", suite, name, cell == "" ? "" : "[" cell "]",
        suite, name, axes, status, cause, message, rand() * 999, observed >file
}

function memory_suite(suite, list,    names, cases, c, g, k, observed) {
    cases = split(list, names)
    for (c = 1; c <= cases; c++) for (g = 0; g < 8; g++) for (k = 1; k <= 7; k++) {
        at("gpu", "rocm" g); also("memory", kinds[k])
        observed = suite == "pointer" ? "\"raw_type\": " k % 4 ", \"has_range\": \"yes\"" : ""
        if (kinds[k] == "vmm" || (node % 100 == 42 && suite == "dmabuf"))
            result(suite, names[c], "skip", "unsupported",
                "this runtime does not offer " kinds[k] " memory on rocm" g, "")
        else if (names[c] == "fill_within_word" && k == 1)
            result(suite, names[c], "xfail", "expected", "a fill inside a word sets all of it", "")
        else
            result(suite, names[c], "pass", "", "", observed)
    }
}

function transfer(name, number, observed) {
    if (kind == "broken" || (node % 100 == 17 && number == 3))
        result("gdr", name, "fail", "check",
            "dmabuf: ibv_reg_dmabuf_mr on " nic[number] " gave EINVAL in " name, "")
    else
        result("gdr", name, "pass", "", name == "route" ? "verified by dmabuf" : "", observed)
}

function nic_suites(    names, cases, c, i) {
    cases = split("wrong_key before_start past_end missing_right other_pd deregistered register " \
        "large access_flags unmapped read_only busy_pd pinned_returned memlock dmabuf_import " \
        "write iova relaxed_ordering on_demand reregister fork", names)
    for (c = 1; c <= cases; c++) for (i = 0; i < 8; i++) {
        at("nic", nic[i])
        result("verbs", names[c], "pass", "", "", "")
    }
    for (i = 0; i < 64; i++) {
        at("gpu", "rocm" int(i / 8)); also("nic", nic[i % 8])
        transfer("route", i % 8, "\"dmabuf\": \"works\", \"peermem\": \"no\"")
    }
    cases = split("atomic far_offsets large_region keys ordering range_whole range_interior " \
        "range_shared_block range_seam register shared write read send large to_peer kinds seam " \
        "fd_closed same_address managed", names)
    for (c = 1; c <= cases; c++) for (i = 0; i < 8; i++) {
        at("gpu", "rocm" i); also("nic", nic[i]); also("route", "dmabuf")
        transfer(names[c], i, "")
        at("gpu", "rocm" i); also("nic", nic[i]); also("route", "peermem")
        result("gdr", names[c], "skip", "no-route", nic[i] " has no peer memory client", "")
    }
    for (i = 0; i < 8; i++) {
        at("gpu", "rocm" i); also("nic", nic[i])
        result("fabric", "bandwidth", "pass", "", "",
            sprintf("\"rail\": %d, \"send_mbit\": %d, \"receive_mbit\": %d", i,
                380000 + rand() * 10000, 380000 + rand() * 10000))
    }
}

function verdict(number) {
    return kind == "broken" || (node % 100 == 17 && number == 3) ? "failed" : "proven"
}

function devices(    i) {
    printf ",\n  \"devices\": [" >file
    for (i = 0; i < 16; i++)
        printf "%s\n    {\"name\": \"%s\", \"class\": \"%s\", \"pci\": \"%04x:%d%d:00.0\", " \
            "\"state\": \"usable\"}", i ? "," : "", i < 8 ? "rocm" i : nic[i % 8],
            i < 8 ? "gpu" : "nic", node, i % 8, i < 8 ? 5 : 6 >file
    printf "],\n  \"pairs\": [" >file
    for (i = 0; i < 64; i++)
        printf "%s\n    {\"gpu\": \"rocm%d\", \"nic\": \"%s\", \"verdict\": \"%s\", " \
            "\"routes\": [\"dmabuf\"]}", i ? "," : "", i / 8, nic[i % 8], verdict(i % 8) >file
    printf "],\n  \"verdicts\": [" >file
    for (i = 0; i < 8; i++)
        printf "%s\n    {\"gpu\": \"rocm%d\", \"nic\": \"%s\", \"verdict\": \"%s\"}", i ? "," : "",
            i, nic[i], verdict(i) >file
    print "]\n}" >file
}

BEGIN {
    split("device fine uncached managed pinned registered vmm", kinds)
    for (node = 1; node <= nodes; node++) {
        file = sprintf("%s/n%04d.json", folder, node)
        printf "{\n  \"format\": 1, \"version\": \"0.1.0\", \"node\": \"n%04d\", " \
            "\"simulated\": false, \"complete\": true, \"seed\": %d,\n  \"properties\": {\n" \
            "    \"kernel\": \"6.8.0\"", node, rand() * 1e9 >file
        property("hip.version", node % 100 == 42 ? "6.0.32831" : "6.3.42134")
        for (i = 0; i < 8; i++) {
            nic[i] = sprintf("roceP%dp%ds0", node, 16 * i + 6)
            property("rocm" i ".pci", sprintf("%04x:%d5:00.0", node, i))
            property("rocm" i ".name", "AMD Instinct MI300X")
            property(nic[i] ".pci", sprintf("%04x:%d6:00.0", node, i))
            property(nic[i] ".driver", "mlx5_core")
            property(nic[i] ".firmware",
                "28.39." (kind == "broken" ? node : node % 50 == 7 ? 1002 : 2048))
        }
        printf "\n  },\n  \"results\": [" >file
        count = 0
        memory_suite("memory", "sizes size_zero no_overlap pitch impossible returned copy " \
            "copy_to_peer copy_large copy_large_to_peer fill fill_large fill_within_word")
        memory_suite("hooks", "small_block large_block reverse_order pitched allocator " \
            "address_reuse two_handlers threads late_runtime")
        memory_suite("pointer", "classify past_end between after_free other_thread other_device " \
            "hsa_agrees segment segment_of_peer ipc")
        memory_suite("dmabuf", "export interior offsets far_offsets shared_block rounded refused " \
            "no_leak descriptors range_handle range_returned")
        nic_suites()
        printf "\n  ]" >file
        devices()
        close(file)
    }
}
