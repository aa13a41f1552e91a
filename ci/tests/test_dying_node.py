"""A run on a node that logs faults, is suspended, has a stuck device, or goes down."""

import ctypes
import json
import os
import signal
import time

import pytest

from guests import guest, launcher, need_root_for
from nodes import Node
from reports import run_reporting
from support import built, cannot_run, run
from test_supervisor import finish, started, traced_numbers

FAULT = "amdgpu 0000:15:00.0: AMD-Vi: Event logged [IO_PAGE_FAULT domain=0x0012 flags=0x0020]"


def report(path, folder):
    done = run(built("gdrcheck"), "report", path, "--tap", folder / "merged.tap")
    return done, (folder / "merged.tap").read_text()


def test_a_killed_run_leaves_a_journal_that_names_its_case(tmp_path):
    (tmp_path / "r.json").write_text("yesterday's")
    with started(tmp_path, "good", "bad.crash", "bad.traceable", "later") as process:
        traced_numbers(tmp_path / "waiting")
        process.kill()
    journal = tmp_path / "r.json.journal"
    whole = journal.read_bytes()
    for path, end in ((journal, b""), (tmp_path / "r.json", b""), (journal, b'{"id": "la\0\0')):
        journal.write_bytes(whole + end)
        done, tap = report(path, tmp_path)
        assert done.returncode == 1 and "bad.traceable: this case was running" in done.stdout
        assert tap.count("\nok ") == 3 and tap.count("\nnot ok ") == 2 and "later" not in tap


def test_the_journal_goes_when_the_report_is_written(misbehaving, tmp_path):
    assert misbehaving("good", "bad.crash").status == 1
    assert run(built("gdrcheck"), "nothing", "--json", tmp_path / "r.json").returncode == 2
    assert not list(tmp_path.glob("*.journal"))


@pytest.mark.slow
def test_a_suspended_run_does_not_time_out(tmp_path):
    with started(tmp_path, "held.until_told", "later", "--timeout=2", "--deadline=3") as process:
        both = [process.pid, *traced_numbers(tmp_path / "waiting")]
        for number, pause in ((signal.SIGSTOP, 3.5), (signal.SIGCONT, 0.3)):
            for each in both:
                os.kill(each, number)
            time.sleep(pause)
        (tmp_path / "told").touch()
        done = finish(process, tmp_path)
    assert set(done.statuses.values()) == {"pass"}, done.problems


@pytest.mark.slow
def test_a_device_with_an_unkillable_process_is_not_used_again(tmp_path):
    ptrace_seize, wait_all = 0x4206, 0x40000000
    words = ["held.in_driver", "held.next", "later"]
    with started(tmp_path, *words, "--timeout=2", "--gpu=none") as process:
        [worker] = traced_numbers(tmp_path / "waiting")
        libc = ctypes.CDLL(None, use_errno=True)
        if libc.ptrace(ctypes.c_long(ptrace_seize), ctypes.c_long(worker), None, None):
            cannot_run(f"ptrace: {os.strerror(ctypes.get_errno())}")
        try:
            done = finish(process, tmp_path)
        finally:
            os.kill(worker, signal.SIGKILL)
            os.waitpid(worker, wait_all)
    assert done.verdict("held.in_driver[host]") == ("error", "unkillable")
    assert done.verdict("held.next[host]") == ("skip", "device-stuck")
    assert done.status == 1 and done.statuses["later.last"] == "pass"


@pytest.fixture
def logging(tmp_path):
    """Runs a case that logs the message, on a node whose log already holds an old fault."""

    def run_with(message):
        Node(gpus=2, nics=1).build(tmp_path / "node").write("dev/kmsg", f"3,1,1,-;{FAULT}\n")
        env = {"NODE_ROOT": tmp_path / "node", "KERNEL_SAYS": message}
        words = ["logged", "--gpu=^0000:25:00.0"]
        return run_reporting(tmp_path, built("tests/gdrcheck-rooted"), *words, env=env)

    return run_with


