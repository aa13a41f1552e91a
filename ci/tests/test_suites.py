"""The GPU suites, from one binary, on every ROCm over the simulated driver."""

import re
from pathlib import Path

import pytest

from reports import run_reporting
from support import BUILD, DEFAULT_ROCM, ROCM_VERSIONS, ROOT, built, cannot_run, exhaustive_unless
from support import CACHE, ROCM_MODELS, need_tools, rocm_prefix, run

pytestmark = pytest.mark.sim

GPU_SUITES = ["memory", "hooks", "pointer", "managed", "dmabuf", "--exclude=dmabuf.kernel_config"]
FINE_GRAIN = {"HSA_FORCE_FINE_GRAIN_PCIE": "1"}
NODES = [[], ["--small-bar"], ["--no-svm"], ["--small-bar", "--no-svm"], ["--model", "mi300x"]]
LACKING_KINDS = {
    "5.2.3": {"uncached", "pool", "vmm"},
    "5.7.1": {"pool", "vmm"},
    "6.0.2": {"pool", "vmm"},
    "6.1.0": {"pool"},
}
HAZARDS = {"pool-reuse-unseen", "vmm-unknown-to-hsa"}
DEFECTS = {
    "5.2.3": {"fill-within-word"},
    "6.1.0": {"vmm-leak", "vmm-device-pointer", "vmm-unknown-to-hsa"},
    "6.3.3": HAZARDS,
    "6.4.3": HAZARDS,
    "7.2.4": HAZARDS
    | {"range-export-offset", "range-export-one-handle", "range-export-leak"}
    | {"pool-gap-range", "pool-unknown-to-hsa"},
}


def skipped(done, cause):
    return [result for result in done.json["results"] if result["cause"] == cause]


def each_version_and_node():
    """`make test` has the default ROCm on two nodes, and the last ROCm 6 on an MI300X."""
    chosen = [(DEFAULT_ROCM, NODES[0]), (DEFAULT_ROCM, NODES[3]), ("6.4.3", NODES[4])]
    for version in ROCM_VERSIONS:
        for node in NODES:
            name = f"{version}-{''.join(node) or 'usual'}"
            if "mi300x" not in node or "mi300x" in ROCM_MODELS[version]:
                yield exhaustive_unless((version, node) in chosen, version, node, id=name)


@pytest.mark.slow
@pytest.mark.parametrize("version, node", each_version_and_node())
def test_everything_passes_but_the_known_defects(simulated, version, node):
    # The second GPU is as the first, so on the unusual nodes it is only a peer.
    words = [*GPU_SUITES, "--require=gpu=2", *["--exclude=*[rocm1*"] * bool(node)]
    done = simulated(node, *words, rocm=version, env=FINE_GRAIN)
    assert done.status == 0, done.problems
    assert done.json["properties"]["hip.version"].startswith(version[:4])
    assert "hip.untested" not in done.json["properties"]
    crashes = "--no-svm" in node and version in ("6.0.2", "6.1.0")
    defects = DEFECTS.get(version, set()) | ({"host-copy-crash"} if crashes else set())
    assert set(done.defects.values()) == defects

    causes = {r["cause"] for r in done.json["results"] if r["status"] == "skip"}
    assert causes <= {"unsupported", "no-export", *["no-ucx"] * (not (CACHE / "ucx").exists())}
    assert done.statuses["dmabuf.export[rocm0,device]"] == (
        "skip" if version == "5.2.3" else "pass"
    )
    kinds = {r["axes"].get("memory") for r in skipped(done, "unsupported")} - {None}
    no_pitch = "mi300x" in node and version < "6.2"
    assert kinds == LACKING_KINDS.get(version, set()) | ({"pitched"} if no_pitch else set())


def test_the_one_byte_fill_of_rocm_5_is_found(simulated):
    done = simulated([], "memory.fill*[rocm0,device]", "--no-known-defects", rocm="5.2.3")
    assert list(done.problems) == ["memory.fill_within_word[rocm0,device]"]
    assert re.search("hipMemset.*1 bytes of 0xa5 at offset 17", *done.problems.values())


