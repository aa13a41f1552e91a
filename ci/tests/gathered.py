"""Reads the folder that gdrcheck cluster writes."""

import json

QUICK = ("memory.fill", "--gpu", "none")


def read_runs(output):
    runs = {path.stem: json.loads(path.read_text()) for path in output.glob("nodes/*.json")}
    assert all(document["node"] == node for node, document in runs.items())
    return runs


def statuses(done):
    return {node: {r["status"] for r in run["results"]} for node, run in done.runs.items()}


def assert_no_answer(done, node, why):
    document = done.runs[node]
    [result] = document["results"]
    assert (document["format"], document["complete"]) == (1, False)
    assert why in result["message"]
    assert {**result, "message": ""} == {
        "id": "harness.node", "suite": "harness", "case": "node", "axes": {}, "status": "error",
        "cause": "no-answer", "message": "", "seconds": 0, "observed": {},
    }


def assert_all_pass(done, nodes):
    assert done.returncode == 0, done.stdout + done.stderr
    assert statuses(done) == dict.fromkeys(nodes, {"pass"})


def assert_only_lost(done, node, why):
    """Of three nodes."""
    assert done.returncode == 1, done.stdout + done.stderr
    assert statuses(done) == {**dict.fromkeys(done.runs, {"pass"}), node: {"error"}}, done.stdout
    assert_no_answer(done, node, why)
    assert f"ERROR  {node}  " in done.stdout
    assert "2 of 3 nodes passed, 0 failed, 1 gave no answer" in done.stdout