@pytest.mark.parametrize(
    "message, status, kind",
    [
        (FAULT, "fail", "an IOMMU fault"),
        ("DMAR: [DMA Write NO_PASID] Request device [16:00.0] fault addr 0x10", "fail", "an IOMMU"),
        ("amdgpu 0000:15:00.0: amdgpu: GPU reset begin!", "fail", "a GPU reset"),
        ("NVRM: Xid (PCI:0000:15:00): 79, GPU has fallen off the bus.", "fail", "a GPU reset"),
        ("pcieport 0000:11:00.0: AER: Uncorrectable error from 0000:12:00.0", "fail", "a PCIe"),
        ("mlx5_core 0000:16:00.0: AER: aer_uncor_severity: 0x00062010", "fail", "a PCIe error"),
        ("BUG: kernel NULL pointer dereference, address: 00000008", "fail", "a kernel oops"),
        ("Oops: 0000 [#1] PREEMPT SMP NOPTI", "fail", "a kernel oops"),
        ("mlx5_core 0000:16:00.0: PCIe Bus Error: severity=Corrected", "skip", "a corrected PCIe"),
    ],
)
def test_a_fault_in_the_kernel_log_stands_beside_its_case(logging, message, status, kind):
    done = logging(message)
    assert done.statuses["harness.kernel_log"] == status and done.status == (status == "fail")
    summary = done.results["harness.kernel_log"]["message"]
    assert summary.startswith(f"the kernel logged {kind}")
    assert summary.endswith(f" during logged.noisy: {message}")
    assert done.results["logged.noisy"]["message"].endswith(message)
    assert not done.results["logged.quiet"]["message"]


@pytest.mark.parametrize(
    "message",
    [
        "EXT4-fs (sda1): mounted filesystem",
        "traps: python[77] general protection fault ip:7f00 sp:7ffc error:0 in libc.so.6",
        "NVRM: Xid (PCI:0000:15:00): 31, pid=77, Ch 00000008, MMU Fault",
        "watchdog: BUG: soft lockup - CPU#0 stuck for 23s!",
        "{1}[Hardware Error]:   aer_uncor_severity: 0x00062010",
        FAULT.replace(":15:", ":25:"),
        "NVRM: Xid (PCI:0000:25:00): 79, GPU has fallen off the bus.",
    ],
)
def test_other_lines_fail_nothing(logging, message):
    done = logging(message)
    assert done.statuses == {"logged.noisy": "pass", "logged.quiet": "pass"}
    assert done.json["properties"]["kernel_log"] == "read"


@pytest.mark.parametrize(
    "line, count", [("audit: x", 5000), ("mlx5_core 0000:16:00.0: AER: Corrected error", 200)]
)
def test_a_flood_does_not_hide_the_fault_after_it(logging, line, count):
    done = logging(f"{line}\n3,2,2,-;" * count + FAULT)
    assert done.verdict("harness.kernel_log") == ("fail", "kernel-log")


def test_a_fault_during_discovery_is_blamed_on_no_case(tmp_path):
    Node().build(tmp_path / "node").write("dev/kmsg", "")
    env = {"NODE_ROOT": tmp_path / "node", "KERNEL_SAYS_IN_DISCOVERY": FAULT}
    done = run_reporting(tmp_path, built("tests/gdrcheck-rooted"), "logged.quiet", env=env)
    assert done.results["harness.kernel_log"]["message"].endswith(f" between cases: {FAULT}")
    assert not done.results["logged.quiet"]["message"]


def test_an_unreadable_log_is_said_to_be_so(tmp_path):
    Node().build(tmp_path / "node")
    env = {"NODE_ROOT": tmp_path / "node"}
    done = run_reporting(tmp_path, built("tests/gdrcheck-rooted"), "logged.quiet", env=env)
    assert done.status == 0 and "The kernel log is unreadable (/dev/kmsg: No such" in done.stdout
    assert done.json["properties"]["kernel_log"].startswith("unreadable")


@pytest.mark.guest
def test_a_real_panic_leaves_a_journal_with_the_verdict(tmp_path):
    need_root_for("making the guest's kernel panic")
    program = f"{built('tests/gdrcheck-misbehaving')} --timeout=600"
    script = f"""
        {program} guest.logs_a_fault --json {tmp_path}/logged.json
        {program} gdr.control gdr.route guest.panics memory.fill --json {tmp_path}/r.json
    """
    env = {"MAY_HARM_THE_KERNEL": "yes"}
    assert run(*launcher(guest(1)), "sh", "-c", script, env=env, timeout=1800).returncode == 125

    [case, harness] = json.loads((tmp_path / "logged.json").read_text())["results"]
    assert "GPU reset begin" in case["message"] and harness["status"] == "fail"
    done, tap = report(tmp_path / "r.json.journal", tmp_path)
    assert done.returncode == 1 and "guest.panics[rocm0]: this case was running" in done.stdout
    assert "gdr.route[rocm0,rxe0]" in tap and "memory.fill[rocm0,device]" not in tap
    assert '"verdict": "proven"' in (tmp_path / "r.json.journal").read_text()
