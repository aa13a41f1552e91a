"""doctor on a running node: real ROCm on the simulated driver, and a real kernel in QEMU."""

import json
import os
import re
import shlex
import shutil

import pytest

from diagnosis import Diagnosis, diagnose
from support import ROOT, built, need_tools, rocm_prefix, run

PAIR = "0000:10:00.0 rxe0"

# A switch, root ports with ACS on, off and absent, and a second host bridge on another NUMA node.
TOPOLOGY = """
-object memory-backend-ram,id=m0,size=2G -numa node,nodeid=0,cpus=0,memdev=m0
-object memory-backend-ram,id=m1,size=2G -numa node,nodeid=1,memdev=m1
-device pcie-root-port,id=rp1,bus=pcie.0,addr=12,chassis=1,x-speed=16,x-width=16
-device x3130-upstream,id=up,bus=rp1
-device xio3130-downstream,id=dn1,bus=up,chassis=2
-device xio3130-downstream,id=dn2,bus=up,chassis=3
-device virtio-rng-pci,bus=dn1
-object memory-backend-ram,id=bar,size=256M -device ivshmem-plain,memdev=bar,bus=dn2
-device pcie-root-port,id=rp2,bus=pcie.0,addr=13,chassis=4,disable-acs=on
-device virtio-rng-pci,bus=rp2
-device ioh3420,id=rp3,bus=pcie.0,addr=14,chassis=5
-device virtio-rng-pci,bus=rp3
-device pxb-pcie,id=host2,bus=pcie.0,addr=15,bus_nr=128,numa_node=1
-device pcie-root-port,id=rp4,bus=host2,chassis=6
-device virtio-rng-pci,bus=rp4
"""


def simulate(node, *command, **more):
    if "--guest" in node:
        need_tools("qemu-system-x86_64")
    launcher = [built("gdrcheck-sim"), "--rocm", rocm_prefix(), *node, "--"]
    return run(*launcher, *command, timeout=1800, **more)


def diagnose_simulated(node, *words, before=()):
    patience = ["--timeout=600"] if "--guest" in node else []
    done = simulate(node, *before, built("gdrcheck"), "doctor", "--format=json", *patience, *words)
    assert done.returncode in (0, 1), done.stderr
    return Diagnosis(done.returncode, json.loads(done.stdout))


def need_root():
    """The guest runs commands as the caller."""
    if os.getuid():
        pytest.skip("only root can mount over the guest's files and read ACS")


@pytest.mark.sim
def test_gpus_without_a_pci_device_are_unknown_and_the_simulation_is_named(tmp_path):
    without_pci = ["env", f"GDRCHECK_SIM_SYSROOT={tmp_path}"]
    done = diagnose_simulated([], "--require=gpu=2", before=without_pci)
    assert done.status == 0 and done.json["simulated"] and done.one("require")["status"] == "ok"
    assert [finding["status"] for finding in done.all("gpu.access")] == ["ok"] * 3
    for id in ("gpu.bar", "pcie.link", "iommu"):
        assert done.one(id, "0000:11:00.0")["status"] == "unknown"

    assert "SIMULATED" in simulate([], built("gdrcheck"), "capture", tmp_path).stdout
    static = diagnose_simulated([], "--brief", "--node=n")
    assert diagnose("--sysroot", tmp_path, "--node=n") == static
    for form in ([], ["--brief"]):
        assert "SIMULATED" in run(built("gdrcheck"), "doctor", "--sysroot", tmp_path, *form).stdout


@pytest.mark.sim
@pytest.mark.parametrize("brief", [True, False])
def test_brief_starts_no_runtime(tmp_path, brief):
    words = ["doctor", "--require=gpu", *["--brief"] * brief]
    trace = ["env", "LD_DEBUG=files", f"LD_DEBUG_OUTPUT={tmp_path}/loaded"]
    done = simulate([], *trace, built("gdrcheck"), *words)
    assert done.returncode == 0, done.stdout
    loaded = "".join(path.read_text() for path in tmp_path.glob("loaded.*"))
    assert "libc.so" in loaded
    assert ("libamdhip64" in loaded, "libibverbs" in loaded) == (not brief, not brief)


@pytest.mark.guest
def test_a_live_transfer_makes_the_pair_ready_and_leaves_the_kernels_warning():
    done = diagnose_simulated(["--guest", "6.12", "--gpus", "1"], "--require=gpu,nic,dmabuf")
    assert (done.pairs[PAIR]["routes"], done.pairs[PAIR]["status"]) == (["dmabuf", "peermem"], "ok")
    assert done.one("gdr.route", PAIR)["evidence"] == "verified by dmabuf and peermem"
    assert {finding["status"] for finding in done.all("require")} == {"ok"}
    failed = [id for (id, _), status in done.problems.items() if status == "fail"]
    assert failed == ["kernel.dmabuf"]
    assert "libibverbs lists it" in done.one("nic.provider")["evidence"]


@pytest.mark.guest
def test_the_live_test_uses_the_gid_that_is_asked_for():
    done = diagnose_simulated(["--guest", "6.12", "--gpus", "1"], "--gid-index=99", "--timeout=300")
    finding = done.one("gdr.route", PAIR)
    assert finding["status"] == "unknown" and "no GID at index 99" in finding["evidence"]


@pytest.mark.guest
def test_a_listed_client_that_does_not_work_is_overruled():
    done = diagnose_simulated(["--guest", "6.1", "--gpus", "1", "--small-bar"])
    assert done.status == 1 and done.one("peermem")["status"] == "warn"
    assert "disagrees with sysfs" in done.one("peermem")["evidence"]
    assert done.one("kernel.dmabuf")["status"] == done.one("gdr.route")["status"] == "fail"
    assert "EFAULT" in done.one("gdr.route")["evidence"]
    assert (done.pairs[PAIR]["routes"], done.pairs[PAIR]["status"]) == ([], "fail")


