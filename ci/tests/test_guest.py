"""gdrcheck-sim --guest. A boot takes seconds, so each test asks several things of one."""

import json
import os
import select
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from diagnosis import Diagnosis
from reports import read_reports, report_options
from support import ROOT, built, environment, need_tools, rocm_prefix, run, skip_if_gone
from test_simulator import PROBE, ask, assert_is_dmabuf, simulate

pytestmark = pytest.mark.guest

PREPARE = ROOT / "tools/sim/guest/prepare"


def prepared(series):
    skip_if_gone(f"guests/{series}")
    need_tools("qemu-system-x86_64", "busybox", "rdma")
    done = run(PREPARE, series)
    assert done.returncode == 0, done.stderr
    return Path(done.stdout.rstrip("\n"))


def guest(series, *options):
    prepared(series)
    return ["--guest", series, *options]


@contextmanager
def running(script, **more):
    """Gives the launcher, and a descriptor that becomes readable when QEMU has ended."""
    command = [built("gdrcheck-sim"), "--rocm", rocm_prefix(), *guest("6.1"), "--"]
    with subprocess.Popen([*command, "sh", "-c", script], env=environment(), text=True,
                          stdout=subprocess.PIPE, stderr=subprocess.PIPE, **more) as launcher:
        try:
            assert launcher.stdout.readline() == "ready\n"
            children = Path(f"/proc/{launcher.pid}/task/{launcher.pid}/children")
            yield launcher, os.pidfd_open(int(children.read_text()))
        finally:
            launcher.kill()


def has_ended(process):
    return bool(select.select([process], [], [], 10)[0])


def test_6_12_imports_dmabufs_and_can_lack_peer_memory():
    options = guest("6.12", "--nics", "2", "--no-peermem")
    answer = ask(options, "kernel", "nics", "description", "dmabuf", "registration")
    assert answer["kernel"].startswith("6.12.")
    assert answer["nics"] == ["rxe0", "rxe1"]
    assert answer["description"] == "2 GPUs, large BAR, SVM, guest 6.12, 2 NICs, no peer memory"
    assert_is_dmabuf(answer["dmabuf"], "/dmabuf")
    assert answer["registration"] == {
        "vram": ["EFAULT"] * 3,
        "host": ["ok"] * 3,
        "dmabuf": "ok",
        "closed dmabuf": "EBADF",
        "client": False,
    }


def test_6_1_has_only_peer_memory():
    answer = ask(guest("6.1"), "kernel", "nics", "dmabuf", "registration")
    assert answer["kernel"].startswith("6.1.")
    assert answer["nics"] == ["rxe0"]
    assert_is_dmabuf(answer["dmabuf"], "/memfd")
    assert answer["registration"] == {
        "vram": ["ok"] * 3,
        "host": ["ok"] * 3,
        "dmabuf": "EOPNOTSUPP",
        "closed dmabuf": "EOPNOTSUPP",
        "client": True,
    }


def test_linux_7_pages_on_demand_and_has_move_notification_built_in(tmp_path):
    """Soft-RoCE gets the second write of verbs.on_demand wrong, until Linux mends that."""
    script = """
        "$@"
        "$1" doctor --format json --sysroot / >doctor.json
        grep -c -e CONFIG_PCI_P2PDMA=y -e MOVE_NOTIFY "/boot/config-$(uname -r)" >lines
        [ "$(id -u)" = 0 ] || exit 0
        busybox umount /boot
        "$1" doctor --format json --sysroot / >without-config.json
    """
    cases = ["verbs.on_demand", "dmabuf.kernel_config", "gdr.route"]
    command = [built("gdrcheck"), "--timeout=600", *cases, *report_options(tmp_path)]
    ran = simulate(*guest("7", "--gpus", "1"), "--", "sh", "-ec", script, "sh", *command,
                   cwd=tmp_path)
    done = read_reports(tmp_path / "r", ran.returncode, ran.stdout, ran.stderr)
    assert done.status == 0 and done.json["properties"]["kernel"].startswith("7.")
    assert done.statuses["dmabuf.kernel_config"] == done.statuses["gdr.route[rocm0,rxe0]"] == "pass"
    on_demand = "verbs.on_demand[rxe0]"
    assert done.statuses[on_demand] == "pass" or done.defects == {on_demand: "rxe-on-demand-offset"}

    def judgement(name):
        found = Diagnosis(0, json.loads((tmp_path / name).read_text())).one("kernel.dmabuf")
        assert found["status"] == "ok"
        return found["evidence"]

    assert (tmp_path / "lines").read_text() == "1\n"
    assert "absent, being built in from Linux 7.1" in judgement("doctor.json")
    if os.getuid() == 0:
        assert "is built in, as from Linux 7.1" in judgement("without-config.json")


@pytest.mark.exhaustive
@pytest.mark.parametrize("series", ["6.1", "6.12"])
def test_the_kernel_avoids_the_instruction_that_qemu_gets_wrong(series):
    done = simulate(*guest(series), "--", "grep", "^flags", "/proc/cpuinfo")
    assert (done.returncode, done.stderr) == (0, "")
    assert "sse4_2" in done.stdout.split() and "cx16" not in done.stdout.split()


