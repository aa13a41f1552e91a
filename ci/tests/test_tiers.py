"""The line of totals that ends `make test-all`."""

import pytest

from support import run

GOOD = "echo '9 passed, 9 failed, 9 skipped in 1s'; echo '3 passed, 0 failed, 1 skipped'"


@pytest.mark.parametrize(
    "first, status, totals",
    [
        (GOOD, 0, "6 passed, 0 failed, 2 skipped"),
        ("echo '1 passed, 2 failed, 0 skipped'; false", 1, "4 passed, 2 failed, 1 skipped"),
        (f"{GOOD}; false", 1, "6 passed, 1 failed, 2 skipped"),
        ("false", 1, "3 passed, 1 failed, 1 skipped"),
    ],
    ids=["passing", "failing", "failing-afterwards", "not-built"],
)
def test_totals_are_added_and_no_failure_is_lost(first, status, totals):
    done = run("ci/add-totals", first, GOOD)
    assert (done.returncode, done.stdout.splitlines()[-1]) == (status, totals)
