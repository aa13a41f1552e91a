"""Whatever a case or a runtime does, it costs one result, and the run goes on."""

import ctypes
import fcntl
import os
import re
import shutil
import signal
import subprocess
import time
from contextlib import contextmanager

import pytest

from reports import read_reports, report_options, run_reporting
from support import built, cannot_run, environment


def traced_numbers(path, count=1):
    give_up = time.monotonic() + 60
    while not path.exists() or path.read_text().count("\n") < count:
        assert time.monotonic() < give_up, f"nothing was written to {path}"
        time.sleep(0.01)
    return [int(line) for line in path.read_text().split()]


def is_running(process):
    try:
        with open(f"/proc/{process}/stat") as stat:
            return stat.read().rpartition(") ")[2][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


@contextmanager
def started(folder, *words, env=None, **more):
    command = [built("tests/gdrcheck-misbehaving"), *words, *report_options(folder)]
    variables = environment(TRACES=folder, **(env or {}))
    with subprocess.Popen(command, env=variables, stdout=subprocess.PIPE, **more) as process:
        try:
            yield process
        finally:
            process.kill()


def finish(process, folder):
    stdout = process.communicate(timeout=60)[0].decode()
    return read_reports(folder / "r", process.returncode, stdout)


@pytest.fixture
def broken_rocm(tmp_path):
    (tmp_path / "rocm/lib").mkdir(parents=True)
    for name in ("libamdhip64.so.6", "libhsa-runtime64.so.1"):
        shutil.copy(built("tests/libbroken_runtime.so"), tmp_path / "rocm/lib" / name)
    return tmp_path / "rocm"


@pytest.mark.parametrize(
    "case, cause, words",
    [
        ("crash", "crash", r"SIGSEGV; last step: \S+misbehaving.c:\d+: about to crash \(round 3\)"),
        ("abort", "crash", "SIGABRT"),
        ("kill_group", "crash", "SIGTERM"),
        ("exit", "exit", "exited with status 0"),
        ("quick_exit", "exit", "exited with status 0"),
        ("thread_exit", "exit", "exited with status 0"),
        ("close_descriptors", "exit", "exited with status 2"),
        ("overwrite_record", "broken", "overwrote the verdict"),
        ("nothing_checked", "no-checks", r"misbehaving.c:\d+: the case checked nothing"),
        ("hang", "timeout", "timed out after 1.5 s"),
        ("block_signals", "timeout", "timed out"),
        ("stop", "timeout", "timed out"),
        ("print_for_ever", "timeout", "timed out"),
        ("fail_then_crash", "crash", "SIGABRT.*clean-up; it had already failed: .*the first fault"),
    ],
)
def test_one_error_and_the_run_goes_on(misbehaving, case, cause, words):
    timeout = "1.5" if cause == "timeout" else "60"
    run = misbehaving("good.first", f"bad.{case}", "later", "--timeout", timeout)
    assert run.statuses == {"good.first": "pass", f"bad.{case}": "error", "later.last": "pass"}
    assert run.verdict(f"bad.{case}") == ("error", cause)
    assert re.search(words, run.results[f"bad.{case}"]["message"])
    assert run.status == 1 and run.json["complete"]


def test_a_crash_keeps_unflushed_output_and_names_the_case_before(misbehaving):
    crash = misbehaving("good.first", "bad.crash").results["bad.crash"]
    assert crash["output"] == "last words"
    assert crash["message"].endswith("the process had last finished good.first")


def test_a_case_has_its_own_timeout(misbehaving):
    assert "after 1 s" in misbehaving("bad.own_timeout").problems["bad.own_timeout"]


def test_a_failure_in_a_forked_child_counts(misbehaving):
    run = misbehaving("bad.fail_in_child")
    assert run.problems["bad.fail_in_child"].endswith("1 + 1: expected 3, got 2")


def test_a_worker_that_dies_between_cases_is_not_lost(misbehaving):
    run = misbehaving("bad.crash_afterwards", "bad.slow", "later")
    assert re.search("SIGBUS.*bad.crash_afterwards", run.problems["harness.idle_worker"])
    assert run.statuses["later.last"] == "pass" and run.status == 1


def processes(run):
    return {id: result["observed"].get("process") for id, result in run.results.items()}


def test_workers_stay_warm_until_something_fails(misbehaving):
    process = processes(misbehaving("good", "bad.hostile_skip", "later"))
    assert process["good.first"] == process["good.second"] == process["later.last"]
    assert process["good.fresh"] != process["good.first"]

    process = processes(misbehaving("good", "bad.wrong_answer", "later"))
    assert process["later.last"] != process["good.second"]


def test_isolate_gives_each_case_a_process(misbehaving):
    assert len(set(processes(misbehaving("good", "later", "--isolate")).values())) == 4


def test_jobs_run_at_once_and_keep_the_order(misbehaving, tmp_path):
    with started(tmp_path, "bad.hang", "bad.block_signals", "--jobs=2") as process:
        assert all(map(is_running, traced_numbers(tmp_path / "waiting", 2)))
        process.terminate()
    words = ["good", "bad.slow", "bad.crash", "later"]
    assert list(misbehaving(*words, "--jobs=8").statuses.items()) == list(
        misbehaving(*words).statuses.items()
    )


def test_more_jobs_than_descriptors_still_finish(tmp_path):
    limited = ["sh", "-c", 'ulimit -n 12 && exec "$@"', "sh", built("tests/gdrcheck-misbehaving")]
    run = run_reporting(tmp_path, *limited, "good", "--repeat=20", "--jobs=64")
    assert run.status == 0, run.problems


def test_strays_are_killed_and_hold_nothing_up(misbehaving, tmp_path):
    assert misbehaving("bad.stray", "later").status == 0
    assert not any(map(is_running, traced_numbers(tmp_path / "strays", 2)))


def test_children_of_the_shell_that_started_it_are_spared(tmp_path):
    script = 'sleep 600 >/dev/null 2>&1 & echo $! >"$TRACES/sleeper"; exec "$@"'
    command = ["sh", "-c", script, "sh", built("tests/gdrcheck-misbehaving"), "bad.stray"]
    run_reporting(tmp_path, *command, env={"TRACES": tmp_path})
    [sleeper] = traced_numbers(tmp_path / "sleeper")
    assert is_running(sleeper)
    os.kill(sleeper, signal.SIGKILL)


def test_an_inherited_ignored_sigchld_hides_no_crash(misbehaving):
    run = misbehaving("bad.crash", preexec_fn=lambda: signal.signal(signal.SIGCHLD, signal.SIG_IGN))
    assert run.verdict("bad.crash") == ("error", "crash")


def test_a_child_that_cannot_be_reaped_is_abandoned(tmp_path):
    """Its parent cannot reap a process while a tracer holds it, as if it slept in a driver."""
    ptrace_seize, wait_all = 0x4206, 0x40000000
    with started(tmp_path, "bad.traceable", "later", "--timeout=2") as process:
        [worker] = traced_numbers(tmp_path / "waiting")
        libc = ctypes.CDLL(None, use_errno=True)
        if libc.ptrace(ctypes.c_long(ptrace_seize), ctypes.c_long(worker), None, None):
            cannot_run(f"ptrace: {os.strerror(ctypes.get_errno())}")
        try:
            run = finish(process, tmp_path)
        finally:
            os.kill(worker, signal.SIGKILL)
            os.waitpid(worker, wait_all)
    assert run.verdict("bad.traceable") == ("error", "unkillable")
    assert f"process {worker} could not be reaped" in run.problems["bad.traceable"]
    assert run.statuses["later.last"] == "pass"


def assert_cancelled(run, folder, why):
    assert run.statuses["good.first"] == "pass" and not run.json["complete"]
    for id in ("bad.stray_then_hang", "later.last"):
        assert run.verdict(id) == ("error", "cancelled") and why in run.results[id]["message"]
    left = traced_numbers(folder / "waiting") + traced_numbers(folder / "strays", 2)
    assert not any(map(is_running, left))
    assert "the run is incomplete" in run.stdout


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGHUP])
def test_a_signal_leaves_whole_reports_and_no_process(tmp_path, number):
    def not_under_nohup():
        signal.signal(signal.SIGHUP, signal.SIG_DFL)

    words = ["good.first", "bad.stray_then_hang", "later"]
    with started(tmp_path, *words, preexec_fn=not_under_nohup) as process:
        traced_numbers(tmp_path / "waiting")
        files = [*tmp_path.glob("r.*"), *tmp_path.glob(".*")]
        assert [path.name for path in files] == ["r.json.journal"]
        process.send_signal(number)
        run = finish(process, tmp_path)
    assert run.status == 128 + number
    assert_cancelled(run, tmp_path, number.name)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_to_every_process_as_slurm_sends_it_is_no_crash(tmp_path, number):
    def as_in_a_job():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    words = ["good.first", "bad.stray_then_hang", "later"]
    with started(tmp_path, *words, preexec_fn=as_in_a_job) as process:
        [worker] = traced_numbers(tmp_path / "waiting")
        # Held, so that it finds the worker dead before it sees its own signal.
        process.send_signal(signal.SIGSTOP)
        os.kill(worker, number)
        while is_running(worker):
            time.sleep(0.01)
        process.send_signal(number)
        process.send_signal(signal.SIGCONT)
        run = finish(process, tmp_path)
    assert run.status == 128 + number
    assert_cancelled(run, tmp_path, number.name)


