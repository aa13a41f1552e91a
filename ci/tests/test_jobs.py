"""--jobs changes no report's order, and gives no company to a case that measures."""

import json
import os
import re

import pytest

from reports import run_reporting
from support import built, rocm_prefix, run

MIXED = ["good", "bad.slow", "bad.crash", "bad.wrong_answer", "bad.hostile_skip", "later"]


def orders(done):
    """Reading the reports back has already matched JUnit's order with JSON's."""
    tap = done.stem.with_suffix(".tap").read_text(encoding="utf-8")
    return {
        "json": [(result["id"], result["status"]) for result in done.json["results"]],
        "tap": re.findall(r"^(?:not )?ok \d+ - \S+", tap, re.M),
        "text": re.findall(r"^(?:ok|FAIL|ERROR) +\w+\.\w+", done.stdout, re.M),
    }


@pytest.mark.slow
def test_slow_and_failing_cases_keep_their_places(misbehaving):
    one = orders(misbehaving(*MIXED))
    assert {status for _, status in one["json"]} == {"pass", "skip", "fail", "error"}
    assert (len(one["json"]), len(one["tap"]), len(one["text"])) == (8, 8, 7)
    for options in (["--jobs=2"], ["--jobs=256"], ["--jobs=3", "--isolate"]):
        assert orders(misbehaving(*MIXED, *options)) == one, options


@pytest.mark.sim
@pytest.mark.slow
def test_results_for_several_gpus_keep_their_order(simulated):
    words = [["--gpus=3"], "hooks.small_block", "pointer.classify", "dmabuf.export", "verbs"]
    one = orders(simulated(*words))
    assert any("rocm2" in id and status == "pass" for id, status in one["json"])
    assert orders(simulated(*words, "--jobs=5")) == one


def test_no_case_that_measures_has_company(tmp_path):
    """Without `.alone`, the two rounds of a case would run side by side."""
    listed = json.loads(run(built("gdrcheck"), "list", "perf", "--format=json").stdout)["cases"]
    command = [built("tests/gdrcheck-perf_company"), "perf", "--jobs=4", "--repeat=2"]
    done = run_reporting(tmp_path, *command, env={"TRACES": tmp_path})
    assert listed and done.statuses == {case["id"]: "pass" for case in listed}, done.problems


@pytest.mark.sim
@pytest.mark.parametrize("words, workers", [([], 2), (["--jobs=1"], 1), (["--gpu=rocm1"], 1)])
def test_each_gpu_has_a_worker_unless_jobs_says_otherwise(tmp_path, words, workers):
    if len(os.sched_getaffinity(0)) < 2:
        pytest.skip("this machine has one CPU")
    command = [built("gdrcheck-sim"), "--rocm", rocm_prefix(), "--"]
    command += [built("tests/gdrcheck-misbehaving"), "held.names_its_worker", *words]
    results = run_reporting(tmp_path, *command).json["results"]
    assert len({result["observed"]["worker"] for result in results}) == workers