@pytest.mark.guest
def test_a_nic_that_libibverbs_does_not_list_fails():
    need_root()
    script = 'mount -t tmpfs none /etc/libibverbs.d && exec "$@"'
    hide = ["unshare", "--mount", "sh", "-c", script, "-"]
    done = diagnose_simulated(["--guest", "6.1", "--gpus", "1"], before=hide)
    finding = done.one("nic.provider", "rxe0")
    assert (done.status, finding["status"]) == (1, "fail")
    assert "does not list it" in finding["evidence"] and "provider library" in finding["remedy"]
    assert done.one("gdr.route")["status"] == "unknown"


@pytest.mark.guest
def test_the_node_suite_on_a_node_with_a_gpu_and_a_nic(simulated):
    need_tools("qemu-system-x86_64")
    done = simulated(["--guest", "6.1", "--gpus", "1"], "node")
    assert done.status == 0, done.problems
    for case in ("peermem", "gpu_driver", "gpu_access", "nic_provider", "nic_port"):
        assert done.statuses[f"node.{case}"] == "pass"
    assert done.verdict("node.kernel_dmabuf") == ("skip", "warning")
    assert done.statuses["node.pcie_acs"] == done.statuses["node.gpu_bar"] == "pass"


def qemu_with_topology(folder, iommu, kernel_argument):
    """A stand-in on PATH, which gives the simulator's QEMU more devices."""
    script = folder / "qemu-system-x86_64"
    qemu, devices = shlex.quote(shutil.which(script.name)), " ".join(TOPOLOGY.split())
    script.write_text(f"""#!/bin/bash
words=("$@")
for i in "${{!words[@]}}"; do
    [ "${{words[i]}}" != -append ] || words[i+1]+=" {kernel_argument}"
done
# The kernel's driver for AMD's IOMMU does not start without that instruction.
[ {iommu} != amd-iommu ] || words=("${{words[@]/ clearcpuid=cx16/}}")
exec {qemu} -device {iommu} "${{words[@]}}" {devices}
""")
    script.chmod(0o755)
    return {"PATH": f"{folder}:{os.environ['PATH']}"}


def lspci_says(listing, address, pattern):
    [block] = [block for block in listing.split("\n\n") if block.startswith(address)]
    return re.search(pattern, block)


@pytest.mark.guest
@pytest.mark.parametrize(
    "iommu, argument, status, domain",
    [
        ("intel-iommu", "intel_iommu=on", "warn", "DMA"),
        pytest.param("amd-iommu", "iommu=pt", "ok", "identity", marks=pytest.mark.exhaustive),
    ],
)
def test_the_pcie_readers_on_a_real_sysfs(tmp_path, iommu, argument, status, domain):
    need_root()
    need_tools("qemu-system-x86_64", "lspci")
    script = ["bash", ROOT / "ci/tests/guest_pcie.sh", built("gdrcheck")]
    env = qemu_with_topology(tmp_path, iommu, argument)
    done = simulate(["--guest", "6.12", "--nics", "0"], *script, env=env, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert run("tar", "-xf", "captures.tar", cwd=tmp_path).returncode == 0
    root, user = (
        Diagnosis(None, json.loads((tmp_path / f"{who}.json").read_text()))
        for who in ("root", "user")
    )
    for who, seen in (("root", root), ("user", user)):
        assert diagnose("--sysroot", tmp_path / who, "--node=guest").json == seen.json

    gpu, listing = "0000:04:00.0", (tmp_path / "lspci.txt").read_text()
    distances = dict(switch="switch", clear="host-bridge", plain="host-bridge", far="system")
    assert {pair["nic"]: pair["distance"] for pair in root.json["pairs"]} == distances
    acs = {nic: root.one("pcie.acs", f"{gpu} {nic}")["evidence"] for nic in distances}
    path = f"{gpu} - 0000:02:01.0 - 0000:01:00.0 - 0000:02:00.0 - 0000:03:00.0"
    assert acs["switch"] == f"no redirect on the path {path}"
    for nic, port in dict(clear="0000:00:13.0", plain="0000:00:14.0", far="0000:80:00.0").items():
        for bridge in ("0000:00:12.0", port):
            redirects = lspci_says(listing, bridge, r"ACSCtl:.*ReqRedir\+ CmpltRedir\+")
            assert bool(redirects) == (bridge in ("0000:00:12.0", "0000:80:00.0"))
            assert bool(redirects) == (f"{bridge} has ReqRedir+ CmpltRedir+" in acs[nic])
        assert "as expected in a virtual machine" in acs[nic]
    assert {finding["status"] for finding in user.all("pcie.acs")} == {"unknown"}
    assert "only root" in user.one("pcie.acs", f"{gpu} switch")["evidence"]

    link = lspci_says(listing, "0000:03:00.0", r"LnkSta:\s+Speed (.+?)GT/s.*?x(\d+)")
    speed, width = link.groups()
    assert f"03:00.0 runs at {speed} GT/s x{width}" in root.one("pcie.link", "switch")["evidence"]
    for finding in root.all("iommu"):
        assert finding["status"] == status and f"its domain is {domain}" in finding["evidence"]
    refusal = user.one("gpu.access", "/dev/kfd")
    assert refusal["status"] == "fail" and "EACCES (mode 0660" in refusal["evidence"]
    assert "-aG video" in refusal["remedy"]
