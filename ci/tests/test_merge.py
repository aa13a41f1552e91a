"""gdrcheck report: merged JUnit and TAP, the verdict, and the files that it writes."""

import gzip
import json
import os
import re
import resource
from collections import Counter
from xml.etree import ElementTree

import pytest

from reports import check_junit, check_junit_schemas, check_tap
from saved_runs import (
    DATA, FORMAT_1, changed, cut_off, dead_node, fabric_node, hostile_fabric_node, hostile_node,
    node, report, result, save, warned, with_properties, with_verdicts,
)
from support import built, need_tools, run


def merge(folder, *documents):
    return report(*save(folder, *documents), "--junit", folder / "r.xml", "--tap", folder / "r.tap")


def cases(folder):
    return ElementTree.parse(folder / "r.xml").findall("*/testcase")


def test_every_result_is_there_under_a_name_of_its_own(tmp_path):
    nodes = {
        "n1": node("n1"),
        "n1~3": changed(node("n1"), "gdr.route[rocm0,mlx5_0]", status="fail", cause="check"),
        "n1~2": node("n1~2"),
        "n2.site": dead_node("n2.site"),
        "n1~4(simulated)": json.loads(FORMAT_1.read_text()),
    }
    assert merge(tmp_path, *nodes.values()).returncode == 1
    results = [(label, entry) for label, document in nodes.items() for entry in document["results"]]
    check_tap(tmp_path / "r.tap", Counter(entry["status"] for _, entry in results))
    points = re.findall(r"^(?:not )?ok \d+ - (\S+)", (tmp_path / "r.tap").read_text(), re.M)
    assert points == [f"{label}/{entry['id']}" for label, entry in results]
    check_junit(tmp_path / "r.xml", [
        entry | {"id": f"{label}.{entry['id'].replace('.', f'.{label}/', 1)}"}
        for label, entry in results
    ])


def test_each_suite_has_its_own_node_s_properties(tmp_path):
    other = with_properties(node("n2", simulated=True), {"kernel": "6.1"})
    assert merge(tmp_path, node("n1"), other).returncode == 0
    assert {
        (suite.get("hostname"), *(suite.find(f"*/*[@name='{name}']").get("value")
                                  for name in ("kernel", "simulated")))
        for suite in ElementTree.parse(tmp_path / "r.xml").getroot()
    } == {("n1", "6.8.0", "false"), ("n2", "6.1", "true")}


@pytest.mark.parametrize("document, cause", [
    (node("n2", complete=False), "incomplete"),
    (node("n2", results=[]), "empty"),
    (dead_node("n2"), "no-answer"),
])
def test_an_unfinished_run_is_one_error(tmp_path, document, cause):
    done = merge(tmp_path, node("n1"), document)
    assert done.returncode == 1 and done.stdout.startswith("1 of 2 nodes did not finish.\n")
    errors = [error.get("type") for case in cases(tmp_path) for error in case.iter("error")]
    assert errors == [cause]
    assert re.findall(r"^not ok \d+ - (\w+/\w+)", (tmp_path / "r.tap").read_text(), re.M) == [
        "n2/harness"
    ]


def test_folding_keeps_each_failure_and_counts_the_rest(tmp_path):
    route, export = "gdr.route[rocm0,mlx5_0]", "dmabuf.export[rocm0,device]"
    paths = save(
        tmp_path, changed(node("n1"), route, status="fail", cause="check", message="wrong bytes"),
        changed(warned(node("n2")), export, status="xfail", cause="expected", message="ticket 7"),
        node("n3", simulated=True), dead_node("n4"))
    done = report(*paths, "--junit", tmp_path / "r.xml", "--fold")
    assert (done.returncode, done.stderr) == (1, "")
    passes = ("dmabuf.export", "pointer.classify", "gdr.route", "gdr.write")
    real = [(f"{name}[pass]", "pass") for name in passes]
    real.insert(1, ("dmabuf.export[skip,unsupported]", "skip"))
    simulated = [("(simulated)." + id.replace(".", ".(simulated)/"), status) for id, status in real]
    real.insert(2, ("dmabuf.export[xfail,expected]", "xfail"))
    check_junit(tmp_path / "r.xml", [{"id": id, "status": status} for id, status in [
        ("n1.gdr.n1/route[rocm0,mlx5_0]", "fail"), ("n4.harness.n4/node", "error"),
        *real, ("node.pcie_acs[skip,warning]", "skip"), *simulated,
    ]])
    root = ElementTree.parse(tmp_path / "r.xml")
    assert [entry.get("message") for entry in root.findall("*/*/*[@message]")] == [
        "wrong bytes", "no answer in 60 s", "4 results on n1,n2: no VMM",
        "expected failure: 1 result on n2: ticket 7", "1 result on n2: a bridge redirects",
        "2 results on n3: no VMM",
    ]
    counts = [entry.get("value") for entry in root.findall("*/*/*[@name='gdr.route[pass]']")]
    assert counts == ["7 results on n1,n2", "4 results on n3"]


