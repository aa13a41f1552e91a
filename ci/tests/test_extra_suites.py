"""EXTRA_SUITES builds a site's cases into gdrcheck."""

import os
import re
import shutil

import pytest

from reports import read_reports
from support import ROOT, built, run

pytestmark = pytest.mark.slow

CASE = '#include "gdrcheck.h"\nCASE(site, %s, .claim = "It holds.") { CHECK(%s); }\n'


def copy_of_build(folder):
    """Saves compiling gdrcheck again, and leaves the shared build alone."""
    shutil.copytree(built("objects"), folder / "objects")
    shutil.copy2(built("abi-checked"), folder)
    return folder


def make(build, *words):
    return run("make", "-s", "WITHOUT_SIM=1", "WERROR=1", f"BUILD={build}", *words)


def site_cases(build, *words):
    done = make(build, *words)
    assert done.returncode == 0, done.stderr
    return re.findall(r"^site\.(\w+)$", run(build / "gdrcheck", "list").stdout, re.M)


def folder_with(folder, **cases):
    folder.mkdir(parents=True, exist_ok=True)
    for name, condition in cases.items():
        (folder / f"{name}.c").write_text(CASE % (name, condition))
        os.utime(folder / f"{name}.c", (0, 0))  # so that no rule can go by its age
    return folder


@pytest.fixture
def build(tmp_path):
    return copy_of_build(tmp_path / "build")


def test_make_check_runs_cases_from_any_path(build, tmp_path):
    folder = folder_with(tmp_path / "our site's: cases", good="true")
    folder_with(folder / "deeper", bad="false")
    done = make(build, "check", f"EXTRA_SUITES={folder}", "ARGS=site")
    report = read_reports(build / "reports/gdrcheck", done.returncode, done.stdout, done.stderr)
    assert report.status != 0 and report.statuses == {"site.good": "pass", "site.bad": "fail"}
    assert f"{folder}/deeper/bad.c:2" in report.problems["site.bad"]


def test_every_change_relinks_and_nothing_else_does(build, tmp_path):
    first = folder_with(tmp_path / "first", a="true", b="true")
    second = folder_with(tmp_path / "second", c="true")
    assert site_cases(build) == []
    assert site_cases(build, f"EXTRA_SUITES={first}") == ["a", "b"]
    linked = (build / "gdrcheck").stat().st_mtime_ns
    assert site_cases(build, f"EXTRA_SUITES={first}") == ["a", "b"]
    assert (build / "gdrcheck").stat().st_mtime_ns == linked

    (first / "b.c").unlink()
    assert site_cases(build, f"EXTRA_SUITES={first}") == ["a"]
    assert site_cases(build, f"EXTRA_SUITES={os.path.relpath(second, ROOT)}") == ["c"]
    folder_with(second, c="false")
    assert site_cases(build, f"EXTRA_SUITES={second}") == ["c"]
    assert run(build / "gdrcheck", "site.c").returncode == 1
    assert site_cases(build) == []
    assert site_cases(build, f"EXTRA_SUITES={second}") == ["c"]


@pytest.mark.parametrize(
    "folder, words",
    [("absent", "absent is no folder"), ("empty", "empty has no .c file"), ("wrong", "a.c:2")],
)
def test_a_bad_folder_stops_the_build(build, tmp_path, folder, words):
    folder_with(tmp_path / "empty")
    folder_with(tmp_path / "wrong", a="undeclared", b="true")
    done = make(build, "check", f"EXTRA_SUITES={tmp_path / folder}")
    assert done.returncode != 0 and words in done.stderr
    assert not (build / "gdrcheck").exists()


def test_the_examples_and_every_promised_name_can_be_built_in(build):
    for folder in ("tools/examples/site", "fixtures/site/tests"):
        shutil.copytree(ROOT / folder, build / "cases", dirs_exist_ok=True)
    assert "tile_copied" in site_cases(build, f"EXTRA_SUITES={build / 'cases'}")
    assert run(build / "gdrcheck", "promised.holds").returncode == 0
    assert run(build / "gdrcheck", "promised.check_that_fails").returncode == 1