@pytest.mark.exhaustive
@pytest.mark.longest
def test_the_table_of_versions_is_current():
    need_tools("jq")
    built("gdrcheck-sim")
    for version in ROCM_VERSIONS:
        rocm_prefix(version)
    generated = (ROOT / "docs/rocm-versions.md").read_text().partition("<!-- generated -->\n")[2]
    assert run("ci/version-table", BUILD).stdout == generated


@pytest.mark.slow
def test_partitions_are_one_physical_gpu(simulated):
    node = ["--model", "mi300x", "--gpus", "1", "--partitions", "3"]
    done = simulated(node, *GPU_SUITES, "--gpu=10:00.0", "--require=gpu=2")
    assert done.problems == {"require.gpu": "required 2 GPUs, found 1"}
    properties = done.json["properties"]
    assert properties["rocm2.pci"] == "0000:10:00.0" != properties["rocm2.runtime_pci"]
    assert done.statuses["memory.visible_devices[rocm2]"] == "pass"
    assert {r["axes"].get("memory") for r in skipped(done, "unsupported")} <= {None}
    assert done.statuses["memory.pitch[rocm2]"] == "pass"


def test_a_partition_is_paired_with_one_of_each_gpu(simulated):
    node = ["--model", "mi300x", "--gpus", "2", "--partitions", "3"]
    done = simulated(node, "memory.current_device_stays[rocm2,*]", "memory.*stays[*,rocm4]")
    pairs = {(r["axes"]["gpu"][-1], r["axes"]["peer"][-1]) for r in done.json["results"]}
    assert pairs == {("2", "0"), ("2", "5"), ("1", "4"), ("3", "4")} and done.status == 0


@pytest.mark.parametrize("version", ["5.7.1", "6.1.0"])
def test_partitions_that_hip_cannot_tell_apart_are_still_tested_apart(simulated, version):
    node = ["--model", "mi300x", "--gpus", "1", "--partitions", "2"]
    done = simulated(node, "memory.identity", "hooks.small_block", rocm=version)
    assert done.defects == {"memory.identity[rocm1]": "partition-address"} and done.status == 0


def test_an_integrated_gpu_is_tested_only_when_named_or_alone(simulated):
    def tested(node, *words):
        results = simulated(["--integrated", *node], "memory.identity", *words).json["results"]
        return [result["axes"]["gpu"] for result in results]

    assert tested([]) == tested([], "--gpu=^nothing") == ["rocm1"]
    assert tested([], "--gpu=rocm0") == tested(["--gpus", "1"]) == ["rocm0"]


@pytest.mark.parametrize(
    "variables, bus",
    [
        ({"HIP_VISIBLE_DEVICES": "2,0"}, "12"),
        ({"ROCR_VISIBLE_DEVICES": "1,2"}, "11"),
        ({"ROCR_VISIBLE_DEVICES": "1,2", "HIP_VISIBLE_DEVICES": "1"}, "12"),
    ],
)
def test_devices_keep_their_addresses_under_a_schedulers_variables(simulated, variables, bus):
    cases = ["memory.identity", "memory.visible_devices", "hooks.small_block"]
    done = simulated(["--gpus", "3"], *cases, env=variables)
    assert done.status == 0, done.problems
    assert done.json["properties"]["rocm0.pci"] == f"0000:{bus}:00.0"


def test_every_report_says_that_it_was_simulated(simulated):
    done = simulated([], "pointer.foreign")
    assert done.json["simulated"] and "SIMULATED" in done.stdout
    assert "\n# simulated: 2 GPUs" in done.stem.with_suffix(".tap").read_text()
    assert 'name="simulated" value="true"' in done.stem.with_suffix(".xml").read_text()
    assert "No GPU was tested" not in done.stdout


def test_a_simulated_failure_can_be_repeated_by_its_command(simulated):
    words = ["memory.fill_within_word[rocm1,device]", "--no-known-defects"]
    done = simulated(["--small-bar"], *words, rocm="5.2.3")
    [command] = re.findall(r"^    repeat: (.*)$", done.stdout, re.M)
    again = run("bash", "-c", command)
    assert again.returncode == 1 and "small BAR" in again.stdout and "HIP 5.2" in again.stdout