def test_the_deadline_does_the_same(misbehaving, tmp_path):
    run = misbehaving("good.first", "bad.stray_then_hang", "later", "--deadline=2")
    assert run.status == 1
    assert_cancelled(run, tmp_path, "deadline of 2 s")


@pytest.mark.parametrize("case", ["bad.block_signals", "bad.child_hangs"])
def test_workers_and_their_children_die_with_the_supervisor(tmp_path, case):
    with started(tmp_path, case) as process:
        [worker] = traced_numbers(tmp_path / "waiting")
        process.kill()
        process.communicate()
    give_up = time.monotonic() + 30
    while is_running(worker):
        assert time.monotonic() < give_up
        time.sleep(0.01)
    assert [path.name for path in tmp_path.glob("r.*")] == ["r.json.journal"]


@pytest.mark.parametrize(
    "how, cause, words",
    [
        ("crash", "crash", "SIGSEGV.*dlopen"),
        ("exit", "exit", "status 0.*dlopen"),
        ("hang", "timeout", "after 2 s.*dlopen"),
        (None, "broken", "has no hip"),
    ],
)
def test_a_runtime_that_goes_wrong_in_discovery(misbehaving, broken_rocm, how, cause, words):
    env = {"ROCM_PATH": broken_rocm, "BROKEN_RUNTIME": how}
    run = misbehaving("pointer", "later", "--timeout=2", env=env)
    assert list(run.problems) == ["discovery.rocm"] and run.status == 1
    assert run.verdict("discovery.rocm") == ("error", cause)
    assert re.search(words, run.problems["discovery.rocm"])
    assert "the runtime is starting" in run.results["discovery.rocm"]["output"]
    assert {result["cause"] for result in run.of_suite("pointer")} == {"discovery-failed"}
    assert run.statuses["later.last"] == "pass"


