"""gdrcheck compare: what counts as a difference, and who is the odd one out."""

import re

import pytest

from saved_runs import (
    changed, compare, dead_node, fabric_node, hostile_node, node, result, save, with_properties,
    with_verdicts,
)
from support import built, rocm_prefix, run

EXPORT = "dmabuf.export[rocm0,device]"
ABSENT = "dmabuf.export[rocm0,vmm]"


def sections(text):
    """The lines under each heading of a comparison of two runs, without the reasons."""
    found = re.findall(r"^(\w[^\n]*) \(\d+\)\n((?:  .*\n)+)", text, re.M)
    return {heading: re.findall(r"^  (\S.*)", body, re.M) for heading, body in found}


def groups(text):
    return re.findall(r"^Group \d+, \d+ nodes?: (.*)", text, re.M)


def own_node(number, **changes):
    """Equal to the others but for all that is rightly its own."""
    nics = changes.pop("nics", (f"rocep{number + 8}s0", f"rocep{number + 9}s0"))
    document = node(f"n{number}", nics, domain=number, seed=number, **changes)
    document["results"].append(result("perf.write_bandwidth", observed={"gpu_mbit": number}))
    for entry in document["results"]:
        entry.update(seconds=number, message=f"at {number:#x} on n{number}")
    if number % 2:
        document["results"].reverse()
        document["properties"]["verbs.withheld"] = "mlx5_9"
    return document


@pytest.mark.parametrize("count", [2, 12])
def test_a_uniform_cluster_agrees(tmp_path, count):
    done = compare(*save(tmp_path, *map(own_node, range(count))))
    assert (done.returncode, done.stdout.splitlines()[-1]) == (0, f"The {count} runs agree.")


@pytest.mark.parametrize("id, fields, heading, line", [
    (EXPORT, {"status": "skip", "cause": "no-export"}, "Passes that became skips",
     ": pass -> skip (no-export)"),
    (EXPORT, {"status": "fail", "cause": "check"}, "New failures", ": pass -> fail (check)"),
    (EXPORT, {"status": "xfail", "cause": "expected"}, "New failures",
     ": pass -> xfail (expected)"),
    (ABSENT, {"status": "error", "cause": "crash"}, "New failures",
     ": skip (unsupported) -> error (crash)"),
    (ABSENT, {"status": "pass", "cause": ""}, "New passes", ": skip (unsupported) -> pass"),
    (ABSENT, {"cause": "no-export"}, "Other statuses and causes",
     ": skip (unsupported) -> skip (no-export)"),
    (EXPORT, {"observed": {"size": 4}}, "Observed values", " size: (none) -> 4"),
    ("pointer.classify[rocm1,device]", {"observed": {"raw_type": 1}}, "Observed values",
     " raw_type: 2 -> 1"),
])
def test_one_change_is_one_line(tmp_path, id, fields, heading, line):
    done = compare(*save(tmp_path, node("n1"), changed(node("n1"), id, **fields)))
    assert (done.returncode, sections(done.stdout)) == (1, {heading: [id + line]})


def test_the_start_the_command_and_measurements_are_no_differences(tmp_path):
    other = fabric_node("n2", (1000, 2000), ("ibp1", "ibp2"))
    other |= {"started": "2027-01-01T00:00:00Z", "command": ["gdrcheck", "--seed", "9"]}
    assert compare(*save(tmp_path, fabric_node("n1"), other)).returncode == 0


def test_saved_verdicts_are_compared_with_inferred_ones(tmp_path):
    assert compare(*save(tmp_path, node("n"), with_verdicts(node("n")))).returncode == 0
    hidden = with_verdicts(node("n"), **{"0000:85:00.0": "possible"})
    assert sections(compare(*save(tmp_path, node("n"), hidden)).stdout) == {
        "Versions and properties": ["proven GPUs: 2 of 2 -> 2 of 3"]
    }


def test_results_that_come_and_go(tmp_path):
    after = changed(node("n1"), "pointer.classify[rocm1,device]", id="pointer.new")
    assert sections(compare(*save(tmp_path, node("n1"), after)).stdout) == {
        "Results that are missing": ["pointer.classify[rocm1,device]: pass -> (none)"],
        "Added results": ["pointer.new: (none) -> pass"],
    }


def test_a_lost_pass_has_its_reason_and_is_in_the_last_line(tmp_path):
    after = changed(node("n1"), EXPORT, status="skip", cause="no-export", message="HSA is too old")
    text = compare(*save(tmp_path, node("n1"), after)).stdout
    assert "-> skip (no-export)\n      HSA is too old\n" in text
    assert text.endswith("1 difference: 0 new failures, 1 pass became a skip, 0 missing results.\n")


@pytest.mark.parametrize("key, old", [
    ("rocep12s0.firmware", "28.39.2048"), ("hip.version", "6.3.42134"), ("kernel", "6.8.0"),
    ("rocm1.name", "MI300X"), ("a.new_property", "(none)"),
])
def test_another_version_makes_an_odd_one_out(tmp_path, key, old):
    nodes = [own_node(number) for number in range(5)]
    with_properties(nodes[3], {key: "other"})
    done = compare(*save(tmp_path, *nodes))
    assert (done.returncode, groups(done.stdout)) == (1, ["n0,n1,n2,n4", "n3"])
    assert re.findall(r"^    (.*)", done.stdout, re.M) == [f"{key}: {old} -> other"]
    assert done.stdout.endswith("1 of 5 nodes differs from group 1: n3\n")