def test_each_gpu_is_described(simulated):
    done = simulated(
        ["--no-svm"], "managed.support", "memory.returned[rocm1,device]", "--require=managed"
    )
    assert list(done.problems) == ["require.managed"]
    assert simulated([], "managed.support", "--require=managed").status == 0
    properties = done.json["properties"]
    assert properties["rocm1.pci"] == "0000:11:00.0"
    assert properties["rocm1.architecture"] == "gfx90a" and properties["rocm1.name"]
    facts = done.results["managed.support[rocm1]"]["observed"]
    assert facts == {"svm": "no", "hmm": "no", "xnack": "no"}
    assert done.results["memory.returned[rocm1,device]"]["observed"]["driver_accounting"] == "yes"


@pytest.mark.parametrize(
    "node, rocm, answer",
    [([], DEFAULT_ROCM, "yes"), (["--small-bar"], DEFAULT_ROCM, "no"), ([], "5.2.3", "unknown")],
)
def test_the_bar_is_called_small_only_when_the_runtime_says_so(simulated, node, rocm, answer):
    done = simulated(node, "pointer.foreign", rocm=rocm)
    assert done.json["properties"]["rocm0.large_bar"] == answer


@pytest.mark.slow
def test_cases_hold_in_fresh_processes_and_side_by_side(simulated):
    cases = ["hooks", "*,device]", "managed", "--exclude=hooks.a*"]
    done = simulated([], *cases, "--isolate", "--jobs=2", "--gpu=rocm1")
    assert done.status == 0, done.problems


def test_gpus_are_chosen_by_address(simulated):
    done = simulated(["--gpus", "3"], "memory.identity", "--gpu=^11:00.0", "--require=gpu=3")
    assert list(done.statuses) == [
        "memory.identity[rocm0]",
        "memory.identity[rocm2]",
        "require.gpu",
    ]
    assert done.problems == {"require.gpu": "required 3 GPUs, found 2"}


def test_hidden_gpus_skip_and_say_what_hid_them(simulated):
    done = simulated([], "hooks.free_null", env={"ROCR_VISIBLE_DEVICES": "-1"})
    assert done.verdict("hooks.free_null") == ("skip", "no-gpu")
    assert "ROCR_VISIBLE_DEVICES=-1 leaves" in done.results["hooks.free_null"]["message"]


def test_a_gpu_without_a_nic_does_not_meet_gdr(simulated):
    done = simulated([], "gdr", "--nic=none", "--require=gdr")
    assert "verified transfer for rocm0" in done.problems["require.gdr"]


def test_debians_libucm_gives_host_events_and_has_no_rocm_module(simulated, tmp_path):
    if not list(Path("/usr/lib").glob("*/libucs.so.0")):
        cannot_run("libucx0 is not installed; ci/setup test installs it")
    host = run_reporting(tmp_path, built("tests/gdrcheck-ucm_host"), "hooks.ucm_host", "--ucx=/usr")
    assert host.statuses == {"hooks.ucm_host": "pass"}

    done = simulated([], "hooks.small_block", "--ucx=/usr", "--require=ucm")
    assert done.verdict("hooks.small_block[rocm0,ucm]") == ("skip", "no-ucx")
    assert list(done.problems) == ["require.ucm"] and "without ROCm" in done.problems["require.ucm"]
    assert re.match("/usr/lib/.*libucm.so", done.json["properties"]["ucx.path"])
    assert re.fullmatch(r"1\.\d+\.\d+", done.json["properties"]["ucx.version"])


def test_a_prefix_without_ucx_is_an_error(simulated, tmp_path):
    done = simulated([], "hooks.small_block", "--ucx", tmp_path)
    assert list(done.problems) == ["discovery.ucx"]
    assert done.verdict("hooks.small_block[rocm0,ucm]") == ("skip", "discovery-failed")
    assert done.statuses["hooks.small_block[rocm0,relocation]"] == "pass"
