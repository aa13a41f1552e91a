"""The built-in table of known defects: what it excuses, and what it does not."""

import re

import pytest

from guests import guest
from support import ROOT, rocm_prefix, with_quirk

pytestmark = pytest.mark.sim

RANGE = "dmabuf.range_handle[rocm0]"
GAP = "pointer.between[rocm0,pool]"
FILL = "memory.fill_within_word[rocm0,device]"


def test_a_defect_is_an_expected_failure_and_is_listed_once(simulated):
    done = simulated([], "dmabuf.range_handle", "dmabuf.range_shared_block", rocm="7.2.4")
    assert done.status == 0 and set(done.statuses.values()) == {"xfail"}
    assert done.verdict(RANGE) == ("xfail", "expected")
    assert done.results[RANGE]["observed"]["known_defect"] == "range-export-offset"
    assert re.search("Workaround: Export with hsa_.* starts before", done.results[RANGE]["message"])
    assert done.stdout.count("Workaround: ") == 1
    assert "range-export-offset (4), in hip 7.0 and later" in done.stdout


def test_no_known_defects_makes_it_fail_and_so_does_the_command_that_repeats_it(simulated):
    done = simulated([], RANGE, "--no-known-defects", rocm="7.2.4")
    assert done.status == 1 and "starts before the range" in done.problems[RANGE]
    assert re.search("repeat: .* --no-known-defects ", done.stdout)


@pytest.mark.parametrize(
    "rocm, id, claimed, status",
    [
        ("7.2.4", GAP, "6.4", "fail"),
        ("7.2.4", GAP, "7.0", "xfail"),
        ("7.2.4", GAP, "7.14", "xfail"),
        ("7.2.4", GAP, "10.0", "xfail"),
        ("5.2.3", FILL, "5.1", "error"),
        ("5.2.3", FILL, "5.6", "xfail"),
        ("5.2.3", FILL, "5.7", "error"),
    ],
)
def test_a_defect_lasts_from_its_first_release_until_it_is_mended(
    simulated, rocm, id, claimed, status
):
    done = simulated([], id, rocm=rocm, env=with_quirk("version", HIP_VERSION=claimed))
    assert done.json["properties"]["hip.version"] == f"{claimed}.0"
    assert done.statuses[id] == status


@pytest.mark.parametrize("more", [[], ["--no-known-defects"]])
def test_the_released_files_for_expect_still_work(simulated, more):
    done = simulated([], FILL, "--expect", ROOT / "ci/expect/rocm-5.2.3", *more, rocm="5.2.3")
    assert done.status == 0 and done.verdict(FILL) == ("xfail", "expected")
    assert done.results[FILL]["message"].startswith("hipMemset inside one word underflows")


def test_the_manual_has_every_defect():
    names = re.findall(r'\.name = "(.*)"', (ROOT / "suites/defects.c").read_text())
    page = (ROOT / "docs/known-defects.md").read_text()
    assert names and re.findall(r"^\| `([a-z-]+)` \|", page, re.M) == names


@pytest.mark.guest
def test_transfers_find_the_defects_of_hips_own_export_and_prove_nothing(in_shared_guest):
    rocm_prefix("7.2.4")
    done = in_shared_guest(guest(1), "gdr.range_*", "--require=gdr")
    assert done.defects == {
        "gdr.range_interior[rocm0,rxe0,dmabuf]": "range-export-offset",
        "gdr.range_shared_block[rocm0,rxe0,dmabuf]": "range-export-offset",
        "gdr.range_seam[rocm0,rxe0,dmabuf]": "range-export-one-handle",
    }
    assert done.statuses["gdr.range_whole[rocm0,rxe0,dmabuf,vmm]"] == "pass"
    assert list(done.problems) == ["require.gdr"]


@pytest.mark.guest
def test_the_same_transfers_pass_where_the_export_starts_at_the_range(in_shared_guest):
    rocm_prefix("7.2.4")
    cases = ["gdr.range_interior", "gdr.range_shared_block"]
    done = in_shared_guest(guest(1), *cases, env=with_quirk("exact-ranges"))
    assert set(done.statuses.values()) == {"pass"}, done.stdout


@pytest.mark.exhaustive
@pytest.mark.guest
@pytest.mark.parametrize(
    "version, at_seam", [("6.1.0", "vmm-unmap-crash"), ("6.3.3", "vmm-host-pages")]
)
def test_older_rocm_6_gives_the_nic_host_pages_for_vmm_memory(simulated, version, at_seam):
    one, two = "gdr.kinds[rocm0,rxe0,peermem,vmm]", "gdr.seam[rocm0,rxe0,peermem]"
    done = simulated(guest(1), one, two, rocm=version)
    assert done.defects == {one: "vmm-host-pages", two: at_seam}, done.stdout
