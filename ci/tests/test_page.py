"""The page of gdrcheck report, as headless Chromium shows it."""

import html
import json
import os
import re

import pytest

from saved_runs import (
    changed, cut_off, dead_node, fabric_node, hostile_fabric_node, hostile_node, node, report,
    result, save, warned, with_properties, with_verdicts,
)
from support import ROOT, need_tools, run

CHROMIUM = [
    "chromium", "--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
    "--disable-background-networking", "--disable-component-update", "--disable-sync",
    *(["--no-sandbox"] if os.geteuid() == 0 else []),
]
ROUTE = "gdr.route[rocm1,mlx5_0]"


def page_of(folder, *documents):
    done = report(*save(folder, *documents), "--html", folder / "page.html")
    assert done.returncode in (0, 1), done.stderr
    return (folder / "page.html").read_text(encoding="utf-8")


def failing(name, message):
    return changed(node(name), ROUTE, status="fail", cause="check", message=message)


def fabric_cluster():
    nodes = [fabric_node(f"n{number:03}", (380000 + 100 * number, 390000)) for number in range(60)]
    nodes[20] = fabric_node("n020", (382000, 390000), nics=("ibp9", "ibp8"))
    nodes += [
        fabric_node("n060", (390000, 273000)), dead_node("n061"),
        cut_off(fabric_node("n062", nics=("ibp1", "ibp2")), "rocm1", "ibp2"), fabric_node("n063"),
    ]
    changed(nodes[-1], "fabric.transfer[rocm0,mlx5_0]", status="error", cause="crash", observed={})
    for number, document in enumerate(nodes[:61]):
        nic = "ibp9" if number == 20 else "mlx5_0"
        warned(document)["results"].append(result(
            "perf.write_bandwidth", observed={"gpu_mbit": 9500 if number == 5 else 380000},
            gpu="rocm0", nic=nic, route="dmabuf"))
    return nodes


@pytest.fixture(scope="module")
def seen(tmp_path_factory):
    """One browser visits every page, each in a frame, since starting it is what costs."""
    need_tools("chromium")
    folder = tmp_path_factory.mktemp("page")
    old = with_properties(node("old"), {"hip.version": "5.2.21153"})
    changed(old, "dmabuf.export[rocm0,device]", status="skip", cause="no-export")
    many = [node(f"n{number:03}") for number in range(60)]
    pages = {
        "mixed": page_of(
            folder, node("good"), node("good"), old, node("sim", simulated=True), dead_node("dead"),
            node("cut", complete=False), failing("bad", "gave EINVAL"),
            failing("worse", "gave EIO"),
        ),
        "fabric": page_of(folder, *fabric_cluster()),
        "large": page_of(folder, *many),
        "hostile": page_of(folder, node("n"), hostile_node(), hostile_fabric_node()),
        "packed": page_of(folder, *many, hostile_node(), hostile_fabric_node()),
    }
    pages["scriptless"] = pages["large"]
    frames = "".join(
        f'<iframe id={name} width=1200 height=9000 srcdoc="{html.escape(page)}"'
        f'{" sandbox=allow-same-origin" if name == "scriptless" else ""}></iframe>'
        for name, page in pages.items()
    )
    script = (ROOT / "ci/tests/data/page_visitor.js").read_text()
    visit = folder / "visit.html"
    visit.write_text(f"<meta charset=utf-8><script>{script}</script><body>{frames}", "utf-8")
    done = run(*CHROMIUM, f"--user-data-dir={folder}/profile", "--enable-logging=stderr",
               "--dump-dom", visit.as_uri())
    found = re.search(r"<body>(\{.*\})</body>", done.stdout, re.S)
    assert found and "Uncaught" not in done.stderr, done.stderr
    return json.loads(html.unescape(found[1]))