def test_a_failure_is_tied_to_the_place_of_its_nic(tmp_path):
    nodes = [own_node(number) for number in range(6)]
    for number, nic in ((1, "rocep9s0"), (2, "rocep10s0"), (3, "rocep12s0")):
        changed(nodes[number], f"gdr.route[rocm0,{nic}]", status="fail", cause="check")
    text = compare(*save(tmp_path, *nodes)).stdout
    assert groups(text) == ["n0,n4,n5", "n1,n2", "n3"]
    assert "gdr.route[rocm0,rocep12s0]: pass -> fail (check)" in text


@pytest.mark.parametrize("remaining", [(None, "mlx5_1", "mlx5_2"), (None, "ibp1", "ibp2")])
def test_a_missing_nic_does_not_shift_the_others(tmp_path, remaining):
    whole = ("mlx5_0", "mlx5_1", "mlx5_2")
    text = compare(*save(tmp_path, node("a", remaining), node("b", whole), node("c", whole))).stdout
    lines = re.findall(r"^    (.*)", text, re.M)
    assert groups(text) == ["b,c", "a"] and len(lines) == 7
    assert all("mlx5_0" in line and line.endswith("-> (none)") for line in lines)


def test_nics_that_swapped_names_are_matched_by_address(tmp_path):
    assert compare(*save(tmp_path, node("n"), node("n", ("mlx5_1", "mlx5_0")))).returncode == 0


def test_dead_nodes_are_never_the_norm(tmp_path):
    done = compare(*save(tmp_path, dead_node("d1"), dead_node("d2"), node("n1")))
    assert (done.returncode, groups(done.stdout)) == (1, ["n1", "d1,d2"])
    assert "INCOMPLETE" in done.stdout and "(no-answer) on d1: no answer in 60 s" in done.stdout
    assert "No group of complete runs has a majority." in done.stdout


@pytest.mark.parametrize("count", [2, 3])
@pytest.mark.parametrize(
    "document", [dead_node("n"), node("n", complete=False), node("n", results=[])]
)
def test_incomplete_runs_never_agree(tmp_path, document, count):
    done = compare(*save(tmp_path, *[document] * count))
    assert done.returncode == 1 and "INCOMPLETE" in done.stdout and "agree" not in done.stdout


def test_simulation_is_a_difference_and_is_never_silent(tmp_path):
    real, simulated = save(tmp_path, node("n1"), node("n2", simulated=True))
    done = compare(real, simulated)
    assert sections(done.stdout) == {"Versions and properties": ["simulated: no -> yes"]}
    done = compare(simulated, simulated, simulated)
    assert done.returncode == 0 and "SIMULATED" in done.stdout


def test_agreeing_on_a_failure_is_said(tmp_path):
    failing = changed(node("n"), EXPORT, status="fail", cause="check")
    done = compare(*save(tmp_path, failing, failing))
    assert done.returncode == 0 and "runs agree. A case failed" in done.stdout


def test_many_names_become_a_host_list(tmp_path):
    names = ["login", "n8", "n9", "n10", "n12", "g098", "g099", "g100", "x7", "n011", "n8"]
    text = compare(*save(tmp_path, *map(node, names))).stdout
    assert groups(text) == ["g[098-100],login,n[8-10,12,011],n8~2,x7"]


def test_long_lists_are_cut_only_among_many_runs(tmp_path):
    more = node("n3")
    more["results"] += [result(f"site.case{number}") for number in range(30)]
    first, second, third = save(tmp_path, node("n1"), node("n2"), more)
    text = compare(first, second, third).stdout
    assert f"    and 18 more\n  In full: gdrcheck compare {first} {third}\n" in text
    assert len(sections(compare(first, third).stdout)["Added results"]) == 30


@pytest.mark.parametrize("others", [1, 2])
def test_hostile_text_cannot_act_on_a_terminal(tmp_path, others):
    text = compare(*save(tmp_path, *[node("n")] * others, hostile_node())).stdout
    assert "%s %n \\x1b[2J" in text and not re.search("[\x1b\x9b\u202e]|^ok 999", text, re.M)


@pytest.mark.sim
@pytest.mark.slow
def test_an_upgrade_from_rocm_5_to_6(tmp_path):
    def run_on(version, name):
        path = tmp_path / name
        run(built("gdrcheck-sim"), "--rocm", rocm_prefix(version), "--gpus", "1", "--",
            built("gdrcheck"), "--json", path, "pointer.classify", "dmabuf.export",
            "memory.fill_within_word[rocm0,device]")
        return path

    old, new, again = run_on("5.2.3", "old"), run_on("6.3.3", "new"), run_on("6.3.3", "again")
    assert compare(new, again).returncode == 0
    done = compare(old, new)
    upgrade = sections(done.stdout)
    assert done.returncode == 1 and done.stdout.count("SIMULATED") == 2
    assert "hip.version: 5.2.21153 -> 6.3.42134" in upgrade["Versions and properties"]
    mended = "memory.fill_within_word[rocm0,device]: xfail (expected) -> pass"
    assert mended in upgrade["New passes"]
    assert "pointer.classify[rocm0,device] raw_type: 1 -> 2" in upgrade["Observed values"]
    assert "New failures" not in upgrade and "Passes that became skips" not in upgrade
    downgrade = sections(compare(new, old).stdout)
    assert f"{EXPORT}: pass -> skip (no-export)" in downgrade["Passes that became skips"]
