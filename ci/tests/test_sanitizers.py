"""ci/sanitized, on a build with ASan and UBSan. `make test-sanitized` runs the other tests."""

import pytest

from support import BUILD, built, make, need_clang_runtime, rocm_prefix, run

pytestmark = pytest.mark.exhaustive


@pytest.fixture(scope="module")
def sanitized():
    need_clang_runtime("asan")
    make("sanitized-programs")
    return BUILD / "sanitized"


@pytest.mark.sim
def test_the_suites_pass_on_the_simulated_node(sanitized):
    node = [built("sanitized/gdrcheck-sim"), "--rocm", rocm_prefix(), "--gpus=1", "--"]
    words = ["--require=gpu", "--exclude=pointer.ipc", "--exclude=memory.*large"]
    done = run("ci/sanitized", *node, sanitized / "gdrcheck", *words)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize(
    "case, place, words",
    [
        ("heap.overruns_in_child", None, "heap-buffer-overflow"),
        ("heap.sound", "start", "555 byte(s) leaked"),
        ("heap.sound", "arithmetic", "signed integer overflow"),
        ("heap.sound", None, None),
    ],
)
def test_a_report_fails_the_run_even_if_nobody_sees_it(sanitized, case, place, words):
    unseen = ["sh", "-c", '"$@" >/dev/null 2>&1 || true', "sh"]
    program = sanitized / "tests/gdrcheck-memory_errors"
    done = run("ci/sanitized", *unseen, program, case, env={"MISUSE_IN": place})
    assert (done.returncode == 1 and words in done.stderr) if words else done.returncode == 0


@pytest.mark.parametrize("more, status", [("", 0), ("==8==ERROR: LeakSanitizer: leaks\n", 1)])
def test_a_thread_that_ends_during_the_leak_check_is_no_report(more, status):
    log = "==8==Unable to get registers from thread 7.\n" + more
    script = """printf %s "$0" >"$(echo "$ASAN_OPTIONS" | cut -d "'" -f 2).8" """
    done = run("ci/sanitized", "sh", "-c", script, log)
    assert done.returncode == status and more in done.stderr
