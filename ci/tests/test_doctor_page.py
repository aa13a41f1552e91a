"""doctor's page for people, and a site's policy."""

import re

import pytest

from diagnosis import GPU, NIC_CARD, diagnose, doctor
from nodes import ACS_DEFAULT, MOVE_NOTIFY, P2PDMA, SYMBOLS, Node
from support import ROOT

EIGHT = {"gpus": 8, "nics": 8}


def page_of(root, *words):
    return doctor("--sysroot", root, "--node=n7", *words).stdout


def test_the_readme_shows_the_page_as_it_is(tmp_path):
    no_peermem = {"peermem": None, "symbols": SYMBOLS + MOVE_NOTIFY + P2PDMA, "dkms": False}
    node = Node(gpus=2, nics=2, **no_peermem).build(tmp_path / "n07")
    node.set(Node.address(1, 6), current_link_width="8")
    page = doctor("--sysroot", "n07", cwd=tmp_path).stdout
    assert f"$ gdrcheck doctor --sysroot n07\n{page}```" in (ROOT / "README.md").read_text()


def test_a_healthy_node_is_a_verdict_and_a_line_for_each_gpu(tmp_path):
    Node(**EIGHT).build(tmp_path)
    page = page_of(tmp_path)
    assert page.startswith("gdrcheck doctor on n7: GPU-direct RDMA looks possible for all 8 GPUs.")
    assert re.search(rf"^  rocm0 +{GPU} +mlx5_0 +switch +both +possible$", page, re.M)
    assert page.count(" possible\n") == 8 and page.count("\n") < 24
    assert "In order" not in page and "looked for" not in page
    verbose = page_of(tmp_path, "--verbose")
    assert verbose.count("*both") == 8 and "In order" in verbose


def test_the_verdict_counts_gpus_and_causes(tmp_path):
    Node(numa_balancing=1, nofile=1024, **EIGHT).build(tmp_path).write("dev/dri/renderD129", "EIO")
    assert page_of(tmp_path).splitlines()[0] == (
        "gdrcheck doctor on n7: GPU-direct RDMA is impossible for 1 of 8 GPUs and looks possible "
        "for 7; 1 failure, 2 warnings below."
    )


def test_the_variables_that_jobs_need_come_first_and_once(tmp_path):
    Node(peermem=None, **EIGHT).build(tmp_path)
    first = page_of(tmp_path).split("\n\n")[1]
    assert first.count("export UCX_ROCM_COPY_DMABUF=") == 1 and "NCCL_DMABUF_ENABLE=1" in first


def test_acs_on_eight_switches_is_one_cause_and_one_boot_option(tmp_path):
    Node(switch_acs=ACS_DEFAULT, **EIGHT).build(tmp_path)
    page = page_of(tmp_path)
    [bridges] = re.findall(r'^ +"pci=disable_acs_redir=(.*)"$', page, re.M)
    assert bridges.split(";") == [f"0000:{n}2:0{port}.0" for n in range(1, 9) for port in (0, 1)]
    assert page.count("WARN ") == 1 and "and 5 more, which --verbose lists" in page
    assert page_of(tmp_path, "--verbose").count("CmpltRedir+; path") == 8


@pytest.fixture
def worn(tmp_path):
    """Runs doctor on a node with NUMA balancing, and narrow links to a GPU and a NIC."""
    node = Node(numa_balancing=1, gpus=2, nics=2).build(tmp_path / "node")
    for address in (GPU, NIC_CARD):
        node.set(address, current_link_width="4\n")

    def words(*more, expect=None):
        if expect is not None:
            (tmp_path / "waivers").write_bytes(expect.encode())
            more += ("--expect", tmp_path / "waivers")
        return ["--sysroot", tmp_path / "node", *more]

    return words


def test_fail_on_makes_only_the_chosen_warnings_fail(worn):
    assert diagnose(*worn()).status == diagnose(*worn("--fail-on=pcie.acs")).status == 0
    for words in (["--fail-on=pcie.acs, pcie.link"], ["--fail-on=pcie.*", "--fail-on=iommu"]):
        done = diagnose(*worn(*words))
        assert done.status == 1 and done.problems == {
            ("pcie.link", GPU): "fail",
            ("pcie.link", "mlx5_0"): "fail",
            ("numa_balancing", "kernel"): "warn",
        }
    assert doctor(*worn("--fail-on=pcie.link", "--brief")).stdout.startswith("gdrcheck: fail: pcie")


@pytest.mark.parametrize(
    "expect, status",
    [
        ("numa_balancing ours\npcie.link risers\n", 0),
        ("\ufeffnuma_balancing\tours\r\n# GPUs\r\npcie.link[rocm0] a\r\npcie.link[mlx5_*] b", 0),
        (f"numa_balancing ours\npcie.link[{GPU}] a\npcie.link[mlx5_0] b\n", 0),
        ("numa_balancing ours\npcie.link[mlx5_0] b\n", 1),
        ("numa_balancing ours\npcie.link[rocm1] a\npcie.link[mlx5_0] b\n", 1),
    ],
)
def test_a_waiver_covers_its_id_and_subject_alone(worn, expect, status):
    done = diagnose(*worn("--strict", expect=expect))
    assert done.status == status
    assert (done.one("numa_balancing")["status"], done.one("numa_balancing")["waived"]) == (
        "warn",
        "ours",
    )
    brief = doctor(*worn("--brief", "--fail-on=pcie.link", expect=expect))
    assert brief.returncode == status
    assert brief.stdout.startswith(f"gdrcheck: fail: pcie.link {GPU}" if status else "gdrcheck: ok")


def test_the_page_shows_waivers_and_the_lines_that_waive_nothing(worn):
    page = doctor(*worn(expect="numa_balancing ticket 7\niommu long gone\n")).stdout
    assert "waived numa_balancing: ticket 7" in page and "WARN numa_balancing" not in page
    assert re.search(r"waive nothing here: .*waivers:2 \(iommu\)$", page, re.M)


def test_json_names_the_lines_that_waive_nothing(worn):
    done = diagnose(*worn(expect="numa_balancing ticket 7\niommu long gone\n"))
    assert done.json["idle_waivers"].endswith("waivers:2 (iommu)")


def test_a_requirement_cannot_be_waived(worn):
    assert doctor(*worn("--require=gpu=3", expect="* all of it\n")).returncode == 1


@pytest.mark.parametrize(
    "words, expect, why",
    [
        (["--fail-on=pcie.lnk"], None, '--fail-on: "pcie.lnk" names no finding; the ids are'),
        (["--fail-on=iommu,"], None, '"" names no finding'),
        ([], "pcie.lnk riser\n", 'waivers:1: "pcie.lnk" names no finding'),
        ([], "pcie.link mlx5_0 riser\n", "waivers:1: the reason starts with the device mlx5_0"),
        ([], "pcie.link [mlx5_0] riser\n", "waivers:1: the brackets would be part of the reason"),
        ([], "* iommu ours\n", "waivers:1: this looks like a bullet"),
        ([], "iommu\n", "waivers:1: the pattern has no reason"),
    ],
)
def test_a_mistake_in_the_policy_is_named(worn, words, expect, why):
    done = doctor(*worn(*words, expect=expect))
    assert (done.returncode, done.stdout) == (2, "") and why in done.stderr
