"""EXTRA_SUITES, the worked example, and what fixtures/site/gdrcheck.h promises."""

import os
import re
import shutil

import pytest

from reports import read_reports, run_reporting
from support import ROOT, built, rocm_prefix, run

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


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    """gdrcheck with the worked example and the cases of fixtures/site/tests."""
    build = copy_of_build(tmp_path_factory.mktemp("promised"))
    for folder in ("tools/examples/site", "fixtures/site/tests"):
        shutil.copytree(ROOT / folder, build / "cases", dirs_exist_ok=True)
    assert site_cases(build, f"EXTRA_SUITES={build / 'cases'}")
    return build / "gdrcheck"


@pytest.fixture
def on_simulator(program, tmp_path):
    def start(node, *words):
        launcher = [built("gdrcheck-sim"), "--rocm", rocm_prefix(), "--gpus=1", *node, "--"]
        command = [*launcher, program, "--timeout=600", *words]
        return run_reporting(tmp_path, *command, timeout=1800)

    return start


def test_the_header_the_manual_and_the_test_have_the_same_names():
    header = (ROOT / "fixtures/site/gdrcheck.h").read_text()
    listed = re.findall(r"^ \*   (\w+)(?:, (\w+))?", header, re.M)
    promised = {name for names in listed for name in names if name}
    promised |= set(re.findall(r"^#define (\w+)[( ]", header, re.M))

    manual = (ROOT / "docs/writing-cases.md").read_text()
    section = manual.partition("## What the header promises")[2].partition("\n## ")[0]
    entries = " ".join(re.findall(r"^\| (`.*?) \|", section, re.M))
    assert set(re.findall(r"(?:^| )`(\w+)", entries)) == promised

    uses = (ROOT / "fixtures/site/tests/promised.c").read_text()
    fields = re.findall(r"(?:^| )`(\.\w+)", entries)
    assert fields and not [n for n in [*promised, *fields] if not re.search(rf"\W{n}\b", uses)]


@pytest.mark.sim
def test_checks_skips_and_copies(on_simulator):
    done = on_simulator([], "promised", "site", "--nic=none")
    assert done.results["promised.holds"]["observed"] == {"kib": 1024, "unit": "byte"}
    assert done.results["promised.copy[rocm0]"]["observed"] == {"gpu": "rocm0"}
    passed = {id for id, status in done.statuses.items() if status == "pass"}
    assert passed == {"promised.holds", "promised.copy[rocm0]", "site.tile_copied[rocm0]"}
    assert done.verdict("promised.skips") == ("skip", "no-widget")
    assert done.verdict("promised.after_failure") == ("skip", "control-failed")
    assert len(done.problems) == 3
    assert "KIB > MIB: expected true" in done.problems["promised.check_fails"]
    assert re.search("<= 1000, got 1024.*round 3", done.problems["promised.check_int_fails"])
    assert "a KiB has 1024 bytes" in done.problems["promised.check_that_fails"]


@pytest.mark.sim
def test_a_copy_that_loses_a_byte_fails(on_simulator):
    done = on_simulator(["--fault=copy-short"], "promised.copy")
    assert re.search(r"promised\.c:\d+.*wrong bytes", done.problems["promised.copy[rocm0]"])


@pytest.mark.sim
def test_misuse_is_an_error_that_names_its_cause(on_simulator):
    done = on_simulator([], "misused")
    causes = {
        "no_gpu_axis": "GPU_BUFFER needs .each",
        "memory_axis": "cannot have a memory axis",
        "no_path": "needs EACH_GDR_PATH",
        "empty_buffer": "1 byte to 1 GiB, not 0",
        "huge_buffer": "1 byte to 1 GiB, not 1073741825",
        "no_bytes": "at least one byte",
        "one_buffer": "two different buffers",
        "past_target": "1024 bytes at offset 1 are not within",
        "past_source": f"2 bytes at offset {2**64 - 1} are not within",
        "host_alone": "CHECK_COPY needs a GPU_BUFFER",
    }
    assert len(done.results) == len(causes)
    for result in done.results.values():
        assert (result["status"], result["cause"]) == ("error", "broken")
        assert causes[result["case"]] in result["message"]


@pytest.mark.guest
def test_transfers_pass_on_a_sound_route_and_fail_on_a_broken_one(on_simulator):
    cases = ["promised.write", "promised.read", "promised.send", "site.tiles_arrive"]
    sound = [f"{case}[rocm0,rxe0,peermem]" for case in cases] + ["promised.nic[rxe0]"]
    # The fault spoils only the dma-buf of a buffer that shares its block.
    sound.append("promised.read[rocm0,rxe0,dmabuf]")
    broken = "within_block.write[rocm0,rxe0,dmabuf]"
    done = on_simulator(["--guest=6.12", "--fault=export-drops-offset"], *sound, broken)
    assert {done.statuses[id] for id in sound} == {"pass"}, done.stdout
    assert "wrong bytes" in done.problems[broken]


NAMES_TAKEN = """
ALL CASE CHECK CHECK_ANSWER CHECK_COPY CHECK_INT CHECK_OK CHECK_POINTER CHECK_RDMA_READ
CHECK_RDMA_WRITE CHECK_SEND CHECK_TEXT CHECK_THAT COUNT EACH_GDR_PATH ERRNO_IF FAIL
FRAMEWORK_CASE_H GPU_BUFFER HERE HOST_BUFFER KIB MIB MUST MUST_AT PRINTF_LIKE STEP answer
axis_value buffer case_seed case_spec check_answer check_int check_pointer check_text check_true
count_check defer during errno_begin errno_name fail_at must_succeed observe_number observe_text
page_size register_case remark round_up scratch scratch_text site skip step errno_answer
""".split()


def test_the_header_takes_no_new_name_that_a_site_may_be_using():
    """A new name starts with gdrcheck_, or goes into framework/fixture.h."""
    text = (ROOT / "framework/case.h").read_text() + (ROOT / "fixtures/site/gdrcheck.h").read_text()
    declared = r"^#define (\w+)|^[A-Za-z_][^(\n]*?\b(\w+)\(|^(?:struct|enum|union) (\w+)"
    names = {name for match in re.findall(declared, text, re.M) for name in match if name}
    assert {name for name in names if not name.lower().startswith("gdrcheck_")} == set(NAMES_TAKEN)
