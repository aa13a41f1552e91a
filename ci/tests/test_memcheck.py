"""Under ci/memcheck, a memory error fails the case that made it and no other."""

import os
import re
import shutil
import signal
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest

from reports import read_reports, report_options, run_reporting
from support import BUILD, ROOT, assert_no_strays, built, environment, need_own_mounts
from support import need_tools, run

pytestmark = pytest.mark.valgrind

OVERRUN = "Invalid write of size 1"
GUILTY = {
    "heap.leaks": "111 (+111) bytes",
    "heap.overruns": OVERRUN,
    "heap.leaks_then_skips": "222 (+222) bytes",
    "heap.overruns_then_fails": OVERRUN,
    "heap.overruns_then_crashes": OVERRUN,
    "heap.overruns_in_clean_up": OVERRUN,
    "heap.overruns_in_child": OVERRUN,
    "heap.overruns_in_thread": OVERRUN,
    "heap.leaks_in_fresh_process": "333 (+333) bytes",
}


def program():
    need_tools("valgrind")
    return built("tests/gdrcheck-memory_errors")


def memcheck(folder, *words, misuse=None):
    return run_reporting(folder, "ci/memcheck", program(), *words, env={"MISUSE_IN": misuse})


@pytest.mark.parametrize("jobs", [1, 3])
def test_the_guilty_fail_in_every_report_whatever_is_expected(tmp_path, jobs):
    (tmp_path / "expect").write_text("heap.* a known failure\n")
    done = memcheck(tmp_path, "heap", f"--jobs={jobs}", "--expect", tmp_path / "expect")
    assert done.status == 1 and set(done.problems) == set(GUILTY)
    assert {done.statuses[id] for id in set(done.results) - set(GUILTY)} == {"pass"}

    tap, xml = (tmp_path / "r.tap").read_text(), ElementTree.parse(tmp_path / "r.xml")
    for id, words in GUILTY.items():
        result = done.results[id]
        assert done.verdict(id) == ("error" if "crashes" in id else "fail", "memcheck")
        assert result["message"].startswith(f"valgrind found 1 error: {words}")
        assert words in result["output"] and "(memory_errors.c:" in result["output"]
        assert result["output"] in xml.find(f".//testcase[@name='{result['case']}']/*").text
        assert all(f"# {line}\n" in tap for line in result["output"].splitlines())
    assert done.problems["heap.overruns_then_fails"].endswith("a known failure")
    folded = sum(map(int, re.findall(r"and (\d+) more like it", done.stdout)))
    assert done.stdout.count(" ci/memcheck ") + folded == len(GUILTY)
    assert "SIGABRT" in done.problems["heap.overruns_then_crashes"]

    process = {id: result["observed"].get("process") for id, result in done.results.items()}
    if jobs == 1:
        assert process["heap.sound"] == process["heap.keeps"] == process["heap.leaks"]
        assert process["heap.sound_after_leak"] == process["heap.overruns"] != process["heap.leaks"]


def test_a_sound_run_passes_with_more_time_and_says_how_it_ran(tmp_path):
    words = ["heap.sound*", "heap.keeps"]
    slow, plain = memcheck(tmp_path, *words), run_reporting(tmp_path, program(), *words)
    assert slow.status == 0 and slow.statuses == plain.statuses
    assert slow.json["properties"]["memcheck"] == "yes"
    assert "memcheck" not in plain.json["properties"]
    for id, seconds in (("heap.sound", 120), ("heap.keeps", 70)):
        assert plain.results[id]["observed"]["timeout"] == seconds
        assert slow.results[id]["observed"]["timeout"] == 20 * seconds


@pytest.mark.parametrize(
    "place, id, words",
    [("probe", "discovery.heap", "444 (+444) bytes"), ("start", "harness.memcheck", "555 (+555)")],
)
def test_an_error_outside_any_case_has_a_result_of_its_own(tmp_path, place, id, words):
    done = memcheck(tmp_path, "heap.sound", "heap.sound_on_device", misuse=place)
    assert done.status == 1 and list(done.problems) == [id]
    assert done.verdict(id) == ("error", "memcheck") and words in done.results[id]["output"]


def test_an_error_after_the_reports_still_fails_the_run(tmp_path):
    done = memcheck(tmp_path, "heap.sound", misuse="end")
    assert done.status == 1 and OVERRUN in done.stderr


