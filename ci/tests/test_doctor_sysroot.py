"""capture, and sysroots that are hostile, incomplete or garbled."""

import os
import random
import shutil
import struct

import pytest

from diagnosis import GPU, diagnose, doctor, rooted
from nodes import ACS_DEFAULT, RELEASE, SERIAL, Node, kconfig
from support import built, need_tools, run

TROUBLED = {
    "gpus": 3,
    "nics": 2,
    "management_nics": 2,
    "partitions": 2,
    "ours": (0, 2),
    "switch_acs": ACS_DEFAULT,
    "iommu": "DMA",
    "bar": 1 << 28,
    "peermem": None,
    "configs": {"proc/config.gz": kconfig(move_notify="n"), "boot/config-{}": kconfig()},
}


def files_in(folder):
    return sorted(path for path in folder.rglob("*") if path.is_file() and not path.is_symlink())


def captured(node, folder):
    done = rooted(node.root, "capture", folder)
    assert done.returncode == 0, done.stderr
    return folder


@pytest.mark.parametrize(
    "description",
    [
        {},
        TROUBLED,
        {"configs": {}, "iommu": None},
        TROUBLED | {"virtual": True},
        TROUBLED | {"nvidia": (1, 2)},
    ],
)
def test_a_capture_gives_the_same_findings_and_identifies_nothing(tmp_path, description):
    node = Node(**description).build(tmp_path / "node")
    node.write("dev/kfd", "EACCES 0660 0 render")
    copy = captured(node, tmp_path / "copy")
    assert diagnose("--sysroot", copy, "--node=n") == diagnose("--sysroot", node.root, "--node=n")

    marks = [f"{SERIAL:x}", str(SERIAL), f"{SERIAL >> 20:x}", "192.0.2.7"]
    marks = [mark.encode() for mark in marks] + [struct.pack("<Q", SERIAL)[:4]]
    before, after = (b"".join(p.read_bytes() for p in files_in(f)) for f in (node.root, copy))
    assert all(mark in before and mark not in after for mark in marks)


def test_a_capture_of_this_machine_gives_its_findings(tmp_path):
    assert run(built("gdrcheck"), "capture", tmp_path).returncode == 0
    here, there = diagnose("--brief", "--node=n"), diagnose("--sysroot", tmp_path, "--node=n")
    assert here == there and here.one("limits.nofile")["status"] != "unknown"


def test_capture_overwrites_nothing(tmp_path):
    (tmp_path / ".notes").write_text("mine")
    for target, cause in [("", "not empty"), (".notes", "Not a directory"), ("a/b", "No such")]:
        done = run(built("gdrcheck"), "capture", tmp_path / target)
        assert done.returncode == 2 and cause in done.stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_a_capture_that_cannot_be_written_says_so(tmp_path):
    done = run("sh", "-c", 'ulimit -f 0; exec "$0" capture "$1"', built("gdrcheck"), tmp_path)
    assert done.returncode == 2 and "not complete" in done.stderr
    done = doctor("--sysroot", tmp_path)
    assert done.returncode == 2 and "manifest is cut short" in done.stderr


@pytest.fixture(scope="module")
def failing_capture(tmp_path_factory):
    folder = tmp_path_factory.mktemp("capture")
    node = Node(gpus=1, nics=1).build(folder / "node")
    node.unbind_gpu(0)
    return captured(node, folder / "a")


def through_git(option):
    git = f"git -c user.name=a -c user.email=a@example.org -c {option}"
    return f"{git} init -q a && {git} -C a add -A && {git} -C a commit -qm a && {git} clone -q a b"


# Each makes b from a, and the cause is None if b has to give the same answer.
TRIPS = {
    "git": (through_git("core.autocrlf=false"), None),
    "git with autocrlf": (through_git("core.autocrlf=true"), None),
    "git without links": (through_git("core.symlinks=false"), "was a link to"),
    "tar": ("mkdir b && tar -C a -c . | tar -C b -x", None),
    "notes": ("mv a b && touch b/notes.txt b/sys/class/.DS_Store", None),
    "no hidden files": ("mv a b && find b -name '.?*' -delete", None),
    "a link to it": ("ln -s a b", None),
    "links copied": ("cp -a a b && rm b/sys/bus/pci/devices/* && "
                     "cp -r a/sys/kernel b/sys/bus/pci/devices/0000:00:00.0", "sys/bus/pci/"),
    "a lost folder": ("mv a b && rm -r b/dev", "dev is missing"),
    "an emptied file": ("mv a b && : > b/proc/cmdline", "is now a file of 0 bytes"),
    "a changed byte": ("mv a b && echo 1 > b/proc/sys/kernel/numa_balancing", "numa_balancing was"),
    "an added device": ("mv a b && mkdir b/sys/class/infiniband/x", "infiniband/x was added"),
    "line ends": ("mv a b && sed -i 's/$/\\r/' b/*.manifest", "line ends"),
    "half a manifest": ("mv a b && sed -i '20,$d' b/*.manifest", "manifest is cut short"),
    "no manifest": ("mv a b && rm b/*.manifest", "manifest is missing"),
    "only one folder": ("mkdir b && mv a/sys b", "manifest is missing"),
    "a pipe": ("mv a b && rm b/*.manifest && mkfifo b/gdrcheck.manifest", "not a regular file"),
}