def test_a_broken_runtime_is_left_alone_when_nothing_needs_it(misbehaving, broken_rocm):
    env = {"ROCM_PATH": broken_rocm, "BROKEN_RUNTIME": "crash"}
    assert misbehaving("later", env=env).statuses == {"later.last": "pass"}
    assert misbehaving("hooks", "--gpu=none", env=env).status == 0


def test_an_exact_id_reports_the_failed_discovery_behind_it(gdrcheck, broken_rocm):
    env = {"ROCM_PATH": broken_rocm, "BROKEN_RUNTIME": "crash"}
    run = gdrcheck("pointer.foreign[rocm0]", "--gpu=rocm0", env=env)
    assert (run.status, list(run.problems)) == (1, ["discovery.rocm"])


@pytest.mark.parametrize("pattern", ["hooks", "pointer.foreign[rocm0]"])
def test_the_deadline_during_discovery(gdrcheck, broken_rocm, pattern):
    env = {"ROCM_PATH": broken_rocm, "BROKEN_RUNTIME": "hang"}
    run = gdrcheck(pattern, "--deadline=0.5", env=env)
    assert run.status == 1 and not run.json["complete"]
    assert {run.verdict(id) for id in run.results} == {("error", "cancelled")}


@pytest.mark.parametrize("words", [[], ["--tap", "fifo"]])
def test_a_reader_that_has_stopped_holds_up_neither_the_deadline_nor_a_signal(tmp_path, words):
    os.mkfifo(tmp_path / "fifo")
    reader, writer = os.pipe()
    os.write(writer, bytes(fcntl.fcntl(writer, fcntl.F_GETPIPE_SZ)))
    command = [built("tests/gdrcheck-misbehaving"), "good", "bad.hang", "--deadline=1", "--json=r"]
    env = environment(TRACES=tmp_path)
    with subprocess.Popen(command + words, stdout=writer, cwd=tmp_path, env=env) as process:
        try:
            give_up = time.monotonic() + 30
            while process.poll() is None:
                assert time.monotonic() < give_up
                time.sleep(0.1)
                if (tmp_path / "r").exists():
                    process.terminate()
        finally:
            process.kill()
    os.close(reader)
    os.close(writer)
    assert '"cause": "cancelled"' in (tmp_path / "r").read_text()


def test_a_case_that_measures_runs_alone(misbehaving):
    run = misbehaving("bad.slow", "bad.alone", "bad.slow_too", "--jobs=4")
    assert set(run.statuses.values()) == {"pass"}, run.problems
