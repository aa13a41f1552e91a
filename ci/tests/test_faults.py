"""Checks ci/faults/table both ways."""

import json
import re
from collections import defaultdict

import pytest

from diagnosis import rooted
from fault_table import FAULT_ROWS, NODE_ROWS, ROWS
from faulty_nodes import FAULTY_NODES
from nodes import Node
from support import (
    BUILD,
    DEFAULT_ROCM,
    ROOT,
    built,
    cached_library,
    exhaustive_unless,
    listed_faults,
    rocm_prefix,
    run,
)

# Without their fault these skip, since the simulated node lacks what they need.
HEALTHY_SKIPS = {
    "dmabuf.kernel_config",
    "verbs.on_demand[rxe0]",
    "verbs.reregister[rxe0]",
    "gdr.seam[rocm0,rxe0,peermem]",
}

# Without their fault these meet a known defect of the default ROCm.
HEALTHY_XFAILS = {
    "dmabuf.range_handle[rocm0]",
    "dmabuf.range_shared_block[rocm0]",
    "dmabuf.range_two_handles[rocm0]",
    "gdr.range_interior[rocm0,rxe0,dmabuf]",
    "gdr.range_seam[rocm0,rxe0,dmabuf]",
    "gdr.range_shared_block[rocm0,rxe0,dmabuf]",
}


def each_fault(in_guest):
    rows = [row for row in FAULT_ROWS if ("--guest" in row.node) == in_guest]
    return [exhaustive_unless(row.is_quick, row, id=row.name) for row in rows]


def each_node(in_guest):
    patterns = defaultdict(list)
    for row in FAULT_ROWS:
        # test_libraries.py and test_load.py have those cases without a fault.
        if ("--guest" in row.node) == in_guest and not row.libraries and not row.has_load:
            patterns[tuple(row.node)] += row.patterns if row.rocm in (None, DEFAULT_ROCM) else []
    return [pytest.param(node, ids, id="".join(node) or "usual") for node, ids in patterns.items()]


def assert_caught(row, status, results):
    for id, message in row.messages.items():
        assert results[id]["status"] in ("fail", "error"), results[id]
        assert re.search(message, results[id]["message"]), results[id]["message"]
    assert status == 1


def assert_healthy(done):
    assert done.status == 0, done.problems
    assert {id for id, status in done.statuses.items() if status == "skip"} <= HEALTHY_SKIPS
    assert {id for id, status in done.statuses.items() if status == "xfail"} <= HEALTHY_XFAILS


@pytest.mark.sim
@pytest.mark.slow
@pytest.mark.parametrize("row", each_fault(in_guest=False))
def test_the_fault_is_caught_and_named(simulated, row):
    node = ["--fault", row.fault, *row.node]
    done = simulated(node, *row.options, *row.patterns, rocm=row.rocm or DEFAULT_ROCM)
    assert_caught(row, done.status, done.results)
    assert f"fault {row.fault}" in done.stdout


@pytest.mark.guest
@pytest.mark.parametrize("row", each_fault(in_guest=True))
def test_the_fault_is_caught_and_named_in_a_guest(in_shared_guest, row):
    rocm_prefix(row.rocm or DEFAULT_ROCM)
    for name in row.libraries - {"libfabric"}:
        cached_library(name)
    done = in_shared_guest(row.node, *row.options, *row.patterns, fault=row.fault)
    assert_caught(row, done.status, done.results)


@pytest.mark.sim
@pytest.mark.slow
@pytest.mark.parametrize("node, ids", each_node(in_guest=False))
def test_without_a_fault_the_same_cases_pass(simulated, node, ids):
    assert_healthy(simulated(node, *ids))


@pytest.mark.guest
@pytest.mark.parametrize("node, ids", each_node(in_guest=True))
def test_without_a_fault_the_same_cases_pass_in_a_guest(in_shared_guest, node, ids):
    assert_healthy(in_shared_guest(node, *ids))


def on_node(root, row):
    done = rooted(root, "--format=json", *row.options, *row.patterns)
    return done.returncode, {result["id"]: result for result in json.loads(done.stdout)["results"]}


@pytest.mark.parametrize("row", NODE_ROWS, ids=lambda row: row.fault)
def test_the_node_is_caught_and_a_healthy_one_is_not(tmp_path, row):
    FAULTY_NODES[row.fault](tmp_path / "faulty")
    assert_caught(row, *on_node(tmp_path / "faulty", row))
    Node(roce=True).build(tmp_path / "healthy")
    _, results = on_node(tmp_path / "healthy", row)
    assert {results[id]["status"] for id in row.messages} == {"pass"}


def test_the_table_leaves_no_case_out():
    cases = json.loads(run(built("gdrcheck"), "list", "--format=json").stdout)["cases"]
    failed = {id.partition("[")[0] for row in ROWS for id in row.messages}
    assert failed - {"discovery.rocm"} == {case["id"] for case in cases if case["suite"] != "perf"}


def test_the_table_leaves_no_fault_out():
    """The faults of the wire take several nodes, and have tests of their own."""
    of_a_node = {fault for fault, layer in listed_faults().items() if layer != "wire"}
    assert {row.fault for row in FAULT_ROWS} == of_a_node
    assert {row.fault for row in NODE_ROWS} == set(FAULTY_NODES)
    assert all(row.messages for row in ROWS)


def test_the_matrix_is_current():
    built("gdrcheck-sim")
    generated = (ROOT / "docs/faults.md").read_text().partition("<!-- generated -->\n")[2]
    assert run("ci/faults/matrix", BUILD).stdout == generated, "run make faults-page"


@pytest.mark.sim
def test_a_command_of_the_page_shows_its_fault():
    built("gdrcheck-sim")
    page = (ROOT / "docs/faults.md").read_text()
    [command] = re.findall(r"`(build/gdrcheck-sim --fault grain-ignored .*)`", page)
    done = run("sh", "-c", command.replace("build/", f"{BUILD}/"), env={"ROCM_PATH": rocm_prefix()})
    assert done.returncode == 1 and 'expected "fine", got "coarse"' in done.stdout


@pytest.mark.parametrize(
    "words, complaint",
    [
        (["--fault", "fill"], "there is no fault 'fill'; see gdrcheck-sim --list-faults"),
        (["--fault", ""], "there is no fault ''"),
        (["--fault=fill-short", "--fault=fill-long"], "only once"),
        (["--fault", "write-lost"], "a fault in libibverbs needs --guest"),
    ],
)
def test_a_fault_that_would_do_nothing_is_refused(words, complaint):
    done = run(built("gdrcheck-sim"), *words, "--", "true")
    assert done.returncode == 2 and complaint in done.stderr


@pytest.mark.sim
def test_a_fault_is_not_inherited_by_a_simulator_within():
    launcher = [built("gdrcheck-sim"), "--rocm", rocm_prefix()]
    inner = [*launcher, "--", built("gdrcheck"), "pointer.classify[rocm1,device]"]
    assert run(*launcher, "--fault=pointer-on-first-gpu", "--", *inner).returncode == 0


@pytest.mark.sim
@pytest.mark.parametrize("fault", ["pointer-foreign-is-host", "free-switches-gpu"])
def test_faults_work_on_hip_5_which_numbers_types_otherwise(simulated, fault):
    [row] = [row for row in ROWS if row.fault == fault]
    done = simulated(["--fault", fault], *row.patterns, rocm="5.2.3")
    assert_caught(row, done.status, done.results)
