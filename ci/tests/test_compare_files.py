"""How compare and report read their files, and what they need to do so."""

import gzip
import json
import lzma
import os
import tarfile

import pytest

from saved_runs import FORMAT_1, changed, compare, node, report, result, save
from support import built, run

EXPORT = "dmabuf.export[rocm0,device]"
RUN = json.dumps(node("n")).encode()
ADVICE = "give the file that gdrcheck --json FILE writes"


def without(key):
    return {name: value for name, value in node("n").items() if name != key}


BAD_FILES = {
    "empty": (b"", f"the file is empty; {ADVICE}"),
    "blank": (b"\r\n", f"the file is empty; {ADVICE}"),
    "tap": (b"TAP version 13\n1..0\n", f"this is TAP; {ADVICE}"),
    "junit": (b'<?xml version="1.0"?>\n<testsuites/>', f"JUnit or other markup; {ADVICE}"),
    "console": (b"PASS  8 passed\n", f"this is not JSON; {ADVICE}"),
    "binary": (b"\x7fELF\x02\0\0\0", f"another binary file; unpack it, or {ADVICE}"),
    "xz": (lzma.compress(RUN), "this is an archive"),
    "tar": (tarfile.TarInfo("run.json").tobuf() + RUN, "this is an archive"),
    "utf-16": (RUN.decode().encode("utf-16"), "this is UTF-16"),
    "log before": (b"[INFO] job 7\n" + RUN, "other text comes before the JSON"),
    "log after": (RUN + b"\njob 7 ended\n", "other text follows the JSON at line 2"),
    "slurped runs": ([node("n")] * 2, "this is an array of runs"),
    "cut gzip": (gzip.compress(RUN)[:200], "truncated: the gzip data breaks off"),
    "gzip without its end": (gzip.compress(RUN)[:-1], "truncated: the gzip data breaks off"),
    "damaged gzip": (gzip.compress(RUN)[:-8] + bytes(8), "the gzip data is damaged"),
    "gzipped tap": (gzip.compress(b"TAP version 13\n"), "this is TAP"),
    "latin-1": (b'{"format": 1, "node": "\xe9t\xe9", "results": []}', "not valid JSON"),
    "two runs": (RUN + b"\n" + RUN, "a second run starts at line 2; give each run in a file"),
    "repeated key": (b'{"format": 1, "complete": false, "complete": true}', "duplicate"),
    "deep arrays": (b"[" * 100000 + b"]" * 100000, "too deeply nested"),
    "deep field": (b'{"format": 1, "x": ' + b'{"x": ' * 3000, "too deeply nested"),
    "array": ([1], 'not a gdrcheck run: "format" is missing'),
    "foreign": ({"format": "jpeg"}, '"format" is not an integer'),
    "doctor": ({"format": 1, "node": "n", "findings": []}, "this is the JSON of doctor"),
    "no results": (without("results"), f'"results" is missing; {ADVICE}'),
    "newer": ({"format": 2, "results": "changed"}, "format 2 is newer than this gdrcheck"),
    "format 0": (node("n", format=0), "there is no format 0"),
    "no node": (without("node"), '"node" is missing'),
    "no complete": (without("complete"), '"complete" is missing'),
    "no simulated": (without("simulated"), '"simulated" is missing'),
    "text for a flag": (node("n", complete="false"), '"complete" is not true or false'),
    "long name": (node("n" * 1025), '"node" is longer than 1024 bytes'),
    "bare result": (node("n", results=[7]), 'result 1: "id" is missing'),
    "status": (changed(node("n"), EXPORT, status="ok"), '"ok" is not a status'),
    "suite": (changed(node("n"), EXPORT, suite="x" * 99), "does not start with its suite"),
    "repeated id": (node("n", results=[result("a.b")] * 2), "two results have the id a.b"),
    "bare verdict": (node("n", verdicts=["proven"]), 'verdict 1: "gpu" is missing'),
    "route": (node("n", verdicts=[], pairs=[{"routes": [1]}]), 'pair 1: an item of "routes"'),
    "devices": (node("n", results=[result("a.b", gpu=str(i)) for i in range(1025)]),
                "more than 1024 GPUs or NICs"),
}


@pytest.mark.parametrize("name", BAD_FILES)
def test_a_bad_file_is_named_with_its_cause(tmp_path, name):
    content, cause = BAD_FILES[name]
    path, page = tmp_path / "bad.json", tmp_path / "page.html"
    path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
    for done in compare(FORMAT_1, path), report(FORMAT_1, path, "--html", page):
        assert (done.returncode, done.stdout) == (2, "")
        assert done.stderr.startswith(f"gdrcheck: {path}: ") and cause in done.stderr
    assert os.listdir(tmp_path) == ["bad.json"]


def test_a_file_cut_anywhere_is_truncated(tmp_path):
    document = node("nœud €", results=[result("a.b", message="\x1b\\", observed={"n": -1})])
    whole = json.dumps(document | {"properties": {}}, ensure_ascii=False).encode()
    paths = [tmp_path / str(size) for size in range(1, len(whole))]
    for path in paths:
        path.write_bytes(whole[:int(path.name)])
    done = compare(*paths)
    assert done.returncode == 2
    assert done.stderr.splitlines() == [
        f"gdrcheck: {path}: truncated: the JSON breaks off after {path.name} bytes"
        for path in paths
    ]


