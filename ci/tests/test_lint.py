"""Formatters and linters on all code, and builds with warnings as errors."""

import os
import re
import shlex
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from support import ROOT, need_tools, run

pytestmark = pytest.mark.lint

FOLDERS = ".ci ci fixtures framework suites tools".split()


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


def test_clang_tidy():
    need_tools("clang-tidy")
    flags = shlex.split(run("make", "-s", "print-tidy-flags").stdout)
    # The guest's kernel patch compiles only inside a kernel tree.
    sources = [path for path in files(".c") if "kernel" not in path.parts]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        runs = pool.map(lambda path: run("clang-tidy", "--quiet", path, "--", *flags), sources)
        assert not [done.stdout + done.stderr for done in runs if done.returncode]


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


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_builds_without_warnings(compiler, tmp_path):
    need_tools(compiler)
    jobs = f"-j{os.cpu_count()}"
    assert_quiet(run("make", jobs, f"CC={compiler}", "WERROR=1", f"BUILD={tmp_path}", "all"))


def test_includes_point_one_way():
    layers = ["framework", "fixtures", "suites", "tools/gdrcheck"]
    for path in files(".c", ".h"):
        own = [rank for rank, layer in enumerate(layers) if path.is_relative_to(layer)]
        forbidden = layers[own[0] + 1:] + ["tools/sim"] if own else []
        text = (ROOT / path).read_text()
        assert not [layer for layer in forbidden if f'#include "{layer}/' in text], path
