"""doctor on generated nodes: whose devices count, the PCIe rules, and the ways to use it."""

import json
import shutil
from collections import Counter

import pytest

from diagnosis import GPU, NIC_CARD, PAIR, diagnose, diagnose_node, doctor, rooted
from nodes import ACS_DEFAULT, KFD, RELEASE, Node, kconfig
from support import ROOT, built, run

LARGE = {"gpus": 8, "nics": 8, "management_nics": 2}
IDS = """kernel.dmabuf peermem gpu.driver gpu.access gpu.bar nic.provider nic.port pcie.acs
    pcie.link iommu limits.memlock limits.nofile numa_balancing nic.rate nic.mtu nic.gid nic.route
    nic.qos nic.errors nic.features pcie.distance pcie.errors container environment""".split()


def test_a_healthy_node_has_nothing_but_ok(tmp_path):
    done = diagnose_node(tmp_path, "--strict", "--require", "gpu=8,nic=8", roce=True, **LARGE)
    assert (done.status, done.problems) == (0, {})
    assert {finding["id"] for finding in done.json["findings"]} == {*IDS, "require"}
    pairs = done.json["pairs"]
    assert Counter(pair["distance"] for pair in pairs) == {"switch": 8, "numa": 32, "system": 40}
    assert [pair["nic"] for pair in pairs if pair["nearest"]] == [f"mlx5_{n}" for n in range(8)]
    for pair in pairs:
        management = {"irdma0": ([], "unknown"), "irdma1": ([], "unknown")}
        expected = management.get(pair["nic"], (["dmabuf", "peermem"], "ok"))
        assert (pair["routes"], pair["status"]) == expected
    assert not [library for library in done.json["libraries"] if library["differs"]]


@pytest.mark.parametrize("ours", [(3,), ()], ids=["one GPU", "no GPU"])
def test_a_container_is_not_judged_by_what_it_was_not_given(tmp_path, ours):
    node = Node(ours=ours, **LARGE).build(tmp_path)
    node.set(GPU, current_link_width="4\n")
    node.write("dev/infiniband/uverbs0", "EPERM")
    done = diagnose("--sysroot", tmp_path, "--strict")
    assert (done.status, done.problems) == (0, {})
    assert {pair["gpu"] for pair in done.json["pairs"]} == {node.address(n, 5) for n in ours}
    assert len(done.json["pairs"]) == 9 * len(ours)
    assert len(done.json["withheld"]) == 8 - len(ours) + 1
    assert diagnose("--sysroot", tmp_path, "--require", "gpu=2").status == 1


def test_without_a_dev_folder_every_device_is_ours(tmp_path):
    shutil.rmtree(Node(gpus=2).build(tmp_path).root / "dev")
    done = diagnose("--sysroot", tmp_path)
    assert (len(done.pairs), done.problems) == (2, {})


def test_the_partitions_of_a_gpu_are_one_gpu(tmp_path):
    done = diagnose_node(tmp_path, "--gpu", "rocm9", "--require", "gpu=2", gpus=2, partitions=8)
    assert list(done.pairs) == ["0000:25:00.0 mlx5_0"]
    assert "required 2 GPUs, found 1" in done.one("require")["evidence"]


@pytest.mark.parametrize("lacking, words", [("gpus", "no GPU"), ("nics", "no RDMA NIC")])
def test_a_node_without_a_gpu_or_nic_says_so_and_exits_0(tmp_path, lacking, words):
    node = Node(**{lacking: 0}, configs={"boot/config-{}": kconfig(p2pdma="n")}).build(tmp_path)
    node.write("dev/kfd", "EINVAL")
    node.write("dev/infiniband/uverbs0", "EACCES")
    for form in ([], ["--brief"], ["--format=json"]):
        done = doctor("--sysroot", tmp_path, *form)
        assert done.returncode == 0 and f"{words}, so no GPU-direct" in done.stdout
    for requirement in (lacking[:3], "gdr"):
        done = diagnose("--sysroot", tmp_path, "--require", requirement)
        assert done.status == 1 and done.problems["require", requirement] == "fail"


def test_files_can_rule_out_a_required_route_but_not_prove_it(tmp_path):
    done = diagnose_node(tmp_path, "--require", "gdr,peermem", peermem=None, dkms=False)
    assert done.problems["require", "gdr"] == "unknown"
    assert done.problems["require", "peermem"] == "fail"


def test_a_gpu_that_the_driver_does_not_offer_is_not_counted(tmp_path):
    shutil.rmtree(Node(gpus=2).build(tmp_path).root / KFD / "1")
    done = diagnose("--sysroot", tmp_path, "--require", "gpu=2")
    assert done.problems == {("gpu.driver", GPU): "fail", ("require", "gpu"): "fail"}