def test_hostile_text_stays_text_when_folded(tmp_path):
    paths = save(tmp_path, hostile_node(), hostile_fabric_node())
    assert report(*paths, "--junit", tmp_path / "r.xml", "--fold").returncode == 1
    assert len(cases(tmp_path)) == 6


def test_junit_too_large_for_gitlab_is_said(tmp_path):
    skips = [result("a.b", "skip", "absent", "&" * 100000, gpu=str(i)) for i in range(31)]
    words = *save(tmp_path, node("n", results=skips)), "--junit", tmp_path / "r.xml"
    done = report(*words)
    assert done.returncode == 0 and "has 31.0 MB" in done.stderr and "--fold" in done.stderr
    assert report(*words, "--fold").stderr == ""


def skipping(cause, *ids, status="skip"):
    document = node("n")
    for id in ids:
        changed(document, id, status=status, cause=cause)
    return document


def leaving_out(text, document):
    return document | {"results": [r for r in document["results"] if text not in r["id"]]}


def required(document):
    return document | {"results": [*document["results"], result("require.gdr")]}


def all_pairs(cause, *others, spare):
    """As under --pairs all, with a third NIC that cannot transfer. The GPUs are on 05 and 15."""
    document = with_properties(node("n"), {"mlx5_2.pci": spare})
    document["results"] += others
    for number in range(2):
        gpu = f"rocm{number}"
        document["results"] += [
            result("gdr.write", gpu=gpu, nic=f"mlx5_{1 - number}", route="dmabuf"),
            result("gdr.route", "skip", cause, gpu=gpu, nic="mlx5_2"),
            result("gdr.write", "skip", cause, gpu=gpu, nic="mlx5_2", route="dmabuf"),
        ]
    return document


WRITE = "gdr.write[rocm1,mlx5_1,dmabuf]"
ROUTES = ["gdr.route[rocm1,mlx5_0]", "gdr.route[rocm1,mlx5_1]"]


@pytest.mark.parametrize("document, state, status", [
    (node("n"), "passed", 0),
    (node("n", simulated=True), "simulated", 0),
    (node("n", nics=()), "unproven", 0),
    (node("n", results=[result("memory.sizes", host="host")]), "unproven", 0),
    (skipping("placement-unknown", WRITE, *ROUTES), "unproven", 0),
    (skipping("port-down", WRITE, ROUTES[1]), "unproven", 0),
    (skipping("control-failed", WRITE, ROUTES[1]), "unproven", 0),
    (skipping("placement-unknown", WRITE, ROUTES[1]), "unproven", 0),
    (skipping("memlock", WRITE, ROUTES[1]), "unproven", 0),
    (skipping("expected", WRITE, ROUTES[1], status="xfail"), "unproven", 0),
    (skipping("port-down", ROUTES[0]), "passed", 0),
    (leaving_out("gdr.write", node("n")), "passed", 0),
    (leaving_out("gdr.write", skipping("port-down", ROUTES[1])), "unproven", 0),
    (leaving_out("gdr.write", skipping("expected", ROUTES[1], status="xfail")), "unproven", 0),
    (required(leaving_out("gdr.write", skipping("port-down", ROUTES[0]))), "passed", 0),
    (leaving_out("rocm1", node("n")), "unproven", 0),
    (required(leaving_out("rocm1", node("n"))), "unproven", 0),
    (with_properties(node("n"), {"os.name": "Debian", "rocm.name": "TheRock"}), "passed", 0),
    (changed(node("n"), WRITE, status="xfail", cause="expected"), "unproven", 0),
    (required(changed(node("n"), ROUTES[0], status="xfail", cause="expected",
                      message="ticket 7: device memory of rocm1 has wrong bytes from offset 0")),
     "unproven", 0),
    (all_pairs("port-down", spare="0000:f0:00.0"), "passed", 0),
    (all_pairs("no-gid", spare="0000:16:00.1"), "passed", 0),
    (all_pairs("port-down", spare="0000:15:01.0"), "unproven", 0),
    (all_pairs("port-down", result("node.nic_port"), spare="0000:15:01.0"), "passed", 0),
    (all_pairs("no-gid", result("node.nic_port"), spare="0000:15:01.0"), "unproven", 0),
    (warned(node("n")), "warning", 0),
    (warned(node("n", nics=())), "unproven", 0),
    # A saved verdict stands, whatever the results would suggest.
    (with_verdicts(skipping("port-down", WRITE, ROUTES[1])), "passed", 0),
    *((with_verdicts(node("n"), rocm1=verdict), "unproven", 0)
      for verdict in ("possible", "unknown", "impossible", "failed", "of a later release")),
    (with_verdicts(node("n"), **{"0000:85:00.0": "possible"}), "unproven", 0),
    (node("n", verdicts=[]), "unproven", 0),
    (fabric_node("n"), "passed", 0),
    *((changed(fabric_node("n"), "fabric.transfer[rocm0,mlx5_0]", status=status), "unproven", 0)
      for status in ("skip", "xfail")),
    (changed(node("n"), WRITE, status="fail", cause="check"), "failed", 1),
    (changed(node("n", simulated=True), WRITE, status="error", cause="crash"), "failed", 1),
])
def test_only_a_real_node_with_proof_has_passed(tmp_path, document, state, status):
    done = report(*save(tmp_path, document))
    assert (done.returncode, done.stdout.splitlines()[1].split()) == (status, [state, "n"])
    assert ("SIMULATED" in done.stdout) == document["simulated"]