@pytest.mark.slow
class TestInChromium:
    def test_the_verdict_comes_first(self, seen):
        page = seen["mixed"]
        assert page["first"] == "2 of 8 nodes failed, 2 did not finish, 1 ran only in simulation"
        assert [re.match(r"[a-z]+\d[^A-Z]*", line)[0] for line in page["verdict"]] == [
            "failed2bad,worse", "incomplete2dead,cut", "simulated1sim", "passed3good,good~2,old",
            "differs4old,sim,bad,worse",
        ]
        assert page["notice"][0].startswith("SIMULATED: 1 of 8 runs")

    def test_the_grid_has_the_worst_first(self, seen):
        assert seen["mixed"]["grid"] == [
            ["Node", "State", "dmabuf", "pointer", "gdr", "harness"],
            ["bad", "failed", "2/4", "2/2", "1 failed", ""],
            ["worse", "failed", "2/4", "2/2", "1 failed", ""],
            ["cut", "incomplete", "2/4", "2/2", "6/6", "1 error"],
            ["dead", "incomplete", "", "", "", "1 error"],
            ["sim", "simulated", "2/4", "2/2", "6/6", ""],
            ["old", "passed", "1/4", "2/2", "6/6", ""],
            ["good", "passed", "2/4", "2/2", "6/6", ""],
            ["good~2", "passed", "2/4", "2/2", "6/6", ""],
        ]

    def test_simulated_and_incomplete_passes_look_different(self, seen):
        real, *others = seen["mixed"]["colours"]
        assert real not in others

    def test_a_link_opens_the_node_s_matrix(self, seen):
        page = seen["mixed"]
        assert page["closed"] == page["closedAgain"] == []
        assert page["matrix"] == [
            ["", "mlx5_0", "mlx5_1"],
            ["rocm0", "dmabuf", "dmabuf"],
            ["rocm1", "1 failed", "dmabuf"],
        ]

    def test_failures_have_their_claims_and_remedies(self, seen):
        dead, cut, route = seen["mixed"]["failures"]
        assert "no answer in 60 s" in dead and "Remedy Check that the node is up" in dead
        assert "harness.incomplete" in cut and "Remedy Run gdrcheck on the node again" in cut
        for text in ("2 results on 2 nodes", "Claim By some route", "gdrcheck doctor", ROUTE):
            assert text in route

    def test_odd_ones_and_skips_are_explained(self, seen):
        (old,) = [entry for entry in seen["mixed"]["differences"] if entry.startswith("old")]
        assert "hip.version6.3.421345.2.21153" in old and "Passes that became skips (1)" in old
        assert "skip unsupported 14 results on 7 nodes" in seen["mixed"]["skips"]

    @pytest.mark.parametrize("words, nodes, messages", [
        ("DEAD", ["dead"], ["no answer in 60 s"]),
        ("einval", ["bad"], ["gave EINVAL"]),
        ("worse gdr.route", ["worse"], ["gave EIO"]),
        ("nowhere", [], []),
    ])
    def test_the_filter(self, seen, words, nodes, messages):
        left = seen["mixed"]["filtered"][words]
        assert (left["nodes"], left["messages"]) == (nodes, messages)
        assert len(left["failures"]) == len(messages)
        assert left["count"] == f"{len(nodes)} of 8 nodes"

    def test_the_filter_clears(self, seen):
        cleared = seen["mixed"]["filtered"][""]
        assert (len(cleared["nodes"]), len(cleared["messages"])) == (8, 4)

    def test_problems_and_bad_rails_are_on_the_first_screen(self, seen):
        page = seen["fabric"]
        assert [row[:3] for row in page["problems"]] == [
            ["n062", "ibp2", "✕ no-link"], ["n063", "mlx5_0", "✕ crash"],
            ["n061", "", "✕ no-answer"], ["n[000-060]", "", "warning"],
        ]
        assert page["map"] == [
            ["Node", "Rail 0 such as mlx5_0", "Rail 1 such as mlx5_1", "Reach across rails"],
            ["n062", "390", "✕ no-link ibp2", "all"],
            ["n063", "✕ crash: 390 mlx5_0", "390", "all"],
            ["n061", "no result", "no result", "no result"],
            ["n060", "390", "273 ▼ 70%", "all"],
            ["60 nodes", "380–386", "390–390", "all"],
        ]
        assert page["bottom"] < 900

    def test_nodes_that_agree_are_folded_until_they_are_wanted(self, seen):
        page = seen["fabric"]
        assert page["grid"] == ["n062", "n063", "n061", "61 nodes"]
        assert page["filtered"] == [[["n020", "382", "390", "all"]], ["n020"]]
        assert page["unfolded"] == [65, 64]

    def test_perf_figures_are_shown(self, seen):
        page = seen["fabric"]
        assert ["n005", "9.50 ▼ 2%"] in page["perf"]
        assert page["figures"][-1] == [
            "perf.write_bandwidth dmabuf", "gpu", "61", "380 Gbit/s",
            "9.50 Gbit/s", "n005 rocm0 mlx5_0", "380 Gbit/s", "n060 rocm0 mlx5_0",
        ]

    def test_warnings_are_not_among_the_skips(self, seen):
        assert seen["fabric"]["warnings"] == ["warning node.pcie_acs  61 results on 61 nodes"]
        assert "warning" not in "".join(seen["fabric"]["skips"])

    def test_a_large_cluster_s_matrices_are_made_on_demand(self, seen):
        page = seen["large"]
        assert page["matricesAtFirst"] == 0 and page["filtered"]["nodes"] == ["n059"]
        assert page["matrix"][1:] == [["rocm0", "dmabuf", "dmabuf"], ["rocm1", "dmabuf", "dmabuf"]]

    def test_without_scripts_everything_is_shown(self, seen):
        assert seen["scriptless"] == {"matrices": 60, "folds": 0, "filters": 0}

    def test_hostile_text_stays_text(self, seen):
        for page in seen["hostile"]:
            assert page["title"].startswith("gdrcheck: 1 of ")
            assert (page["scripts"], page["images"]) == (1, 0)
            assert all(re.fullmatch("[a-z-]+", name) for name in page["attributes"])
            (message,) = page["messages"]
            assert "<img src=x> \"' ]]> &amp; %s %n \\x1b[2J" in message


