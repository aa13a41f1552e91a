"""Fixtures for every test, the order of the tests, and the line of totals that ends a run."""

import pytest

pytest.register_assert_rewrite("gathered", "reports")

from guests import SharedGuests  # noqa: E402
from reports import run_reporting  # noqa: E402
from support import DEFAULT_ROCM, built, rocm_prefix  # noqa: E402


@pytest.fixture
def gdrcheck(tmp_path):
    """Runs gdrcheck with all three reports, and returns them read back."""
    return lambda *words, **more: run_reporting(tmp_path, built("gdrcheck"), *words, **more)


@pytest.fixture
def misbehaving(tmp_path):
    """The same for the build that has the cases of programs/misbehaving.c."""

    def run(*words, env=None, **more):
        env = {"TRACES": tmp_path, **(env or {})}
        return run_reporting(tmp_path, built("tests/gdrcheck-misbehaving"), *words, env=env, **more)

    return run


@pytest.fixture
def simulated(tmp_path):
    """The same under gdrcheck-sim, whose options come first as a list."""

    def run(node, *words, rocm=DEFAULT_ROCM, **more):
        launcher = [built("gdrcheck-sim"), "--rocm", rocm_prefix(rocm), *node, "--"]
        patience = ["--timeout=600"] if "--guest" in node else []
        command = [*launcher, built("gdrcheck"), *patience, *words]
        return run_reporting(tmp_path, *command, timeout=1800, **more)

    return run


@pytest.fixture(scope="session")
def shared_guests(tmp_path_factory):
    with SharedGuests(tmp_path_factory.mktemp("guests")) as guests:
        yield guests


@pytest.fixture
def in_shared_guest(shared_guests, tmp_path):
    """As `simulated`, in a guest that other tests use too. The test must leave it unchanged.

    A `wrapper` is a shell command to put before gdrcheck. What it mounts ends with the run.
    """
    return lambda node, *words, **more: shared_guests.gdrcheck(tmp_path, node, *words, **more)


def group_of(item):
    """Tests that share something costly run in one process, which then makes it only once."""
    scopes = {found[-1].scope for found in item._fixtureinfo.name2fixturedefs.values()}
    if "shared_guests" in item.fixturenames:
        return "shared_guests"
    return item.path.stem if "module" in scopes else None


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    """Under xdist the longest tests start first, so that the short ones fill the cores evenly."""
    if not hasattr(config, "workerinput"):
        return
    for item in items:
        if group := group_of(item):
            item.add_marker(pytest.mark.xdist_group(group))
    lengths = ["longest", "xdist_group", "guest", "lint", "valgrind", "slow"]
    items.sort(key=lambda item: [not item.get_closest_marker(name) for name in lengths])
    items.sort(key=lambda item: group_of(item) != "shared_guests")


def pytest_unconfigure(config):
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter and not hasattr(config, "workerinput"):
        passed, failed, broken, skipped = (
            len(reporter.stats.get(kind, [])) for kind in ("passed", "failed", "error", "skipped")
        )
        reporter.write_line(f"{passed} passed, {failed + broken} failed, {skipped} skipped")