def test_the_command_keeps_its_surroundings(tmp_path):
    folder = tmp_path / "a, b"
    folder.mkdir()
    awkward = os.fsdecode(bytes(range(1, 256)))
    script = """
        printf %s "$1" >argument.new && sync argument.new && mv argument.new argument
        printf %s "${2-unset}" >"$TMPDIR/empty"
        shift 2
        "$@" >surroundings
        ls /sys/class/infiniband >nics
        test -w "$AMD_COMGR_CACHE_DIR" || echo "HIP cannot keep its kernels" >&2
        touch "$OUTSIDE" 2>/dev/null
        sleep 600 &
        seq 100000
        echo complaint >/dev/stderr
        exit 42
    """
    temporary = Path("/dev/shm") / f"gdrcheck-test-{os.getpid()}"
    outside = Path("/var/tmp") / temporary.name
    variables = {"AWKWARD": awkward, "LD_PRELOAD": "libm.so.6"}
    temporary.mkdir()
    try:
        done = simulate(*guest("6.1", "--nics", "0"), "--",
                        "sh", "-c", script, "sh", awkward, "", *PROBE, "surroundings",
                        env={**variables, "TMPDIR": temporary, "OUTSIDE": outside},
                        cwd=folder, umask=0o027)
        assert (done.returncode, done.stderr) == (42, "complaint\n")
        assert (temporary / "empty").read_text() == ""
        assert not outside.exists()
    finally:
        shutil.rmtree(temporary)
        outside.unlink(missing_ok=True)
    assert done.stdout.split() == [str(number) for number in range(1, 100001)]
    assert (folder / "argument").read_bytes() == os.fsencode(awkward)
    assert (folder / "nics").read_text() == ""
    on_the_host = ask([], "surroundings", env=variables, cwd=folder, umask=0o027)
    assert json.loads((folder / "surroundings").read_text()) == on_the_host


def test_signals_reach_the_command(tmp_path):
    script = """
        trap 'echo interrupted' INT
        trap 'echo finished >report; trap - TERM; kill $$' TERM
        echo ready
        while :; do sleep 0.1; done
    """

    def heed_interrupts():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with running(script, cwd=tmp_path, preexec_fn=heed_interrupts) as (launcher, qemu):
        launcher.send_signal(signal.SIGINT)
        assert launcher.stdout.readline() == "interrupted\n"
        launcher.terminate()
        assert launcher.wait(60) == 128 + signal.SIGTERM
        assert has_ended(qemu)
    assert (tmp_path / "report").read_text() == "finished\n"


def test_qemu_does_not_outlive_a_killed_launcher():
    with running("echo ready; sleep 600") as (launcher, qemu):
        launcher.kill()
        assert has_ended(qemu)


def test_a_closed_output_breaks_the_commands_pipe():
    with running("echo ready; exec yes") as (launcher, _):
        launcher.stdout.close()
        assert launcher.wait(60) == 128 + signal.SIGPIPE


def test_a_missing_qemu_is_explained(tmp_path):
    for folder in os.environ["PATH"].split(":"):
        for program in Path(folder).glob("*"):
            if not program.name.startswith("qemu") and not (tmp_path / program.name).is_symlink():
                (tmp_path / program.name).symlink_to(program)
    done = simulate(*guest("6.1"), "--", sys.executable, env={"PATH": tmp_path})
    assert done.returncode == 125 and "cannot run qemu-system-x86_64" in done.stderr


def test_prepare_builds_once_recovers_and_follows_its_sources(tmp_path):
    """On a copy of an unpacked kernel, so that nothing is downloaded."""
    kernel = prepared("6.1").parent
    copy = tmp_path / "guests" / kernel.name
    shutil.copytree(kernel, copy, ignore=shutil.ignore_patterns("initramfs-*", "vmlinux"))
    scripts = shutil.copytree(PREPARE.parent, tmp_path / "scripts")
    with (scripts / "init").open("a") as init:
        init.write("# changed\n")
    with (scripts / "make-initramfs").open("a") as maker:
        maker.write(f"echo built >>'{tmp_path}/builds'; sleep 1; test -e '{tmp_path}/succeed'\n")

    def start():
        return subprocess.Popen([scripts / "prepare", "6.1"], stdout=subprocess.PIPE, text=True,
                                env=environment(GDRCHECK_CACHE=tmp_path))

    failed = start()
    assert failed.communicate()[0] == "" and failed.returncode != 0
    (tmp_path / "succeed").touch()
    first, second = [process.communicate()[0] for process in (start(), start())]
    initramfs = Path(first.rstrip("\n"))
    assert first == second and initramfs.name != prepared("6.1").name
    assert list(copy.glob("initramfs-*")) == [initramfs]
    assert b"# changed\n" in initramfs.read_bytes()
    assert (tmp_path / "builds").read_text() == "built\n" * 2