@pytest.mark.parametrize("pairs", ["near", "all"])
def test_a_spare_port_leaves_a_run_of_the_last_release_proven(tmp_path, pairs):
    sample = DATA / f"0.1.0-pairs-{pairs}.json"
    document = json.loads(sample.read_text())
    done = report(sample, "--tap", tmp_path / "r.tap", "--html", tmp_path / "r.html")
    assert done.returncode == 0 and "unproven" not in done.stdout
    check_tap(tmp_path / "r.tap", Counter(entry["status"] for entry in document["results"]))
    page = (tmp_path / "r.html").read_text()
    assert "verified for 1 of 1 GPU" in page and "<td class=pass>dmabuf, peermem" in page


@pytest.mark.parametrize("documents, verdict", [
    ([warned(node("n"))], "The node has warnings (node.pcie_acs)."),
    ([warned(node("n"))] * 8, "All 8 nodes have warnings (node.pcie_acs)."),
    ([warned(node("n")), node("n")], "1 of 2 nodes has warnings (node.pcie_acs)."),
    ([warned(node("n", simulated=True))],
     "The node ran only in simulation and has warnings (node.pcie_acs)."),
    ([warned(cut_off(fabric_node("n"), "rocm0", "mlx5_0")), warned(node("n")), node("n")],
     "1 of 3 nodes failed; 2 have warnings (node.pcie_acs)."),
])
def test_warnings_are_in_the_verdict(tmp_path, documents, verdict):
    assert report(*save(tmp_path, *documents)).stdout.splitlines()[0] == verdict


def test_each_bad_node_nic_and_cause_has_one_line(tmp_path):
    two_nics = cut_off(cut_off(fabric_node("n3"), "rocm0", "mlx5_0", "loss"), "rocm1", "mlx5_1")
    many_results = fabric_node("n4", nics=("ibp1", "ibp2"))
    for id in ("gdr.route[rocm0,ibp2]", "gdr.route[rocm1,ibp2]"):
        changed(many_results, id, status="fail", cause="check", message="no route works")
    done = report(*save(
        tmp_path, warned(fabric_node("n1", reach="same-rail")), warned(fabric_node("n2")), two_nics,
        many_results, dead_node("n5"), dead_node("n6"), with_verdicts(node("n7"), rocm1="unknown"),
        changed(fabric_node("n8"), "fabric.transfer[rocm0,mlx5_0]", status="skip",
                cause="no-partner"),
    ))
    summary, lines = done.stdout.split("\n\n")
    assert summary.endswith("\nfabric.rails: the reach is same-rail")
    fix = "reaches no partner. Fix: check the cable"
    assert lines.splitlines() == [
        f"failed: n3 mlx5_0 (loss): fabric.transfer[rocm0,mlx5_0]: mlx5_0 {fix}",
        f"failed: n3 mlx5_1 (no-link): fabric.transfer[rocm1,mlx5_1]: mlx5_1 {fix}",
        "failed: n4 ibp2 (check): gdr.route[rocm0,ibp2] and 1 more: no route works",
        "incomplete: n5,n6 (no-answer): harness.node: no answer in 60 s",
        "unproven: n7 mlx5_1 (unknown): rocm1: the reason for rocm1",
        "unproven: n8 mlx5_0 (no-partner): fabric.transfer[rocm0,mlx5_0]",
        "warning: n1,n2: node.pcie_acs: a bridge redirects",
    ]


def test_junit_has_the_bandwidths_and_the_start(tmp_path):
    assert merge(tmp_path, fabric_node("n1", mbit=(390000, 120000))).returncode == 0
    suite = ElementTree.parse(tmp_path / "r.xml").find("*[@name='n1/fabric']")
    name = "fabric.bandwidth[rocm1,mlx5_1].receive_mbit"
    assert {p.get("name"): p.get("value") for p in suite.iter("property")}[name] == "120000"
    assert f"\n{name}: 120000\n" in suite.findtext("system-out")
    assert suite.get("timestamp") == "2026-01-02T03:04:05"