def test_a_signal_reaches_gdrcheck(tmp_path):
    need_tools("valgrind")
    reports = tmp_path / "reports"
    reports.mkdir()
    command = [ROOT / "ci/memcheck", built("tests/gdrcheck-misbehaving"), "bad.hang"]
    env = environment(TRACES=tmp_path, TEST_MARK=tmp_path)
    with subprocess.Popen(command + report_options(reports), env=env) as process:
        while not (tmp_path / "waiting").exists():
            with pytest.raises(subprocess.TimeoutExpired):
                process.wait(0.05)
        process.terminate()
    done = read_reports(reports / "r", process.returncode)
    assert (done.status, done.verdict("bad.hang")) == (128 + signal.SIGTERM, ("error", "cancelled"))
    assert_no_strays(tmp_path)


def test_make_memcheck():
    need_tools("valgrind")
    done = run("make", f"BUILD={BUILD}", "memcheck", "ARGS=--gpu none memory.copy")
    reports = read_reports(BUILD / "reports/memcheck", done.returncode, done.stdout, done.stderr)
    assert reports.status == 0 and reports.statuses["memory.copy[host,plain]"] == "pass"
    assert reports.json["properties"]["memcheck"] == "yes"


def assert_refused(done, why):
    assert (done.returncode, done.stdout) == (2, "") and why in done.stderr


def test_make_notices_that_valgrind_was_installed_after_a_build(tmp_path):
    need_tools("valgrind")
    (tmp_path / "valgrind").mkdir()
    (tmp_path / "valgrind/memcheck.h").write_text("#error not installed\n")
    target = tmp_path / "objects/framework/memcheck.o"
    make = "make", f"BUILD={tmp_path}", target
    for hidden in (tmp_path, None):
        assert run(*make, env={"CPATH": hidden}).returncode == 0
        assert (b"built without valgrind" in target.read_bytes()) == bool(hidden)
    assert run(*make, "--question").returncode == 0


def test_it_refuses_where_valgrind_would_not_see_or_tell(tmp_path):
    env = {"GDRCHECK_MEMCHECK": tmp_path}
    assert_refused(run(program(), "heap.leaks", env=env), "not under valgrind")
    assert_refused(run("valgrind", "--tool=none", program(), "heap", env=env), "not under valgrind")
    assert_refused(run("valgrind", program(), "heap.leaks", env=env), "does not log to the folder")
    without = run(shutil.which("bash"), "ci/memcheck", program(), env={"PATH": tmp_path})
    assert_refused(without, "valgrind is not installed")


def test_a_build_without_the_headers_works_but_refuses(tmp_path):
    """Only memcheck.o is compiled again, by a compiler that is shown every header but those."""
    program()
    search = run("cc", "-E", "-v", "-x", "c", "/dev/null").stderr
    flags = ["-nostdinc"]
    for number, folder in enumerate(search.split("<...>")[1].split("End of")[0].split("\n ")[1:]):
        copy = tmp_path / f"include{number}"
        copy.mkdir()
        for entry in Path(folder.strip()).iterdir():
            if entry.name != "valgrind":
                (copy / entry.name).symlink_to(entry)
        flags += ["-isystem", str(copy)]
    ignored = shutil.ignore_patterns("*.d", "memcheck.o")
    shutil.copytree(BUILD / "objects", tmp_path / "objects", ignore=ignored)
    shutil.copy(BUILD / "abi-checked", tmp_path)

    make = ["make", "-s", f"BUILD={tmp_path}", "WERROR=1", f"CPPFLAGS={' '.join(flags)}"]
    assert run(*make, "check", "ARGS=--gpu none memory.copy").returncode == 0
    assert_refused(run(*make, "memcheck"), "built without valgrind/memcheck.h")
    assert not list(tmp_path.glob("reports/memcheck.*"))


def test_a_full_disk_hides_no_error(tmp_path):
    need_own_mounts()
    # Valgrind needs room to start, so the disk fills only once the run is under way.
    expect = tmp_path / "expect"
    os.mkfifo(expect)
    script = f"""
        mount -t tmpfs -o size=256k tmpfs "$0" || exit 125
        (exec 3>'{expect}'; cat /dev/zero >"$0/filling" 2>/dev/null) &
        TMPDIR=$0 exec "$@"
    """
    (tmp_path / "disk").mkdir()
    alone = ["unshare", "--mount", "--map-root-user", "sh", "-c", script, tmp_path / "disk"]
    cases = ["heap.leaks", "heap.overruns"]
    done = run_reporting(tmp_path, *alone, "ci/memcheck", program(), *cases, "--expect", expect)
    assert done.status == 2 and "is full" in done.stderr
    assert {done.verdict(id) for id in cases} == {("error", "memcheck")}
