"""compare as a gate: --fail-on regression, and its JUnit and JSON."""

import json
import os
from xml.etree import ElementTree

import pytest

from reports import check_junit, check_junit_schemas
from saved_runs import (
    changed, compare, dead_node, hostile_node, node, result, save, with_properties, with_verdicts,
)
from support import ROOT, built, run

EXPORT = "dmabuf.export[rocm0,device]"
ABSENT = "dmabuf.export[rocm0,vmm]"
GATE = "--fail-on", "regression"


def having(status, id=EXPORT):
    return changed(node("n"), id, status=status, cause="why", message="the reason")


def adding(*results):
    return node("n", results=[*node("n")["results"], *results])


def routed(dmabuf, peermem):
    """Between a GPU and a NIC that is not its nearest, where no other case runs."""
    observed = {"dmabuf": dmabuf, "peermem": peermem}
    return changed(node("n"), "gdr.route[rocm1,mlx5_0]", observed=observed)


def library(path):
    return adding(result("library.rccl", observed={"path": path}))


def lacking(id):
    return node("n", results=[entry for entry in node("n")["results"] if entry["id"] != id])


def failing_cases(folder, paths, *options):
    """Also asserts that the status, the text, JUnit and JSON agree."""
    text = compare(*paths, *options, "--junit", folder / "r.xml")
    done = compare(*paths, *options, "--format", "json")
    cases = ElementTree.parse(folder / "r.xml").findall("*/testcase")
    failing = [case.get("name") for case in cases if case.find("failure") is not None]
    document = json.loads(done.stdout)
    assert cases and text.returncode == done.returncode == bool(failing) == document["failed"]
    assert any(group["failed"] for group in document["groups"]) == bool(failing)
    assert ("\nNo regression." in text.stdout) == (options == GATE and not failing)
    return failing


UPGRADES = {
    "versions": (node("n"), with_properties(node("n", version="9"), {"kernel": "7"}), []),
    "renamed NICs": (node("n"), node("n", ("rocep6s0", "rocep22s0")), []),
    "new results": (node("n"), adding(result("a.b"), result("a.c", "skip", "absent"),
                                      result("a.d", "xfail", "expected")), []),
    "old failure": (having("fail"), having("error"), []),
    "mended": (having("fail"), node("n"), []),
    "observed": (node("n"), changed(node("n"), EXPORT, observed={"size": 1}), []),
    "quiet kernel": (adding(result("harness.kernel_log", "error", "fault")), node("n"), []),
    "device found": (adding(result("a.b", "skip", "no-gpu")), adding(result("a.b", gpu="rocm0")),
                     []),
    "newly proven": (with_verdicts(node("n"), rocm1="unknown"), with_verdicts(node("n")), []),
    "route gained": (routed("no", "works"), routed("works", "works"), []),
    "library goes direct": (library("staged"), library("direct"), []),
    "both simulated": (node("n", simulated=True), node("n", simulated=True), []),
    "failure": (node("n"), having("fail"), ["after/new_failure"]),
    "excused failure": (node("n"), having("xfail"), ["after/new_failure"]),
    "skip that fails": (node("n"), having("error", ABSENT), ["after/new_failure"]),
    "added failure": (node("n"), adding(result("a.b", "fail", "check")), ["after/new_failure"]),
    "skip": (node("n"), having("skip"), ["after/new_skip"]),
    "missing pass": (node("n"), lacking(EXPORT), ["after/missing"]),
    "missing failure": (having("fail"), lacking(EXPORT), ["after/missing"]),
    "device lost": (adding(result("a.b", gpu="rocm0")), adding(result("a.b", "skip", "no-gpu")),
                    ["after/missing"]),
    "unproven": (with_verdicts(node("n")), with_verdicts(node("n"), rocm1="unknown"),
                 ["after/unproven"]),
    "another proven": (with_verdicts(node("n"), rocm0="unknown"),
                       with_verdicts(node("n"), rocm1="unknown"), ["after/unproven"]),
    "route lost": (routed("works", "works"), routed("no", "works"), ["after/lost_route"]),
    "route unproven": (routed("works", "works"), routed("unproven", "works"), ["after/lost_route"]),
    "library stages": (library("direct"), library("staged"), ["after/lost_route"]),
    "now simulated": (node("n"), node("n", simulated=True), ["after(simulated)/comparable"]),
    "was simulated": (node("n", simulated=True), node("n"), ["after/comparable"]),
    "empty baseline": (node("n", results=[]), node("n"), ["before/comparable"]),
    "cut baseline": (node("n", complete=False), node("n"), ["before/comparable"]),
    "both dead": (dead_node("n"), dead_node("n"), ["before/comparable", "after/comparable"]),
    "cut": (node("n"), node("n", complete=False), ["after/comparable", "after/new_failure"]),
    "empty": (node("n"), node("n", results=[]),
              ["after/comparable", "after/new_failure", "after/missing", "after/unproven"]),
}


