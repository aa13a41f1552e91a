"""A node without a GPU, with and without ROCm, and installations that are broken."""

import os
import shutil
from pathlib import Path

import pytest

from reports import read_reports
from support import BUILD, EACH_ROCM, ROCM_SOURCES, built, rocm_prefix, run

GPU_SUITES = ["hooks", "pointer", "managed", "gdr"]


@pytest.fixture(autouse=True)
def only_without_a_gpu():
    if Path("/dev/kfd").exists() or Path("/dev/nvidiactl").exists():
        pytest.skip("this node has a GPU")


def assert_skips_gracefully(done):
    assert done.status == 0, done.problems
    for suite in GPU_SUITES:
        results = [r for r in done.of_suite(suite) if r["case"] != "control"]
        assert results and {(r["status"], r["cause"]) for r in results} == {("skip", "no-gpu")}
    assert "No GPU was tested" in done.stdout and "make check-sim" in done.stdout


def make_check(*words):
    done = run("make", f"BUILD={BUILD}", "check", *words)
    return read_reports(BUILD / "reports/gdrcheck", done.returncode, done.stdout, done.stderr)


def test_make_check_writes_three_reports_and_leaves_none_of_an_earlier_run():
    """One test, since two at once would share the folder."""
    assert_skips_gracefully(make_check())
    assert make_check("ARGS=--require gpu").verdict("require.gpu") == ("fail", "required")
    assert run("make", f"BUILD={BUILD}", "check", "ARGS=--frobnicate").returncode != 0
    assert not list(BUILD.glob("reports/gdrcheck.*"))


@pytest.mark.parametrize("version", EACH_ROCM)
def test_with_rocm_installed(gdrcheck, version):
    prefix = rocm_prefix(version)
    # Debian's libraries have no path of their own to the newer libstdc++ beside them.
    beside = {"LD_LIBRARY_PATH": prefix / "lib"} if ROCM_SOURCES[version] == "debian" else {}
    done = gdrcheck(env={"ROCM_PATH": prefix, **beside})
    assert_skips_gracefully(done)
    assert done.json["properties"]["rocm.prefix"] == str(prefix.resolve())
    assert done.json["properties"]["hsa.path"].startswith(f"{prefix.resolve()}/lib")


def test_without_rocm_or_libibverbs(gdrcheck):
    done = gdrcheck(env={"LD_PRELOAD": built("tests/libbare_node.so")})
    assert_skips_gracefully(done)
    assert not {"hip.path", "verbs.path"} & set(done.json["properties"])


@pytest.mark.parametrize("requirement", ["gpu", "gpu=8", "managed", "gdr", "dmabuf", "peermem"])
def test_a_requirement_turns_absence_into_failure(gdrcheck, requirement):
    done = gdrcheck("--require", requirement)
    assert done.status == 1
    assert "no AMD GPU" in done.problems[f"require.{requirement.partition('=')[0]}"]


def test_the_loaders_path_is_searched(gdrcheck):
    prefix = rocm_prefix("6.1.0").resolve()
    done = gdrcheck("hooks", env={"LD_LIBRARY_PATH": prefix / "lib"})
    assert done.json["properties"]["rocm.prefix"] == str(prefix)


def test_rocm_path_without_a_runtime_is_an_error(gdrcheck, tmp_path):
    done = gdrcheck(env={"ROCM_PATH": tmp_path})
    assert done.status == 1 and f"ROCM_PATH is {tmp_path}" in done.problems["discovery.rocm"]


@pytest.mark.parametrize("variable, folder", [("ROCM_PATH", ""), ("LD_LIBRARY_PATH", "lib")])
def test_a_runtime_that_will_not_load_is_an_error(gdrcheck, tmp_path, variable, folder):
    os.mkdir(tmp_path / "lib")
    (tmp_path / "lib/libamdhip64.so.7").write_text("not a library")
    shutil.copy(built("tests/libbroken_runtime.so"), tmp_path / "lib/libhsa-runtime64.so.1")
    done = gdrcheck(env={variable: tmp_path / folder})
    assert "libamdhip64.so.7 is there but will not load" in done.problems["discovery.rocm"]


def test_hip_without_its_own_hsa_is_an_error(gdrcheck, tmp_path):
    os.mkdir(tmp_path / "lib")
    (tmp_path / "lib/libamdhip64.so.6").symlink_to(rocm_prefix("6.3.3") / "lib/libamdhip64.so.6")
    assert "from one ROCm" in gdrcheck(env={"ROCM_PATH": tmp_path}).problems["discovery.rocm"]