@pytest.mark.parametrize("trip", TRIPS)
def test_a_capture_keeps_its_answer_or_is_refused(failing_capture, tmp_path, trip):
    script, cause = TRIPS[trip]
    need_tools(*["git"] * ("git" in trip))
    done = run("sh", "-c", f'cp -a "$0" a && {script}', failing_capture, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    done = doctor("--sysroot", tmp_path / "b", "--node=n", "--verbose")
    if cause:
        assert (done.returncode, done.stdout) == (2, "") and cause in done.stderr
    else:
        before = doctor("--sysroot", failing_capture, "--node=n", "--verbose")
        assert (done.returncode, done.stdout) == (1, before.stdout)


def test_the_refusal_says_how_to_judge_an_edited_capture(tmp_path):
    copy = captured(Node(numa_balancing=1).build(tmp_path / "node"), tmp_path / "my copy")
    (copy / "proc/sys/kernel/numa_balancing").write_text("0\n")
    advice = doctor("--sysroot", copy).stderr.partition("run: ")[2]
    assert advice and run("sh", "-c", advice).returncode == 0
    assert diagnose("--sysroot", copy).problems == {}


def test_a_sysroot_saved_on_windows_gives_the_same_findings(tmp_path):
    root = Node(**TROUBLED).build(tmp_path).root
    before = diagnose("--sysroot", root)
    for path in files_in(root):
        text = path.read_bytes()
        if b"\0" not in text:
            mark = b"\xef\xbb\xbf" * (path.name in ("vendor", "state", "osrelease"))
            path.write_bytes(mark + text.replace(b"\n", b"\r\n"))
    assert diagnose("--sysroot", root) == before


@pytest.mark.parametrize("relative", [False, True])
def test_links_never_lead_out_of_a_sysroot(tmp_path, relative):
    outside = tmp_path / "outside"
    outside.mkdir()
    (outside / f"config-{RELEASE}").write_text(kconfig())
    node = Node(configs={}).build(tmp_path / "node")
    (node.root / "boot").symlink_to("../" * 30 * relative + str(outside))
    assert (node.root / f"boot/config-{RELEASE}").exists()
    assert diagnose("--sysroot", node.root).one("kernel.dmabuf")["status"] == "unknown"

    node.write(f"{str(outside)[1:]}/config-{RELEASE}", kconfig(p2pdma="n"))
    for root in (node.root, captured(node, tmp_path / "copy")):
        assert diagnose("--sysroot", root).one("kernel.dmabuf")["status"] == "warn"


def test_an_empty_sysroot_is_unknown_throughout(tmp_path):
    done = diagnose("--sysroot", tmp_path)
    assert {finding["status"] for finding in done.json["findings"]} == {"unknown"}
    assert done.json["node"] == str(tmp_path)
    assert "is it a sysroot?" in doctor("--sysroot", tmp_path).stderr


DAMAGE = {
    "missing": lambda path: None,
    "empty": lambda path: path.touch(),
    "noise": lambda path: path.write_bytes(b"\xff" + random.Random(path.name).randbytes(70000)),
    "pipe": os.mkfifo,
    "folder": lambda path: path.mkdir(),
    "loop": lambda path: path.symlink_to(path.name),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_no_damaged_file_gives_a_crash_or_a_false_alarm(tmp_path, damage):
    root = captured(Node().build(tmp_path / "node"), tmp_path / "copy")
    doubted = set()
    for path in [root / "gdrcheck.manifest", *root.rglob(".captured")]:
        path.unlink()
    for path in files_in(root):
        contents = path.read_bytes()
        path.unlink()
        DAMAGE[damage](path)
        done = diagnose("--sysroot", root, timeout=60)
        # A device node that is missing is how a container withholds a NIC.
        withheld = damage == "missing" and path.parent == root / "dev/infiniband"
        assert done.status == 0, path
        assert {id for (id, _), status in done.problems.items() if status != "unknown"} == (
            {"container"} if withheld else set()
        ), path
        doubted |= {id for id, _ in done.problems}
        shutil.rmtree(path) if damage == "folder" else path.unlink(missing_ok=True)
        path.write_bytes(contents)
    expected = """kernel.dmabuf gpu.driver gpu.bar nic.provider nic.port pcie.acs pcie.link iommu
        limits.memlock limits.nofile numa_balancing"""
    assert doubted >= set(expected.split())


def test_a_capability_list_that_goes_round_is_unknown(tmp_path):
    space = bytearray(4096)
    struct.pack_into("<I", space, 0x100, 0x100 << 20 | 1)
    Node().build(tmp_path).set("0000:11:00.0", config=bytes(space))
    assert diagnose("--sysroot", tmp_path).problems == {("pcie.acs", f"{GPU} mlx5_0"): "unknown"}


@pytest.mark.valgrind
def test_doctor_under_valgrind(tmp_path):
    need_tools("valgrind")
    Node(**TROUBLED).build(tmp_path)
    valgrind = ["valgrind", "-q", "--leak-check=full", "--error-exitcode=9"]
    words = ["--sysroot", tmp_path, "--gpu=rocm0", "--nic=^irdma0", "--require=gpu,nic,gdr"]
    done = run(*valgrind, built("gdrcheck"), "doctor", *words)
    assert (done.returncode, done.stderr) == (0, "")