@pytest.mark.parametrize("driver, problems", [(None, "fail"), ("vfio-pci", None)])
def test_a_gpu_without_its_driver(tmp_path, driver, problems):
    node = Node(gpus=2).build(tmp_path)
    for path in (f"{KFD}/1", f"{node.folders[GPU]}/drm"):
        shutil.rmtree(tmp_path / path)
    (tmp_path / node.folders[GPU] / "driver").unlink()
    if driver:
        node.link(f"{node.folders[GPU]}/driver", f"sys/bus/pci/drivers/{driver}")
    assert diagnose("--sysroot", tmp_path).problems.get(("gpu.driver", GPU)) == problems


def test_a_port_matters_by_who_depends_on_it(tmp_path):
    node = Node(gpus=2, nics=2, management_nics=1).build(tmp_path)
    node.write("sys/class/infiniband/mlx5_0/ports/1/state", "2: INIT\n")
    node.write("sys/class/infiniband/mlx5_1/ports/2/state", "1: DOWN\n")
    done = diagnose("--sysroot", tmp_path)
    assert done.problems == {("nic.port", "mlx5_0"): "warn"}
    assert "subnet manager" in done.one("nic.port", "mlx5_0")["remedy"]
    named = diagnose("--sysroot", tmp_path, "--nic", "mlx5_1*")
    assert named.problems == {("nic.port", "mlx5_1:2"): "fail"}
    assert diagnose("--sysroot", tmp_path, "--nic", "^16:00.0").problems == {}


def test_a_broken_management_nic_does_not_drain_the_node(tmp_path):
    Node(management_nics=1).build(tmp_path).write("dev/infiniband/uverbs1", "EIO")
    done = diagnose("--sysroot", tmp_path)
    assert (done.status, done.problems) == (0, {("nic.provider", "irdma0"): "warn"})


@pytest.mark.parametrize(
    "description, warned",
    [
        ({"root_port_acs": ACS_DEFAULT}, []),
        ({"switch_acs": ACS_DEFAULT, "virtual": True}, []),
        ({"switch_acs": 0x13}, []),
        *[({"switch_acs": bit}, [PAIR, "0000:25:00.0 mlx5_1"]) for bit in (0x04, 0x08, 0x20)],
        ({"root_port_acs": ACS_DEFAULT, "nics": 1}, ["0000:25:00.0 mlx5_0"]),
    ],
)
def test_acs_counts_only_on_the_path_and_only_its_redirect_bits(tmp_path, description, warned):
    done = diagnose_node(tmp_path, **{"gpus": 2, "nics": 2} | description)
    assert done.problems == {("pcie.acs", pair): "warn" for pair in warned}


def test_acs_is_unknown_without_root(tmp_path):
    Node().build(tmp_path).set("0000:12:01.0", config=bytes(64))
    done = diagnose("--sysroot", tmp_path)
    assert done.problems == {("pcie.acs", PAIR): "unknown"}
    stops = "15:00 14:00 13:00 12:00 11:00 12:01 16:00".split()
    path = " - ".join(f"0000:{stop}.0" for stop in stops)
    assert done.one("pcie.acs")["evidence"].endswith(f"only root can read it; path {path}")


@pytest.mark.parametrize(
    "address, attributes, subjects",
    [
        (NIC_CARD, {"current_link_width": "8\n"}, ["mlx5_0"]),
        ("0000:13:00.0", {"current_link_speed": "2.5 GT/s PCIe\n"}, [GPU]),
        ("0000:11:00.0", {"current_link_width": "4\n"}, [GPU, "mlx5_0"]),
    ],
)
def test_every_link_above_a_device_is_checked(tmp_path, address, attributes, subjects):
    Node().build(tmp_path).set(address, **attributes)
    done = diagnose("--sysroot", tmp_path)
    assert done.problems == {("pcie.link", subject): "warn" for subject in subjects}
    assert "capable of 32 GT/s x16" in done.one("pcie.link", subjects[0])["evidence"]


def test_a_card_that_is_faster_than_its_slot_is_not_degraded(tmp_path):
    Node().build(tmp_path).set(NIC_CARD, max_link_speed="64.0 GT/s PCIe\n")
    finding = diagnose("--sysroot", tmp_path).one("pcie.link", "mlx5_0")
    assert finding["status"] == "ok" and "all that its slot offers" in finding["evidence"]


@pytest.mark.parametrize("iommu", ["identity", None])
def test_the_iommu_needs_no_word_on_the_command_line(tmp_path, iommu):
    assert diagnose_node(tmp_path, iommu=iommu, cmdline="").problems == {}


def test_a_warning_fails_only_under_strict(tmp_path):
    done = diagnose_node(tmp_path, nofile=1024)
    assert (done.status, done.problems) == (0, {("limits.nofile", "process"): "warn"})
    assert diagnose("--sysroot", tmp_path, "--strict").status == 1


