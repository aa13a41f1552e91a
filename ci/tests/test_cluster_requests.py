"""The requests that --fabric is made of, with programs/conducting.c in its place."""

import json
import signal

import pytest

from gathered import QUICK, Gathering, assert_no_answer, stand_in, statuses
from slurm import wait_until
from support import assert_no_strays


@pytest.fixture
def start(tmp_path):
    def start(rounds, *words, on=None, hosts="n1,n2", timeout=120):
        options = ["--fabric", f"--hosts={hosts}", f"--timeout={timeout}", *QUICK, *words]
        env = {"ROUNDS": json.dumps(rounds), "GDRCHECK_LAUNCH": stand_in(tmp_path, on)}
        return Gathering(tmp_path, *options, program="tests/gdrcheck-conducting", env=env)

    yield start
    assert_no_strays(tmp_path)


def ask(node=0, nic="a", **more):
    return {"node": node, "nic": nic, **more}


def asked(done, node="n1"):
    return [result for result in done.runs[node]["results"] if result["suite"] == "asked"]


def served(done, node="n1"):
    """For each request, how many its process had served, or else the cause."""
    return [result["observed"].get("served", result["cause"]) for result in asked(done, node)]


def test_each_cell_has_a_process_that_keeps_its_state(start):
    rounds = [[ask(), ask(nic="b"), ask(1)], [ask()], [ask(fresh=True), ask(nic="b", last=True)]]
    done = start([*rounds, [ask(), ask(nic="b")]], "--fanout=1").wait()
    assert done.returncode == 0, done.stdout + done.stderr
    assert (served(done), served(done, "n2")) == ([1, 1, 2, 1, 2, 2, 1], [1])
    assert asked(done)[1]["observed"] == {"served": 1, "nic": "b", "own": "memory.fill[host,plain]"}
    assert "round3[b]" in (done.output / "gdrcheck.xml").read_text()


def test_requests_run_at_once_on_all_cells_and_nodes(start):
    def meet(name):
        return f"touch {name}; until [ -e x -a -e y -a -e z ]; do sleep 0.01; done"

    done = start([[ask(shell=meet("x")), ask(nic="b", shell=meet("y")), ask(1, shell=meet("z"))]])
    assert done.wait().returncode == 0 and served(done) == [1, 1]


@pytest.mark.parametrize(
    "request_, status, cause, words",
    [
        (ask(do="crash"), "error", "crash", "killed by SIGSEGV"),
        (ask(do="fail"), "fail", "own-cause", "bytes of a driver: \\xff"),
        (ask(do="skip"), "skip", "no-nic", "there is none"),
        (ask(do="flood"), "error", "broken", "larger than 131072 bytes"),
        (ask(do="spoil", last=True), "fail", "check", "during clean-up: the release failed"),
        pytest.param(ask(do="hang"), "error", "timeout", "after 3 s", marks=pytest.mark.slow),
    ],
)
def test_a_request_that_goes_wrong_ends_only_its_own_process(start, request_, status, cause, words):
    both = [ask(), ask(nic="b")]
    timeout = 3 if cause == "timeout" else 120
    done = start([both, [request_, ask(nic="b")], both], timeout=timeout).wait()
    assert served(done) == [1, 1, cause, 2, 1, 3]
    assert asked(done)[2]["status"] == status and words in asked(done)[2]["message"]
    assert done.returncode == (status != "skip") and statuses(done)["n2"] == {"pass"}


def test_a_process_that_dies_between_requests_is_not_replaced_in_silence(start):
    gone = "kill -ABRT $(cat pid); until grep -q '^State:.Z' /proc/$(cat pid)/status; do :; done"
    done = start([[ask(shell="echo $PPID >pid")], [ask(1, shell=gone)], [ask()], [ask()]]).wait()
    assert served(done) == [1, "crash", 1]


def test_an_added_failure_can_be_expected(start, tmp_path):
    (tmp_path / "known").write_text("asked.round0* ticket 7")
    both = [ask(do="fail"), ask(nic="b", do="crash")]
    done = start([both], "--expect", tmp_path / "known").wait()
    assert done.returncode == 0 and [result["status"] for result in asked(done)] == ["xfail"] * 2
    assert statuses(done)["n1"] == {"pass", "xfail"}  # no warning that the line matches nothing
    done = start([[ask(do="flood")]], "--expect", tmp_path / "known").wait()
    assert done.returncode == 1 and asked(done)[0]["status"] == "error"


def test_nodes_that_die_hold_up_nobody(start):
    on = {"n2": "echo $$ >agent", "n3": "exit 3"}
    rounds = [[ask(), ask(1, shell="kill -KILL $(cat agent)", do="hang"), ask(2)], [ask(), ask(1)]]
    done = start(rounds, on=on, hosts="n[1-3]").wait()
    assert served(done) == [1, 2] and "2 of 3 nodes did not finish" in done.stdout
    assert_no_answer(done, "n2", "ended with SIGKILL")
    assert "round0: n3 gave no answer: launcher ended with status 3" in done.stdout
    assert "round1: n2 gave no answer" in done.stdout


def test_a_node_cannot_answer_for_another(start):
    forged = """greet "$1"; send ready ""; grep -aq '^@gdrcheck request'
        send answer '{"number": 0, "answer": {"served": 99}}'; exec sleep 600"""
    slower = "until grep -qs damaged out/nodes/n2.json; do sleep 0.01; done"
    done = start([[ask(shell=slower), ask(1)]], on={"n2": forged}).wait()
    assert served(done) == [1]
    assert_no_answer(done, "n2", "damaged or unexpected message")


@pytest.mark.slow
def test_nodes_that_hang_are_given_up_and_the_others_outlast_their_deadline(start):
    ready = 'greet "$1"; send ready ""'
    on = {"n2": "exec sleep 600", "n3": f"{ready}; exec sleep 600"}
    on["n4"] = f'{ready}; while send alive ""; do sleep 1; done'
    rounds = [[ask(node) for node in range(4)]]
    done = start(rounds, "--deadline=8", on=on, hosts="n[1-4]", timeout=5).wait()
    assert_no_answer(done, "n4", "no answer to a request")
    assert served(done) == [1] and done.runs["n1"]["complete"]
    assert_no_answer(done, "n2", "no sign of life for 10 s")
    assert_no_answer(done, "n3", "no sign of life for 10 s")


def test_a_signal_keeps_each_nodes_own_results(start, tmp_path):
    running = start([[ask(shell="touch hanging", do="hang")], [ask(1)]])
    wait_until((tmp_path / "hanging").exists, "the request that hangs")
    running.process.send_signal(signal.SIGINT)
    done = running.wait()
    assert done.returncode == 130 and len(done.runs) == 2
    for run in done.runs.values():
        assert not run["complete"]
        assert [(result["id"], result["cause"]) for result in run["results"]] == [
            ("memory.fill[host,plain]", ""), ("harness.fabric", "cancelled"),
        ]
