"""The suites that need a NIC, on a real kernel in QEMU."""

import pytest

from guests import as_user, guest, in_guest, skips
from reports import read_reports
from support import BUILD, DEFAULT_ROCM, built, need_tools, rocm_prefix, run

pytestmark = pytest.mark.guest


@pytest.fixture(autouse=True)
def qemu():
    need_tools("qemu-system-x86_64")


def make_check_sim(folder, *words, rocm=DEFAULT_ROCM):
    need_tools("jq")
    built("gdrcheck-sim")
    env = {"ROCM_PATH": rocm_prefix(rocm)}
    folders = [f"BUILD={BUILD}", f"REPORTS={folder}"]  # another test may be in `make check`
    done = run("make", *folders, "check-sim", *words, env=env, timeout=1800)
    return read_reports(folder / "gdrcheck", done.returncode, done.stdout, done.stderr)


@pytest.mark.longest
def test_make_check_sim_passes_in_every_suite(tmp_path):
    done = make_check_sim(tmp_path, "ARGS=--require gpu=2,nic,gdr,peermem")
    assert done.status == 0, done.problems
    assert done.json["simulated"] and done.json["complete"]
    for suite in ("memory", "hooks", "pointer", "managed", "dmabuf", "verbs", "gdr"):
        assert "pass" in {result["status"] for result in done.of_suite(suite)}
    assert done.results["gdr.route[rocm1,rxe0]"]["message"] == "verified by dmabuf and peermem"
    assert [verdict["verdict"] for verdict in done.json["verdicts"]] == ["proven"] * 2


def test_make_check_sim_starts_no_guest_for_cases_without_a_nic(tmp_path):
    done = make_check_sim(tmp_path, "ARGS=pointer.foreign --gpu rocm0")
    assert done.statuses == {"pointer.foreign[rocm0]": "pass"} and "guest" not in done.stdout


def test_make_check_sim_knows_the_defects_of_its_rocm(tmp_path):
    case, expect = "memory.fill_within_word[rocm0,device]", "--expect ci/expect/rocm-5.2.3"
    done = make_check_sim(tmp_path, f"ARGS=--no-known-defects {case}", rocm="5.2.3")
    assert done.status != 0 and list(done.problems) == [case]
    for words in ("", expect, f"--no-known-defects {expect}"):
        done = make_check_sim(tmp_path, f"ARGS={case} {words}", rocm="5.2.3")
        assert (done.status, done.statuses[case]) == (0, "xfail"), words


@pytest.mark.longest
@pytest.mark.parametrize(
    "wrapper",
    # `make check-sim` is root's run already, though with one NIC.
    [pytest.param("exec", marks=pytest.mark.exhaustive), as_user(8 << 20)],
    ids=["root", "user"],
)
def test_two_gpus_and_two_nics(tmp_path, wrapper):
    cases = ["dmabuf", "verbs", "gdr", "--exclude=dmabuf.kernel_config"]
    # Each known defect costs a new worker, so HIP's own export call is left to root's run.
    cases += ["--exclude=dmabuf.range_*", "--exclude=gdr.range_*"] * (wrapper != "exec")
    rocm_prefix("7.2.4")  # whose skips these are
    done = in_guest(tmp_path, ["--nics", "2"], wrapper, *cases, "--require=nic=2,dmabuf,peermem")
    assert done.status == 0, done.problems
    lacking = {(case, "unsupported") for case in ("on_demand", "reregister", "kinds", "seam")}
    needy = ("large", "large_region", "shared")
    limited = {(case, "memlock") for case in needy if wrapper != "exec"}
    assert skips(done) == lacking | limited | {("export", "no-export")}
    assert done.statuses["gdr.large[rocm0,rxe0,peermem]"] == "pass"
    assert done.statuses["gdr.kinds[rocm0,rxe0,dmabuf,vmm]"] == "pass"

    routes = [r for r in done.of_suite("gdr") if r["case"] == "route"]
    assert len(routes) == 4 and {r["observed"]["dmabuf_placement"] for r in routes} == {"gpu"}
    pairs = {
        (r["axes"]["gpu"], r["axes"]["nic"]) for r in done.of_suite("gdr") if r["case"] == "write"
    }
    assert pairs == {("rocm0", "rxe0"), ("rocm1", "rxe1")}


def test_perf_runs_when_named_and_fails_a_slow_pair(in_shared_guest):
    words = ["perf", "--exclude=*peermem*", "--exclude=perf.largest*", "--min-bandwidth=1000"]
    done = in_shared_guest(guest(1), *words)
    assert set(done.problems) == {
        f"perf.{way}_bandwidth[rocm0,rxe0,dmabuf]" for way in ("write", "read")
    }
    for id in done.problems:
        assert "expected at least 1000 Gbit/s" in done.problems[id]
        assert (
            done.results[id]["observed"]["gpu_mbit"] > 0 < done.results[id]["observed"]["host_mbit"]
        )
    assert done.results["perf.registration[rocm0,rxe0,dmabuf]"]["observed"]["gpu_us"] > 0


def test_the_largest_region_is_found_by_trying(in_shared_guest):
    words = ["perf.largest*", "--exclude=*dmabuf*"]
    done = in_shared_guest(guest(1), *words, wrapper=as_user(40 << 20))
    for id in ("perf.largest_host_region[rxe0]", "perf.largest_gpu_region[rocm0,rxe0,peermem]"):
        observed = done.results[id]["observed"]
        assert (observed["largest_mib"], observed["stopped_by"]) == (32, "memlock")
        assert observed["advertised_mib"] > 32


def test_a_nic_that_cannot_import_skips_that_route(in_shared_guest):
    done = in_shared_guest(guest(1, series="6.1"), "gdr", "verbs", "--require=gdr,dmabuf")
    assert done.verdict("gdr.write[rocm0,rxe0,dmabuf]") == ("skip", "no-import")
    assert done.statuses["gdr.write[rocm0,rxe0,peermem]"] == "pass"
    assert list(done.problems) == ["require.dmabuf"] and done.statuses["require.gdr"] == "pass"


def test_no_route_at_all_fails_with_a_remedy(simulated):
    node = ["--guest", "6.1", "--gpus", "1", "--no-peermem"]
    done = simulated(node, "gdr", "dmabuf.kernel_config")
    assert set(done.problems) == {"gdr.route[rocm0,rxe0]", "dmabuf.kernel_config"}
    assert "EFAULT" in done.problems["gdr.route[rocm0,rxe0]"]
    assert "install the DKMS build of amdgpu" in done.problems["gdr.route[rocm0,rxe0]"]
    assert (
        "CONFIG_PCI_P2PDMA and CONFIG_DMABUF_MOVE_NOTIFY" in done.problems["dmabuf.kernel_config"]
    )
    assert done.verdict("gdr.write[rocm0,rxe0,peermem]") == ("skip", "no-peermem")