def test_the_page_has_problems_first_and_then_the_matrix(tmp_path):
    Node(numa_balancing=1, peermem=None, **LARGE).build(tmp_path).write("dev/dri/renderD129", "EIO")
    page = doctor("--sysroot", tmp_path, "--node", "n7", "--verbose").stdout
    parts = ["doctor on n7", "FAIL gpu.access", "fix: ", "export UCX_ROCM_COPY_DMABUF="]
    places = [page.index(part) for part in parts + ["WARN numa_balancing", "Routes", "In order"]]
    assert places == sorted(places)
    assert page.count("*dmabuf") == 7 and page.count("*none FAIL") == 1 and page.count(" down") == 8


def test_brief_is_one_short_line_with_the_worst_finding(tmp_path):
    node = Node(**LARGE).build(tmp_path)
    line = "gdrcheck: ok: 8 GPUs and 10 NICs, by static evidence\n"
    assert doctor("--sysroot", tmp_path, "--brief").stdout == line
    node.write("proc/sys/kernel/numa_balancing", "1\n")
    node.write("dev/kfd", "EACCES 0660 0 a'b$(c)\x1b" + "d" * 200)
    done = doctor("--sysroot", tmp_path, "--brief")
    assert done.returncode == 1 and len(done.stdout) == 201 and done.stdout.count("\n") == 1
    assert done.stdout.startswith("gdrcheck: fail: gpu.access /dev/kfd: /dev/kfd: EACCES")
    assert "a?b?(c)?d" in done.stdout


def test_text_from_files_stays_text(tmp_path):
    node = Node(nic=('a"\x1b[2J\n', "mlx5_core", "mlx5", 1)).build(tmp_path)
    node.write("dev/kfd", "EACCES 0660 0 x; reboot")
    done = diagnose("--sysroot", tmp_path)
    assert done.json["pairs"][0]["nic"] == 'a"\x1b[2J\n0'
    assert "-aG 'x; reboot' USER" in done.one("gpu.access", "/dev/kfd")["remedy"]
    assert 'a"\\x1b[2J\\n0' in doctor("--sysroot", tmp_path, "--verbose").stdout


@pytest.mark.parametrize(
    "words, cause",
    [
        (["doctor", "gdr"], "takes no argument"),
        (["doctor", "--format", "tap"], "text, json or prometheus"),
        (["doctor", "--jobs", "2"], "not an option of this command"),
        (["doctor", "--sysroot", "/none"], "No such file"),
        (["doctor", "--sysroot", "GNUmakefile"], "Not a directory"),
        (["doctor", "--sysroot", "ci", "--kconfig", "x"], "a file alone"),
        (["doctor", "--sysroot", "ci", "--nic", "mlx5_9"], '--nic: "mlx5_9" matches no nic'),
        (["capture"], "one folder"),
        (["--brief"], "not an option of this command"),
    ],
)
def test_bad_usage(words, cause):
    done = run(built("gdrcheck"), *words)
    assert (done.returncode, done.stdout) == (2, "") and cause in done.stderr


def test_the_manual_has_the_table_of_severities():
    table = run(built("tests/gdrcheck-rooted")).stdout
    assert table.count("\n") > len(IDS) and "(null)" not in table
    assert f"|---|---|---|\n{table}\n" in (ROOT / "docs/doctor.md").read_text()


def suite(root, *words):
    done = rooted(root, "--format=json", *words)
    return {r["id"]: (r["status"], r["cause"]) for r in json.loads(done.stdout)["results"]}


def test_the_node_suite_passes_only_what_is_ok(tmp_path):
    node = Node(gpus=2, roce=True).build(tmp_path)
    expected = {f"node.{id.replace('.', '_')}": ("pass", "") for id in IDS}
    assert suite(tmp_path, "node") == expected
    node.write("dev/dri/renderD128", "EIO")
    node.write("proc/sys/kernel/numa_balancing", "1\n")
    node.set("0000:11:00.0", config=bytes(64))
    expected["node.gpu_access"] = ("fail", "check")
    expected["node.numa_balancing"] = ("skip", "warning")
    expected["node.pcie_acs"] = ("skip", "unknown")
    assert suite(tmp_path, "node") == expected
    assert suite(tmp_path, "node", f"--gpu=^{GPU}")["node.gpu_access"] == ("pass", "")


@pytest.mark.parametrize("lacking", ["gpu", "nic"])
def test_the_node_suite_skips_without_a_gpu_or_nic(tmp_path, lacking):
    Node(**{f"{lacking}s": 0}).build(tmp_path)
    assert set(suite(tmp_path, "node").values()) == {("skip", f"no-{lacking}")}


def test_the_kernel_cases_share_doctors_rules(tmp_path):
    node, cases = Node().build(tmp_path), ("node.kernel_dmabuf", "dmabuf.kernel_config")
    assert set(suite(tmp_path, *cases).values()) == {("pass", "")}
    node.write(f"boot/config-{RELEASE}", kconfig(p2pdma="n"))
    assert [suite(tmp_path, *cases)[case][0] for case in cases] == ["skip", "skip"]
    assert [suite(tmp_path, *cases, "--require=dmabuf")[case][0] for case in cases] == ["fail"] * 2
