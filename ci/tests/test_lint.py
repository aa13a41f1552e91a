"""Formatters and linters on all code, and builds with warnings as errors."""

import re
import shlex
import sys

import pytest

from support import ROOT, need_tools, run

pytestmark = pytest.mark.lint

FOLDERS = ".ci ci fixtures framework suites tools".split()
TIDY_PARTS = 8  # so that the cores can share it


def files(*suffixes):
    found = [
        path.relative_to(ROOT)
        for folder in FOLDERS
        for path in sorted((ROOT / folder).rglob("*"))
        if path.is_file() and path.suffix in suffixes
    ]
    assert found
    return found


def assert_quiet(done):
    assert done.returncode == 0, done.stdout + done.stderr


def test_clang_format():
    need_tools("clang-format")
    assert_quiet(run("clang-format", "--dry-run", "-Werror", *files(".c", ".h")))


@pytest.mark.parametrize("part", range(TIDY_PARTS))
@pytest.mark.parametrize("steps", [25000, pytest.param(225000, marks=pytest.mark.exhaustive)])
def test_clang_tidy(steps, part):
    """Most of its time is the analyzer's, whose own limit is 225,000 steps in each function."""
    need_tools("clang-tidy")
    flags = shlex.split(run("make", "-s", "print-tidy-flags").stdout)
    flags += ["-Xclang", "-analyzer-config", "-Xclang", f"max-nodes={steps}"]
    # The guest's kernel patch compiles only inside a kernel tree.
    sources = [path for path in files(".c") if "kernel" not in path.parts][part::TIDY_PARTS]
    runs = [run("clang-tidy", "--quiet", path, "--", *flags) for path in sources]
    complaints = [done.stdout + done.stderr for done in runs if done.returncode]
    assert runs and not complaints, "".join(complaints)


def test_shellcheck():
    need_tools("shellcheck")
    scripts = [
        path
        for path in files("", ".sh", ".nhc")
        if path.suffix or re.match(rb"#!.*sh\b", (ROOT / path).read_bytes())
    ]
    assert scripts
    assert_quiet(run("shellcheck", "--external-sources", *scripts))


def test_flake8():
    need_tools("flake8")
    assert_quiet(run(sys.executable, "-m", "flake8", *files(".py")))


@pytest.mark.parametrize(
    "compiler, flags",
    # `make test` itself builds with -Werror. Clang's warnings do not depend on its optimizer.
    [pytest.param("gcc", "-O2", marks=pytest.mark.exhaustive), ("clang", "-O0")],
)
def test_builds_without_warnings(compiler, flags, tmp_path):
    need_tools(compiler)
    words = [f"CC={compiler}", f"CFLAGS={flags}", "WERROR=1", f"BUILD={tmp_path}"]
    fuzzers = [f"{tmp_path}/objects/ci/fuzz/{path.stem}.o" for path in ROOT.glob("ci/fuzz/*.c")]
    assert_quiet(run("make", *words, "all", *fuzzers))


def test_includes_point_one_way():
    layers = ["framework", "fixtures", "suites", "tools/gdrcheck"]
    for path in files(".c", ".h"):
        own = [rank for rank, layer in enumerate(layers) if path.is_relative_to(layer)]
        forbidden = layers[own[0] + 1:] + ["tools/sim"] if own else []
        text = (ROOT / path).read_text()
        assert not [layer for layer in forbidden if f'#include "{layer}/' in text], path


def test_includes_point_one_way_within_the_fixtures():
    layers = ["node", "memory", "hooks", "verbs", "gdr", "libraries", "diagnosis", "site"]
    assert {path.name for path in (ROOT / "fixtures").iterdir() if path.is_dir()} == set(layers)
    for path in (ROOT / "fixtures").rglob("*.[ch]"):
        own = path.relative_to(ROOT / "fixtures").parts[0]
        allowed = layers[:layers.index(own) + 1] if own in layers else []
        included = re.findall(r'#include "fixtures/(\w+)/', path.read_text())
        assert set(included) <= set(allowed), path