def test_files_that_cannot_be_read(tmp_path):
    with open(tmp_path / "huge", "wb") as huge:
        huge.truncate(64 * 2**20 + 1)
    (tmp_path / "huge.gz").write_bytes(gzip.compress(bytes(2**20)) * 65)
    done = compare("absent", ".", "huge", "huge.gz", cwd=tmp_path)
    assert done.returncode == 2
    assert done.stderr.splitlines() == [
        "gdrcheck: absent: No such file or directory",
        "gdrcheck: .: this is a folder; give the runs in it, as FOLDER/*.json",
        "gdrcheck: huge: larger than 64 MiB, so not a gdrcheck run",
        "gdrcheck: huge.gz: larger than 64 MiB, so not a gdrcheck run",
    ]


def test_a_gzipped_run_opens_whatever_its_name(tmp_path):
    (tmp_path / "run").write_bytes(gzip.compress(FORMAT_1.read_bytes()))
    assert compare(FORMAT_1, tmp_path / "run").returncode == 0
    plain, packed = (report(path, "--tap", "/dev/stdout") for path in (FORMAT_1, tmp_path / "run"))
    assert "not ok" in plain.stdout and packed.stdout == plain.stdout


def test_a_pipe_is_read():
    done = run("sh", "-c", 'cat "$1" | "$0" compare "$1" /dev/stdin', built("gdrcheck"), FORMAT_1)
    assert done.returncode == 0, done.stderr


def test_added_fields_are_tolerated(tmp_path):
    later = changed(node("n", started={"at": [1, 2.5, None]}), EXPORT, retries=[{}])
    later["results"][0]["axes"] |= {axis: 1 for axis in "abcdef"}
    assert compare(*save(tmp_path, node("n"), later)).returncode == 0


def test_another_spelling_of_a_run_is_no_difference(tmp_path):
    first, second = save(tmp_path, *[changed(node("n"), EXPORT, observed={"size": 1000})] * 2)
    text = json.dumps(json.loads(first.read_text()), indent=1, sort_keys=True)
    text = text.replace('"raw_type": 2', '"raw_type": 2.0').replace('"size": 1000', '"size": 1e3')
    second.write_text(text, "utf-8-sig", newline="\r\n")
    done = compare(first, second)
    assert done.returncode == 0, done.stdout + done.stderr
    second.write_text(text.replace("1e3", "1000.5"))
    assert "size: 1000 -> 1000.5" in compare(first, second).stdout


def test_values_of_other_types_are_compared(tmp_path):
    values = [{"a": True, "b": 1.5}, {"b": 1.5, "a": True}, {"a": False, "b": 1.5}]
    nodes = [changed(node("n"), EXPORT, observed={"x": value}) for value in values]
    first, reordered, other = save(tmp_path, *nodes)
    assert compare(first, reordered).returncode == 0
    assert '-> {"a": false, "b": 1.5}' in compare(first, other).stdout


def test_the_first_release_s_run_is_still_read():
    done = compare(FORMAT_1, FORMAT_1)
    assert done.returncode == 0
    assert "SIMULATED, 8 passed, 1 error, 1 expected failure, 5 skipped" in done.stdout
    tap = report(FORMAT_1, "--tap", "/dev/stdout").stdout
    for text in ("seed 7\n", "# hip.version: 5.2.21153\n", "raw_type: -1\n", "# Memory access"):
        assert text in tap


@pytest.mark.parametrize("words, problem", [
    (["compare", FORMAT_1], "two or more runs"),
    (["report", "--tap", "/dev/null"], "one or more runs"),
    (["compare", "--tap", "/dev/null"], "not an option of this command"),
    (["compare", FORMAT_1, FORMAT_1, "--format", "junit"], "only text or json"),
    (["compare", FORMAT_1, FORMAT_1, "--format", "prometheus"], "only text or json"),
    (["report", FORMAT_1, "--fold", "--tap", "/dev/null"], "needs --junit FILE"),
    (["run", "--html", "/dev/null"], "not an option of this command"),
    (["report", "--html", "/dev/null", "--html", "/dev/null"], "given already"),
    (["doctor", "--sysroot", "/", "--sysroot", "/"], "given already"),
    (["--ucx", "/", "--ucx", "/"], "given already"),
    (["--format", "json", "doctor"], "the command goes first: gdrcheck doctor"),
])
def test_bad_usage(words, problem):
    done = run(built("gdrcheck"), *words)
    assert done.returncode == 2 and problem in done.stderr


def test_only_these_commands_need_jansson(tmp_path):
    program, saved = built("tests/without-jansson/gdrcheck"), tmp_path / "run.json"
    done = run(program, "memory.sizes[host,plain]", "--gpu", "none", "--json", saved)
    assert done.returncode == 0, done.stderr
    for command in ("compare", "report"):
        done = run(program, command, saved, saved)
        assert done.returncode == 2 and f"{command} needs Jansson" in done.stderr
    assert compare(saved, saved).returncode == 0


def test_make_leaves_them_out_where_jansson_is_not_installed(tmp_path):
    (tmp_path / "jansson.h").write_text("#error not installed\n")
    done = run("make", "-n", f"BUILD={tmp_path}", f"CPPFLAGS=-I{tmp_path}", tmp_path / "gdrcheck")
    assert done.returncode == 0 and "without_jansson/commands.c" in done.stdout
    assert not any(word in done.stdout for word in ("/merge/", "libjansson", "-ljansson"))