def test_the_page_needs_no_other_file_and_is_repeatable(tmp_path):
    nodes = [node("n1"), failing("n2", "one"), failing("n3", "two"), dead_node("n4")]
    page = page_of(tmp_path, *nodes)
    assert "default-src 'none'" in page
    assert not re.search(r'src=|href="[^#]|url\(|@import|https?:', page)
    assert page_of(tmp_path, *nodes) == page


def test_nodes_that_passed_but_differ_are_not_shown_green(tmp_path):
    assert "<header id=verdict class=passed>" in page_of(tmp_path, node("n1"), node("n2"))
    page = page_of(tmp_path, node("n1"), with_properties(node("n2"), {"kernel": "6.1"}))
    assert "<header id=verdict class=odd>" in page and "but they are not alike" in page


def test_the_matrix_presents_the_saved_devices_and_pairs(tmp_path):
    document = with_verdicts(node("n"), rocm1="failed")
    document["devices"][0]["names"].append("rocm8")
    document["devices"] += [
        {"name": "0000:26:00.0", "class": "nic", "state": "driverless"},
        {"name": "another job's", "class": "gpu", "state": "withheld"},
    ]
    document["results"].append(result("gdr.read", "fail", "check", gpu="rocm8", nic="mlx5_1"))
    page = page_of(tmp_path, document)
    assert re.findall(r"<td class=\w+>([^<]+)(<small>nearest)?", page.split("class=matrix")[1]) == [
        ("not tried", ""), ("dmabuf", "<small>nearest"), ("1 failed", ""),
        ("not tried", ""), ("expected failure", ""), ("expected failure", "<small>nearest"),
    ]
    assert ">driverless<" in page and "another job" not in page and "inferred" not in page
    assert "<code>rocm1</code> is not proven (failed): the reason for rocm1" in page


def test_a_rail_that_one_node_has_does_not_unfold_the_others(tmp_path):
    odd = fabric_node("odd", (390000,) * 3, ("mlx5_0", "mlx5_1", "mlx5_2"))
    page = page_of(tmp_path, odd, dead_node("dead"), *(fabric_node(f"n{n}") for n in range(4)))
    shown, fold = page.split("class=heat>")[1].split("</button>")[:2]
    assert re.findall(r">(\w+)</a>", shown) == ["dead", "odd"] and shown.endswith(">4 nodes")
    assert fold.startswith("<td class=h3>390–390" * 2 + "<td class=skip>no result")


def test_a_flood_of_failures_leaves_the_page_small_and_every_case_named(tmp_path):
    nodes = [
        node(f"n{number}", properties={"kernel": str(number)}, results=[
            result(f"site.case{case}", "fail", "check", f"{number} {case} " + "x" * 200)
            for case in range(100)
        ])
        for number in range(200)
    ]
    page = page_of(tmp_path, *nodes)
    assert len(page) < 2 * 2**20 and page.count("194 more messages are left out") == 100
    assert "and 99 more, which gdrcheck compare lists" in page
    assert all(f"<b>site.case{case}</b>" in page for case in range(100))