@pytest.mark.parametrize("name", UPGRADES)
def test_only_a_loss_fails_an_upgrade(tmp_path, name):
    before, after, failing = UPGRADES[name]
    assert failing_cases(tmp_path, save(tmp_path, before, after), *GATE) == failing


@pytest.mark.parametrize("documents, failing", [
    ([node("n")] * 2, []),
    ([node("n")] * 3, []),
    ([node("n"), node("n", version="9")], ["after/property"]),
    ([node("a", version="9"), node("b"), node("c")], ["a/property"]),
    ([node("a"), node("b"), dead_node("c")], ["c/comparable"]),
    ([dead_node("a")] * 3, ["a/comparable"]),
])
def test_by_default_any_difference_fails(tmp_path, documents, failing):
    assert failing_cases(tmp_path, save(tmp_path, *documents)) == failing


def test_many_runs_are_held_to_the_first_and_not_to_the_majority(tmp_path):
    worse = [having("skip") | {"node": name} for name in "ab"]
    paths = save(tmp_path, node("n"), *worse, node("c", version="9"))
    assert failing_cases(tmp_path, paths, *GATE) == ["a/new_skip"]
    assert compare(*paths, *GATE).stdout.endswith("2 of 3 nodes fail against the baseline: a,b\n")
    assert failing_cases(tmp_path, paths[1:], *GATE) == []
    paths = save(tmp_path, dead_node("n"), node("a"), node("b"))
    assert failing_cases(tmp_path, paths, *GATE) == ["n/comparable"]


def test_the_baselines_of_several_nodes_are_refused(tmp_path):
    done = compare(*save(tmp_path, *map(node, "abab")), *GATE)
    assert (done.returncode, done.stdout) == (2, "") and "node b has two runs" in done.stderr


def test_junit_and_json_name_what_was_lost(tmp_path):
    paths = save(tmp_path, node("n"), having("skip") | {"version": "9"})
    done = compare(*paths, *GATE, "--format", "json", "--junit", tmp_path / "r.xml")
    before = {"id": "before.compare.before/comparable", "status": "pass"}
    check_junit(tmp_path / "r.xml", [before, *(
        {"id": f"after.compare.after/{name}", "status": "fail" if name == "new_skip" else "pass"}
        for name in ("comparable", "new_failure", "new_skip", "missing", "unproven",
                     "lost_route"))])
    failure = ElementTree.parse(tmp_path / "r.xml").find("*/*/failure")
    assert failure.get("message").startswith("Passes that became skips (1) on n: ")
    assert f"{EXPORT}: pass -> skip (why): the reason\n" in failure.text
    assert json.loads(done.stdout)["groups"][1] == {
        "runs": [{"node": "n", "file": str(paths[1])}], "complete": True, "simulated": False,
        "failed": True, "problem": "", "differences": [
            {"kind": "property", "regression": False, "subject": "gdrcheck", "before": "0.1.0",
             "after": "9", "cause": "", "message": ""},
            {"kind": "new_skip", "regression": True, "subject": EXPORT, "before": "pass",
             "after": "skip", "cause": "why", "message": "the reason"},
        ],
    }


def test_hostile_text_stays_text(tmp_path):
    assert failing_cases(tmp_path, save(tmp_path, node("a"), node("b"), hostile_node()))


def test_junit_is_valid_under_both_schemas(tmp_path):
    compare(*save(tmp_path, node("n"), hostile_node()), "--junit", tmp_path / "r.xml")
    check_junit_schemas(tmp_path / "r.xml")


def test_junit_never_overwrites_a_run(tmp_path):
    paths = save(tmp_path, *map(node, "abc"))
    done = compare("--junit", *paths)
    assert done.returncode == 2 and "holds a run" in done.stderr
    assert json.loads(paths[0].read_text()) == node("a")


@pytest.mark.parametrize("options, status", [("node", 0), ("--misspelt", 2)])
def test_the_guide_never_compares_an_earlier_run(tmp_path, options, status):
    guide = (ROOT / "docs/gate-an-upgrade.md").read_text().partition("## 4.")[0]
    steps = "\n".join(line for line in guide.splitlines() if line.startswith("    "))
    steps = steps.replace("before.json", "before.json node; cp before.json after.json", 1)
    steps = steps.replace("--json after.json", f"--json after.json {options}")
    env = {"PATH": f"{built('gdrcheck').parent}:{os.environ['PATH']}"}
    assert run("sh", "-c", steps, cwd=tmp_path, env=env).returncode == status
