"""Each fuzz target, briefly and from a fixed seed. `make fuzz` runs them for longer."""

import re

import pytest

from support import BUILD, ROOT, make, need_clang_runtime, run

pytestmark = pytest.mark.exhaustive

TARGETS = sorted(path.stem for path in (ROOT / "ci/fuzz").glob("*.c"))


@pytest.fixture(scope="module")
def programs():
    need_clang_runtime("fuzzer")
    make("fuzz-programs")
    return BUILD / "fuzz"


@pytest.mark.parametrize("target", TARGETS)
def test_fuzz(programs, target, tmp_path):
    briefly = ["-seed=1", "-runs=20000", "-max_total_time=1"]
    done = run("ci/fuzz/run", programs, target, *briefly, env={"FUZZ_CORPUS": tmp_path})
    assert done.returncode == 0, done.stdout + done.stderr
    assert re.match(rf"{target}: Done [1-9]\d* runs", done.stdout)
