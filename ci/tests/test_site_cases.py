"""--suites, the worked examples, and what fixtures/site/gdrcheck.h promises."""

import json
import re

import pytest

from reports import run_reporting
from support import ROOT, built, rocm_prefix, run

HEADER = (ROOT / "fixtures/site/gdrcheck.h").read_text()
CASE = '#include "gdrcheck.h"\nCASE(site, %s, .claim = "It holds.") { CHECK(%s); }\n'


def compile_cases(library, *sources, header=HEADER):
    """Against the header alone, and as strictly as a site might."""
    (library.parent / "gdrcheck.h").write_text(header)
    flags = "-std=c11 -pedantic -Wall -Wextra -Werror -shared -fPIC -Wl,-z,now".split()
    done = run("cc", *flags, f"-I{library.parent}", "-o", library, *sources, cwd=library.parent)
    assert done.returncode == 0, done.stderr
    return library


def library_of(folder, name, source, **more):
    (folder / f"{name}.c").write_text(source)
    return compile_cases(folder / f"{name}.so", f"{name}.c", **more)


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    sources = [*ROOT.glob("tools/examples/site/*.c"), *ROOT.glob("fixtures/site/tests/*.c")]
    return compile_cases(tmp_path_factory.mktemp("site") / "site.so", *sources)


@pytest.fixture
def on_simulator(library, tmp_path):
    def start(node, *words):
        launcher = [built("gdrcheck-sim"), "--rocm", rocm_prefix(), "--gpus=1", *node, "--"]
        command = [*launcher, built("gdrcheck"), "--suites", library, "--timeout=600", *words]
        return run_reporting(tmp_path, *command, timeout=1800)

    return start


def names_in(text):
    text = re.sub(r"/\*.*?\*/", "", text, flags=re.S)
    declared = r"^#define (\w+)|^[A-Za-z_][^(\n]*?\b(\w+)\("
    return {name for match in re.findall(declared, text, re.M) for name in match if name}


def test_the_header_the_manual_and_the_test_have_the_same_names():
    promised = names_in(HEADER.partition("What the macros above")[0]) - {"GDRCHECK_H"}
    manual = (ROOT / "docs/writing-cases.md").read_text()
    section = manual.partition("## What the header promises")[2].partition("\n## ")[0]
    entries = " ".join(re.findall(r"^\| (`.*?) \|", section, re.M))
    assert set(re.findall(r"(?:^| )`(\w+)", entries)) == promised

    uses = (ROOT / "fixtures/site/tests/promised.c").read_text()
    fields = re.findall(r"(?:^| )`(\.\w+)", entries)
    assert fields and not [n for n in [*promised, *fields] if not re.search(rf"\W{n}\b", uses)]


def test_the_header_takes_no_new_name_that_a_site_may_be_using():
    released = """ALL CASE CHECK CHECK_COPY CHECK_INT CHECK_RDMA_READ CHECK_RDMA_WRITE CHECK_SEND
        CHECK_THAT EACH_GDR_PATH GPU_BUFFER HOST_BUFFER KIB MIB axis_value during observe_number
        observe_text skip"""
    unprefixed = {name for name in names_in(HEADER) if not name.lower().startswith("gdrcheck_")}
    assert unprefixed == set(released.split())


def test_several_files_load_wherever_the_option_stands(tmp_path):
    library_of(tmp_path, "good", CASE % ("good", "true"))
    library_of(tmp_path, "bad", CASE % ("bad", "false") + CASE % ("other", "false"))
    words = ["--exclude=site.other", "site", "--suites=good.so", "--suites=bad.so"]
    done = run(built("gdrcheck"), *words, "--suites=./good.so", "--format=json", cwd=tmp_path)
    statuses = {result["id"]: result["status"] for result in json.loads(done.stdout)["results"]}
    assert (done.returncode, statuses) == (1, {"site.bad": "fail", "site.good": "pass"})
    assert "--suites bad.so" in run(built("gdrcheck"), *words, cwd=tmp_path).stdout
    assert "site.good" in run(built("gdrcheck"), "list", "--suites=good.so", cwd=tmp_path).stdout

    (tmp_path / "bullets").write_text("* site.bad ticket 7\n")
    done = run(built("gdrcheck"), "--expect=bullets", *words, cwd=tmp_path)
    assert done.returncode == 2 and "bullets:1: this looks like a bullet" in done.stderr


def test_the_nodes_of_a_cluster_load_the_file_from_any_folder(tmp_path):
    library_of(tmp_path, "bad", CASE % ("bad", "false"))
    words = ["--hosts=n1", "--launch=env -C / HOST=%h", "--output=out", "--suites", "bad.so"]
    done = run(built("gdrcheck"), "cluster", *words, "site", cwd=tmp_path)
    assert done.returncode == 1 and "site.bad: bad.c:2" in done.stdout, done.stdout + done.stderr


def newer(folder):
    header = HEADER.replace("GDRCHECK_HEADER_VERSION 1", "GDRCHECK_HEADER_VERSION 2")
    return library_of(folder, "newer", CASE % ("a", "true"), header=header)


def truncated(folder):
    library = library_of(folder, "cut", CASE % ("a", "true"))
    library.write_bytes(library.read_bytes()[:3000])
    return library


def with_source(source):
    return lambda folder: library_of(folder, "wrong", source)


TAKEN = '#include "gdrcheck.h"\nCASE(memory, copy, .claim = "It is taken.") {}\n'
QUITS = "#include <stdlib.h>\n__attribute__((constructor)) static void quit(void) { exit(0); }\n"
REFUSED = {
    "built for a newer gdrcheck.h": newer,
    "it is truncated": truncated,
    "a constructor fails": with_source(QUITS),
    "No such file": lambda folder: folder / "absent.so",
    "it should be a shared object": lambda folder: ROOT / "tools/examples/site/cache.c",
    "it declares no case": with_source("int nothing;\n"),
    "undefined symbol: ours": with_source("int ours(void);\n" + CASE % ("a", "ours()")),
    "memory.copy is declared twice": with_source(TAKEN),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_file_that_cannot_serve_is_refused_with_the_cause(tmp_path, cause):
    done = run(built("gdrcheck"), "--suites", REFUSED[cause](tmp_path))
    assert (done.returncode, done.stdout) == (2, "") and cause in done.stderr, done.stderr


@pytest.mark.sim
def test_buffers_of_a_kind_have_their_own_events(on_simulator):
    done = on_simulator([], "promised_cache", "site.cache_is_told", "--exclude=*ucm*")
    assert set(done.statuses.values()) == {"pass"} and len(done.statuses) == 6, done.stdout
    for mechanism, count in (("relocation", 1), ("callback", 0)):
        result = done.results[f"promised_cache.reuse[rocm0,{mechanism}]"]
        assert result["observed"] == {"allocations": count}


@pytest.mark.sim
@pytest.mark.parametrize("fault, count", [("callback-lost", 0), ("callback-twice", 2)])
def test_the_example_of_a_cache_fails_on_wrong_events(on_simulator, fault, count):
    case = "site.cache_is_told[rocm0,callback,device]"
    assert f"expected 1, got {count}" in on_simulator([f"--fault={fault}"], case).problems[case]


@pytest.mark.sim
def test_checks_skips_and_copies(on_simulator):
    done = on_simulator([], "promised", "site.tile*", "--nic=none")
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
        "memory_first": '"gpu" has to come before "memory"',
        "no_hook": 'with the axis "mechanism"',
        "freed_twice": "has been freed already",
        "copy_after_free": "has been freed already",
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