def test_without_labels_a_run_gives_its_own_reports_again(tmp_path):
    own = run(built("gdrcheck"), "--gpu=none", "--nic=none", "memory.copy", "gdr", "--require=gpu",
              "--json=r.json", "--tap=own.tap", "--junit=own.xml", cwd=tmp_path)
    done = report("--no-labels", "r.json", "--tap=r.tap", "--junit=r.xml", cwd=tmp_path)
    assert own.returncode == done.returncode == 1
    assert (tmp_path / "r.tap").read_text() == (tmp_path / "own.tap").read_text()
    ours, theirs = (re.sub(r' time(stamp)?="[^"]*"', "", (tmp_path / name).read_text())
                    for name in ("r.xml", "own.xml"))
    assert ours == theirs
    done = report("--no-labels", "r.json", "r.json", cwd=tmp_path)
    assert done.returncode == 2 and "takes one run" in done.stderr


@pytest.fixture
def hostile(tmp_path):
    bare = {"id": "a.bare", "suite": "a", "case": "bare", "status": "skip"}
    long = result("a.long", "fail", "check", "é\n" * 100000, {"x": "\x01" * 100000})
    done = merge(tmp_path, hostile_node(), node("n", results=[bare, long]))
    assert done.returncode == 1 and "\x1b" not in done.stdout
    return tmp_path


def test_hostile_text_stays_text(hostile):
    need_tools("prove", "xmllint")
    text = run("prove", "--exec", "cat", hostile / "r.tap").stdout
    assert "Tests: 4 Failed: 2)" in text and "Failed tests:  1, 4" in text
    assert "Parse errors" not in text and "Bail" not in text
    assert run("xmllint", "--noout", hostile / "r.xml").returncode == 0
    assert [case[0].tag for case in cases(hostile)] == ["failure", "skipped", "skipped", "failure"]
    assert cases(hostile)[0][0].get("message").startswith("</noscript></pre></title><script>")


def test_hostile_figures_and_verdicts_stay_text(tmp_path):
    done = merge(tmp_path, hostile_fabric_node())
    assert done.returncode == 0 and not re.search("[\x1b\x9b\u202e]|^ok 999", done.stdout, re.M)
    assert len(cases(tmp_path)) == 4


def test_merged_junit_is_valid_under_both_schemas(hostile):
    check_junit_schemas(hostile / "r.xml")
    merge(hostile, fabric_node("n1"), hostile_fabric_node())
    check_junit_schemas(hostile / "r.xml")


@pytest.mark.parametrize(
    "output", ["0.json", "./0.json", "soft", "hard", "1.json", "newer", "cut", "gz", "utf-16"]
)
def test_a_run_is_never_overwritten(tmp_path, output):
    first, _ = save(tmp_path, node("n1"), node("n2"))
    (tmp_path / "soft").symlink_to(first)
    os.link(first, tmp_path / "hard")
    (tmp_path / "newer").write_text('\ufeff\r\n{"format": 2}')
    (tmp_path / "cut").write_bytes(first.read_bytes()[:40])
    (tmp_path / "gz").write_bytes(gzip.compress(first.read_bytes()))
    (tmp_path / "utf-16").write_text(first.read_text(), "utf-16")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    done = report("0.json", "--junit", "r.xml", "--html", output, cwd=tmp_path)
    assert done.returncode == 2 and f"{output} holds a run" in done.stderr
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize("page, problem", [("./r", "two reports"), ("no/r", "cannot write no/r")])
def test_a_bad_path_is_refused_before_anything_is_written(tmp_path, page, problem):
    done = report(FORMAT_1, "--tap", "r", "--html", page, cwd=tmp_path)
    assert done.returncode == 2 and problem in done.stderr and not os.listdir(tmp_path)


def test_a_failed_write_leaves_the_old_file_and_the_other_reports(tmp_path):
    (tmp_path / "r.html").write_text("old")
    done = report(*save(tmp_path, node("n")), "--html", "r.html", "--tap", "%h%%.tap", cwd=tmp_path,
                  preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096)))
    assert done.returncode == 2 and "cannot write r.html" in done.stderr
    assert sorted(os.listdir(tmp_path)) == ["%h%%.tap", "0.json", "r.html"]
    assert (tmp_path / "r.html").read_text() == "old"


def test_a_report_on_standard_output_stands_alone():
    text = report(FORMAT_1, "--junit", "/dev/stdout").stdout
    assert len(ElementTree.fromstring(text).findall("*/testcase")) == 15
